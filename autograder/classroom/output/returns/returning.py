"""Chooses what goes back to the LMS, and says how to upload it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from autograder.classroom.output.returns import canvas, moodle
from autograder.classroom.output.returns.archives import zipped
from autograder.classroom.output.returns.feedback import Addressed, Feedback
from autograder.classroom.sheets.gradebooks import Gradebook
from autograder.classroom.sheets.worksheet import Worksheet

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
        return _to_moodle(feedback, gradebook.worksheet if gradebook else None)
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


def _to_moodle(feedback: Sequence[Feedback], worksheet: Worksheet | None) -> Returned:
    people = worksheet.people() if worksheet else {}
    found = moodle.addressed(feedback, list(people.values()))
    cells, kept = moodle.comments_for(worksheet, feedback) if worksheet else ({}, [])
    archive = zipped(found.files) if found.files else b""
    how = 'Upload it with the assignment\'s "Upload multiple feedback files in a zip".'
    if worksheet:
        how += (
            " Import gradebook.csv first, or Moodle will skip its rows as graded since the export."
        )
    remarks = []
    if cells:
        remarks.append(f"gradebook.csv has a feedback comment for {_counted(len(cells))}.")
    if kept:
        remarks.append(
            f"Your own comment is kept, in place of the feedback, for: {', '.join(kept)}."
        )
    commented = {people[index].lms_id for index in cells}
    reached = found.reached | {e.student.id for e in feedback if e.student.lms_id in commented}
    remarks += [*_about_the_zip(found, how), *_left_out(feedback, reached)]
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
    if waiting := sum(each.is_pending for each in feedback):
        yield f"No report goes to {_counted(waiting)} with no grade yet, nor to their teams."
    if lost := [e.student.id for e in feedback if e.is_due and e.student.id not in reached]:
        yield (
            "No upload is sure to reach these students and nobody else, so send them their files "
            f"from feedback/ yourself: {', '.join(lost)}."
        )


def _counted(students: int) -> str:
    return f"{students} student{'s' * (students != 1)}"
