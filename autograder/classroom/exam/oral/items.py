"""What the oral check asks a student, and the answers. All its text is plain, not escaped."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Line:
    """A line of an excerpt, in three parts that go side by side. Most have only `before`."""

    number: int  # in the student's file, from 1; or 0 where lines are left out
    before: str
    removed: str = ""  # the statement that is asked about, or this line's part of it
    after: str = ""


@dataclass(frozen=True)
class Failed:
    """A check that the student's code passes, and fails without the statement."""

    id: str
    grades: str  # what the check is about


@dataclass(frozen=True)
class Item:
    """One question: what goes wrong if this statement is removed?"""

    # For the student's paper.
    file: str  # its name, such as server.cc
    line: int  # where the statement begins
    excerpt: tuple[Line, ...]

    # For the assistant alone.
    statement: str  # on one line
    failed: tuple[Failed, ...]  # Checking stops at the first failure, so others may fail too.
    seen: tuple[str, ...]  # lines: what the check did, and then what the program did
    cause: str  # the likely one; it may be empty


@dataclass(frozen=True)
class Oral:
    lab: str  # its name, such as 05_epoll_lt
    items: tuple[Item, ...] = ()
    remark: str = ""  # for staff: why there are fewer items than wanted, or none
