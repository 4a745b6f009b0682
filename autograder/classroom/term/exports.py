"""The term as a spreadsheet, and as a page."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from statistics import median

from autograder.classroom.output.pages import render
from autograder.classroom.rules.grades import figure
from autograder.classroom.sheets.tables import inert, written
from autograder.classroom.term.agenda import Item, is_personal
from autograder.classroom.term.inputs import Inputs
from autograder.classroom.term.labs import TermLab
from autograder.classroom.term.totals import Account, Entry
from autograder.model.text import printable


def term_csv(
    labs: Sequence[TermLab], accounts: Sequence[Account], names: Mapping[str, str]
) -> bytes:
    header = ["student", "name", "email", "status", "total", "so_far"]
    header += ["slip_days_used", "slip_days_left", "dropped", "file_name"]
    for lab in labs:
        header += [f"lab_{lab.number}{end}" for end in ("", "_status", "_days_late", "_slip_days")]
    rows = [header]
    for each in accounts:
        student, used = each.student, each.slip_days_used
        typed = (student.id, student.name, student.email)
        row = [inert(printable(cell.replace("\n", " "))) for cell in typed]
        row += [each.status, figure(each.total), figure(each.so_far)]
        dropped = " ".join(f"lab_{e.result.lab.number}" for e in each.entries if e.is_dropped)
        row += [str(used), str(each.slip_days - used), dropped, inert(names[student.id])]
        for entry in each.entries:
            row += [figure(entry.score), entry.result.standing]
            row += [str(entry.result.days_late), str(entry.slip_days)]
        rows.append(row)
    return written(rows)


@dataclass(frozen=True)
class _Summary:
    lab: TermLab
    share: Decimal  # of the total, in percent, before any drop
    link: str  # to its own report
    median: Decimal | None
    standings: list[tuple[str, int]]
    slip_days: int
    dropped: int


def report(
    inputs: Inputs,
    accounts: Sequence[Account],
    items: Sequence[Item],
    names: Mapping[str, str],
    notes: Sequence[str],
    out: Path,
) -> bytes:
    weights = sum(each.table.weight for each in inputs.labs)
    labs = [
        _summary(lab, [each.entries[i] for each in accounts], Decimal(weights), out)
        for i, lab in enumerate(inputs.labs)
    ]
    totals = [each.total for each in accounts if each.total is not None]
    order = {"held": 0, "waiting": 1}
    return render(
        "term/report.html.j2",
        term=inputs.policy.term,
        labs=labs,
        accounts=sorted(accounts, key=lambda each: order.get(each.status, len(order))),
        statuses=Counter(each.status for each in accounts),
        median=round(median(totals), 2) if totals else None,
        items=items,
        names=names,
        notes=notes,
        is_personal=is_personal,
    )


def _summary(lab: TermLab, entries: Sequence[Entry], weights: Decimal, out: Path) -> _Summary:
    scores = [each.score for each in entries if each.score is not None]
    page = lab.folder and lab.folder.path / "report.html"
    return _Summary(
        lab,
        round(100 * lab.table.weight / weights, 1),
        os.path.relpath(page.resolve(), out.resolve()) if page and page.exists() else "",
        round(median(scores), 2) if scores else None,
        Counter(str(each.result.standing) for each in entries).most_common(),
        sum(each.slip_days for each in entries),
        sum(each.is_dropped for each in entries),
    )
