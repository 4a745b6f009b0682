"""Gives each server its turn, again and again, so that whatever disturbs one disturbs them all."""

import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial

from autograder.bench.findings import Case, Experiment, Findings, Measure
from autograder.bench.programs import Broken, Figures, Unwritten
from autograder.build import Source
from autograder.errors import Unavailable
from autograder.terminal import console_on, show_progress

_FEWEST_PASSES = 2
_MARGIN = 0.85  # A pass may take longer than the one before, and the plot takes a moment.


class Run:
    """One run of one experiment."""

    def __init__(self, experiment: Experiment, source: Source, seconds: float, quick: bool) -> None:
        self.source = source
        self.quick = quick
        self.findings = Findings(experiment)
        self.is_first_pass = True
        self._seconds = seconds
        self._console = console_on(sys.stderr)
        self._server = ""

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
        return made

    def interleave[T](
        self, servers: Mapping[str, T], trial: Callable[[T], None], most: int, until: float = 1.0
    ) -> None:
        """Makes passes over `servers`: up to `most`, or to the fraction `until` of the time."""
        trials = {server: partial(trial, each) for server, each in servers.items()}
        allowed = self._seconds * _MARGIN * until
        for number in range(_FEWEST_PASSES if self.quick else most):
            self.is_first_pass = number == 0
            began = time.monotonic()
            for self._server in list(trials)[:: -1 if number % 2 else 1]:
                self.progress(f"pass {number + 1}, {self._server}")
                attempt = trials.pop(self._server)
                with self._dropping(self._server):
                    attempt()
                    trials[self._server] = attempt
            trials = {server: trials[server] for server in servers if server in trials}
            took = time.monotonic() - began
            self.findings.seconds += took
            if number + 1 >= _FEWEST_PASSES and self.findings.seconds + took > allowed:
                break

    def record(self, measure: Measure, case: Case, value: float) -> None:
        self.findings.samples.setdefault((measure, self._server, case), []).append(value)

    def checked(self, figures: Figures) -> Figures:
        self.findings.verified += int(figures["verified"])
        return figures

    def note(self, text: str) -> None:
        self.findings.notes[self._server] = text

    @contextmanager
    def _dropping(self, server: str) -> Iterator[None]:
        try:
            yield
        except (Unwritten, Unavailable) as reason:
            self.findings.notes[server] = str(reason)
        except Broken as reason:
            self.findings.notes[server] = f"Failed: {reason}"
            self.findings.broken.add(server)
