"""Fills in the instructor's own export from Canvas or Moodle, ready to be imported again."""

import re
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path

from autograder.classroom.books import roster
from autograder.classroom.books.grades import Grade, figure
from autograder.classroom.books.sheets import Row, Sheet, heading, inert, value, written
from autograder.course import Lab
from autograder.errors import UsageError

_ASSIGNMENT = re.compile(r"(.*) \((\d+)\)")
_LAB_NUMBER = re.compile(r"\blab[\W_]*(\d+)", re.IGNORECASE)
_AMOUNT = re.compile(r"\d+([.,]\d+)?")


class Gradebook:
    def __init__(self, path: Path, lab: Lab, column: str) -> None:
        """`column` is the instructor's name for the one to fill, or empty."""
        self._sheet = sheet = roster.read_people(path)
        self._is_canvas = roster.is_canvas(sheet)
        if not (self._is_canvas or roster.has_moodles_shape(sheet)):
            raise UsageError(
                f"{path} is neither Canvas's gradebook nor Moodle's grading worksheet. If it is a "
                "list of students, give it as --roster."
            )
        self.people = roster.people(sheet, is_gradebook=True)
        if self._is_canvas:
            self._column = _assignment(sheet, lab, column)
            self._worth = _points_possible(sheet, self._column)
        else:
            self._column = _grade_column(sheet, column)
            self._worth = value(sheet.rows[0][self._column + 1])
        if not _is_amount(self._worth):
            raise UsageError(f"{path} does not say how many points {self.title!r} is out of.")

    @property
    def title(self) -> str:
        return value(self._sheet.header[self._column])

    def filled(self, grades: Mapping[str, Grade]) -> tuple[bytes, list[str]]:
        """The file, and what to know before importing it. `grades` are by the LMS's ids."""
        sheet, worth = self._sheet, Decimal(self._worth.replace(",", "."))
        rows, excused, changed = [], [], []
        for index, row in enumerate(sheet.rows):
            if self._is_canvas and not value(row[sheet.column("id") or 0]):
                rows.append(self._kept(row))
                continue
            person = self.people.get(index)
            grade = grades.get(person.id) if person else None
            old, new = value(row[self._column]), None
            if grade and old.upper() == "EX":
                excused.append(grade.student.id)
            elif grade and grade.score is not None:
                new = round(grade.score * worth / (grade.max_score or 1), 2)
                if old and not (_AMOUNT.fullmatch(old) and Decimal(old.replace(",", ".")) == new):
                    changed.append(grade.student.id)
                row = [*row[: self._column], self._spelt(new), *row[self._column + 1 :]]  # noqa: PLW2901
            if new is not None or not self._is_canvas:  # In Canvas, a blank cell erases a grade.
                rows.append(self._kept(row))
        remarks = [f"It fills in {self.title!r}, out of {figure(worth)}."]
        if excused:
            remarks.append(f"Excused, and so left out: {', '.join(excused)}.")
        if changed:
            remarks.append(f"Importing it will replace another grade for: {', '.join(changed)}.")
        table = [self._kept(sheet.header), *rows]
        return written(table, sheet.delimiter, bom=sheet.has_bom), remarks

    def _spelt(self, amount: Decimal) -> str:
        has_comma = "," in self._worth or (self._sheet.delimiter == ";" and "." not in self._worth)
        return figure(amount).replace(".", "," if has_comma else ".")

    def _kept(self, row: Row) -> Row:
        if not self._is_canvas:  # The last is the instructor's comment, which Moodle imports.
            return [*map(inert, row[:-1]), row[-1]]
        identity = (self._sheet.column("section") or 0) + 1
        return [*map(inert, row[:identity]), inert(row[self._column])]


def _is_amount(text: str) -> bool:
    return bool(_AMOUNT.fullmatch(text) and text.strip("0.,"))


def _points_possible(sheet: Sheet, column: int) -> str:
    key = sheet.column("id") or 0
    cells = (value(row[column]) for row in sheet.rows if not value(row[key]))
    return next(filter(_is_amount, cells), "")


def _assignment(sheet: Sheet, lab: Lab, wanted: str) -> int:
    headings = enumerate(map(value, sheet.header))
    titles = {i: found for i, text in headings if (found := _ASSIGNMENT.fullmatch(text))}
    if wanted:
        chosen = [i for i in titles if heading(wanted) in map(heading, titles[i].group(0, 1, 2))]
    else:
        numbers = {i: _LAB_NUMBER.findall(titles[i][1]) for i in titles}
        chosen = [i for i in titles if int(lab.number) in map(int, numbers[i])]
        if len(titles) == 1 and not any(numbers.values()):
            chosen = list(titles)
    if len(chosen) != 1:
        names = "".join(f"\n  {titles[i][0]}" for i in chosen or titles) or " it has none."
        raise UsageError(f"say which assignment of {sheet.path} to fill in, with --column:{names}")
    return chosen[0]


def _grade_column(sheet: Sheet, wanted: str) -> int:
    """In any language, Maximum Grade is the last column that is the same number in every row."""
    if (named := sheet.column(heading(wanted) or "grade")) is not None:
        if named + 1 < len(sheet.header):
            return named
    elif not wanted:
        for column in reversed(range(3, len(sheet.header) - 2)):
            cells = {value(row[column]) for row in sheet.rows}
            if len(cells) == 1 and _is_amount(cells.pop()):
                return column - 1
    names = "".join(f"\n  {value(each)}" for each in sheet.header)
    raise UsageError(f"say which column of {sheet.path} has the grade, with --column:{names}")
