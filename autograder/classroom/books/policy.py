"""The policy file: deadline, late penalty, extensions and overrides. See docs/policy.md."""

import math
import tomllib
import unicodedata
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from autograder.classroom import times
from autograder.classroom.records import decoded
from autograder.errors import UsageError, naming_the_file

FORMAT = 1
MOST_BYTES = 2**20
TEMPLATE = """\
# Each run of ./lab grade applies this file, and none changes it. See docs/policy.md.

# timezone = "America/Toronto"
# deadline = 2026-10-02 23:59:59
# late_percent_per_day = 10

# [students."an id from grades.csv"]
# extra_days = 2

# [students."another"]
# score = 90
# reason = "The student is shown this."
"""


@dataclass(frozen=True)
class Terms:
    """What the policy says of one student."""

    deadline: datetime | None = None
    extra_days: Decimal | None = None
    submitted: datetime | None = None
    score: Decimal | None = None
    reason: str = ""
    folder: str = ""
    entry: str = ""


@dataclass(frozen=True)
class Policy:
    path: Path = Path()
    timezone: ZoneInfo | None = None
    deadline: datetime | None = None
    grace_minutes: Decimal = Decimal(0)
    late_percent_per_day: Decimal = Decimal(0)
    late_percent_at_most: Decimal = Decimal(100)
    students: dict[str, Terms] = field(default_factory=dict)

    def terms(self, student: str) -> Terms:
        return self.students.get(student, Terms())

    def placed(self, when: datetime) -> datetime:
        """Raises ValueError if neither it nor the policy has a time zone."""
        if not (when.tzinfo or self.timezone):
            raise ValueError(
                f'{when} has no time zone. Put a line such as timezone = "Europe/Paris" at the '
                "top of the policy."
            )
        return when if when.tzinfo else when.replace(tzinfo=self.timezone)

    def days_late(self, student: str, submitted: datetime) -> int:
        """A day that has begun counts. Each ends at the deadline's time on the clock."""
        terms = self.terms(student)
        if not (deadline := terms.deadline or self.deadline):
            return 0
        zone = self.timezone or deadline.tzinfo  # Times in one zone subtract by the clock.
        due = deadline.astimezone(zone) + timedelta(float(terms.extra_days or 0))
        late = self.placed(submitted).replace(microsecond=0).astimezone(zone) - due
        if late <= timedelta(minutes=float(self.grace_minutes)):
            return 0
        return math.ceil(late / timedelta(days=1))


def read_policy(path: Path, max_score: int) -> Policy:
    with naming_the_file(), path.open("rb") as file:
        data = file.read(MOST_BYTES + 1)
    try:
        if len(data) > MOST_BYTES:
            raise ValueError(f"it is larger than {MOST_BYTES >> 20} MiB")
        text = "\n".join(unicodedata.normalize("NFC", decoded(data)).splitlines())
        return _policy(path, _Table(tomllib.loads(text), ""), max_score)
    except tomllib.TOMLDecodeError as error:
        advice = (
            "Text goes in straight quotes, a number has no %, and a time has seconds: 23:59:00."
        )
        raise UsageError(f"{path} is not valid TOML: {error}. {advice}") from error
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path}: {error}") from error


class _Table:
    """Gives up each key once, so that what is left must be a mistake."""

    def __init__(self, entries: Any, where: str) -> None:
        if not isinstance(entries, dict):
            raise ValueError(f'{where}should be a table, such as [students."an id"].')
        self._entries = entries
        self._known: list[str] = []
        self.where = where

    def take(self, key: str, default: Any = None) -> Any:
        self._known.append(key)
        return self._entries.pop(key, default)

    def text(self, key: str) -> str:
        if not isinstance(found := self.take(key, ""), str):
            raise ValueError(f"{self.where}{key} must be text in quotes.")
        return found.strip()

    def number(self, key: str, most: int) -> Decimal | None:
        if (found := self.take(key)) is None:
            return None
        if type(found) not in (int, float) or not 0 <= found <= most:
            raise ValueError(f"{self.where}{key} must be a number from 0 to {most}, not {found!r}.")
        return Decimal(str(found))

    def time(self, key: str, zoned: Policy) -> datetime | None:
        """A deadline that is only a date is the end of that day."""
        if (found := self.take(key)) is None:
            return None
        try:
            if type(found) is date and key == "deadline":
                found = datetime.combine(found, time(23, 59, 59))
            return zoned.placed(times.parse(str(found)))
        except ValueError as error:
            raise ValueError(f"{self.where}{key}: {error}") from error

    def close(self) -> None:
        for key in self._entries:
            raise ValueError(
                f"{self.where}{key} is unknown. The keys are {', '.join(self._known)}."
            )


def _policy(path: Path, table: _Table, max_score: int) -> Policy:
    if table.take("format", FORMAT) != FORMAT:
        raise ValueError("it is in the format of a later release of the course.")
    zone = table.text("timezone")
    try:
        zoned = Policy(timezone=ZoneInfo(zone) if zone else None)
    except (KeyError, ValueError, OSError):
        raise ValueError(f'{zone!r} is not a time zone such as "Europe/Paris".') from None
    students = table.take("students", {})
    _Table(students, "students ")
    most = table.number("late_percent_at_most", 100)
    policy = Policy(
        path,
        zoned.timezone,
        table.time("deadline", zoned),
        table.number("grace_minutes", 10_000) or Decimal(0),
        table.number("late_percent_per_day", 100) or Decimal(0),
        Decimal(100) if most is None else most,
        {
            name: _terms(_Table(entries, f'[students."{name}"] '), zoned, max_score)
            for name, entries in students.items()
        },
    )
    table.close()
    extended = any(each.extra_days and not each.deadline for each in policy.students.values())
    if not policy.deadline and (policy.late_percent_per_day or extended):
        raise ValueError("a late penalty or extra days need a deadline.")
    return policy


def _terms(table: _Table, zoned: Policy, max_score: int) -> Terms:
    terms = Terms(
        table.time("deadline", zoned),
        table.number("extra_days", 1000),
        table.time("submitted", zoned),
        table.number("score", 2 * max_score),
        *map(table.text, ("reason", "folder", "entry")),
    )
    table.close()
    if terms.score is not None and not terms.reason:
        raise ValueError(f"{table.where}has a score, so it needs a reason.")
    return terms
