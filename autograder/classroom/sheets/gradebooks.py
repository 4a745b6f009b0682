"""Fills in the instructor's own export from Canvas or Moodle, ready to be imported again."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal

from autograder.classroom.rules.grades import Grade, figure
from autograder.classroom.rules.policy import Policy
from autograder.classroom.sheets import roster, worksheet
from autograder.classroom.sheets.tables import Row, Sheet, heading, inert, value, written
from autograder.classroom.sheets.titles import for_lab
from autograder.classroom.sheets.worksheet import Worksheet, is_amount
from autograder.classroom.text import Source
from autograder.errors import UsageError
from autograder.model.digests import digest
from autograder.model.lab import Lab

_ASSIGNMENT = re.compile(r"(.*) \((\d+)\)")
_AMOUNT = re.compile(r"\d+([.,]\d+)?")
_MOODLES_BOX = (
    "Allow updating records that have been modified more recently in Moodle than in the spreadsheet"
)

type Issued = dict[str, tuple[str, ...]]  # for a row as it was exported, each grade written in it


@dataclass(frozen=True)
class Filled:
    content: bytes
    count: int  # of the grades in it
    remarks: list[str]  # to know before importing it
    has_strangers: bool  # Some row of it is nobody's on the roster.
    issued: Issued
    caution: str = ""  # why importing it may not do all that it should


class Gradebook:
    def __init__(self, source: Source, policy: Policy, lab: Lab, column: str) -> None:
        """`column` is the instructor's name for the one to fill, or empty."""
        self.sheet = sheet = roster.read_people(source, policy)
        self.worksheet = None
        if roster.is_canvas(sheet):
            self.people = roster.people(sheet, policy)
            self._column = _assignment(sheet, lab, column)
            self._worth = points_possible(sheet, self._column)
        elif worksheet.has_its_shape(sheet):
            self.worksheet = Worksheet(sheet, policy, column)
            self.people = roster.distinct(sheet, self.worksheet.people())
            self._column = self.worksheet.grade
            self._worth = value(sheet.rows[0][self._column + 1])
        else:
            raise UsageError(
                f"{sheet.path} is neither Canvas's gradebook nor Moodle's grading worksheet. If it "
                "is a list of students, give it as --roster."
            )
        if not is_amount(self._worth):
            raise UsageError(
                f"in {sheet.path}, {self.title!r} is not out of any points. Give it some in the "
                "LMS, and export this again."
            )

    @property
    def title(self) -> str:
        return value(self.sheet.header[self._column])

    def unchangeable(self) -> set[str]:
        """The LMS's ids of those whose grade an import leaves alone: excused, or locked."""
        return {
            person.id
            for index, person in self.people.items()
            if value(self.sheet.rows[index][self._column]).upper() == "EX"
            or (self.worksheet and self.worksheet.is_locked(index))
        }

    def filled(
        self,
        grades: Mapping[str, Grade],
        earlier: Issued,
        comments: Mapping[int, str] | None = None,
    ) -> Filled:
        """`grades` are by the LMS's ids, and Moodle's `comments` by the index of their row.

        `earlier` is what the last run gave as `issued`.
        """
        sheet, worth = self.sheet, Decimal(self._worth.replace(",", "."))
        rows, issued, count = [], {}, 0
        ids: dict[str, list[str]] = defaultdict(list)
        for index, row in enumerate(sheet.rows):
            person = self.people.get(index)
            grade = grades.get(person.id) if person else None
            old, key = value(row[self._column]), self._state_of(row)
            issued[key] = earlier.get(key, ())
            comment = (comments or {}).get(index, "")
            # Moodle skips a comment as it does a grade.
            entry = comment and digest({}, comment)[:8]
            if grade and old.upper() == "EX":
                ids["excused"].append(grade.student.id)
            elif grade and grade.score is not None:
                count += 1
                is_locked = self.worksheet and self.worksheet.is_locked(index)
                ids["locked"] += [grade.student.id] * bool(is_locked)
                new = round(grade.score * worth / (grade.max_score or 1), 2)
                ids["changed"] += [grade.student.id] * bool(old and amount_in(old) != new)
                ids["above"] += [grade.student.id] * (new > worth)
                entry = f"{figure(new)} {entry}".strip()
                rows.append(self._with(index, spelt(new, sheet, self._worth), comment))
            elif self.worksheet:  # Moodle passes over a blank. In Canvas, it would erase a grade.
                cell = "" if grade and grade.holds else row[self._column]
                rows.append(self._with(index, cell, comment))
            elif not value(row[sheet.column("id") or 0]):
                rows.append(self._kept(row))
            if grade and entry:
                issued[key] = tuple(sorted({*issued[key], entry}))
                ids["reissued"] += [grade.student.id] * (len(issued[key]) > 1)
        remarks = [f"It fills in {self.title!r}, out of {figure(worth)}."]
        if ids["excused"]:
            remarks.append(f"Excused, and so left out: {', '.join(ids['excused'])}.")
        if ids["changed"]:
            remarks.append(
                f"Importing it will replace another grade for: {', '.join(ids['changed'])}."
            )
        if not self.worksheet:
            remarks += _about_canvas(grades)
        table = [self._kept(sheet.header), *rows]
        content = written(table, sheet.delimiter, bom=sheet.wants_bom)
        has_strangers = any(each.id not in grades for each in self.people.values())
        if not self.worksheet:
            return Filled(content, count, remarks, has_strangers, {})
        caution = " ".join(_skipping(ids["reissued"], ids["locked"], ids["above"]))
        return Filled(content, count, remarks, has_strangers, issued, caution)

    def _state_of(self, row: Row) -> str:
        """It changes when the row is graded in Moodle, and exported again."""
        graded_at = self.worksheet and self.worksheet.graded_at
        return digest({}, *(value(row[each]) for each in (0, self._column, graded_at or 0)))[:12]

    def _with(self, index: int, grade: str, comment: str) -> Row:
        row = list(self.sheet.rows[index])
        row[self._column] = grade
        if comment and self.worksheet and self.worksheet.comments:
            row[self.worksheet.comments] = comment
        if self.worksheet and (column := self.worksheet.graded_at):
            # Moodle reads this back with PHP's strtotime, which knows only English. A time that it
            # cannot read counts as long ago, and the row is skipped as graded since.
            text = value(row[column])
            if not re.match(r"[A-Za-z]+day, |\W*$", text):
                reading = self.worksheet.times.read(index, text)
                row[column] = f"{reading.when:%Y-%m-%d %H:%M}" if reading else row[column]
        return self._kept(row)

    def _kept(self, row: Row) -> Row:
        if self.worksheet:  # Moodle imports the comments, so they must stay as they are.
            first = self.worksheet.comments or len(row) - 1
            return [*map(inert, row[:first]), *row[first:]]
        identity = (self.sheet.column("section") or 0) + 1
        return [*map(inert, row[:identity]), inert(row[self._column])]


def spelt(amount: Decimal, sheet: Sheet, example: str) -> str:
    """With the decimal mark of `example`, which is a number from that sheet."""
    has_comma = "," in example or (sheet.delimiter == ";" and "." not in example)
    return figure(amount).replace(".", "," if has_comma else ".")


def amount_in(cell: str) -> Decimal | None:
    return Decimal(cell.replace(",", ".")) if _AMOUNT.fullmatch(cell) else None


def _skipping(reissued: list[str], locked: list[str], above: list[str]) -> Iterator[str]:
    if above:
        yield f"Moodle will skip these, whose grades are above its maximum: {', '.join(above)}."
    if locked:
        yield (
            f"Moodle will skip these, whose grades are locked or overridden: {', '.join(locked)}."
        )
    if reissued:
        yield (
            "An earlier run wrote another grade or comment into this same export for: "
            f"{', '.join(reissued)}. "
            "If you imported that, Moodle will skip them now, as graded since the export. Export "
            f'the worksheet again and rerun this, or tick "{_MOODLES_BOX}" when you import.'
        )


def _about_canvas(grades: Mapping[str, Grade]) -> Iterator[str]:
    if any(each.penalty for each in grades.values()):
        yield (
            "Its scores have the late penalty in them, and Canvas applies its own late policy to "
            'what is imported. If that is on, turn it off, or put lateness = "lms" in the policy.'
        )
    teams = defaultdict(set)
    for each in grades.values():
        if each.student.is_in_team and each.origin:
            teams[each.student.group].add(each.score)
    if uneven := sorted(name for name in teams if len(teams[name]) > 1):
        yield (
            f"The members of {', '.join(uneven)} have different grades. Canvas gives all of them "
            'one, unless the assignment has "Assign Grades to Each Student Individually".'
        )


def points_possible(sheet: Sheet, column: int) -> str:
    key = sheet.column("id") or 0
    cells = (value(row[column]) for row in sheet.rows if not value(row[key]))
    return next(filter(is_amount, cells), "")


def assignments(sheet: Sheet) -> dict[int, re.Match[str]]:
    """Canvas's, by their columns. The groups are the title and the id."""
    headings = enumerate(map(value, sheet.header))
    return {i: found for i, text in headings if (found := _ASSIGNMENT.fullmatch(text))}


def _assignment(sheet: Sheet, lab: Lab, wanted: str) -> int:
    titles = assignments(sheet)
    if wanted:
        chosen = [i for i in titles if heading(wanted) in map(heading, titles[i].group(0, 1, 2))]
    else:
        ours = for_lab((each[1] for each in titles.values()), lab)
        chosen = [i for i in titles if titles[i][1] in ours]
    if len(chosen) != 1:
        names = "".join(f"\n  {titles[i][0]}" for i in chosen or titles) or " it has none."
        raise UsageError(f"say which assignment of {sheet.path} to fill in, with --column:{names}")
    return chosen[0]
