"""Tables, however a spreadsheet saved them; and CSV that a spreadsheet will not run."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from autograder.classroom.sheets import workbooks
from autograder.classroom.text import Source, marked
from autograder.errors import UsageError

MAX_BYTES = 20 * 2**20

_DELIMITERS = ",;\t|"
_TITLE_ROWS = 30
_END = "END"  # a last row, which a quote that is left open would swallow
_NUMBER = re.compile(r"-?\d*([.,]\d+)?")
_COUNT = re.compile(r"[\d.,]+ ?\w*")
_SUBTITLE = re.compile(r"(section|tutorial|group) \w+:?", re.IGNORECASE)
_FOOTER = re.compile(
    r"(grand |sub)?(totale?s?|totaal|count|gesamt|summe|anzahl|razem|итого|всего|"
    r"合计|总计|合計|總計|합계)"
    r"(\W+(students?|records?|rows?|enrolled|enrollment))?\W*(\d+\W*\w*\W*)?"
    r"|(generated|printed|exported|created|downloaded)\b(.*\d| by).*"
    r"|(end of|page \d+)\b.*|endHISsheet"
    r"|\d+ (students?|records?|rows?|participants?)\b.*|共\W*\d+\W*\w+|[-=_*`]+",
    re.IGNORECASE,
)

type Row = list[str]
type Numbered = list[tuple[int, Row]]  # each row that is not empty, after its line
type Fit = Callable[[Row, Row], int]  # how like a header a row is, given the next; or 0


class NoHeader(UsageError):
    """It is not the kind of table that was wanted."""


@dataclass(frozen=True)
class Sheet:
    path: Path
    header: Row
    rows: list[Row]  # as wide as the header, and none of them empty
    lines: list[int]  # where each of them is
    delimiter: str
    wants_bom: bool  # when it is written out again
    footers: list[str]  # left out

    @cached_property
    def _headings(self) -> list[str]:
        return list(map(heading, self.header))

    def column(self, *names: str) -> int | None:
        """The first of these that it has, whatever the case, accents, spaces and punctuation."""
        return next((self._headings.index(name) for name in names if name in self._headings), None)

    def cells(self, column: int | None) -> list[str]:
        return ["" if column is None else value(row[column]) for row in self.rows]

    def fault(self, index: int, problem: str) -> UsageError:
        return UsageError(f"{self.path}, line {self.lines[index]}: {problem}")


def heading(cell: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKD", cell)).casefold()


def value(cell: str) -> str:
    """Less the spaces, and the wrappings that keep an id's zeros: `="007"` and `'007`."""
    text = " ".join(re.sub("[\u200b\ufeff]", "", unicodedata.normalize("NFC", cell)).split())
    return re.sub(r"""^="(.*)"$|^'(\d+)$""", r"\1\2", text)


def read_sheet(source: Source, fit: Fit, wanted: str) -> Sheet:
    """`wanted` says what `fit` looks for."""
    path, data = source.path, source.read(MAX_BYTES)
    if is_workbook := workbooks.is_one(data):
        readings = [(",", rows) for rows in _pages(path, data, fit)]
    else:
        text = source.text(data).rstrip("\x1a") + f"\n{_END}"
        readings = [(delimiter, _rows(text, delimiter)) for delimiter in _DELIMITERS]
    starts = [(*start, *each) for each in readings for start in _starts(each[1], fit)]
    if not starts:
        raise NoHeader(f"{path} has no header row with {wanted}.")
    _, start, delimiter, rows = max(starts, key=lambda each: each[0])
    (_, header), *body, (line, last) = rows[start:]
    if last != [_END]:
        raise UsageError(f"{path}, line {line}: a quote is not closed.")
    body = [(line, row) for line, row in body if list(map(value, row)) != list(map(value, header))]
    footers = [value(row[0]) for _, row in body if _is_subtitle(row, header)]
    body = [(line, row) for line, row in body if not _is_subtitle(row, header)]
    while body and _is_footer(body[-1][1], body[0][1]):
        footers.insert(0, " ".join(filter(None, map(value, body.pop()[1]))))
    for line, row in body:
        if any(map(str.strip, row[len(header) :])):
            raise UsageError(
                f"{path}, line {line}: it has more cells than the header. Put quotes round a cell "
                f"that has {delimiter!r} in it."
            )
    padded = [(row + [""] * len(header))[: len(header)] for _, row in body]
    wants_bom = is_workbook or bool(marked(data)) or source.encoding != "utf-8"
    return Sheet(path, header, padded, [n for n, _ in body], delimiter, wants_bom, footers)


def _pages(path: Path, data: bytes, fit: Fit) -> list[Numbered]:
    pages = {name: [*rows, (0, [_END])] for name, rows in workbooks.pages(path, data).items()}
    useful = [name for name in pages if any(_starts(pages[name], fit))]
    if len(useful) > 1:
        raise UsageError(
            f"{path} has students on several sheets: {', '.join(useful)}. Save the one that you "
            "mean as a file of its own."
        )
    return [pages[name] for name in useful]


def _starts(rows: Numbered, fit: Fit) -> Iterator[tuple[tuple[int, int], int]]:
    """How good a header each of the first rows would be. `Name:` begins a title."""
    for start, ((_, row), (_, following)) in enumerate(pairwise(rows[:_TITLE_ROWS])):
        if points := fit(row, following):
            is_title = unicodedata.normalize("NFKC", row[0]).rstrip().endswith(":")
            yield (2 * points - is_title, sum(map(bool, row))), start


def _is_subtitle(row: Row, header: Row) -> bool:
    return len(header) > 1 and not any(row[1:]) and bool(_SUBTITLE.fullmatch(value(row[0])))


def _is_footer(row: Row, first: Row) -> bool:
    """A total, a date of printing, or a sentence where the first student has several cells."""
    cells, usual = (list(filter(None, map(value, each))) for each in (row, first))
    if row is first or not cells:
        return not cells
    text = unicodedata.normalize("NFKC", cells[0])
    is_sentence = len(cells) == 1 < len(usual) and text.count(" ") > usual[0].count(" ") + 1
    is_label = re.search(r"[^\W\d]:( |\d|$)", text) and ":" not in usual[0]
    is_total = _FOOTER.fullmatch(text) and (" " in text or all(map(_COUNT.fullmatch, cells[1:])))
    return bool(is_sentence or is_label or is_total)


def _rows(text: str, delimiter: str) -> Numbered:
    csv.field_size_limit(MAX_BYTES)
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
