"""What `./lab grade` shows on the terminal."""

import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from autograder.classroom.books.grades import Grade
from autograder.classroom.books.moves import moves
from autograder.classroom.records import Mark, Outcome, Stray
from autograder.classroom.store import State
from autograder.terminal import console_on
from autograder.wording import printable, wrap

_SPEED_SECONDS = 600  # A submission takes many seconds, so the estimate must look a long way back.


def say(text: str) -> None:
    print(*wrap(text), sep="\n", flush=True)


def _item(name: str, text: str) -> None:
    first, *rest = wrap(" ".join(f"{name}: {text}".split()), 4)
    print(first[2:], *rest, sep="\n")


@contextmanager
def progress_of(total: int) -> Iterator[Callable[[str, Mark], None]]:
    """A bar on a terminal; elsewhere, a line for each submission."""
    console = console_on(sys.stderr)
    columns = ("Grading", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), "left")
    lock = threading.Lock()
    with Progress(
        *columns,
        console=console,
        transient=True,
        disable=not console.is_terminal,
        refresh_per_second=2,
        speed_estimate_period=_SPEED_SECONDS,
    ) as bar:
        task = bar.add_task("", total=total)

        def advance(student: str, mark: Mark) -> None:
            with lock:
                bar.advance(task)
                if not console.is_terminal:
                    earned = (
                        mark.report["score"] if mark.outcome is Outcome.GRADED else mark.outcome
                    )
                    line = f"[{bar.tasks[0].completed:.0f}/{total}] {student}: {earned}"
                    console.print(printable(line.replace("\n", " ")))

        yield advance


def show_class(grades: Sequence[Grade], strays: Sequence[Stray], last: State) -> None:
    moved = list(moves(grades, last))
    sections = {
        "To look at": [
            (each.student.label, " ".join([_headline(each), *each.notes]))
            for each in grades
            if each.notes
        ],
        "Moved since the last run": moved,
        "Matching nobody, and not graded": [(each.name, each.reason) for each in strays],
    }
    for title, lines in sections.items():
        if lines:
            print(f"\n{title}")
        for name, text in lines:
            _item(name, text)
    if strays:
        print("  A folder or archive can be given to a student, as their `entry` in the policy.")
    print()
    if absent := [e.student.label for e in grades if e.status is Outcome.MISSING and not e.origin]:
        say(f"Nothing was handed in by {', '.join(absent)}.")
    if last.standings and not moved:
        say("No grade moved.")
    counts = Counter(each.status for each in grades)
    tally = ", ".join(f"{counts[status]} {status}" for status in Outcome if counts[status])
    say(f"{len(grades)} in the class: {tally}.")


def _headline(grade: Grade) -> str:
    return f"{grade.status}." if grade.score is None else f"{grade.status}, {grade.standing}."
