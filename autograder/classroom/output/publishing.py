"""Writes out a graded class, one student at a time."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from autograder.classroom.marking.mark import Mark
from autograder.classroom.marking.snapshot import Snapshot, of_lab
from autograder.classroom.output import exports
from autograder.classroom.output.files import OutputFiles, file_names
from autograder.classroom.output.report import ClassReport
from autograder.classroom.output.report_student import student_page
from autograder.classroom.output.sources import texts
from autograder.classroom.records import Outcome, Stray, Submission, Upload
from autograder.classroom.rules.grades import Grade, grade_of
from autograder.classroom.rules.policy import Policy
from autograder.classroom.sheets.gradebooks import Filled, Gradebook
from autograder.classroom.store import Store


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
    starter = texts(of_lab(snapshot.starter, lab))
    grades = []
    for submission in submissions:
        upload, name = submission.upload, names[submission.student.id]
        mark = _mark(store, snapshot, upload)
        grade = grade_of(submission, mark, policy, lab.max_score)
        grades.append(grade)
        feedback = exports.feedback(lab, grade, mark, upload.notes)
        output.put(f"feedback/{name}.txt", feedback)
        if mark.report:
            output.put(f"details/{name}.json", exports.details_json(grade, mark))
        graded = texts(of_lab(upload.files, lab))
        theirs = {file: text for file, text in graded.items() if file not in upload.absent}
        _put_sources(output, f"sources/{name}", theirs)
        row = report.add(grade, mark, upload, name)
        output.put(row.page, student_page(lab, row, mark, feedback, theirs, starter))
    _put_sources(output, "starter", starter)
    filled = None
    if gradebook:
        filled = gradebook.filled({e.student.lms_id: e for e in grades}, store.state.issued)
        store.state.issued = filled.issued
        store.save_state()
        output.put("gradebook.csv", filled.content)
    output.put(
        "report.html", report.html(strays, _policy_name(store), has_gradebook=bool(gradebook))
    )
    output.put("grades.json", exports.grades_json(lab, grades, strays, names))
    output.put("grades.csv", exports.grades_csv(grades))
    output.clear_the_rest()
    return grades, filled


def _policy_name(store: Store) -> str:
    return Path(store.state.settings.get("policy") or "policy.toml").name


def _mark(store: Store, snapshot: Snapshot, upload: Upload) -> Mark:
    if upload.problem:
        return Mark(upload.problem)
    lost = Mark(Outcome.GRADER_ERROR, notes=("Its mark could not be read back.",))
    return store.mark(snapshot.key(upload.files)) or lost


def _put_sources(output: OutputFiles, folder: str, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        output.put(f"{folder}/{name}", text.encode())
