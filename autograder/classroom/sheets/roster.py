"""Who is in the class: from a roster, or from a Canvas or Moodle gradebook."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from autograder.classroom.records import Student, Timing, Witness
from autograder.classroom.rules.policy import Columns, Policy
from autograder.classroom.sheets import headings, worksheet
from autograder.classroom.sheets.tables import Row, Sheet, heading, read_sheet, value
from autograder.classroom.sheets.time_columns import TimeReader, time_columns
from autograder.classroom.text import Source
from autograder.errors import UsageError

_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)


def read_people(source: Source, policy: Policy) -> Sheet:
    wanted = (
        "a column called student, id, username, email or name. If yours has another heading, give "
        'that in the policy, as in columns.id = "Matric"'
    )
    return read_sheet(source, partial(_fit, policy.columns), wanted)


def _fit(columns: Columns, row: Row, following: Row) -> int:
    found = set(map(heading, row)) - {""}
    named = found & set(map(heading, columns.model_dump().values()))
    roles = len(named) + sum(not found.isdisjoint(role) for role in headings.ROLES)
    if worksheet.heads_one(row, following):
        return roles + 1
    return roles if heading(columns.id) in found or not found.isdisjoint(headings.KEYS) else 0


def is_canvas(sheet: Sheet) -> bool:
    return None not in (sheet.column("id"), sheet.column("sisloginid"), sheet.column("section"))


def people(sheet: Sheet, policy: Policy) -> dict[int, Student]:
    """By the index of their row."""
    if not is_canvas(sheet) and worksheet.is_one(sheet):
        return distinct(sheet, worksheet.Worksheet(sheet, policy).people())
    return distinct(sheet, listed(sheet, policy))


def distinct(sheet: Sheet, rows: Mapping[int, Student]) -> dict[int, Student]:
    found: dict[int, Student] = {}
    seen: dict[str, Student] = {}
    for index, student in rows.items():
        if (earlier := seen.get(student.id.casefold())) is None:
            found[index] = seen[student.id.casefold()] = student
        elif earlier != student:
            raise sheet.fault(index, f"two different rows have the id {student.id!r}.")
    if not found:
        raise UsageError(f"{sheet.path} has no students.")
    return found


def listed(sheet: Sheet, policy: Policy, key: int | None = None) -> dict[int, Student]:
    """Each row as a student, though two may be the same one. `key` is the column of ids."""
    canvas, named = is_canvas(sheet), policy.columns

    def column(given: str, usual: tuple[str, ...]) -> int | None:
        return sheet.column(*filter(None, [heading(given)]), *usual)

    if key is None:
        key = sheet.column("id") if canvas else column(named.id, headings.KEYS)
    if key is None:
        raise UsageError(f"{sheet.path}: no column says who each row is. Call one `student`.")
    first = column(named.first_name, headings.FIRST_NAMES)
    last = column(named.last_name, headings.LAST_NAMES)
    whole = column(named.name, headings.NAMES)
    is_split = None not in (first, last) and column(named.name, ()) is None
    parts = [first, last] if is_split or whole is None else [whole]
    names = [" ".join(filter(None, each)) for each in zip(*map(sheet.cells, parts), strict=True)]
    emails = sheet.cells(column(named.email, headings.EMAILS))
    others = {sheet.column(each): None for each in (*headings.IDS, *headings.LOGINS, "student")}
    github = sheet.cells(sheet.column(*headings.GITHUB))
    teams = sheet.cells(column(named.group, headings.TEAMS))
    groups = sheet.cells(sheet.column(*headings.GROUPS))
    sections = sheet.cells(sheet.column(*headings.SECTIONS))
    # `Submitted` may hold only Yes and No.
    dated = tuple(e for e in headings.SUBMITTED if _has_digits(sheet.cells(sheet.column(e))))
    timings = _timings(sheet, policy, column(named.submitted, (*dated, *headings.SUBMITTED)))
    # Someone with no id, as staff have none, goes by their login or address.
    keys = [key, *(c for e in (*headings.LOGINS, *headings.EMAILS) if (c := sheet.column(e)))]
    found = {}
    for index, row in enumerate([list(map(value, each)) for each in sheet.rows]):
        if not row[key] and (canvas or (github[index] and key == sheet.column("rosteridentifier"))):
            continue  # Points Possible, Manual Posting, or an account that is linked to nobody
        ours, name = _id(sheet, index, next((c for c in keys if row[c]), key)), names[index]
        found[index] = Student(
            ours,
            "" if name == ours and sheet.column("student") == key else name,
            emails[index] or next((each for each in row if re.fullmatch(r"\S+@\S+", each)), ""),
            tuple(row[c] for c in others if c is not None and row[c] not in ("", ours, name)),
            lms_id=ours if canvas else "",
            github=github[index],
            group=teams[index] or groups[index],
            is_in_team=headings.says_something(teams[index]),
            section=sections[index] if teams[index] or groups[index] else "",
            timing=timings[index],
        )
    return found


def _has_digits(cells: list[str]) -> bool:
    return any(map(str.isdigit, "".join(cells)))


def _id(sheet: Sheet, index: int, key: int) -> str:
    text = value(sheet.rows[index][key])
    if not text:
        raise sheet.fault(
            index, f"the {value(sheet.header[key])!r} cell is empty. Fill it in, or delete the row."
        )
    if _ROUNDED.fullmatch(text):
        raise sheet.fault(
            index, f"a spreadsheet has rounded the id to {text}. Export it again, as text."
        )
    return re.sub(r"^(\d+)[.,]00?$", r"\1", text)


def _timings(sheet: Sheet, policy: Policy, column: int | None) -> list[Timing]:
    reader = TimeReader(sheet, policy)
    cells = enumerate(sheet.cells(column))
    timings = [reader.timing(index, text, Witness.INSTRUCTOR) for index, text in cells]
    for index, text in enumerate(sheet.cells(sheet.column(*headings.EXTENSIONS))):
        if headings.says_something(text):
            due = reader.read(index, text)
            is_exact = due and not due.is_day_only
            own = Timing(due=due.when) if due and is_exact else Timing(unread_due=text)
            timings[index] = timings[index].beside(own)
    if column is None and (unnamed := time_columns(sheet, range(len(sheet.header)))):
        return [replace(each, column=value(sheet.header[unnamed[0]])) for each in timings]
    return timings
