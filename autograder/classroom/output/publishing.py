"""Writes out a graded class, one student at a time."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from autograder.classroom.marking.mark import Mark
from autograder.classroom.marking.snapshot import Snapshot, of_lab
from autograder.classroom.output import exports
from autograder.classroom.output.closing import Published
from autograder.classroom.output.files import OutputFiles, file_names
from autograder.classroom.output.moves import remember_scores
from autograder.classroom.output.report import ClassReport, Row
from autograder.classroom.output.report_student import student_page
from autograder.classroom.output.returns.feedback import Feedback
from autograder.classroom.output.returns.returning import returned
from autograder.classroom.output.sources import texts
from autograder.classroom.records import Outcome, Stray, Submission, Upload
from autograder.classroom.rules.grades import Grade, grade_of
from autograder.classroom.rules.policy import Policy
from autograder.classroom.sheets.gradebooks import Gradebook
from autograder.classroom.similarity.keeping import kept_or_found
from autograder.classroom.store import Store
from autograder.classroom.written.pile import Pile
from autograder.classroom.written.publishing import publish_answers


def publish(
    store: Store,
    snapshot: Snapshot,
    submissions: Sequence[Submission],
    strays: Sequence[Stray],
    policy: Policy,
    gradebook: Gradebook | None,
    pile: Pile,
) -> tuple[list[Grade], Published]:
    lab, output = snapshot.lab, OutputFiles(store)
    names = file_names(each.student.id for each in submissions)
    publish_answers(store, output, pile, submissions, names)
    similar = kept_or_found(store, snapshot, submissions)
    report = ClassReport(lab, similar)
    starter = texts(of_lab(snapshot.starter, lab))
    grades, feedback = [], []
    for submission in submissions:
        upload, name = submission.upload, names[submission.student.id]
        mark = _mark(store, snapshot, upload)
        written = pile.of(submission.student.id)
        grades.append(grade := grade_of(submission, mark, policy, lab.max_score, written))
        feedback.append(Feedback(lab, grade, mark, upload))
        _put_student(output, feedback[-1], report.add(grade, mark, upload, name), starter)
    remember_scores(grades, store.state, lab.max_score)
    store.save_state()
    _put_sources(output, "starter", starter)
    for name, content in similar.files.items():
        output.put(name, content)
    filled, back = None, returned(feedback, gradebook)
    if back.archive:
        output.put("feedback.zip", back.archive)
    if gradebook:
        by_lms_id = {each.student.lms_id: each for each in grades}
        filled = gradebook.filled(by_lms_id, store.state.issued, back.comments)
        store.state.issued = filled.issued
        store.save_state()
        output.put("gradebook.csv", filled.content)
    page = report.html(strays, policy, _policy_name(store), has_gradebook=bool(gradebook))
    output.put("report.html", page)
    output.put("grades.json", exports.grades_json(lab, grades, strays, names))
    output.put("grades.csv", exports.grades_csv(grades))
    output.clear_the_rest()
    return grades, Published(filled, back.remarks, len(similar.entries))


def _put_student(
    output: OutputFiles, feedback: Feedback, row: Row, starter: Mapping[str, str]
) -> None:
    name, upload, text = row.file_name, feedback.upload, feedback.text()
    output.put(f"feedback/{name}.txt", text.encode())
    if feedback.mark.report:
        output.put(f"details/{name}.json", exports.details_json(row.grade, feedback.mark))
    graded = texts(of_lab(upload.files, feedback.lab))
    theirs = {file: source for file, source in graded.items() if file not in upload.absent}
    _put_sources(output, f"sources/{name}", theirs)
    output.put(row.page, student_page(feedback.lab, row, feedback.mark, text, theirs, starter))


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
