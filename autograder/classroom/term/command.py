"""`./lab term`: from the labs' grading folders to totals, statements and one gradebook."""

import argparse
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from autograder.classroom.output.files import file_names
from autograder.classroom.output.own_folder import open_own_folder
from autograder.classroom.rules.grades import figure
from autograder.classroom.sheets.gradebooks import Filled, Gradebook
from autograder.classroom.term import display, exports
from autograder.classroom.term.agenda import agenda
from autograder.classroom.term.cases import Case
from autograder.classroom.term.filling import fill_gradebook, fill_worksheet
from autograder.classroom.term.gradebook import CourseGradebook
from autograder.classroom.term.inputs import Inputs, read_inputs
from autograder.classroom.term.members import Member
from autograder.classroom.term.output import LAYOUT, STATEMENTS, Memory, recall, remember
from autograder.classroom.term.statement import statement
from autograder.classroom.term.totals import Account, account_of
from autograder.errors import UsageError
from autograder.model.text import printable


def total(options: argparse.Namespace) -> int:
    """Returns 1 if some total is not final or has no row in the gradebook, and otherwise 0."""
    inputs, now = read_inputs(options), datetime.now(UTC)
    accounts = [_account(each, inputs, now) for each in inputs.members.everyone]
    if not accounts:
        raise UsageError("nobody is in the class. Has ./lab grade finished in those folders?")
    names = file_names(each.student.id for each in accounts)
    statements = {e.student.id: statement(e, inputs.policy.term.drop_lowest) for e in accounts}
    items = agenda(accounts, inputs.policy.path)
    totals = {each.student.id: figure(each.total) or each.status for each in accounts}
    files = {f"{STATEMENTS}/{names[name]}.txt": text.encode() for name, text in statements.items()}
    notes = [*inputs.members.remarks, *_about_strays(inputs), *_about_old_folders(inputs)]
    unlisted = [name for name in totals if inputs.gradebook and name not in inputs.rows]
    notes += [f"Not found in the gradebook: {', '.join(unlisted)}."] * bool(unlisted)
    notes += _about_other_rows(inputs)
    with open_own_folder(options.out, LAYOUT, inputs.paths) as folder:
        last = recall(folder)
        if filled := _fill(inputs, accounts, statements, last):
            files["gradebook.csv"] = filled.content
            notes += [
                f"gradebook.csv: {each}" for each in (*filled.remarks, filled.caution) if each
            ]
        all_notes = [*inputs.remarks, *notes]
        files["report.html"] = exports.report(
            inputs, accounts, items, names, all_notes, options.out
        )
        files["term.csv"] = exports.term_csv(inputs.labs, accounts, names)
        folder.write(files)
        remember(folder, Memory(totals, filled.issued if filled else last.issued))
    print(*map(printable, inputs.remarks), sep="\n", end="\n" * bool(inputs.remarks))
    display.show_moves(last.totals, totals)
    display.show_agenda(items)
    display.show_tally(accounts)
    display.show_notes(notes)
    written = f"term.csv, {'gradebook.csv, ' * bool(filled)}report.html and {STATEMENTS}/"
    print(printable(f"Wrote {written} in {options.out}"))
    return int(bool(unlisted) or any(each.status in {"held", "waiting"} for each in accounts))


def _account(member: Member, inputs: Inputs, now: datetime) -> Account:
    term, book, row = inputs.policy.term, inputs.gradebook, inputs.rows.get(member.student.id)
    days = term.slip_days + max((each.extra_slip_days for each in member.tables), default=0)
    results = []
    for lab in inputs.labs:
        cell = (
            book.cell(row, lab.number)
            if isinstance(book, CourseGradebook) and row is not None
            else None
        )
        results.append(Case(member, lab, inputs.members, days, cell, now).result())
    return account_of(member.student, results, term.drop_lowest, days)


def _fill(
    inputs: Inputs, accounts: Sequence[Account], statements: Mapping[str, str], last: Memory
) -> Filled | None:
    book, rows = inputs.gradebook, inputs.rows
    by_row = {rows[each.student.id]: each for each in accounts if each.student.id in rows}
    if isinstance(book, Gradebook):
        return fill_worksheet(book, by_row, statements, last.issued)
    return fill_gradebook(book, by_row) if book else None


def _about_other_rows(inputs: Inputs) -> list[str]:
    """A student who joined late may be in the LMS, and not yet on the roster."""
    people, taken = inputs.gradebook.people if inputs.gradebook else {}, set(inputs.rows.values())
    others = [each.label for row, each in people.items() if row not in taken]
    note = f"In the gradebook, but not on the roster, and so with no total: {', '.join(others)}."
    return [note] * bool(others)


def _about_old_folders(inputs: Inputs) -> list[str]:
    old = [e.number for e in inputs.labs if e.folder and e.folder.is_old and e.policy.has_penalty]
    note = (
        f"The first release graded lab {', '.join(old)}. It took work with no time to be on time, "
        "and graded Moodle's drafts. Those scores stand until you grade again."
    )
    return [note] * bool(old)


def _about_strays(inputs: Inputs) -> list[str]:
    return [
        f"In the download of lab {lab.number}, these matched nobody, and are not graded: "
        f"{', '.join(each.name for each in lab.folder.strays)}."
        for lab in inputs.labs
        if lab.folder and lab.folder.strays
    ]
