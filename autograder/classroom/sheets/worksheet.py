"""Moodle's grading worksheet. Its words are in the user's language, so it is read by its shape.

The columns are in this order, and those in brackets may be absent: identifier, [name, other
identity], status, [opens, due, cut-off], [group], [marker], grade, maximum grade, [workflow],
grade can be changed, [last modified (submission), online text], last modified (grade), [comments].
"""

import re
from dataclasses import replace
from functools import cached_property

from autograder.classroom.records import Student, Timing, Witness
from autograder.classroom.rules.policy import Policy
from autograder.classroom.sheets import headings
from autograder.classroom.sheets.tables import Row, Sheet, heading, value
from autograder.classroom.sheets.time_columns import TimeReader, looks_like_a_time
from autograder.errors import UsageError

_MIN_COLUMNS = 6
_PARTICIPANT = re.compile(r"([^\W\d][^\d,;\t|]*)(\d+)")
_AMOUNT = re.compile(r"\d+([.,]\d+)?")
_YEAR = re.compile(r"(?<!\d)\d{4}(?!\d)")
_BETWEEN = " - "  # the parts of a status
_DRAFT = re.compile(
    r"draft|entwurf|brouillon|borrador|rascunho|bozza|concept|ontwerp|utkast|kladde|luonnos|szkic|"
    r"robocz|návrh|piszkozat|esborrany|taslak|черновик|чернетка|草稿|下書き|초안|مسودة|טיוטה|"
    r"[(\N{FULLWIDTH LEFT PARENTHESIS}]",  # as in "Draft (not submitted)"
    re.IGNORECASE,
)
_NO = set(map(heading, "no nein non não nee nej nei ei nie ne hayır нет 否 いいえ 아니오".split()))  # noqa: RUF001, SIM905
_SUBMITTED = tuple(
    map(
        heading,
        [
            "Submitted for grading",
            " Submitted",
            " Zur Bewertung abgegeben",
            " Remis pour évaluation",
            " Enviado para calificar",
            " Enviado para avaliação",
            " Consegnato per la valutazione",
            " Отправлено для оценивания",
            " 已提交请评分",
            " 評定のために提出済み",
        ],
    )
)


def heads_one(row: Row, following: Row) -> bool:
    is_wide = len(row) == len(following) and sum(map(bool, row)) >= _MIN_COLUMNS
    is_text = is_wide and not any(char.isdigit() for char in row[0])
    return is_text and bool(_PARTICIPANT.fullmatch(value(following[0])))


def has_its_shape(sheet: Sheet) -> bool:
    return bool(sheet.rows) and all(heads_one(sheet.header, row) for row in sheet.rows)


def is_one(sheet: Sheet) -> bool:
    """A roster whose ids are like `s01` has the same shape, but no undated grades or maximum."""
    if not has_its_shape(sheet):
        return False
    if sheet.column("maximumgrade", "lastmodifiedgrade") or sheet.column(*headings.KEYS) is None:
        return True
    most = _maximum_column(sheet)
    return most is not None and bool(_dated(sheet, range(most + 1, len(sheet.header))))


def is_amount(text: str) -> bool:
    return bool(_AMOUNT.fullmatch(text) and text.strip("0.,"))


class Worksheet:
    def __init__(self, sheet: Sheet, policy: Policy, grade_column: str = "") -> None:
        self.sheet, self._policy = sheet, policy
        self.grade = _grade_column(sheet, grade_column)
        after = _dated(sheet, range(self.grade + 2, len(sheet.header)))
        self.graded_at = sheet.column("lastmodifiedgrade") or (after[-1] if after else None)
        self._submitted_at = self._named(policy.columns.submitted, "lastmodifiedsubmission")
        if self._submitted_at is None and len(after) > 1:
            self._submitted_at = after[0]
            self.graded_at = sheet.column("lastmodifiedgrade") or after[1]
        self._overrides = _override_columns(sheet, self.grade)
        self.times = TimeReader(sheet, policy)

    @property
    def is_blind(self) -> bool:
        return self._status == 1

    @cached_property
    def comments(self) -> int | None:
        """The column "Feedback comments". It is there only if the assignment takes comments."""
        named = self.sheet.column("feedbackcomments")
        if named is not None or self.graded_at is None or self.sheet.column("lastmodifiedgrade"):
            return named
        return self.graded_at + 1 if self.graded_at + 1 < len(self.sheet.header) else None

    def people(self) -> dict[int, Student]:
        """By the index of their row."""
        timings = [self._timing(index) for index in range(len(self.sheet.rows))]
        statuses = {e.unknown_status or e.is_draft for e in timings if e.submitted or e.unread}
        if len(statuses - {True}) == 1:  # All who handed in have it, so it means just that.
            timings = [replace(each, unknown_status="") for each in timings]
        return {index: self._student(index, each) for index, each in enumerate(timings)}

    def is_locked(self, index: int) -> bool:
        """By "Grade can be changed", which may come after the state of the workflow."""
        cells = self.sheet.rows[index][self.grade + 2 : self.grade + 4]
        return any(heading(each) in _NO for each in cells)

    def _named(self, given: str, *usual: str) -> int | None:
        return self.sheet.column(*filter(None, [heading(given)]), *usual)

    @cached_property
    def _status(self) -> int:
        named = self._named(self._policy.columns.status, *headings.STATUSES)
        if named is not None:
            return named
        identity = {self.sheet.column(*each) for each in headings.ROLES}
        last = self._overrides[0] if self._overrides else self.grade
        worded = [
            column
            for column in range(1, last)
            if column not in identity
            and all(each and "@" not in each for each in self.sheet.cells(column))
        ]
        telling = [column for column in worded if any(map(_tells, self.sheet.cells(column)))]
        if len(found := telling or [each for each in worded if each > 1] or worded) == 1:
            return found[0]
        names = "".join(f"\n  {value(each)}" for each in self.sheet.header[1:last])
        raise UsageError(
            f"say which column of {self.sheet.path} has the status, with a line such as "
            f'columns.status = "Status" in the policy:{names}'
        )

    def _student(self, index: int, timing: Timing) -> Student:
        row = list(map(value, self.sheet.rows[index]))
        identifier = _PARTICIPANT.fullmatch(row[0])
        assert identifier is not None
        identity = row[2 : self._status]
        team = self._named(self._policy.columns.group, *headings.GROUPS, *headings.TEAMS)
        unnamed = [c for c in range(self._status + 1, self.grade) if c not in self._overrides]
        group = team or next(iter(unnamed), None)
        ids = [self.sheet.column(each) for each in (*headings.IDS, *headings.LOGINS)]
        # As with Canvas's LATE, the status would say if it were late.
        is_submitted = heading(row[self._status].split(_BETWEEN)[0]) in _SUBMITTED
        if team and row[team] and is_submitted and not (timing.submitted or timing.unread):
            timing = replace(timing, is_marked_on_time=not timing.is_marked_late)
        return Student(
            identifier[2],
            "" if self.is_blind else row[1],
            next((each for each in identity if re.fullmatch(r"\S+@\S+", each)), ""),
            tuple(row[column] for column in ids if column and row[column]),
            lms_id=identifier[2],
            other_names=(identifier[1].strip(),),  # A blind download has this for a name.
            group=row[group] if group else "",
            # A member with no submission does not share a folder that is named for another.
            is_in_team=bool(
                team and row[team] and (is_submitted or timing.submitted or timing.unread)
            ),
            timing=timing,
        )

    def _timing(self, index: int) -> Timing:
        row = list(map(value, self.sheet.rows[index]))
        when = row[self._submitted_at] if self._submitted_at else ""
        timing = self.times.timing(index, when, Witness.MOODLE)
        status, *more = row[self._status].split(_BETWEEN)
        dated = next((i for i, each in enumerate(more) if _YEAR.search(each)), len(more))
        due = _BETWEEN.join(more[dated:])  # An extension is the last part, and alone has a date.
        if not due and self._overrides:
            due = row[self._overrides[1]].strip("-")
        elif not due and (named := self.sheet.column("duedate")):
            due = row[named].strip("-")
        readings = (self.times.read(index, e) for e in (due, *more[dated : dated + 1]) if e)
        own = next(filter(None, readings), None)
        is_draft = bool(_DRAFT.search(status))
        is_known = is_draft or heading(status) in _SUBMITTED
        return replace(
            timing,
            due=own.when if own and not own.is_day_only else None,
            unread_due="" if own and not own.is_day_only else due,
            is_draft=is_draft,
            is_marked_late=any(map(str.isdigit, "".join(more[:dated]))),  # as in "3 hours late"
            unknown_status="" if is_known or not (timing.submitted or timing.unread) else status,
        )


def _tells(cell: str) -> bool:
    """Whether it is surely a status."""
    status, *more = cell.split(_BETWEEN)
    return heading(status) in _SUBMITTED or any(map(str.isdigit, "".join(more)))


def _is_dated(cell: str) -> bool:
    return cell in {"-", "'-"} or (looks_like_a_time(cell) and _BETWEEN not in cell[:-12])


def _dated(sheet: Sheet, among: range) -> list[int]:
    """The columns with nothing but times and dashes."""
    return [column for column in among if all(map(_is_dated, sheet.cells(column)))]


def _override_columns(sheet: Sheet, grade: int) -> range:
    """When it opens, is due and is cut off for each student. They are there if anyone's differ."""
    for columns in (range(first, first + 3) for first in range(2, grade - 2)):
        cells = [cell for column in columns for cell in sheet.cells(column) if cell]
        if cells and all(map(_is_dated, cells)):
            return columns
    return range(0)


def _maximum_column(sheet: Sheet) -> int | None:
    """It is the last that has the same number in every row."""
    for column in reversed(range(3, len(sheet.header) - 2)):
        cells = set(sheet.cells(column))
        if len(cells) == 1 and is_amount(cells.pop()):
            return column
    return None


def _grade_column(sheet: Sheet, wanted: str) -> int:
    if (named := sheet.column(heading(wanted) or "grade")) is not None:
        if named + 1 < len(sheet.header):
            return named
    elif not wanted and (most := _maximum_column(sheet)):
        return most - 1
    names = "".join(f"\n  {value(each)}" for each in sheet.header)
    raise UsageError(f"say which column of {sheet.path} has the grade, with --column:{names}")
