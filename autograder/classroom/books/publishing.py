"""Writes out a graded class, one student at a time."""

from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from autograder.classroom.books import exports
from autograder.classroom.books.gradebooks import Gradebook
from autograder.classroom.books.grades import Grade, grade_of
from autograder.classroom.books.policy import Policy
from autograder.classroom.books.report import ClassReport
from autograder.classroom.books.shelf import Shelf, file_names
from autograder.classroom.marking.kit import Kit, of_lab
from autograder.classroom.records import Files, Mark, Outcome, Stray, Submission, decoded
from autograder.classroom.store import Store


def publish(
    store: Store,
    kit: Kit,
    students: Sequence[str],
    strays: Sequence[Stray],
    policy: Policy,
    gradebook: Gradebook | None,
) -> tuple[list[Grade], list[str]]:
    """Returns the grades, and remarks on the gradebook."""
    lab, shelf, names = kit.lab, Shelf(store), file_names(students)
    report = ClassReport(lab, kit.hidden)
    grades = []
    for submission, mark in _marked(store, kit, students):
        grade = grade_of(submission, mark, policy, lab.max_score)
        grades.append(grade)
        report.count(grade, mark)
        name = names[grade.student.id]
        shelf.put(f"feedback/{name}.txt", exports.feedback(lab, grade, mark, submission.notes))
        if mark.report:
            shelf.put(f"details/{name}.json", exports.details_json(grade, mark))
        _put_sources(shelf, f"sources/{name}", of_lab(submission.files, lab))
    _put_sources(shelf, "starter", of_lab(kit.starter, lab))
    remarks: list[str] = []
    if gradebook:
        content, remarks = gradebook.filled({each.student.lms_id: each for each in grades})
        shelf.put("gradebook.csv", content)
        absent = [e.student.id for e in grades if e.score is not None and not e.student.lms_id]
        if absent:
            remarks.append(f"Graded, but not found in the gradebook: {', '.join(absent)}.")
    shelf.put("report.html", report.html(grades, strays))
    shelf.put("grades.json", exports.grades_json(lab, grades, strays, names))
    shelf.put("grades.csv", exports.grades_csv(grades))
    shelf.clear_the_rest()
    return grades, remarks


def _marked(store: Store, kit: Kit, students: Sequence[str]) -> Iterator[tuple[Submission, Mark]]:
    for submission in filter(None, map(store.submission, students)):
        if submission.problem:
            yield submission, Mark(submission.problem)
        else:
            lost = Mark(Outcome.GRADER_ERROR, notes=("Its mark could not be read back.",))
            yield submission, store.mark(kit.key(submission.files)) or lost


def _put_sources(shelf: Shelf, folder: str, files: Files) -> None:
    """In UTF-8 with plain line endings, for tools that compare them."""
    for path, content in files.items():
        text = decoded(content).replace("\r\n", "\n")
        shelf.put(f"{folder}/{PurePosixPath(path).name}", text.encode(errors="replace"))
