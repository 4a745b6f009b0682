"""The zip for Canvas's "Re-Upload Submissions".

Canvas takes the first two numbers in a file's name for a user and one of the files that they
handed in. It attaches ours to a comment, for every member of that user's group, and under the name
of the student's file.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from autograder.classroom.intake import lms_names
from autograder.classroom.intake.entries import Item, Kind
from autograder.classroom.intake.members import ARCHIVE
from autograder.classroom.output.returns import labels
from autograder.classroom.output.returns.archives import archived
from autograder.classroom.output.returns.feedback import Addressed, Feedback, for_a_team
from autograder.classroom.people import names
from autograder.classroom.records import Student


@dataclass(frozen=True)
class _Attachment:
    """A file of the download."""

    sender: str  # the name of a student or a group. It is empty in anonymous grading.
    user: str
    number: int
    file: str
    is_late: bool

    @property
    def archive(self) -> str:
        """Its extension, if it is one."""
        return found[0] if (found := ARCHIVE.search(self.file)) else ""

    @property
    def name(self) -> str:
        """As in the download, less what Canvas would misread when it comes back."""
        sender = re.sub(r"_(?=\d)", "", labels.fitted(self.sender))
        sender = f"x{sender}" if re.match(r"(\d+|anon)(_|$)", sender) else sender
        stem = labels.fitted(self.file.removesuffix(self.archive))
        stem = re.sub(r"(^|_)(?=link)", r"\1-", stem)  # It would be taken for a web address.
        parts = (sender, "LATE" * self.is_late, self.user, str(self.number), stem)
        return "_".join(filter(None, parts)) + (self.archive or ".txt")


def is_from_canvas(feedback: Sequence[Feedback]) -> bool:
    return any(each.upload.attachment for each in feedback)


def addressed(feedback: Sequence[Feedback]) -> Addressed:
    known = {each.student.lms_id for each in feedback}
    holders = defaultdict(list)  # Members who are graded one by one each have the group's files.
    routes = {}  # for each student, the files under which a comment would reach them
    for each in feedback:
        attachments = list(_attachments(each, known))
        routes[each.student.id] = {e.number: e for e in attachments if _reaches(e, each.student)}
        for number in {attachment.number for attachment in attachments}:
            holders[number].append(each)
    result = Addressed()
    for each in (each for each in feedback if each.is_due and routes[each.student.id]):
        if each.student.id in result.reached:
            continue
        attachment = max(routes[each.student.id].values(), key=lambda e: (e.archive, e.number))
        members = holders[attachment.number]
        is_alone = len(members) == 1 and _is_their_own(attachment, each.student)
        if text := each.text() if is_alone else for_a_team(members):
            content = text.encode()
            if attachment.archive:  # Under such a name, plain text would not open.
                content = archived(attachment.archive, "feedback.txt", content)
            readers = [e for e in members if attachment.number in routes[e.student.id]]
            result.add(attachment.name, content, readers)
    return result


def _attachments(feedback: Feedback, known: Collection[str]) -> Iterator[_Attachment]:
    for name in feedback.upload.names if feedback.upload.attachment else ():
        for entry in lms_names.entries([Item(name, False, list)], known).values():
            if entry.kind is not Kind.MOODLE and entry.attachment:
                claim, number = entry.claim, entry.attachment
                file = name.partition(f"{claim.id}_{number}_")[2]
                yield _Attachment(claim.name, claim.id, number, file, bool(entry.marked_late))


def _reaches(attachment: _Attachment, student: Student) -> bool:
    """Work that counts for a student may be a classmate's own in Canvas."""
    if attachment.user == (student.lms_id or student.id) or attachment.user.startswith("anon_"):
        return True
    sender = attachment.sender
    return labels.is_the_groups(sender, student.group) or (
        not student.lms_id
        and (names.is_named_in(sender, student) or names.has_the_surname(sender, student))
    )


def _is_their_own(attachment: _Attachment, student: Student) -> bool:
    if attachment.user.startswith("anon_"):
        return student.id == attachment.user
    return labels.is_the_students(attachment.sender, student) and not student.is_in_team
