"""A student's files of one lab as text, and which of their lines are not the starter's."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from pathlib import PurePosixPath

from autograder.classroom.records import Files
from autograder.classroom.text import marked
from autograder.model.text import printable

MAX_LINES = 3000  # of one file, on a page
MAX_COLUMNS = 1000


def texts(files: Files) -> dict[str, str]:
    """By name, with plain line endings for tools that compare them. Other bytes are escaped."""
    return {
        PurePosixPath(path).name: content.decode(
            marked(content) or "utf-8", "backslashreplace"
        ).replace("\r\n", "\n")
        for path, content in files.items()
    }


@dataclass(frozen=True)
class Run:
    """Some lines in a row, which are all the starter's or all the student's."""

    first: int  # its number
    lines: list[str]
    is_new: bool
    removed: list[str]  # the starter's lines that stood here


@dataclass(frozen=True)
class Listing:
    name: str
    lines: list[str]
    starter: list[str]
    is_cut: bool

    @cached_property
    def runs(self) -> list[Run]:
        """A change of spacing alone does not make a line the student's."""
        old, new = (["".join(e.split()) for e in lines] for lines in (self.starter, self.lines))
        return [
            Run(c + 1, self.lines[c:d], tag != "equal", [] if tag == "equal" else self.starter[a:b])
            for tag, a, b, c, d in SequenceMatcher(None, old, new).get_opcodes()
        ]

    @property
    def written(self) -> int:
        return sum(len(each.lines) for each in self.runs if each.is_new)

    @property
    def is_unchanged(self) -> bool:
        return not (self.is_cut or any(each.is_new for each in self.runs))


def listings(theirs: Mapping[str, str], starter: Mapping[str, str]) -> Iterator[Listing]:
    for name, text in sorted(theirs.items()):
        lines = _lines(text)
        is_cut = len(lines) > MAX_LINES or any(len(each) > MAX_COLUMNS for each in lines)
        kept = (each[:MAX_COLUMNS] for each in lines[:MAX_LINES])
        shown = [each if each.isprintable() else printable(each) for each in kept]
        yield Listing(name, shown, _lines(starter.get(name, "")), is_cut)


def _lines(text: str) -> list[str]:
    """As the compiler counts them."""
    return text.replace("\r", "\n").removesuffix("\n").split("\n") if text else []
