"""What may be sent to one student, and what may be sent to a whole team."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from autograder.classroom.marking.mark import Mark
from autograder.classroom.output import exports
from autograder.classroom.records import Outcome, Student, Upload
from autograder.classroom.rules.grades import Grade
from autograder.classroom.written import feedback as written_feedback
from autograder.model.lab import Lab
from autograder.model.text import wrap

_UNSETTLED = {Outcome.HELD, Outcome.GRADER_ERROR}
_TEAM = Student("For everyone who handed in this work")


@dataclass(frozen=True)
class Feedback:
    lab: Lab
    grade: Grade
    mark: Mark
    upload: Upload
    is_fixed: bool = False  # The LMS has them as excused, or their grade as locked.

    @property
    def student(self) -> Student:
        return self.grade.student

    @property
    def is_pending(self) -> bool:
        return self.grade.score is None and self.grade.status in _UNSETTLED

    @property
    def is_due(self) -> bool:
        """Whether there is something to tell: a grade, or why their upload could not have one."""
        has_news = self.grade.score is not None or bool(self.upload.names)
        return has_news and not (self.is_pending or self.is_fixed)

    def text(self, heading: Student | None = None) -> str:
        """That of feedback/ID.txt."""
        grade = replace(self.grade, student=heading or self.student)
        return exports.feedback(self.lab, grade, self.mark, self.upload.notes).decode()

    def about_the_work(self) -> str:
        """It has no name, lateness, adjustment or reason: those are one student's own."""
        said = f"Lab {self.lab.number}. Your own grade is in the gradebook."
        if self.grade.earned is not None:
            most = self.grade.max_score - self.grade.written.points
            said += f" The checks gave this work {self.grade.earned}/{most}."
        lines = [line for each in (_TEAM.id, said, *self.upload.notes) for line in wrap(each)]
        if self.grade.earned is not None:
            lines += written_feedback.lines(self.grade.written)
        return "\n".join([*lines, "", self.mark.feedback]).rstrip() + "\n"


@dataclass
class Addressed:
    """The files of a zip, under the names from which an LMS tells whose they are."""

    files: dict[str, bytes] = field(default_factory=dict)
    reached: set[str] = field(default_factory=set)  # ids of students

    def add(self, name: str, content: bytes, readers: Sequence[Feedback]) -> None:
        self.files[name] = content
        self.reached |= {each.student.id for each in readers}


def for_a_team(members: Sequence[Feedback]) -> str | None:
    """What all of them may read, if anything. The LMS may show it to members who are not known."""
    if any(each.is_pending for each in members):
        return None
    whole = {each.text(_TEAM) for each in members}
    if len(members) > 1 and len(whole) == 1 and all(each.is_due for each in members):
        return whole.pop()
    reports = {each.about_the_work() for each in members}
    return reports.pop() if len(reports) == 1 else None
