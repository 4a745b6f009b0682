"""CSV files, however a spreadsheet saved them; and CSV that a spreadsheet will not run."""

import codecs
import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from autograder.classroom.records import decoded
from autograder.errors import UsageError, naming_the_file

MOST_BYTES = 20 * 2**20

_DELIMITERS = ",;\t|"
_TITLE_ROWS = 20
_END = "END"  # a last row, which a quote that is left open would swallow
_NUMBER = re.compile(r"-?\d*([.,]\d+)?")
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

type Row = list[str]


@dataclass(frozen=True)
class Sheet:
    path: Path
    header: Row
    rows: list[Row]  # as wide as the header, and none of them empty
    lines: list[int]  # where each of them is
    delimiter: str
    has_bom: bool

    def column(self, *names: str) -> int | None:
        """The first of these that it has, whatever the case, spaces and punctuation."""
        headings = list(map(heading, self.header))
        return next((headings.index(name) for name in names if name in headings), None)

    def fault(self, index: int, problem: str) -> UsageError:
        return UsageError(f"{self.path}, line {self.lines[index]}: {problem}")


def heading(cell: str) -> str:
    return re.sub(r"[\W_]+", "", cell).casefold()


def value(cell: str) -> str:
    """Less the spaces, and the wrappings that keep an id's zeros: `="007"` and `'007`."""
    text = " ".join(unicodedata.normalize("NFC", cell).replace("\u200b", "").split())
    return re.sub(r"""^="(.*)"$|^'(\d+)$""", r"\1\2", text)


def read_sheet(path: Path, is_header: Callable[[Row, Row], bool], wanted: str) -> Sheet:
    """`is_header` is given a row and the next. `wanted` says what it looks for."""
    with naming_the_file(), path.open("rb") as file:
        data = file.read(MOST_BYTES + 1)
    if len(data) > MOST_BYTES:
        raise UsageError(f"{path} is larger than {MOST_BYTES >> 20} MiB.")
    if data.startswith(_WORKBOOKS):
        raise UsageError(f"{path} is a workbook or a zip. Save it as CSV.")
    text = decoded(data).rstrip("\x1a") + f"\n{_END}"
    readings = []
    for delimiter in _DELIMITERS:
        rows = _rows(text, delimiter)
        for start, ((_, row), (_, following)) in enumerate(pairwise(rows[:_TITLE_ROWS])):
            if is_header(row, following):
                readings.append((sum(map(bool, row)), delimiter, rows[start:]))
    if not readings:
        raise UsageError(f"{path} has no header row with {wanted}.")
    _, delimiter, ((_, header), *body, (line, last)) = max(readings, key=lambda each: each[0])
    if last != [_END]:
        raise UsageError(f"{path}, line {line}: a quote is not closed.")
    body = [(line, row) for line, row in body if row != header]
    for line, row in body:
        if any(map(str.strip, row[len(header) :])):
            raise UsageError(
                f"{path}, line {line}: it has more cells than the header. Put quotes round a cell "
                f"that has {delimiter!r} in it."
            )
    padded = [(row + [""] * len(header))[: len(header)] for _, row in body]
    lines = [line for line, _ in body]
    return Sheet(path, header, padded, lines, delimiter, data.startswith(codecs.BOM_UTF8))


def _rows(text: str, delimiter: str) -> list[tuple[int, Row]]:
    """Each row that is not empty, after the line that it starts on."""
    csv.field_size_limit(MOST_BYTES)
    is_typed = f'{delimiter} "' in text  # Otherwise the spaces in a cell are to be kept.
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=is_typed)
    rows, line = [], 1
    for row in reader:
        if any(map(str.strip, row)):
            rows.append((line, row))
        line = reader.line_num + 1
    return rows


def inert(cell: str) -> str:
    """A spreadsheet takes a cell that begins so for a formula."""
    is_formula = cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r"))
    return f"'{cell}" if is_formula and not _NUMBER.fullmatch(cell) else cell


def written(rows: Iterable[Sequence[str]], delimiter: str = ",", *, bom: bool = False) -> bytes:
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue().encode("utf-8-sig" if bom else "utf-8", "backslashreplace")
