"""Reads a whole course's gradebook from Canvas or Moodle, and finds its columns for the labs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from autograder.classroom.records import Student
from autograder.classroom.rules.term_policy import TermPolicy
from autograder.classroom.sheets import roster
from autograder.classroom.sheets.gradebooks import amount_in, assignments, points_possible
from autograder.classroom.sheets.tables import Sheet, heading, value
from autograder.classroom.sheets.titles import has_number
from autograder.classroom.term.labs import TermLab
from autograder.errors import UsageError

NEW_TITLE = "Lab total"

# "Labs total" is Moodle's own sum of a category called Labs, which no import can fill.
_TOTALS = {"labtotal", "labs"}
_MOODLES_ITEM = re.compile(r"(?:[^:]+: )?(.*) \(([^()]+)\)")  # as in "Assignment: Lab 5 (Real)"
_NOT_POINTS = {"percentage", "letter", "feedback"}
_TIMESTAMP = re.compile(r"\d{10}")


@dataclass(frozen=True)
class Column:
    index: int | None  # None, if the export does not have it
    title: str
    out_of: Decimal


@dataclass(frozen=True)
class Cell:
    amount: Decimal | None
    out_of: Decimal
    is_excused: bool


def is_moodles(sheet: Sheet) -> bool:
    """Its last column, in any language, is the time of the export in seconds."""
    has_items = any(_MOODLES_ITEM.fullmatch(value(each)) for each in sheet.header)
    return has_items and all(map(_TIMESTAMP.fullmatch, sheet.cells(len(sheet.header) - 1)))


def _is_for(title: re.Match[str], lab: TermLab) -> bool:
    """What looks like Moodle's kind of activity may be the name, as in "Lab 5: epoll (Real)"."""
    return has_number(title.string[: title.end(1)], lab.lab)


class CourseGradebook:
    def __init__(
        self,
        sheet: Sheet,
        people: dict[int, Student],
        labs: Sequence[TermLab],
        term: TermPolicy,
        column: str,
    ) -> None:
        """`column` is the instructor's name for that of the total, or empty."""
        self.sheet, self.people, self.is_canvas = sheet, people, roster.is_canvas(sheet)
        items = {i: _MOODLES_ITEM.fullmatch(value(each)) for i, each in enumerate(sheet.header)}
        moodles = {i: found for i, found in items.items() if found}
        self._titles = assignments(sheet) if self.is_canvas else moodles
        self.identity = (sheet.column("section") or 0) + 1 if self.is_canvas else min(moodles)
        self.total = self._total(column, term, labs)
        self.labs = {lab.number: found for lab in labs if lab.folder and (found := self._lab(lab))}
        indexes = [each.index for each in (self.total, *self.labs.values())]
        for each in self.labs.values():
            if indexes.count(each.index) > 1:
                raise UsageError(
                    f"in {sheet.path}, {each.title!r} would get two different grades. Name each "
                    "lab's own with `column` in the policy."
                )

    def cell(self, row: int, lab: str) -> Cell | None:
        column = self.labs.get(lab)
        if column is None or column.index is None:
            return None
        text = value(self.sheet.rows[row][column.index])
        return Cell(amount_in(text), column.out_of, text.upper() == "EX")

    def _named(self, name: str) -> list[int]:
        names = {i: map(heading, each.group(0, 1, 2)) for i, each in self._titles.items()}
        return self._in_points([i for i in names if heading(name) in names[i]])

    def _in_points(self, indexes: list[int]) -> list[int]:
        """Moodle can export one item in several forms."""
        return [
            i
            for i in indexes
            if self.is_canvas
            or not (
                heading(self._titles[i][2]) in _NOT_POINTS or "%" in "".join(self.sheet.cells(i))
            )
        ]

    def _total(self, wanted: str, term: TermPolicy, labs: Sequence[TermLab]) -> Column:
        usual = [i for i, each in self._titles.items() if heading(each[1]) in _TOTALS]
        found = self._named(wanted) if wanted else self._in_points(usual)
        if not (found or wanted):
            return Column(None, NEW_TITLE, Decimal(100))
        index = self._one(found, "the total, with --column")
        if any(_is_for(self._titles[index], each) for each in labs):
            raise UsageError(f"--column is for the total, but {wanted!r} is one lab's column.")
        return self._column(index, term.total_out_of, "total_out_of = 100 at the top of the policy")

    def _lab(self, lab: TermLab) -> Column | None:
        assert lab.folder is not None
        if lab.table.column:
            found = self._named(lab.table.column)
        else:
            numbered = [i for i, each in self._titles.items() if _is_for(each, lab)]
            remembered = lab.folder.settings.get("column")
            found = (self._named(remembered) if remembered else []) or self._in_points(numbered)
            if not found:
                return None
        where = f"under [labs.{lab.number}] in the policy"
        index = self._one(found, f'lab {lab.number}, with column = "ITS TITLE" {where}')
        line = f"out_of = {lab.max_score} {where}, or at its top for every lab"
        return self._column(index, lab.table.out_of, line)

    def _one(self, found: list[int], what: str) -> int:
        if len(found) != 1:
            names = "".join(f"\n  {self._titles[i][0]}" for i in found or self._titles)
            raise UsageError(f"say which column of {self.sheet.path} is for {what}:{names}")
        return found[0]

    def _column(self, index: int, stated: Decimal | None, line: str) -> Column:
        title, path = self._titles[index][0], self.sheet.path
        if not self.is_canvas:
            if not stated:
                raise UsageError(
                    f"{path} does not say what {title!r} is out of. Look in Moodle, and put a "
                    f"line such as {line}."
                )
            return Column(index, title, stated)
        if not (out_of := amount_in(points_possible(self.sheet, index))):
            raise UsageError(
                f"in {path}, {title!r} is not out of any points. Give it some in the LMS, and "
                "export this again."
            )
        return Column(index, title, out_of)
