"""Shows results as they come in: in colour on a terminal, and as plain text elsewhere."""

import os
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import TextIO

from rich.console import Console
from rich.text import Text

from autograder.model.lab import Check
from autograder.model.results import CheckResult, LabResult, Listener, Status
from autograder.model.text import WIDTH, printable, wrap
from autograder.model.version import version
from autograder.report.wording import Wording, table_lines

_MARKS = {
    Status.PASSED: ("✓", "green"),
    Status.FAILED: ("✗", "red"),
    Status.UNAVAILABLE: ("?", "yellow"),
    Status.ERROR: ("!", "magenta"),
}
_ERROR_LINES = 8
_LABELS = r"^  (The client|The test|Your server|Your code|Likely|Next|By hand) "


def console_on(stream: TextIO) -> Console:
    """It writes no escape sequence of any kind unless `is_terminal`."""
    plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb" or not stream.isatty()
    return Console(
        file=stream,
        force_terminal=not plain,
        soft_wrap=True,
        markup=False,
        highlight=False,
        emoji=False,
    )


def show_progress(console: Console, step: str) -> None:
    """Rewrites one line, on a terminal only. An empty step clears it."""
    if console.is_terminal:
        console.file.write(f"\r\x1b[K{printable(step)[: console.width - 1]}")
        console.file.flush()


class Report(Listener):
    def __init__(self, wording: Wording, checks: Sequence[Check], stream: TextIO) -> None:
        self._wording = wording
        self._checks = checks
        self._console = console_on(stream)
        self._explained: dict[tuple[str, ...], str] = {}

    def begin(self) -> None:
        lab = self._wording.lab
        title = (f"Lab {lab.number}: {lab.title}", "bold")
        self._console.print(
            Text.assemble(title, (f"  (seed {self._wording.seed})  v{version()}", "dim"))
        )

    def starting(self, check: Check) -> None:
        place = self._checks.index(check) + 1
        show_progress(self._console, f"… {check.id} ({place} of {len(self._checks)})")

    def finished(self, result: CheckResult) -> None:
        self.show(result, result.check.kind)

    def show(self, result: CheckResult, label: str) -> None:
        show_progress(self._console, "")
        mark, colour = _MARKS[result.status]
        judged = result.status in {Status.PASSED, Status.FAILED}
        points = f"{result.score if judged else '-'}/{result.check.points}"
        note = label if judged else result.status
        details = [] if result.status is Status.PASSED else self._wording.explanation(result)
        if details and (cause := _shared_cause(result, details)):
            first = self._explained.setdefault(cause, result.check.id)
            if first != result.check.id:
                note, details = f"{note}, as for {first}", []
        self._console.print(
            Text.assemble(
                (f"{mark} {result.check.id:<24}", colour), f"{points:>6}  ", (note, "dim")
            )
        )
        self._print(details)
        for table in result.tables:
            self._print(table_lines(table))

    def end(self, result: LabResult) -> None:
        score, *advice = self._wording.verdict(result)
        self._console.print(f"\n{score}", style="bold green" if not result.exit_status else "bold")
        self._print(advice)

    def _print(self, lines: Iterable[str]) -> None:
        for line in map(Text, lines):
            line.highlight_regex(_LABELS, "bold")
            self._console.print(line)


def _shared_cause(result: CheckResult, details: list[str]) -> tuple[str, ...]:
    """What stops many checks before their own question is said once: a missing task, a compile
    error, a limit of the machine, or a server that cannot echo at all."""
    if result.gap or result.remark:
        return tuple(details)
    if (found := result.diagnosis) and found.no_first_echo:
        models = (model.name for model in result.check.models)
        return (
            *(each.id for each in result.causes),
            found.client,
            found.stopped_in,
            result.check.program,
            *models,
        )
    return ()


def _first_error(message: str) -> str:
    """With the source line under it. What follows is often only its consequence."""
    lines = message.splitlines()
    start = next((i for i, line in enumerate(lines) if "error: " in line), None)
    if start is None:
        return "\n".join(lines[:_ERROR_LINES])
    source = takewhile(lambda line: line.startswith(" "), lines[start + 1 : start + _ERROR_LINES])
    return "\n".join(
        [
            *textwrap.wrap(lines[start], WIDTH - 2, max_lines=_ERROR_LINES),
            *source,
            "(./lab check shows all that it said)",
        ]
    )


class BriefReport(Report):
    """Fits on one screen: the first verdict, the first failure in full, and the others' names."""

    _has_failed = False

    def finished(self, result: CheckResult) -> None:
        failed = result.status is not Status.PASSED
        if result.did_not_build:
            result = replace(result, remark=_first_error(result.remark))
        if result.check is self._checks[0] or (failed and not self._has_failed):
            super().finished(result)
        else:
            show_progress(self._console, "")
        self._has_failed |= failed

    def end(self, result: LabResult) -> None:
        others = [each.check.id for each in result.checks if each.status is not Status.PASSED][1:]
        if others:
            more = f", and {len(others) - 6} more" if len(others) > 6 else ""
            self._print(wrap(f"Also not passed: {', '.join(others[:6])}{more}"))
        super().end(result)
