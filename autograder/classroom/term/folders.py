"""Reads what `./lab grade` last wrote in a grading folder. It never writes there."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from typing import Annotated

from pydantic import Field, TypeAdapter

from autograder.classroom import store, text
from autograder.classroom.holds import Hold
from autograder.classroom.output import exports
from autograder.classroom.records import Outcome, Stray
from autograder.classroom.text import Source
from autograder.classroom.written.merging import merged
from autograder.classroom.written.sheets import read_sheets
from autograder.course.labs import find_lab
from autograder.errors import UsageError, naming_the_file
from autograder.model.lab import Lab


@dataclass(frozen=True)
class Adjusted:
    points: Decimal
    reason: str


@dataclass(frozen=True)
class Row:
    """One student in grades.json. A folder of format 1 lacks the fields that have defaults."""

    student: str
    name: str
    email: str
    status: Outcome
    score: Decimal | None
    max_score: int
    earned: int | None
    submitted: datetime | None
    days_late: int
    penalty: Decimal
    override: str
    notes: tuple[str, ...]
    origin: str
    holds: tuple[Hold, ...] = ()
    adjustments: tuple[Adjusted, ...] = ()
    due: datetime | None = None
    extension: str = ""
    excused: bool = False
    late_in_lms: bool = False
    other_ids: tuple[str, ...] = ()
    policy: dict[str, str] | None = None
    written: Decimal | None = None

    @property
    def is_blank(self) -> bool:
        return self.status is Outcome.MISSING and self.score is None


@dataclass(frozen=True)
class _Grades:
    lab: str
    students: list[Row]
    unmatched: list[Stray]


@dataclass(frozen=True)
class _State:
    lab: str
    format: int
    settings: dict[str, str] = field(default_factory=dict)
    encodings: dict[str, str] = field(default_factory=dict)
    scores: dict[str, list[Annotated[str, Field(pattern=r"^\d+(\.\d+)?/[1-9]\d*$")]]] = field(
        default_factory=dict
    )
    is_unfinished: bool = False
    downloaded: float = 0


@dataclass(frozen=True)
class Folder:
    path: Path
    lab: Lab
    rows: list[Row]
    strays: list[Stray]
    is_unfinished: bool  # Its rows may be older than the work in it.
    is_old: bool  # The first release wrote it.
    downloaded: datetime | None  # or later than the truth, if the download was copied
    settings: dict[str, str]
    encodings: dict[str, str]
    scores: dict[str, list[str]]

    def scores_of(self, student: str) -> list[tuple[Decimal, int]]:
        """Each that any run gave them, and what it was out of."""
        pairs = (each.split("/") for each in self.scores.get(student, ()))
        return [(Decimal(score), int(most)) for score, most in pairs]

    @cached_property
    def has_new_marks(self) -> bool:
        """Whether its sheets have something for the next `./lab grade` to take in, or to refuse."""
        try:
            ledger = store.ledger_in(self.path)
            sheets = read_sheets(self.path, self.encodings)[0] if ledger.subjects else []
            return merged(ledger, sheets).entries != ledger.entries
        except UsageError:
            return True

    @property
    def has_roster(self) -> bool:
        return any(map(self.settings.get, ("roster", "gradebook", "groups")))

    def source(self, kind: str) -> Source | None:
        """The instructor's file that it was graded with, if that is still there."""
        name = self.settings.get(kind) or ("policy.toml" if kind == "policy" else "")
        path = (self.path / name).resolve()
        encoding = text.encoding_of(kind, self.encodings)
        return Source(path, kind, encoding) if path.is_file() else None

    def check_it_has(self, kind: str, remedy: str) -> None:
        """To go on without a file that it was graded with would change the totals."""
        if (name := self.settings.get(kind)) and not self.source(kind):
            raise UsageError(
                f"{self.path} was graded with the {kind} {(self.path / name).resolve()}, which is "
                f"gone. {remedy}"
            )


def is_unrelated(path: Path) -> bool:
    """Whether it is only something else that a pattern such as grades/* has matched."""
    signs = (path / ".grading", path / "grades.json", path.parent / ".grading")
    return path.exists() and not any(each.exists() for each in signs)


def read_folder(path: Path, encodings: Sequence[str]) -> Folder:
    """`encodings` are the options, which come before those that it remembers."""
    state_file, grades_file = path / ".grading/state.json", path / "grades.json"
    if not state_file.is_file():
        problem = "is not a folder that ./lab grade wrote" if path.exists() else "does not exist"
        if (path / "grades.json").exists():
            problem = "lacks its hidden folder .grading, so it was not copied whole"
        raise UsageError(f"{path} {problem}. Give the --out folder of each lab.")
    state = _read(_State, state_file, store.FORMAT)
    grades = _Grades(state.lab, [], [])
    if has_grades := grades_file.exists():
        grades = _read(_Grades, grades_file, exports.FORMAT)
    if grades.lab != state.lab:
        raise UsageError(f"{grades_file} is of {grades.lab}, but its folder is for {state.lab}.")
    is_unfinished = state.is_unfinished or not has_grades
    if state.format == 1 and not is_unfinished:
        is_unfinished = _has_newer_work(path, grades.students)
    return Folder(
        path,
        find_lab(state.lab),
        grades.students,
        grades.unmatched,
        is_unfinished,
        state.format == 1,
        datetime.fromtimestamp(state.downloaded, UTC) if state.downloaded else None,
        state.settings,
        text.stated(state.encodings, encodings),
        state.scores,
    )


def _has_newer_work(folder: Path, rows: list[Row]) -> bool:
    """Format 1 did not note that a run had begun, but it stored the submissions first."""
    origins = {each.student: each.origin for each in rows}
    for path in folder.glob(".grading/submissions/*.json"):
        try:
            stored = json.loads(path.read_bytes())
            if origins.get(stored["student"]["id"], stored["origin"]) != stored["origin"]:
                return True
        except (OSError, ValueError, KeyError, TypeError):
            return True
    return False


def _read[T](shape: type[T], path: Path, latest_format: int) -> T:
    with naming_the_file():
        data = path.read_bytes()
    try:
        content = json.loads(data)
        if content["format"] > latest_format:
            raise UsageError(f"{path} was made by a later release of the course.")
        return TypeAdapter(shape).validate_python(content)
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise UsageError(f"{path} is damaged. Run ./lab grade on that folder again.") from error
