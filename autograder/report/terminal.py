"""Shows results as they come in: in colour on a terminal, and as plain text elsewhere."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TextIO

from rich.console import Console
from rich.text import Text

from autograder.model.lab import Check
from autograder.model.results import CheckResult, LabResult, Listener, Status
from autograder.model.text import printable, wrap
from autograder.model.version import version
from autograder.report import footer
from autograder.report.wording import Wording, table_lines

_MARKS = {
    Status.PASSED: ("✓", "green"),
    Status.FAILED: ("✗", "red"),
    Status.UNAVAILABLE: ("?", "yellow"),
    Status.ERROR: ("!", "magenta"),
}
_LABELS = r"^  (The client|The test|Your server|Your code|Error|Likely|Next|By hand) "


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
    """Lists the checks, and then explains the one failure to fix first."""

    def __init__(self, wording: Wording, checks: Sequence[Check], stream: TextIO) -> None:
        self._wording = wording
        self._checks = checks
        self._console = console_on(stream)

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
        self._list(result, result.check.kind)
        if result.status is Status.PASSED:
            self._print_tables(result)

    def end(self, result: LabResult) -> None:
        self._explain(result)
        score, *advice = footer.verdict(self._wording, result)
        self._console.print(f"\n{score}", style="bold green" if not result.exit_status else "bold")
        self._print(advice)

    def _explain(self, result: LabResult) -> None:
        unjudged: dict[str, list[CheckResult]] = defaultdict(list)
        for each in result.checks:
            if each.status in {Status.UNAVAILABLE, Status.ERROR}:
                unjudged[each.remark].append(each)
        for first, *others in unjudged.values():
            more = f" and {len(others)} more" * bool(others)
            self._console.print(f"\nNot judged: {first.check.id}{more}", style="bold yellow")
            self._print(self._wording.explanation(first))
        if result.failures:
            first = result.first_to_fix
            self._console.print(f"\nFix this first: {first.check.id}", style="bold red")
            self._print(self._wording.explanation(first, brief=True))
            self._print_tables(first)
            self._print(footer.other_failures(self._wording, result))

    def _list(self, result: CheckResult, label: str) -> None:
        show_progress(self._console, "")
        mark, colour = _MARKS[result.status]
        judged = result.status in {Status.PASSED, Status.FAILED}
        points = f"{result.score if judged else '-'}/{result.check.points}"
        points = "" if result.check.task.optional else points
        name = f"{mark} {result.check.id:<24}"
        note = label if judged else label.replace(result.check.kind, result.status, 1)
        self._console.print(Text.assemble((name, colour), f"{points:>6}  ", (note, "dim")))

    def _print_tables(self, result: CheckResult) -> None:
        for table in result.tables:
            self._print(table_lines(table))

    def _print(self, lines: Iterable[str]) -> None:
        for line in map(Text, lines):
            line.highlight_regex(_LABELS, "bold")
            self._console.print(line)


class FullReport(Report):
    """Explains every failure where it is listed."""

    def __init__(self, wording: Wording, checks: Sequence[Check], stream: TextIO) -> None:
        super().__init__(wording, checks, stream)
        self._explained: dict[tuple[str, ...], str] = {}

    def finished(self, result: CheckResult) -> None:
        self.show(result, result.check.kind + ", hidden" * result.check.hidden)

    def show(self, result: CheckResult, label: str) -> None:
        details = [] if result.status is Status.PASSED else self._wording.explanation(result)
        if details and (obstacle := _obstacle(result, details)):
            first = self._explained.setdefault(obstacle, result.check.id)
            if first != result.check.id:
                label, details = f"{label}, as for {first}", []
        self._list(result, label)
        self._print(details)
        self._print_tables(result)

    def _explain(self, result: LabResult) -> None:
        """That is done already."""


def _obstacle(result: CheckResult, details: list[str]) -> tuple[str, ...]:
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


class BriefReport(Report):
    """Fits on one screen: the first verdict, the first failure at once, and the others' names."""

    _has_failed = False

    def finished(self, result: CheckResult) -> None:
        show_progress(self._console, "")
        is_first_failure = result.status is not Status.PASSED and not self._has_failed
        if is_first_failure or result.check is self._checks[0]:
            self._list(result, result.check.kind)
            self._print(self._wording.explanation(result, brief=True))
            self._print_tables(result)
        self._has_failed |= is_first_failure

    def _explain(self, result: LabResult) -> None:
        others = [each.check.id for each in result.checks if each.status is not Status.PASSED][1:]
        if others:
            more = f", and {len(others) - 6} more" if len(others) > 6 else ""
            self._print(wrap(f"Also not passed: {', '.join(others[:6])}{more}"))
