"""The ways that a command or a check ends early, and the likely causes."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass


class UsageError(Exception):
    """The command cannot be carried out as given. The message says what to do instead."""


@contextmanager
def naming_the_file(path: object = None) -> Iterator[None]:
    """Turns a file that cannot be read or written into a UsageError. A failed write names none."""
    try:
        yield
    except OSError as error:
        raise UsageError(about_a_file(error, path or error.filename)) from error


def is_full_disk(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in {errno.ENOSPC, errno.EDQUOT}


def about_a_file(error: OSError, path: object) -> str:
    where = f" at {path}" if path else ""
    if is_full_disk(error):
        return f"stopped{where} because the disk is full: make room, and run this again."
    return f"stopped{where}: {error.strerror}."


class Unavailable(Exception):
    """This machine cannot run the check. The message gives the remedy."""


@dataclass(frozen=True)
class Cause:
    """A likely cause of a failure. Code and tests go by its id, and only students by its text."""

    id: str
    text: str


type Likely = Cause | str | tuple[Likely, ...]  # Plain text will get the id of its check.


def causes_in(likely: Likely) -> tuple[Cause, ...]:
    if isinstance(likely, tuple):
        return tuple(cause for each in likely for cause in causes_in(each))
    return (Cause("", likely),) * bool(likely) if isinstance(likely, str) else (likely,)


def text_of(likely: Likely) -> str:
    return " ".join(each.text for each in causes_in(likely))


class Failure(Exception):
    """The student's program did something wrong. The message is what was seen.

    `likely` is the probable cause, where the code that saw the symptom knows it.
    `caps` says whether this shows the wrong I/O model, which caps the score. By default it does in
    a gate check, and does not in any other.
    `doing` says what the server was doing, where a look at it afterwards would not show that.
    `foreseen` says that `likely` holds even if the server has crashed.
    """

    def __init__(
        self, seen: str, *, likely: Likely = "", caps: bool | None = None, doing: str = ""
    ) -> None:
        super().__init__(seen)
        self.seen = seen
        self.likely = likely
        self.caps = caps
        self.doing = doing
        self.foreseen = False
