"""What `./lab term` shows on the terminal. The report has each list in full."""

from collections import Counter
from collections.abc import Mapping, Sequence

from autograder.classroom.term.agenda import Item
from autograder.classroom.term.totals import Account
from autograder.model.text import printable, wrap

_MAX_SHOWN = 5
_MAX_LINES = 4  # of one note


def show_notes(notes: Sequence[str]) -> None:
    for note in notes:
        lines = wrap(note)
        print(*lines[:_MAX_LINES], sep="\n")
        if len(lines) > _MAX_LINES:
            print("… report.html has the rest.")


def show_moves(before: Mapping[str, str], now: Mapping[str, str]) -> None:
    moved = [name for name in now if before.get(name, now[name]) != now[name]]
    if moved:
        print("\nMoved since the last run")
    for name in moved[: 4 * _MAX_SHOWN]:
        print(printable(f"  {name}: {before[name]} → {now[name]}"))
    if more := len(moved[4 * _MAX_SHOWN :]):
        print(f"  and {more} more. The last term.csv is in history/.")


def show_agenda(items: Sequence[Item]) -> None:
    for item in items:
        shown = item.students[:_MAX_SHOWN]
        more = len(item.students) - len(shown)
        who = ", ".join(student.label for student, _ in shown) + f" and {more} more" * bool(more)
        print("", *wrap(f"Lab {item.lab}: {who}"), *wrap(item.reason, 2), sep="\n")
        # Where one line settles it for all, the first student's show the other ways.
        examples = shown[:1] if item.shared_lines else shown
        lines = dict.fromkeys([*item.shared_lines, *(e for _, theirs in examples for e in theirs)])
        if lines:
            print(printable(f"  Choose from these lines for {item.policy}"))
        for line in "\n".join(lines).splitlines():
            print(printable(f"    {line}"))
        if lines and len(examples) < len(item.students):
            print("    report.html has the lines for the others.")


def show_tally(accounts: Sequence[Account]) -> None:
    counts = Counter(each.status for each in accounts)
    tally = ", ".join(f"{count} {status}" for status, count in sorted(counts.items()))
    print(f"\n{len(accounts)} in the class: {tally}.")
    awaited = Counter(
        (each.result.lab.number, each.result.standing)
        for account in accounts
        for each in account.entries
        if each.is_awaited and not each.result.decisions
    )
    for (number, standing), count in sorted(awaited.items()):
        print(f"Lab {number} is {standing} yet for {count}.")
