"""Dates and times, as downloads and rosters give them. A form like 01/02/2026 is never guessed."""

import re
from contextlib import suppress
from datetime import datetime

_MOODLE = ("%A, %d %B %Y, %I:%M %p", "%A, %B %d, %Y, %I:%M %p", "%A, %d %B %Y, %H:%M")
_SPREADSHEETS = tuple(
    f"{day} {clock}"
    for day in ("%Y/%m/%d", "%d.%m.%Y", "%d %b %Y", "%b %d, %Y")
    for clock in ("%H:%M", "%H:%M:%S", "%I:%M %p", "%I:%M:%S %p")
)


def parse(text: str) -> datetime:
    """It has no zone unless the text has. Raises ValueError."""
    when = _read(" ".join(text.split()))
    if not 1970 <= when.year <= 2999:
        raise ValueError(f"the year of {text!r} is not from 1970 to 2999")
    return when


def _read(text: str) -> datetime:
    for form in (*_MOODLE, *_SPREADSHEETS):
        with suppress(ValueError):
            return datetime.strptime(text, form)
    if ":" in text:
        iso = re.sub(r" (?=[+-]\d\d|Z$)", "", text.replace(" UTC", "Z"))
        with suppress(ValueError):
            return datetime.fromisoformat(re.sub(r" (?=\d:)", " 0", iso))
    raise ValueError(f"{text!r} is not a date and time like 2026-10-02 23:59 -07:00")
