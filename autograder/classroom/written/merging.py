"""Takes what staff have entered in the sheets into the ledger. No mark replaces another unseen.

A row's key says what the answer had when that row was written, and the ledger says what the row
had when it was last read. So an edit can be told from an old copy, as in a three-way merge.
"""

import re
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace

from autograder.classroom.rules.grades import figure
from autograder.classroom.sheets.tables import Sheet
from autograder.classroom.written.records import Entry, Ledger
from autograder.classroom.written.sheets import SHEET, Line, lines_of

_FROM_THE_PAGE = re.compile(r"(marks-\d\d-[0-9a-z]{6})-\d{17}\b")  # the browser, and the time


def merged(before: Ledger, sheets: Sequence[Sheet], points: Sequence[int] = ()) -> Ledger:
    """`points` are each question's. A mark that was given with none is out of those."""
    ledger = deepcopy(before)
    most = dict(enumerate(points, 1))
    for sheet in sheets:
        name = sheet.path.name
        last, now = before.seen.get(name, {}), ledger.seen.setdefault(name, {})
        for line in lines_of(sheet):
            if subject := ledger.subjects.get(line.id_and_code()[0]):
                entry = _entry(line, ledger)
                now[line.key] = line.entry().code
                is_new = now[line.key] != last.get(line.key)
                if is_new or name == SHEET:
                    _check_range(line, entry, most.get(subject.question, 0))
                if is_new:
                    _take(ledger, line, entry, last.get(line.key))
            elif line.is_filled:
                raise line.fault(
                    f"no answer in this folder has the key {line.key[:30]!r}. If the row is from "
                    "another lab or class, remove it. Otherwise restore its key."
                )
    for answer, entry in ledger.entries.items():
        out_of = most.get(ledger.subjects[answer].question, 0)
        if entry.mark is not None and not entry.out_of and entry.mark <= out_of:
            ledger.entries[answer] = replace(entry, out_of=out_of)
    return ledger


def _entry(line: Line, ledger: Ledger) -> Entry:
    """A sheet that lacks a column erases no comment, and changes the scale of no mark."""
    entry, held = line.entry(), ledger.entries.get(line.id_and_code()[0], Entry())
    if not entry.out_of and entry.mark == held.mark:
        entry = replace(entry, out_of=held.out_of)
    return replace(entry, comment=held.comment) if line.sheet.column("comment") is None else entry


def _check_range(line: Line, entry: Entry, points: int) -> None:
    if (most := entry.out_of or points) and (entry.mark or 0) > most:
        raise line.fault(
            f"the mark is {figure(entry.mark)}, but it is out of {most}. For extra credit, use "
            "`adjustments` in the policy."
        )


def _take(ledger: Ledger, line: Line, entry: Entry, last: str | None) -> None:
    answer, was = line.id_and_code()
    name, source = line.sheet.path.name, ledger.sources.get(answer, "")
    held = ledger.entries.get(answer, Entry())
    is_as_written = was in {entry.code, line.entry().code}
    is_a_correction = name == source != SHEET and last is not None
    ours, theirs = _FROM_THE_PAGE.match(name), _FROM_THE_PAGE.match(source)
    if ours and theirs and ours[1] == theirs[1]:  # One marker's latest save stands.
        if ours[0] < theirs[0]:
            return
    elif entry.code == held.code or (is_as_written and (not was or (source and last is None))):
        return
    elif held.code and (is_as_written or not (held.code in {was, last} or is_a_correction)):
        raise line.fault(
            f"this row has {described(entry)}, but {source} gave it {described(held)}. Make this "
            f"row agree, or delete it. Once this command has run, you can change it in {SHEET}."
        )
    ledger.entries[answer], ledger.sources[answer] = entry, name


def described(entry: Entry) -> str:
    mark = "no mark" if entry.mark is None else figure(entry.mark)
    return f"{mark} ({entry.comment[:60]!r})" if entry.comment else mark
