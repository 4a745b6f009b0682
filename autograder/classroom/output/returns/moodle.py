"""The zip for Moodle's "Upload multiple feedback files in a zip", and the worksheet's comments.

Moodle goes by the number in a folder's name alone. Since 4.1, that is a group's number in an
assignment for teams, and a participant's in any other. The two kinds overlap.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from autograder.classroom.intake import lms_names
from autograder.classroom.intake.entries import Item
from autograder.classroom.output.returns import labels
from autograder.classroom.output.returns.feedback import Addressed, Feedback, for_a_team
from autograder.classroom.people import names
from autograder.classroom.records import Student
from autograder.classroom.sheets import comments
from autograder.classroom.sheets.worksheet import Worksheet

_ALL_COMMENTS = 6 * 2**20  # bytes. By default, PHP takes no request of more than 8 MiB.


@dataclass
class Comments:
    cells: dict[int, str] = field(default_factory=dict)  # by the index of their row
    reached: list[str] = field(default_factory=list)  # ids of those whose cell has their feedback
    kept: list[str] = field(default_factory=list)  # and of those whose cell is the instructor's


def is_from_moodle(feedback: Sequence[Feedback]) -> bool:
    return any(lms_names.is_moodles(name) for each in feedback for name in each.upload.names)


def addressed(feedback: Sequence[Feedback], participants: Sequence[Student]) -> Addressed:
    """`participants` are those of the worksheet, if there is one."""
    groups = {each.lms_id: each.group for each in participants}
    teams: dict[Student, list[Feedback]] = defaultdict(list)
    owners: dict[Student, list[Feedback]] = defaultdict(list)
    for each in feedback:
        group = groups.get(each.student.lms_id) or each.student.group
        for folder in _folders(each):
            if labels.is_the_groups(folder.name, group):
                teams[folder].append(each)
            elif _is_theirs(folder, each.student):
                owners[folder].append(each)
    result = Addressed()
    for folder, members in teams.items():
        # Some releases export a group's number, but import it as a participant's.
        is_safe = folder.lms_id not in groups.keys() - {each.student.lms_id for each in members}
        if is_safe and any(each.is_due for each in members) and (text := for_a_team(members)):
            result.add(_name(folder, members[0]), text.encode(), members)
    folders = {each.student.id: folder for folder, (each, *more) in owners.items() if not more}
    numbers = () if teams or any(groups.values()) else groups  # that can mean only a participant
    for each in (e for e in feedback if e.is_due and e.student.id not in result.reached):
        student = each.student
        if address := folders.get(student.id, student if student.lms_id in numbers else None):
            result.add(_name(address, each), each.text().encode(), [each])
    return result


def comments_for(
    worksheet: Worksheet, participants: Mapping[int, Student], feedback: Sequence[Feedback]
) -> Comments:
    result = Comments()
    if worksheet.comments is None:
        return result
    by_number = {each.student.lms_id: each for each in feedback if not each.is_fixed}
    length = min(comments.MAX_LENGTH, _ALL_COMMENTS // len(participants))
    for index, person in participants.items():
        old, each = worksheet.sheet.rows[index][worksheet.comments], by_number.get(person.id)
        new = None
        if each and (each.is_due or comments.has_feedback(old)):  # It may no longer be true.
            new = comments.with_feedback(old, each.text(), length)
            (result.reached if new else result.kept).append(each.student.id)
        if (cell := new or comments.as_html(old)) != old or new:
            result.cells[index] = cell
    return result


def _folders(feedback: Feedback) -> list[Student]:
    """The name and number of each that their upload came in. The default group's has no number."""
    items = [Item(name, True, list) for name in feedback.upload.names]
    claims = (each.claim for each in lms_names.entries(items, ()).values())
    return list(dict.fromkeys(each for each in claims if each.lms_id))


def _is_theirs(folder: Student, student: Student) -> bool:
    if student.lms_id:  # Before 4.1, a member's folder has the group's name as well.
        return student.lms_id == folder.lms_id and names.is_named_in(folder.name, student)
    return labels.is_the_students(folder.name, student)


def _name(folder: Student, feedback: Feedback) -> str:
    """Before 4.1, the name of a folder must end in an underscore. Later versions accept one."""
    label = labels.fitted(folder.name).replace("_", " ") or "Participant"
    name = f"{label}_{folder.lms_id}_assignsubmission_file"
    return f"{name}{'_' * (name not in feedback.upload.names)}/feedback.txt"
