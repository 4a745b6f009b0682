"""The cells of an .xlsx workbook, as text."""

import io
import warnings
import zipfile
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any

from autograder.errors import UsageError

MAX_BYTES = 100 * 2**20  # unpacked
MAX_ROWS, MAX_COLUMNS = 50_000, 1000
_XLSX, _XLS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def is_one(data: bytes) -> bool:
    return data.startswith((_XLSX, _XLS))


def pages(path: Path, data: bytes) -> dict[str, list[tuple[int, list[str]]]]:
    """By the title of each visible sheet: the rows that are not empty, after their numbers."""
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(each.file_size for each in archive.infolist()) > MAX_BYTES:
                raise UsageError(f"{path} would unpack to more than {MAX_BYTES >> 20} MiB.")
        with warnings.catch_warnings(action="ignore"):  # about styles, and other things not read
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            visible = (each for each in book.worksheets if each.sheet_state == "visible")
            return {each.title: _rows(path, each) for each in visible}
    except UsageError:
        raise
    except Exception as error:  # openpyxl lets through whatever its parsers raise.
        raise UsageError(
            f"{path} is not an .xlsx workbook, or is damaged, or has a password. Save it as CSV or "
            ".xlsx."
        ) from error


def _rows(path: Path, sheet: Any) -> list[tuple[int, list[str]]]:
    sheet.reset_dimensions()  # Some programs state them wrongly.
    rows = []
    for number, cells in enumerate(sheet.iter_rows(), 1):
        row = [_text(each) for each in islice(cells, MAX_COLUMNS)]
        if any(map(str.strip, row)):
            if number > MAX_ROWS:
                raise UsageError(f"{path} has more than {MAX_ROWS:,} rows.")
            rows.append((number, row))
        elif number > 2**20:  # No spreadsheet has more.
            break
    width = max((i + 1 for _, row in rows for i, cell in enumerate(row) if cell), default=0)
    return [(number, (row + [""] * width)[:width]) for number, row in rows]


def _text(cell: Any) -> str:
    """As the spreadsheet shows it, where that matters: an id's zeros, a day with no time."""
    found, shown = cell.value, cell.number_format or ""
    if isinstance(found, datetime):
        is_day = found.time() == datetime.min.time() and "h" not in shown.lower()
        return str(found.date() if is_day else found)
    if isinstance(found, int | float) and not isinstance(found, bool) and found == int(found):
        return str(int(found)).zfill(len(shown) if set(shown) == {"0"} else 0)
    return "" if found is None else str(found)
