"""What `./lab grade` shows on the terminal."""

import sys
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from autograder.classroom.holds import Cause, Hold
from autograder.classroom.marking.mark import Mark
from autograder.classroom.old_editions import is_about_an_edition
from autograder.classroom.output.moves import moves
from autograder.classroom.records import Outcome, Stray
from autograder.classroom.rules.grades import Grade
from autograder.classroom.store import State
from autograder.model.text import printable, wrap
from autograder.report.terminal import console_on

_MAX_SHOWN = 10
_SPEED_SECONDS = 600  # A submission takes many seconds, so the estimate must look a long way back.


def say(text: str) -> None:
    print(*wrap(text), sep="\n", flush=True)


def _item(name: str, text: str) -> None:
    first, *rest = wrap(" ".join(f"{name}: {text}".split()), 4)
    print(first[2:], *rest, sep="\n")


@contextmanager
def progress_of(total: int) -> Iterator[Callable[[str, Mark], None]]:
    def earned(mark: Mark) -> str:
        return str(mark.report["score"] if mark.outcome is Outcome.GRADED else mark.outcome)

    with progress("Grading", total) as advance:
        yield lambda student, mark: advance(student, earned(mark))


@contextmanager
def progress(doing: str, total: int) -> Iterator[Callable[[str, str], None]]:
    """A bar on a terminal; elsewhere, a line for each student, with their result."""
    console = console_on(sys.stderr)
    columns = (doing, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), "left")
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

        def advance(student: str, result: str) -> None:
            with lock:
                bar.advance(task)
                if not console.is_terminal:
                    line = f"[{bar.tasks[0].completed:.0f}/{total}] {student}: {result}"
                    console.print(printable(line.replace("\n", " ")))

        yield advance


def show_class(grades: Sequence[Grade], strays: Sequence[Stray], last: State, policy: Path) -> None:
    moved = list(moves(grades, last))
    sections = {
        "To look at": [
            (each.student.label, " ".join([_headline(each), *notes]))
            for each in grades
            if (notes := _own_notes(each)) and not any(e.lines for e in each.holds)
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
    _show_holds(grades, policy)
    print()
    if absent := [e.student.label for e in grades if e.status is Outcome.MISSING and not e.origin]:
        say(f"Nothing was handed in by {', '.join(absent)}.")
    if last.standings and not moved:
        say("No grade moved.")
    counts = Counter(each.status for each in grades)
    tally = ", ".join(f"{counts[status]} {status}" for status in Outcome if counts[status])
    say(f"{len(grades)} in the class: {tally}.")


def _show_holds(grades: Sequence[Grade], policy: Path) -> None:
    """Students who are held for one reason are shown together, with a line for each."""
    alike: dict[str, list[tuple[Grade, Hold]]] = defaultdict(list)
    for grade in grades:
        for hold in (each for each in grade.holds if each.lines):
            notes = grade.notes if hold.cause is Cause.BROKEN_REUPLOAD else ()
            alike[" ".join([hold.reason, *notes])].append((grade, hold))
    if alike:
        print(printable(f"\nHeld. For each, put one of the lines in {policy}, and run this again"))
    for reason, held in alike.items():
        _item(", ".join(grade.student.label for grade, _ in held), reason)
        lines = dict.fromkeys(line for _, hold in held[:_MAX_SHOWN] for line in hold.lines)
        for line in "\n".join(lines).splitlines():
            print(printable(f"      {line}"))
        if len(held) > _MAX_SHOWN:
            print("      grades.csv and report.html have the lines for the others.")


def _own_notes(grade: Grade) -> list[str]:
    """Most of a class may have an old edition, and one line has counted them already."""
    return [each for each in grade.notes if not is_about_an_edition(each)]


def _headline(grade: Grade) -> str:
    return f"{grade.status}." if grade.score is None else f"{grade.status}, {grade.standing}."
