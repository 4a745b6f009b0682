"""Runs a program that has no clients, from its start to its end: a unit test, or a given driver."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from autograder.errors import Failure
from autograder.observe import machine
from autograder.observe.process import Process
from autograder.results import Diagnosis, Table
from autograder.rig import postmortem
from autograder.rig.patience import Clock, Patience
from autograder.rig.postmortem import Postmortem
from autograder.rig.rig import DESCRIPTORS, SANITIZER_OPTIONS


class Diagnosed(Exception):
    """Ends a driver's scenario. There is no server left to look at, so it says all there is."""

    def __init__(self, diagnosis: Diagnosis) -> None:
        super().__init__(diagnosis.client)
        self.diagnosis = diagnosis


@dataclass(frozen=True)
class Run:
    output: str  # the start and the end of its standard output
    results: str  # what it wrote to results.txt, where a student's own printing cannot get mixed in
    status: int | None  # None if it had to be stopped
    fault: Postmortem | None  # unless it exited with status 0, why not


class Driver:
    def __init__(self, program: Path, descriptors: int = DESCRIPTORS) -> None:
        self.tables: list[Table] = []
        self._program = program
        self._descriptors = descriptors

    def run(self, arguments: Sequence[object], seconds: float, given: str = "") -> Run:
        """Runs it in a folder of its own, with `given` in input.txt, for `seconds` of its time."""
        machine.require_descriptors(self._descriptors)
        with tempfile.TemporaryDirectory(prefix="lab-") as name:
            folder = Path(name)
            (folder / "input.txt").write_text(given, encoding="utf-8")
            (folder / "results.txt").touch()
            command = [str(self._program), *map(str, arguments)]
            process = Process(command, folder, self._descriptors, SANITIZER_OPTIONS)
            try:
                fault = _await_end(process, seconds)
                output, status = process.stdout.text(), process.status
            finally:
                process.kill()
            results = (folder / "results.txt").read_text(encoding="utf-8", errors="replace")
            return Run(output, results, status, fault)


def _await_end(process: Process, seconds: float) -> Postmortem | None:
    try:
        patience = Patience(Clock(process).now, seconds)
        while process.status is None:
            if not patience.wait():
                raise _hang(process)
    except Failure as failure:
        return Postmortem([failure.seen], failure.likely)
    return postmortem.examine(process) if process.status else None


def _hang(process: Process) -> Failure:
    if any(thread.state == "R" and thread.tid == process.pid for thread in process.threads()):
        return Failure("never returned, and is still running.", likely="A loop does not end.")
    return Failure(
        "never returned, and is asleep.",
        likely="It is blocked in a system call, waiting for something that this test does not do.",
    )
