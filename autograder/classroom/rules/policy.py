"""What the policy says: deadline, late penalty, extensions and overrides. See docs/policy.md."""

import re
from datetime import date, datetime
from decimal import Decimal
from enum import StrEnum
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    PlainValidator,
    ValidationInfo,
    model_validator,
)

from autograder.classroom.dates import times
from autograder.classroom.dates.times import DateOrder
from autograder.classroom.records import Choice


class Lateness(StrEnum):
    """Who takes points for it."""

    LMS = "lms"
    POLICY = "policy"


def zone_named(name: object) -> ZoneInfo | None:
    try:
        return ZoneInfo(_text(name)) if name else None
    except (KeyError, ValueError, OSError):
        raise ValueError(f'{name!r} is not a time zone such as "Europe/Paris".') from None


def placed(when: datetime, zone: ZoneInfo | None) -> datetime:
    """Raises ValueError if neither has a time zone."""
    if not (when.tzinfo or zone):
        raise ValueError(
            f'{when} has no time zone. Put a line such as timezone = "Europe/Paris" at the top of '
            "the policy."
        )
    return when if when.tzinfo else when.replace(tzinfo=zone)


def _text(found: object) -> str:
    if not isinstance(found, str):
        raise ValueError("must be text in quotes.")
    return found.strip()


def _amount(found: object, most: int, least: int = 0) -> Decimal:
    if isinstance(found, bool) or not isinstance(found, int | float) or not least <= found <= most:
        raise ValueError(f"must be a number from {least} to {most}, not {found!r}.")
    return Decimal(str(found))


def up_to(most: int) -> PlainValidator:
    return PlainValidator(lambda found: _amount(found, most))


def _score(found: object, info: ValidationInfo) -> Decimal:
    return _amount(found, 2 * _context(info)["max_score"])


def _points(found: object, info: ValidationInfo) -> Decimal:
    most = _context(info)["max_score"]
    return _amount(found, most, -most)


def _question_points(found: object) -> int | tuple[int, ...]:
    if isinstance(found, list):
        return tuple(_whole(_amount(each, 100)) for each in found)
    if not isinstance(found, int | float):
        raise ValueError("must be a number for each question, such as 5, or a list: [5, 5, 0, 10].")
    return _whole(_amount(found, 100))


def _listed(found: object) -> object:
    return found if isinstance(found, list) else [found]


def _whole(amount: Decimal) -> int:
    if amount != int(amount):
        raise ValueError(f"must be a whole number, not {amount}.")
    return int(amount)


def _time(found: object, info: ValidationInfo) -> datetime:
    zone = _context(info)["zone"]
    return placed(times.parse(str(found), zone=zone), zone)


def _deadline(found: object, info: ValidationInfo) -> datetime:
    """One that is only a date is the end of that day, in quotes or not."""
    is_day = re.fullmatch(r"\d{4}-\d\d-\d\d", str(found).strip())
    return _time(f"{found} 23:59:59" if is_day else found, info)


def _context(info: ValidationInfo) -> dict[str, Any]:
    assert isinstance(info.context, dict)
    return info.context


Text = Annotated[str, PlainValidator(_text)]
Texts = Annotated[tuple[Text, ...], BeforeValidator(_listed)]
Deadline = Annotated[datetime | None, PlainValidator(_deadline)]
Zone = Annotated[ZoneInfo | None, PlainValidator(zone_named)]
Count = Annotated[int, up_to(100), AfterValidator(_whole)]


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Adjustment(Table):
    """Points that are added by hand, or taken if they are below zero."""

    points: Annotated[Decimal, PlainValidator(_points)]
    reason: Text = ""

    @model_validator(mode="after")
    def _explained(self) -> "Adjustment":
        if not self.reason:
            raise ValueError("each needs a reason, which the student is shown.")
        return self


class Terms(Table):
    """What the policy says of one student."""

    deadline: Deadline = None
    extra_days: Annotated[Decimal | None, up_to(1000)] = None
    submitted: Annotated[datetime | None, PlainValidator(_time)] = None
    days_late: Annotated[int | None, up_to(1000), AfterValidator(_whole)] = None
    accept_draft: bool = False
    excused: bool = False
    score: Annotated[Decimal | None, PlainValidator(_score)] = None
    reason: Text = ""
    adjustments: Annotated[tuple[Adjustment, ...], BeforeValidator(_listed)] = ()
    folder: Text = ""
    files: Texts = ()
    entry: Text = ""
    group: Text = ""
    ignore: Texts = ()
    upload: Text = ""
    exported: Text = ""  # Only `./lab term` reads this.

    @property
    def choice(self) -> Choice:
        return Choice(self.folder, self.files)

    @property
    def rulings(self) -> tuple[str, ...]:
        """What was decided about one upload, and may not hold for the next."""
        said = {key: getattr(self, key) for key in ("submitted", "days_late", "score")}
        return (
            *(f"{key} = {value}" for key, value in said.items() if value is not None),
            *(f"an adjustment of {each.points.normalize():+f}" for each in self.adjustments),
        )

    @model_validator(mode="after")
    def _explained(self) -> "Terms":
        if self.score is not None and not self.reason:
            raise ValueError("has a score, so it needs a reason.")
        return self


_NO_TERMS = Terms()
_SCORING = ("deadline", "grace_minutes", "late_percent_per_day", "late_percent_at_most", "lateness")


def _is_set(table: Table, key: str) -> bool:
    return bool(getattr(table, key) != type(table).model_fields[key].default)


def _spelt(value: object) -> str:
    match value:
        case Decimal():
            return f"{value.normalize():f}"
        case Adjustment():
            return f"{_spelt(value.points)} ({value.reason})"
        case tuple():
            return ", ".join(map(_spelt, value))
    return str(value)


class Columns(Table):
    """The instructor's own headings, where the usual ones do not say what a column is."""

    id: Text = ""
    name: Text = ""
    first_name: Text = ""
    last_name: Text = ""
    email: Text = ""
    submitted: Text = ""
    group: Text = ""
    status: Text = ""


class Rules(Table):
    """The keys that a term's policy may give for all its labs, or for one."""

    grace_minutes: Annotated[Decimal, up_to(10_000)] = Decimal(0)
    late_percent_per_day: Annotated[Decimal, up_to(100)] = Decimal(0)
    late_percent_at_most: Annotated[Decimal, up_to(100)] = Decimal(100)
    lateness: Lateness | None = None
    date_order: DateOrder | None = None
    submitted_status: Texts = ()
    columns: Columns = Columns()
    question_points: Annotated[int | tuple[int, ...], PlainValidator(_question_points)] = 0
    show_rubric: bool = False
    show_model_answers: bool = False


class Policy(Rules):
    """For one lab."""

    format: Literal[1] = 1
    timezone: Zone = None
    deadline: Deadline = None
    confirm_deadline: date | None = None
    students: dict[str, Terms] = {}

    def terms(self, student: str) -> Terms:
        return self.students.get(student, _NO_TERMS)

    @property
    def named(self) -> set[str]:
        """Those who must be in the class, or else the policy has a wrong id."""
        return set(self.students)

    def worded(self, text: str) -> str:
        """With any line of policy in it written as this kind of file needs it."""
        return text

    def applied_to(self, student: str) -> dict[str, str]:
        """The settings on which their score depends, to tell later whether those have changed."""
        terms = self.terms(student)
        said = {
            **{key: getattr(self, key) for key in _SCORING if _is_set(self, key)},
            **({"question_points": self.question_points} if self.counts_answers else {}),
            **{
                f"their {key}": getattr(terms, key)
                for key in sorted(terms.model_fields_set - {"excused", "exported"})
                if _is_set(terms, key)
            },
        }
        return {key: _spelt(value) for key, value in said.items()}

    def points_of(self, questions: int) -> tuple[int, ...]:
        """For each written question. A list in the policy may not be of that length."""
        points = self.question_points
        return points if isinstance(points, tuple) else (points,) * questions

    @property
    def counts_answers(self) -> bool:
        return any(self.points_of(1))

    @property
    def has_penalty(self) -> bool:
        return bool(self.late_percent_per_day and self.late_percent_at_most)

    @property
    def charges_lateness(self) -> bool:
        return self.has_penalty and self.lateness is not Lateness.LMS

    @model_validator(mode="after")
    def _has_a_deadline(self) -> "Policy":
        extended = any(each.extra_days and not each.deadline for each in self.students.values())
        if not self.deadline and (self.late_percent_per_day or extended):
            raise ValueError("a late penalty or extra days need a deadline.")
        return self
