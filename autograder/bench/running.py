"""Gives each server its turn, again and again, so that whatever disturbs one disturbs them all.

A machine's speed can change by half from one second to the next. So all the servers are up at once,
and a trial is a generator that yields after each short round, for the next server to have its own.
"""

import sys
import time
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress

from autograder.bench.findings import Case, Experiment, Findings, Measure
from autograder.bench.programs import Broken, Figures, Unwritten
from autograder.build.bazel import Source
from autograder.errors import Unavailable
from autograder.report.terminal import console_on, show_progress

type Steps = Generator[None]

_FEWEST = 2
_MARGIN = 0.85  # A round may take longer than the one before, and the plot takes a moment.


class Run:
    """One run of one experiment."""

    def __init__(self, experiment: Experiment, source: Source, seconds: float, quick: bool) -> None:
        self.source = source
        self.quick = quick
        self.findings = Findings(experiment)
        self._seconds = seconds
        self._console = console_on(sys.stderr)
        self._server = ""
        self._dropped: set[str] = set()

    def progress(self, step: str) -> None:
        show_progress(self._console, step and f"… {self.findings.experiment.name}: {step}")

    def prepare[T](self, makers: Mapping[str, Callable[[], T]]) -> dict[str, T]:
        """Builds for each server. One that cannot be built, or cannot run here, is left out."""
        made = {}
        for server, make in makers.items():
            if server not in self.findings.servers:
                self.findings.servers.append(server)
            self.progress(f"compiling {server}")
            with self._dropping(server):
                made[server] = make()
            self._dropped.discard(server)  # Another of its programs may be sound.
        return made

    def interleave[T](self, servers: Mapping[str, T], trial: Callable[[T], Steps]) -> None:
        """Steps through a trial of each server, in turn, until all have ended."""
        with ExitStack() as stack:
            trials = {
                server: stack.enter_context(closing(trial(each)))
                for server, each in servers.items()
                if server not in self._dropped
            }
            while trials:
                began, going = time.monotonic(), {}
                for server, steps in reversed(trials.items()):  # So nobody is always first.
                    self._server = server
                    self.progress(f"{self.findings.seconds:.0f} s, {server}")
                    with self._dropping(server), suppress(StopIteration):
                        next(steps)
                        going[server] = steps
                trials = going
                self.findings.seconds += time.monotonic() - began

    def is_before(self, fraction: float) -> bool:
        """Of the time allowed. Within one turn, every server gets the same answer."""
        return self.findings.seconds < self._seconds * _MARGIN * fraction

    def repeats(self, most: int, until: float = 1.0) -> Iterator[int]:
        """At least twice, and up to `most` times while it is before `until`."""
        for number in range(_FEWEST if self.quick else most):
            if number < _FEWEST or self.is_before(until):
                yield number

    def record(self, measure: Measure, case: Case, value: float) -> None:
        self.findings.samples.setdefault((measure, self._server, case), []).append(value)

    def checked(self, figures: Figures) -> Figures:
        self.findings.verified += int(figures["verified"])
        return figures

    def note(self, text: str) -> None:
        self.findings.notes[self._server] = text

    def give_up(self, reason: str) -> None:
        self.findings.servers.append("all")
        self.findings.notes["all"] = reason

    @contextmanager
    def _dropping(self, server: str) -> Iterator[None]:
        try:
            yield
        except (Unwritten, Unavailable) as reason:
            self.findings.notes[server] = str(reason)
            self._dropped.add(server)
        except Broken as reason:
            self.findings.notes[server] = f"Failed: {reason}"
            self.findings.broken.add(server)
            self._dropped.add(server)
