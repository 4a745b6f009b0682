"""Chooses what goes back to the LMS, and says how to upload it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from autograder.classroom.output.returns import canvas, moodle
from autograder.classroom.output.returns.archives import zipped
from autograder.classroom.output.returns.feedback import Addressed, Feedback
from autograder.classroom.sheets.gradebooks import Gradebook

_USUAL_LIMIT = 2 * 2**20  # PHP's default for one uploaded file


@dataclass(frozen=True)
class Returned:
    archive: bytes = b""  # feedback.zip. It is empty if there is to be none.
    comments: dict[int, str] = field(default_factory=dict)  # by the row of Moodle's worksheet
    remarks: list[str] = field(default_factory=list)  # for the instructor, a paragraph each


def returned(feedback: Sequence[Feedback], gradebook: Gradebook | None) -> Returned:
    # Their feedback would give a grade that the LMS does not have.
    fixed = gradebook.unchangeable() if gradebook else set()
    feedback = [replace(each, is_fixed=each.student.lms_id in fixed) for each in feedback]
    if (gradebook and gradebook.worksheet) or moodle.is_from_moodle(feedback):
        return _to_moodle(feedback, gradebook)
    if canvas.is_from_canvas(feedback):
        return _to_canvas(feedback)
    if gradebook:
        reason = "Canvas takes feedback back only for the files of its own download."
        return Returned(remarks=[f"There is no feedback.zip. {reason}"])
    return Returned()


def _to_canvas(feedback: Sequence[Feedback]) -> Returned:
    found = canvas.addressed(feedback)
    how = (
        'Upload it with the assignment\'s "Re-Upload Submissions". Canvas adds new comments each '
        "time, so wait until the grades are final."
    )
    remarks = [*_about_the_zip(found, how), *_left_out(feedback, found.reached)]
    return Returned(zipped(found.files) if found.files else b"", remarks=remarks)


def _to_moodle(feedback: Sequence[Feedback], gradebook: Gradebook | None) -> Returned:
    how = 'Upload it with the assignment\'s "Upload multiple feedback files in a zip".'
    people, comments = {}, moodle.Comments()
    if gradebook and gradebook.worksheet:
        people = gradebook.people
        comments = moodle.comments_for(gradebook.worksheet, people, feedback)
        how += (
            " Import gradebook.csv first, or Moodle will skip its rows as changed since the export."
        )
    found = moodle.addressed(feedback, list(people.values()))
    archive, cells = zipped(found.files) if found.files else b"", comments.cells
    remarks = []
    if comments.reached:
        remarks.append(f"gradebook.csv has a comment for {_counted(len(comments.reached))}.")
    if comments.kept:
        remarks.append(f"It keeps your own comment for: {', '.join(comments.kept)}.")
    remarks += _about_the_zip(found, how)
    remarks += _left_out(feedback, {*found.reached, *comments.reached})
    sizes = {"feedback.zip": len(archive), "gradebook.csv": len("".join(cells.values()).encode())}
    remarks += [
        f"{name} is over {size // 2**20} MiB. If Moodle refuses it, raise the course's \"Maximum "
        'upload size", or upload it in parts.'
        for name, size in sizes.items()
        if size > _USUAL_LIMIT
    ]
    return Returned(archive, cells, remarks)


def _about_the_zip(found: Addressed, how: str) -> Iterator[str]:
    if found.files:
        yield f"feedback.zip has the feedback of {_counted(len(found.reached))}. {how}"


def _left_out(feedback: Sequence[Feedback], reached: set[str]) -> Iterator[str]:
    pending = [each for each in feedback if each.is_pending]
    unsettled = {each.upload.id for each in pending if each.upload.files}
    unsent = [each for each in feedback if each.is_due and each.student.id not in reached]
    teammates = [each.student.id for each in unsent if each.upload.id in unsettled]
    if pending:
        too = f", nor to their teammates: {', '.join(teammates)}" * bool(teammates)
        yield f"No report goes to the {_counted(len(pending))} with no grade yet{too}."
    if lost := [each.student.id for each in unsent if each.student.id not in teammates]:
        yield (
            "No upload is sure to reach these students and nobody else, so send them their files "
            f"from feedback/ yourself: {', '.join(lost)}."
        )


def _counted(students: int) -> str:
    return f"{students} student{'s' * (students != 1)}"
