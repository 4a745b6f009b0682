"""Who is in the class: from a roster, or from a Canvas or Moodle gradebook."""

import re
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from autograder.classroom import times
from autograder.classroom.books.sheets import Row, Sheet, heading, read_sheet, value
from autograder.classroom.records import Student
from autograder.errors import UsageError

_IDS = ("studentid", "sid", "id", "studentnumber", "idnumber", "sisuserid", "userid", "identifier")
_LOGINS = ("username", "login", "sisloginid", "netid", "user", "github", "githubusername")
_EMAILS = ("email", "emailaddress", "mail")
_NAMES = ("name", "fullname", "studentname", "student")
_FIRST, _LAST = ("firstname", "givenname", "first"), ("lastname", "surname", "familyname", "last")
_SUBMITTED = ("submitted", "submittedat", "submissiondate", "submissiontime")
_MODIFIED = "lastmodifiedsubmission"
_KEYS = (*_IDS, "student", *_LOGINS, *_EMAILS, *_NAMES)
_WORKSHEET_COLUMNS = 7
_PARTICIPANT = re.compile(r"[^\W\d][^\d,;\t|]*(\d+)")
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)


def read_people(path: Path) -> Sheet:
    wanted = "a column called student, id, username, email or name"
    return read_sheet(path, _is_header, wanted)


def _is_header(row: Row, following: Row) -> bool:
    return any(heading(cell) in _KEYS for cell in row) or _heads_a_worksheet(row, following)


def _heads_a_worksheet(row: Row, following: Row) -> bool:
    """Moodle's headings are in the user's language, so it is known by its shape."""
    is_wide = len(row) == len(following) and sum(map(bool, row)) >= _WORKSHEET_COLUMNS
    is_text = not any(char.isdigit() for char in row[0])
    return is_wide and is_text and bool(_PARTICIPANT.fullmatch(value(following[0])))


def is_canvas(sheet: Sheet) -> bool:
    return None not in (sheet.column("id"), sheet.column("sisloginid"), sheet.column("section"))


def has_moodles_shape(sheet: Sheet) -> bool:
    return bool(sheet.rows) and all(_heads_a_worksheet(sheet.header, row) for row in sheet.rows)


def people(sheet: Sheet, *, is_gradebook: bool = False) -> dict[int, Student]:
    """By the index of their row."""
    canvas = is_canvas(sheet)
    says_so = is_gradebook or sheet.column("maximumgrade") or sheet.column(*_KEYS) is None
    moodle = not canvas and bool(says_so) and has_moodles_shape(sheet)
    key = 0 if moodle else sheet.column("id") if canvas else sheet.column(*_KEYS)
    if key is None:
        raise UsageError(f"{sheet.path}: no column says who each row is. Call one `student`.")
    found: dict[int, Student] = {}
    seen: dict[str, Student] = {}
    for index, row in enumerate(sheet.rows):
        if canvas and not value(row[key]):
            continue  # Points Possible, or Manual Posting
        student = _student(sheet, index, key, moodle=moodle, lms=canvas or moodle)
        if (earlier := seen.get(student.id.casefold())) is None:
            found[index] = seen[student.id.casefold()] = student
        elif earlier != student:
            raise sheet.fault(index, f"two different rows have the id {student.id!r}.")
    if not found:
        raise UsageError(f"{sheet.path} has no students.")
    return found


def _student(sheet: Sheet, index: int, key: int, *, moodle: bool, lms: bool) -> Student:
    row = [value(cell) for cell in sheet.rows[index]]

    def cell(*names: str) -> str:
        column = sheet.column(*names)
        return "" if column is None else row[column]

    if not row[key]:
        raise sheet.fault(index, f"the {value(sheet.header[key])!r} cell is empty.")
    if _ROUNDED.fullmatch(row[key]):
        raise sheet.fault(
            index, f"a spreadsheet has rounded the id to {row[key]}. Export it again, as text."
        )
    ours = re.sub(r"\D", "", row[key]) if moodle else re.sub(r"^(\d+)[.,]00?$", r"\1", row[key])
    name = " ".join(filter(None, (cell(*_FIRST), cell(*_LAST)))) or cell(*_NAMES)
    if moodle:
        name = name or row[1]
    email = cell(*_EMAILS) or next((each for each in row if re.fullmatch(r"\S+@\S+", each)), "")
    others = (cell(each) for each in (*_IDS, *_LOGINS, "student"))
    return Student(
        ours,
        "" if name == ours and sheet.column("student") == key else name,
        email,
        tuple(each for each in others if each and each not in (ours, name)),
        lms_id=ours if lms else "",
        submitted=_submitted(sheet, index, cell(*_SUBMITTED), cell(_MODIFIED)),
    )


def _submitted(sheet: Sheet, index: int, given: str, moodles: str) -> datetime | None:
    with suppress(ValueError):  # Moodle has a dash there, for those who handed in nothing.
        return times.parse(given or moodles)
    if given:
        advice = "Format that column as yyyy-mm-dd hh:mm, and save it again."
        raise sheet.fault(index, f"{given!r} is not a time like 2026-10-02 23:59. {advice}")
    return None
