"""Keeps the marks, and writes the sheet and the page."""

from collections.abc import Mapping, Sequence

from autograder.classroom.output.files import OutputFiles
from autograder.classroom.outputs import ANSWERS_PAGE
from autograder.classroom.records import Submission
from autograder.classroom.store import Store
from autograder.classroom.written import page
from autograder.classroom.written.pile import Pile
from autograder.classroom.written.sheets import SHEET


def publish_answers(
    store: Store,
    output: OutputFiles,
    pile: Pile,
    submissions: Sequence[Submission],
    names: Mapping[str, str],
) -> None:
    """The sheets are read again, since staff may have marked while the checks ran."""
    pile.take_marks()
    if pile.ledger != pile.before:
        store.keep_ledger(pile.ledger)
    if sheet := pile.new_sheet():
        output.put(SHEET, sheet)
        store.keep_ledger(pile.ledger_after_new_sheet())
    if not pile.responses:
        return
    files = page.files_of(submissions, names)
    for theirs in files.values():
        for path, content in theirs.items():
            output.put(path, content)
    output.put(ANSWERS_PAGE, page.html(pile, files))
