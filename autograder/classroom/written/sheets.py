"""marks.csv, and the other sheets of marks in a grading folder."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from autograder.classroom import text
from autograder.classroom.sheets import tables
from autograder.classroom.sheets.tables import Row, Sheet, heading, inert, value
from autograder.classroom.text import Source
from autograder.classroom.written.records import Entry
from autograder.errors import UsageError

SHEET = "marks.csv"
HEADER = ("question", "student", "name", "answer", "mark", "out_of", "comment", "key")
MAX_COMMENT = 5000

_NAME = re.compile(r"(?![.~]).*marks.*\.(csv|tsv|txt|xlsx?|ods)", re.IGNORECASE)
# An answer's id, and the code of the entry that it had when the row was written. It begins with a
# letter, so that no spreadsheet takes it for a number.
_KEY = re.compile(r"(k[0-9a-f]{12})(?:-([0-9a-f]{6}))?")
_NUMBER = re.compile(r"\d{1,3}([.,](\d\d?0*)?)?|[.,]\d\d?", re.ASCII)
_SPREADSHEETS_ERROR = re.compile(r"#(NAME\?|VALUE!|REF!|DIV/0!|N/A)|Err:\d+")
_WANTED = "the columns mark and key"


@dataclass(frozen=True)
class Line:
    """One row of a sheet."""

    sheet: Sheet
    index: int

    def cell(self, name: str) -> str:
        column = self.sheet.column(heading(name))
        return "" if column is None else value(self.sheet.rows[self.index][column])

    @property
    def key(self) -> str:
        return self.cell("key").casefold()

    @property
    def is_filled(self) -> bool:
        return bool(self.cell("mark") or self.cell("comment"))

    def id_and_code(self) -> tuple[str, str]:
        return (match[1], match[2] or "") if (match := _KEY.fullmatch(self.key)) else ("", "")

    def entry(self) -> Entry:
        comment = re.sub(r"^'(?=[-=+@])", "", self.cell("comment"))
        if _SPREADSHEETS_ERROR.fullmatch(comment):
            raise self.fault(f"the comment is {comment}. Type it again, and begin with a letter.")
        if len(comment) > MAX_COMMENT:
            raise self.fault(f"the comment has more than {MAX_COMMENT:,} characters.")
        if (mark := self._number("mark")) is None:
            return Entry(comment=comment)
        out_of = self._number("out_of") or 0
        if out_of != int(out_of):
            raise self.fault(f"out_of is {out_of}, but a question's points are a whole number.")
        return Entry(mark, int(out_of), comment)

    def fault(self, problem: str) -> UsageError:
        question, student = self.cell("question"), self.cell("student")
        which = f"question {question[:5]} of {student[:60]}: " * bool(question and student)
        return self.sheet.fault(self.index, which + problem)

    def _number(self, name: str) -> Decimal | None:
        cell = self.cell(name)
        if cell and not _NUMBER.fullmatch(cell):
            raise self.fault(
                f"the {name} is {cell[:40]!r}. It must be a number from 0 up, such as 3 or 2.5, "
                "with at most two decimal places."
            )
        return Decimal(cell.replace(",", ".")) if cell else None


def key_of(answer_id: str, entry: Entry) -> str:
    return f"{answer_id}-{entry.code}" if entry.code else answer_id


def read_sheets(folder: Path, encodings: Mapping[str, str]) -> tuple[list[Sheet], list[Path]]:
    """Those with `marks` in their names, marks.csv first; and such files that have no keys."""
    paths = (each for each in folder.iterdir() if _NAME.fullmatch(each.name) and each.is_file())
    sheets, others = [], []
    for path in sorted(paths, key=lambda each: (each.name != SHEET, each.name)):
        source = Source(path, "marks", text.encoding_of("marks", encodings))
        try:
            sheets.append(tables.read_sheet(source, _fit, _WANTED))
        except tables.NoHeader as error:
            if path.name == SHEET:
                raise UsageError(
                    f"{error} Put those headings back, or move the file out of this folder. The "
                    "marks of earlier runs are not lost."
                ) from None
            others.append(path)
    return sheets, others


def lines_of(sheet: Sheet) -> list[Line]:
    return [Line(sheet, index) for index in range(len(sheet.rows))]


def _fit(row: Row, _: Row) -> int:
    return int({"mark", "key"} <= set(map(heading, row)))


def rewritten(rows: Sequence[Mapping[str, str]], old: Sheet | None) -> bytes | None:
    """None if the old one needs no change. It keeps their separator, and any columns of theirs."""
    lines = lines_of(old) if old else []
    is_same = {(e.key, e.cell("out_of")) for e in lines} == {(e["key"], e["out_of"]) for e in rows}
    if old and is_same and all(each.entry().code == each.id_and_code()[1] for each in lines):
        return None
    known = set(map(heading, HEADER))
    extra = [i for i, each in enumerate(old.header if old else ()) if heading(each) not in known]
    theirs = {e.id_and_code()[0]: [e.sheet.rows[e.index][i] for i in extra] for e in lines}
    delimiter = old.delimiter if old else ","
    point = "," if delimiter == ";" or any("," in e.cell("mark") for e in lines) else "."
    table = [[*HEADER, *(old.header[i] for i in extra if old)]]
    for row in rows:
        cells = {**row, "mark": row["mark"].replace(".", point)}
        own = theirs.get(row["key"].partition("-")[0], [""] * len(extra))
        table.append([inert(each) for each in (*(cells[name] for name in HEADER), *own)])
    return tables.written(table, delimiter, bom=True)
