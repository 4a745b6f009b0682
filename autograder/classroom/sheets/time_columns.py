"""A sheet's column of times."""

import re
from collections.abc import Sequence
from contextlib import suppress

from autograder.classroom.dates import times
from autograder.classroom.records import Timing, Witness
from autograder.classroom.rules.policy import Policy
from autograder.classroom.sheets.tables import Sheet, value
from autograder.errors import UsageError

_DATE_LIKE = re.compile(r"(?=.*\d[:.h时時]\s?\d\d).*(?<!\d)(\d{4}|\d\d?[-/.]\d\d?[-/.]\d\d)(?!\d)")


class TimeReader:
    """All the dates in one file have day and month in one order."""

    def __init__(self, sheet: Sheet, policy: Policy) -> None:
        self._sheet, self._policy = sheet, policy
        dates = [value(cell) for row in sheet.rows for cell in row if looks_like_a_time(cell)]
        self._order = times.order_in(dates) or policy.date_order

    def timing(self, index: int, text: str, witness: Witness) -> Timing:
        if not any(map(str.isalnum, text)) or text.upper() == "N/A":  # Nothing was handed in.
            return Timing(witness)
        if reading := self.read(index, text):
            return Timing(witness, reading.when, reading.is_day_only)
        return Timing(witness, unread=text)

    def read(self, index: int, text: str) -> times.Reading | None:
        with suppress(ValueError):
            try:
                return times.read(text, self._order, self._policy.timezone)
            except times.OrderUnknown as error:
                if self._policy.deadline:
                    raise self._asking(index, error) from error
        return None

    def _asking(self, index: int, error: ValueError) -> UsageError:
        choices = "".join(f'\n  date_order = "{each}"' for each in times.DateOrder)
        return self._sheet.fault(
            index, f"{error}. Put one of these at the top of the policy:{choices}"
        )


def looks_like_a_time(cell: str) -> bool:
    return len(cell) < 200 and bool(_DATE_LIKE.match(cell))


def time_columns(sheet: Sheet, among: Sequence[int]) -> list[int]:
    return [each for each in among if any(map(looks_like_a_time, sheet.cells(each)))]
