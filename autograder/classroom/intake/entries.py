"""The parts of a download."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum, auto

from autograder.classroom.intake.members import Member
from autograder.classroom.records import Student


class Kind(Enum):
    PLAIN = auto()
    CANVAS = auto()
    CANVAS_ANONYMOUS = auto()
    MOODLE = auto()
    GRADESCOPE = auto()


@dataclass(frozen=True)
class Item:
    """A file or folder at the top of the download."""

    name: str
    is_folder: bool
    members: Callable[[], Iterable[Member]]  # a folder's are relative to it


@dataclass(frozen=True)
class Entry:
    """An item, and whose the download says that it is. That may be a group's name."""

    claim: Student
    item: Item
    kind: Kind = Kind.PLAIN
    marked_late: bool | None = None  # by Canvas
    attachment: int = 0  # Canvas's number for the file
    is_absent: bool = False  # Gradescope's export lists it, but does not have it.
