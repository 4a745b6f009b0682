"""Fills in the instructor's export with the term's grades, ready to be imported."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from decimal import Decimal

from autograder.classroom.records import Outcome
from autograder.classroom.rules.grades import Grade, figure
from autograder.classroom.rules.policy import Lateness
from autograder.classroom.sheets.comments import as_html, has_feedback, with_feedback
from autograder.classroom.sheets.gradebooks import (
    Filled,
    Gradebook,
    Issued,
    amount_in,
    points_possible,
    spelt,
)
from autograder.classroom.sheets.tables import Row, inert, value, written
from autograder.classroom.term.gradebook import Column, CourseGradebook
from autograder.classroom.term.results import Standing
from autograder.classroom.term.totals import Account, Entry

_MOODLES_MAX = Decimal(100)  # for any grade in an import
_REMARKS = {
    "by hand": (
        "Importing it will replace other lab scores. That is right if you have graded the lab "
        "again. But if you set one by hand in the LMS, put it in the policy first"
    ),
    "changed": "Importing it will replace another total for",
    "kept": "These have no total now, and are left out, so they keep the one that the LMS has",
    "excused": "Moodle's import cannot excuse a lab, so exclude it by hand for",
    "above": (
        'Unless its "Unlimited grades" setting is on, Moodle may refuse the whole file for a grade '
        "above 100 or above its column's maximum. These have one"
    ),
}


def fill_worksheet(
    book: Gradebook, accounts: Mapping[int, Account], statements: Mapping[str, str], earlier: Issued
) -> Filled:
    """The worksheet is of one assignment in Moodle, which gets the total. `accounts` are by row."""
    assert book.worksheet is not None
    grades = {}
    for index, each in accounts.items():
        status = Outcome.HELD if each.total is None else Outcome.GRADED
        grades[book.people[index].id] = Grade(each.student, "", status, 100, None, each.total, ())
    comments, kept = {}, []
    for index in book.people if (column := book.worksheet.comments) else ():
        old, account, new = book.sheet.rows[index][column or 0], accounts.get(index), None
        if account and (account.total is not None or has_feedback(old)):  # It may now be untrue.
            new = with_feedback(old, statements[account.student.id])
            kept += [account.student.id] * (not new)
        if (cell := new or as_html(old)) != old or new:
            comments[index] = cell
    filled = book.filled(grades, earlier, comments)
    remark = f"It keeps your own comment, in place of the statement, for: {', '.join(kept)}."
    return replace(filled, remarks=[*filled.remarks, *[remark] * bool(kept)])


def fill_gradebook(book: CourseGradebook, accounts: Mapping[int, Account]) -> Filled:
    """An import takes a blank for an erased grade, so a cell with no new grade keeps its own."""
    return _Filling(book, accounts).filled()


def _out_of(column: Column, score: Decimal, most: int) -> Decimal:
    return round(score * column.out_of / most, 2)


class _Filling:
    def __init__(self, book: CourseGradebook, accounts: Mapping[int, Account]) -> None:
        self._book, self._sheet, self._accounts = book, book.sheet, accounts
        self._ids: dict[str, dict[str, None]] = defaultdict(dict)
        labs = [each.result.lab for account in accounts.values() for each in account.entries]
        # Canvas would take its penalty a second time from a score that it has already cut.
        theirs = {each.number for each in labs if each.policy.lateness is Lateness.LMS}
        self._labs = {n: each for n, each in book.labs.items() if n not in theirs}
        self._unfound = sorted({e.number for e in labs if e.folder} - book.labs.keys())
        self._has_totals = any(each.total is not None for each in accounts.values())
        self._columns = [*self._labs.values(), *[book.total] * self._has_totals]
        known = [each.index for each in (*book.labs.values(), book.total) if each.index]
        self._example = " ".join(
            points_possible(self._sheet, index) if book.is_canvas else self._a_number(index)
            for index in known
        )

    def filled(self) -> Filled:
        book, sheet = self._book, self._sheet
        rows, count = [self._row(sheet.header, [each.title for each in self._columns])], 0
        for index, row in enumerate(sheet.rows):
            if (account := self._accounts.get(index)) and (cells := self._cells(row, account)):
                rows.append(self._row(row, cells))
                count += 1
            elif book.is_canvas and not value(row[sheet.column("id") or 0]):
                new = "100" * ("Points Possible" in row[0])
                rows.append(self._row(row, [self._old(row, each, new) for each in self._columns]))
        content = written(rows, sheet.delimiter, bom=sheet.wants_bom)
        has_strangers = bool(book.people.keys() - self._accounts.keys())
        return Filled(content, count, list(self._remarks()), has_strangers, {})

    def _cells(self, row: Row, account: Account) -> list[str] | None:
        """None, if there is nothing to import for them."""
        name, total = account.student.id, self._book.total
        old_total = value(self._old(row, total))
        if account.total is None and amount_in(old_total) is not None:
            self._ids["kept"][name] = None
            return None
        entries = {each.result.lab.number: each for each in account.entries}
        new = [self._of_lab(entries[number], each, name) for number, each in self._labs.items()]
        if self._has_totals:
            is_due = account.total is not None and old_total.upper() != "EX"
            new.append(self._scaled(account.total, 100, total) if is_due else "")
        for number, column in self._labs.items():
            if self._is_foreign(amount_in(value(self._old(row, column))), entries[number], column):
                self._ids["by hand"][f"{name} in lab {number}"] = None
        old = [self._old(row, each) for each in self._columns]
        for was, cell, column in zip(map(value, old), new, self._columns, strict=True):
            if not self._book.is_canvas and (amount_in(cell) or 0) > min(
                column.out_of, _MOODLES_MAX
            ):
                self._ids["above"][name] = None
            if cell and column is total and amount_in(was) not in {None, amount_in(cell)}:
                self._ids["changed"][name] = None
        return [cell or was for cell, was in zip(new, old, strict=True)] if any(new) else None

    def _is_foreign(self, old: Decimal | None, entry: Entry, column: Column) -> bool:
        """Slip days change many scores. Those must not hide one that was changed in the LMS."""
        result = entry.result
        if old is None or entry.score is None:
            return False
        ours = map(result.score, range(result.days_late + 1))
        return all(old != _out_of(column, each, result.lab.max_score) for each in ours)

    def _of_lab(self, entry: Entry, column: Column, student: str) -> str:
        if entry.result.standing is not Standing.EXCUSED:
            return self._scaled(entry.score, entry.result.lab.max_score, column)
        if self._book.is_canvas:
            return "EX"
        self._ids["excused"][student] = None
        return ""

    def _scaled(self, score: Decimal | None, most: int, column: Column) -> str:
        if score is None:
            return ""
        amount = _out_of(column, score, most)
        if column.index is None and not self._book.is_canvas:
            return figure(amount)  # Moodle reads a decimal comma only for an item that it has.
        return spelt(amount, self._sheet, self._example)

    def _old(self, row: Row, column: Column, new: str = "") -> str:
        """`new` is for a column that the export does not have."""
        if column.index is not None:
            return row[column.index]
        return new if self._book.is_canvas else "-"

    def _a_number(self, column: int) -> str:
        return next((e for e in self._sheet.cells(column) if amount_in(e) is not None), "")

    def _row(self, row: Row, cells: list[str]) -> Row:
        """By the time of the export, Moodle refuses to replace a grade that was given since."""
        exported = [] if self._book.is_canvas else row[-1:]
        return list(map(inert, [*row[: self._book.identity], *cells, *exported]))

    def _remarks(self) -> Iterator[str]:
        book = self._book
        if self._columns:
            titles = (f"{each.title!r} (out of {figure(each.out_of)})" for each in self._columns)
            yield f"It fills in {', '.join(titles)}."
        if self._unfound:
            yield (
                f"It has no column for lab {', '.join(self._unfound)}. If the export has one, name "
                "it with `column` in the policy."
            )
        if self._has_totals and book.total.index is None:
            yield f"{book.total.title!r} is a new column: let the import create it."
        if self._has_totals and self._labs:
            yield "In the LMS, count either the total or the labs towards the course, not both."
        for key, text in _REMARKS.items():
            if self._ids[key]:
                yield f"{text}: {', '.join(self._ids[key])}."
        if book.is_canvas:
            yield from self._about_canvas()

    def _about_canvas(self) -> Iterator[str]:
        scores: dict[tuple[str, str], set[Decimal | None]] = defaultdict(set)
        is_late = False
        for entry in (each for account in self._accounts.values() for each in account.entries):
            result = entry.result
            if result.row and result.row.origin and result.lab.number in self._labs:
                scores[result.lab.number, result.row.origin].add(entry.score)
                is_late |= bool(result.days_late and result.lab.policy.has_penalty)
        if is_late:
            yield "Keep Canvas's own late policy off: it would take points from these scores too."
        if uneven := sorted({lab for (lab, _), each in scores.items() if len(each) > 1}):
            yield (
                f"In lab {', '.join(uneven)}, the members of a team have different scores. Canvas "
                'gives them all one, unless it has "Assign Grades to Each Student Individually".'
            )
