"""What the parts of class grading hand to each other."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum

from autograder.classroom.holds import Hold
from autograder.course.edition_record import Stamp
from autograder.course.given import text_digest
from autograder.model.digests import digest

type Files = dict[str, bytes]  # by their paths in the course


class Outcome(StrEnum):
    GRADED = "graded"
    DID_NOT_COMPILE = "did not compile"
    HELD = "held"
    MISSING = "missing"
    UNREADABLE = "unreadable"
    GRADER_ERROR = "grader error"


class Witness(StrEnum):
    """Who says when something was handed in."""

    INSTRUCTOR = "your sheet"
    CANVAS = "Canvas"
    MOODLE = "Moodle's worksheet"
    GRADESCOPE = "Gradescope"


@dataclass(frozen=True)
class Timing:
    """What a file says of one student's handing in."""

    witness: Witness = Witness.INSTRUCTOR
    submitted: datetime | None = None
    is_day_only: bool = False  # Then `submitted` is the start of that day.
    unread: str = ""  # stands where the time should be
    column: str = ""  # It has times, but its heading does not say what they are.
    due: datetime | None = None  # the student's own, in the LMS
    unread_due: str = ""
    is_draft: bool = False
    unknown_status: str = ""
    is_charged: bool = False  # Canvas's own late policy takes points for it.
    attachments: tuple[int, ...] = ()  # Canvas's numbers for the files that this is about
    is_stale: bool = False  # It was given for other files, before these came.
    is_marked_late: bool = False  # by Moodle
    is_marked_on_time: bool = False  # by Moodle, for a team whose row has no time
    rival: "Timing | None" = None  # another file's time for the same work
    exported_after: datetime | None = None  # the latest time of anyone's in Gradescope's export

    def beside(self, other: "Timing") -> "Timing":
        """The time is this one's, if it has one. Either may know of an extension or a draft."""
        first, second = (self, other) if self.submitted or self.unread else (other, self)
        return replace(
            first,
            column=self.column or other.column,
            due=self.due or other.due,
            unread_due=self.unread_due or other.unread_due,
            is_draft=self.is_draft or other.is_draft,
            unknown_status=self.unknown_status or other.unknown_status,
            is_charged=self.is_charged or other.is_charged,
            is_marked_late=self.is_marked_late or other.is_marked_late,
            is_marked_on_time=self.is_marked_on_time or other.is_marked_on_time,
            rival=second if second.submitted else first.rival,
        )


@dataclass(frozen=True)
class Student:
    id: str
    name: str = ""
    email: str = ""
    other_ids: tuple[str, ...] = ()
    lms_id: str = ""  # Canvas's user id, or Moodle's participant id
    other_names: tuple[str, ...] = ()
    github: str = ""
    group: str = ""  # It may be only a tutorial group, so it counts where work bears its name.
    is_in_team: bool = False  # The group is known to hand in as one.
    section: str = ""  # by the file that gives the group
    timing: Timing = Timing()

    @property
    def label(self) -> str:
        return f"{self.id} ({self.name})" if self.name else self.id


@dataclass(frozen=True)
class Stray:
    """Something in the download that is nobody's."""

    name: str
    reason: str


@dataclass(frozen=True)
class Choice:
    """What the policy picks, where several things that were handed in could be meant."""

    folder: str = ""
    files: tuple[str, ...] = ()


@dataclass(frozen=True)
class AnswerFiles:
    """Those of an upload that have written answers. An untouched template is not one."""

    files: dict[str, bytes] = field(default_factory=dict)  # by name
    doubt: str = ""  # why they may not be the ones to mark
    note: str = ""  # on a file that was not taken

    @property
    def digest(self) -> str:
        return digest({}, *sorted(map(text_digest, self.files.values())))


@dataclass(frozen=True)
class Upload:
    """What one download had of a student's."""

    names: tuple[str, ...] = ()  # in the download
    files: Files = field(default_factory=dict)
    problem: Outcome | None = None  # why there are no files
    notes: tuple[str, ...] = ()  # The student is shown these.
    remarks: tuple[str, ...] = ()  # These are for staff.
    doubt: Hold | None = None  # about which of its files are meant
    absent: tuple[str, ...] = ()  # the lab's files that the starter's stand in for
    unused_labs: tuple[str, ...] = ()  # earlier ones, of which it has several copies
    choice: Choice = Choice()
    marked_late: bool | None = None  # by Canvas, which gives no time
    attachment: int = 0  # Canvas's highest number for its files. Later files have higher ones.
    timing: Timing = Timing()
    listing: str = ""  # a digest of the names and sizes of all that was in it
    first_dated: float = 0  # on the disk, in the first download that had it
    last_dated: float = 0  # the latest such date
    older_rulings: tuple[str, ...] = ()  # those that the policy had before this came
    edition: Stamp | None = None  # as it records it
    predates_editions: bool = False  # It is from the first release, which recorded none.
    answers: AnswerFiles | None = None  # None if it was stored by a release that took none
    revision: str = ""  # tells it from an upload that differs only in its answers

    @property
    def origin(self) -> str:
        return ", ".join(self.names)

    @property
    def id(self) -> str:
        """It is the same in every download that has this upload."""
        is_dated = self.timing.witness is Witness.GRADESCOPE
        marks = (self.problem and self.listing, self.attachment, is_dated and self.timing.submitted)
        theirs = {p: text for p, text in self.files.items() if p.split("/")[-1] not in self.absent}
        return digest(theirs, *map(str, marks), *filter(None, [self.revision]))[:8]


@dataclass(frozen=True)
class Submission:
    """The upload that stands for a student."""

    student: Student
    upload: Upload = Upload(problem=Outcome.MISSING)
    holds: tuple[Hold, ...] = ()
    remarks: tuple[str, ...] = ()  # for staff
