"""Dates and times, as downloads and sheets give them. What could mean two things is not read."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from enum import StrEnum

from autograder.classroom.dates import calendar_words

FIRST_YEAR, LAST_YEAR = 1970, 2199  # Other calendars' years are outside these.
_LONGEST = 200
_DATE = "\t"  # stands where a date in figures was
_CLOCK = re.compile(
    r"(?<![\d.:/])(\d{1,2})(?::|\.|\s?[h时時시]\s?)(\d\d)(?:[:.分분]\s?(\d\d)(?:[.,](\d+))?)?(?![\d/]|\.\d)"
)
_OFFSET = re.compile(r"(?:\b(?:UTC|GMT))?\s?([+-])(\d\d?)(?::?(\d\d))?\s*$")
_ZONE_NAME = re.compile(r"(?<![^\W\d])(?![AP]M\b)(Z|[A-Z]{1,4}T|UTC|MSK|MES?Z)\s*$")
_YEAR_FIRST = re.compile(
    r"(?<!\d)(\d{4})\s*[-/.年년]\s*(\d\d?)\s*[-/.月월]\s*(\d\d?)(?!\d)(?:T(?=\d)|\s*[日일])?"
)
_YEAR_LAST = re.compile(r"(?<![\d:.])(\d\d?)([-/.])\s?(\d\d?)\2\s?(\d{4}|\d\d)(?![\d:])")
_RESPELT = {
    r"(\d\d?) tháng (\d\d?),? (?:năm )?(\d{4})": r"\3-\2-\1",
    r"^(\d\d?)-([a-z]{3})-(\d\d)\b": r"\1 \2 20\3",  # Excel's 02-Oct-26
    r" (\d\d?) ?([ap]m|Uhr)$": r" \1:00 \2",
    r"\([一二三四五六日月火水木金土]\)": " ",  # a weekday
}


class DateOrder(StrEnum):
    DAY_FIRST = "day-month"
    MONTH_FIRST = "month-day"


class OrderUnknown(ValueError):
    """It is a date like 01/02/2026."""


@dataclass(frozen=True)
class Reading:
    when: datetime  # It has no zone unless the text has.
    is_day_only: bool = False


def parse(text: str, order: DateOrder | None = None, zone: tzinfo | None = None) -> datetime:
    """Raises ValueError unless there is a time of day too."""
    reading = read(text, order, zone)
    if reading.is_day_only:
        raise _unreadable(text)
    return reading.when


def read(text: str, order: DateOrder | None = None, zone: tzinfo | None = None) -> Reading:
    """A zone's short name, such as CST, is read only if it is `zone`'s. Raises ValueError."""
    with suppress(ValueError):
        if re.fullmatch(r"\d{4}-\d\d-\d\d[T ]\d\d:[\d:.Z+-]+", text):
            return _in_range(Reading(datetime.fromisoformat(text)), text)
    rest = _plain(text)
    numbers, rest = _numeric_date(rest, order)
    clock = _CLOCK.search(rest)
    named = offset = None
    if clock:
        before, after = rest[: clock.start()], rest[clock.end() :]
        if offset := _OFFSET.search(after):
            after = after[: offset.start()]
        if named := _ZONE_NAME.search(after):
            after = after[: named.start()]
        rest = f"{before} {after}"
        is_first = not re.search(rf"[\d{_DATE}]", before)
        if is_first and int(clock[1]) <= 12 and any(map(str.isalpha, rest)):
            raise _unreadable(text)  # A word for "pm" is only looked for after the date.
    try:
        [(day, half)] = _meanings(numbers, rest, int(clock[1]) if clock else None)
        when = datetime.combine(day, _time_of_day(clock, half) if clock else time())
        if offset:
            amount = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
            when = when.replace(tzinfo=timezone(-amount if offset[1] == "-" else amount))
        elif named:
            when = _in_named_zone(when, named[1], zone)
    except (ValueError, OverflowError):
        raise _unreadable(text) from None
    return _in_range(Reading(when, is_day_only=not clock), text)


def order_in(texts: Iterable[str]) -> DateOrder | None:
    """One date such as 10/23/2026 settles it for all the others in its file."""
    found = (_YEAR_LAST.search(_YEAR_FIRST.sub("", _plain(each))) for each in texts)
    orders = {_evident_order(int(each[1]), int(each[3])) for each in found if each} - {None}
    return orders.pop() if len(orders) == 1 else None


def _unreadable(text: str) -> ValueError:
    return ValueError(f"{text!r} is not a date and time like 2026-10-02 23:59 -07:00")


def _in_range(reading: Reading, text: str) -> Reading:
    if not FIRST_YEAR <= reading.when.year <= LAST_YEAR:
        raise ValueError(f"the year of {text!r} is not from {FIRST_YEAR} to {LAST_YEAR}")
    return reading


def _plain(text: str) -> str:
    if len(text) > _LONGEST:
        return ""
    letters = (c for c in unicodedata.normalize("NFKC", text) if unicodedata.category(c) != "Cf")
    digits = "".join(str(int(c)) if c.isdecimal() else c for c in letters)
    text = " ".join(digits.replace("\N{MINUS SIGN}", "-").split())
    for pattern, usual in _RESPELT.items():
        text = re.sub(pattern, usual, text, flags=re.IGNORECASE)
    return text


def _evident_order(first: int, second: int) -> DateOrder | None:
    if (first > 12) == (second > 12):
        return None
    return DateOrder.DAY_FIRST if first > 12 else DateOrder.MONTH_FIRST


def _numeric_date(text: str, order: DateOrder | None) -> tuple[tuple[int, ...], str]:
    """The year, month and day, if they are all in figures; and the rest of the text."""
    if found := _YEAR_FIRST.search(text):
        return tuple(map(int, found.groups())), text.replace(found[0], f" {_DATE} ", 1)
    found = _YEAR_LAST.search(text)
    if not found or re.search(r"\d{4}", text[: found.start()]):
        return (), text
    first, second, year = int(found[1]), int(found[3]), int(found[4])
    if not order and (found[2] == "." or first == second):  # Dots are only used day first.
        order = DateOrder.DAY_FIRST
    if not (order := order or _evident_order(first, second)):
        raise OrderUnknown(f"in {text!r} either the day or the month could be first")
    month, day = (second, first) if order is DateOrder.DAY_FIRST else (first, second)
    return (year + 2000 * (year < 100), month, day), text.replace(found[0], f" {_DATE} ", 1)


def _meanings(
    numbers: tuple[int, ...], rest: str, hour: int | None
) -> set[tuple[date, int | None]]:
    """Each day, and half of it, that the text can mean."""
    figures = sorted(map(int, re.findall(r"\d+", rest)))
    if len(figures) != (0 if numbers else 2):
        return set()
    before, *between, after = rest.split(_DATE) if numbers else re.split(r"\d+", rest)
    senses = calendar_words.senses(
        before, between[0] if between else None, after, is_exact=hour is None or hour <= 12
    )
    meanings, confirmed = set(), set()
    for sense in senses:
        with suppress(ValueError):
            day = date(*numbers) if numbers else date(figures[1], sense.month, figures[0])
            meaning = day, sense.half if hour is not None and hour <= 12 else None
            meanings.add(meaning)
            if day.weekday() in sense.weekdays:  # Listopad is October in Croatia, not in Poland.
                confirmed.add(meaning)
    return confirmed or meanings


def _time_of_day(clock: re.Match[str], half: int | None) -> time:
    hour, minute, second = (int(each or 0) for each in clock.groups()[:3])
    if half is not None:
        hour = hour % 12 + half
    return time(hour, minute, second, int((clock[4] or "").ljust(6, "0")[:6]))


def _in_named_zone(when: datetime, name: str, zone: tzinfo | None) -> datetime:
    if name in {"Z", "UTC", "GMT"}:
        return when.replace(tzinfo=UTC)
    for fold in (0, 1):
        if (placed := when.replace(tzinfo=zone, fold=fold)).tzname() == name:
            return placed
    raise ValueError(name)
