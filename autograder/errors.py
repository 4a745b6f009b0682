"""The ways that a command or a check ends early, and the likely causes."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace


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
    text: str  # what is wrong, and then perhaps the remedy
    evidence: bool = False  # it was read from this run; otherwise it is general advice


def finding(name: str, text: str) -> Cause:
    """A cause that was read from this run: its trace, /proc, a sanitizer or the bytes."""
    return Cause(name, text, evidence=True)


type Likely = Cause | str | tuple[Likely, ...]  # Plain text will get the id of its check.


def causes_in(likely: Likely) -> tuple[Cause, ...]:
    """Those from evidence come first."""
    if isinstance(likely, tuple):
        causes = (cause for each in likely for cause in causes_in(each))
        return tuple(sorted(causes, key=lambda cause: not cause.evidence))
    return (Cause("", likely),) * bool(likely) if isinstance(likely, str) else (likely,)


def text_of(likely: Likely) -> str:
    causes = causes_in(likely)
    advice = [each.text for each in causes if not each.evidence]
    found = [each.text for each in causes if each.evidence]
    return " ".join([*found, *["(general advice)"] * bool(advice), *advice])


class Failure(Exception):
    """The student's program did something wrong. The message is what was seen.

    `likely` is the probable cause, where the symptom shows it. It counts as evidence, unless it
    is only `guessed`.
    `caps` says whether this shows the wrong I/O model, which caps the score. By default it does in
    a gate check, and does not in any other.
    `doing` says what the server was doing, where a look at it afterwards would not show that.
    `foreseen` says that `likely` holds even if the server has crashed.
    """

    def __init__(
        self,
        seen: str,
        *,
        likely: Likely = "",
        caps: bool | None = None,
        doing: str = "",
        guessed: bool = False,
    ) -> None:
        super().__init__(seen)
        self.seen = seen
        self.likely = likely
        self.caps = caps
        self.doing = doing
        self.foreseen = False
        self.guessed = guessed

    @property
    def causes(self) -> tuple[Cause, ...]:
        shown = not (self.guessed or self.foreseen)
        return tuple(replace(e, evidence=e.evidence or shown) for e in causes_in(self.likely))
