"""What the search for similar code finds."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Entry:
    """A pair or a group. It has only one student if the other side is the reference solution."""

    students: tuple[str, ...]
    summary: str
    page: str  # its path in the grading folder
    percent: int  # of the closest pair
    is_identical: bool
    has_reference: bool
    is_usual: bool = False  # Most of the class is in it.


@dataclass(frozen=True)
class Similar:
    entries: list[Entry]  # the strongest first
    files: dict[str, bytes]  # by their paths in the grading folder
    notes: list[str]
    compared: int  # students
