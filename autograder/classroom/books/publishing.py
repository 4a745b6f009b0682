"""Writes out a graded class, one student at a time."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from autograder.classroom.books import exports
from autograder.classroom.books.gradebooks import Filled, Gradebook
from autograder.classroom.books.grades import Grade, grade_of
from autograder.classroom.books.policy import Policy
from autograder.classroom.books.report import ClassReport
from autograder.classroom.books.shelf import Shelf, file_names
from autograder.classroom.marking.kit import Kit, of_lab
from autograder.classroom.records import Files, Mark, Outcome, Stray, Submission, Upload
from autograder.classroom.store import Store
from autograder.classroom.text import marked


def publish(
    store: Store,
    kit: Kit,
    submissions: Sequence[Submission],
    strays: Sequence[Stray],
    policy: Policy,
    gradebook: Gradebook | None,
) -> tuple[list[Grade], Filled | None]:
    lab, shelf = kit.lab, Shelf(store)
    names = file_names(each.student.id for each in submissions)
    report = ClassReport(lab, kit.hidden)
    grades = []
    for submission in submissions:
        upload, name = submission.upload, names[submission.student.id]
        mark = _mark(store, kit, upload)
        grade = grade_of(submission, mark, policy, lab.max_score)
        grades.append(grade)
        report.count(grade, mark)
        shelf.put(f"feedback/{name}.txt", exports.feedback(lab, grade, mark, upload.notes))
        if mark.report:
            shelf.put(f"details/{name}.json", exports.details_json(grade, mark))
        _put_sources(shelf, f"sources/{name}", of_lab(upload.files, lab))
    _put_sources(shelf, "starter", of_lab(kit.starter, lab))
    filled = None
    if gradebook:
        filled = gradebook.filled({e.student.lms_id: e for e in grades}, store.state.issued)
        store.state.issued = filled.issued
        store.save_state()
        shelf.put("gradebook.csv", filled.content)
    shelf.put("report.html", report.html(grades, strays))
    shelf.put("grades.json", exports.grades_json(lab, grades, strays, names))
    shelf.put("grades.csv", exports.grades_csv(grades))
    shelf.clear_the_rest()
    return grades, filled


def _mark(store: Store, kit: Kit, upload: Upload) -> Mark:
    if upload.problem:
        return Mark(upload.problem)
    lost = Mark(Outcome.GRADER_ERROR, notes=("Its mark could not be read back.",))
    return store.mark(kit.key(upload.files)) or lost


def _put_sources(shelf: Shelf, folder: str, files: Files) -> None:
    """In UTF-8 with plain line endings, for tools that compare them. Other bytes are escaped."""
    for path, content in files.items():
        text = content.decode(marked(content) or "utf-8", "backslashreplace").replace("\r\n", "\n")
        shelf.put(f"{folder}/{PurePosixPath(path).name}", text.encode())
