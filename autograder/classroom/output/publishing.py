"""Writes out a graded class, one student at a time."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from autograder.classroom.marking.mark import Mark
from autograder.classroom.marking.snapshot import Snapshot, of_lab
from autograder.classroom.output import exports
from autograder.classroom.output.files import OutputFiles, file_names
from autograder.classroom.output.report import ClassReport
from autograder.classroom.records import Files, Outcome, Stray, Submission, Upload
from autograder.classroom.rules.grades import Grade, grade_of
from autograder.classroom.rules.policy import Policy
from autograder.classroom.sheets.gradebooks import Filled, Gradebook
from autograder.classroom.store import Store
from autograder.classroom.text import marked


def publish(
    store: Store,
    snapshot: Snapshot,
    submissions: Sequence[Submission],
    strays: Sequence[Stray],
    policy: Policy,
    gradebook: Gradebook | None,
) -> tuple[list[Grade], Filled | None]:
    lab, output = snapshot.lab, OutputFiles(store)
    names = file_names(each.student.id for each in submissions)
    report = ClassReport(lab, snapshot.hidden)
    grades = []
    for submission in submissions:
        upload, name = submission.upload, names[submission.student.id]
        mark = _mark(store, snapshot, upload)
        grade = grade_of(submission, mark, policy, lab.max_score)
        grades.append(grade)
        report.count(grade, mark)
        output.put(f"feedback/{name}.txt", exports.feedback(lab, grade, mark, upload.notes))
        if mark.report:
            output.put(f"details/{name}.json", exports.details_json(grade, mark))
        _put_sources(output, f"sources/{name}", of_lab(upload.files, lab))
    _put_sources(output, "starter", of_lab(snapshot.starter, lab))
    filled = None
    if gradebook:
        filled = gradebook.filled({e.student.lms_id: e for e in grades}, store.state.issued)
        store.state.issued = filled.issued
        store.save_state()
        output.put("gradebook.csv", filled.content)
    output.put("report.html", report.html(grades, strays))
    output.put("grades.json", exports.grades_json(lab, grades, strays, names))
    output.put("grades.csv", exports.grades_csv(grades))
    output.clear_the_rest()
    return grades, filled


def _mark(store: Store, snapshot: Snapshot, upload: Upload) -> Mark:
    if upload.problem:
        return Mark(upload.problem)
    lost = Mark(Outcome.GRADER_ERROR, notes=("Its mark could not be read back.",))
    return store.mark(snapshot.key(upload.files)) or lost


def _put_sources(output: OutputFiles, folder: str, files: Files) -> None:
    """In UTF-8 with plain line endings, for tools that compare them. Other bytes are escaped."""
    for path, content in files.items():
        text = content.decode(marked(content) or "utf-8", "backslashreplace").replace("\r\n", "\n")
        output.put(f"{folder}/{PurePosixPath(path).name}", text.encode())
