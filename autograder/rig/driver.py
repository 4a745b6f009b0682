"""Runs a program that has no clients, from its start to its end: a unit test, or a given driver."""

import secrets
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from autograder.errors import Cause, Failure, Likely
from autograder.model.results import Diagnosis, Table
from autograder.rig import postmortem, stacks
from autograder.rig.patience import Clock, Patience
from autograder.rig.postmortem import Postmortem
from autograder.rig.rig import DESCRIPTORS
from autograder.system import machine
from autograder.system.process import Process

_THREW = "THREW exception"  # doctest's words


class Diagnosed(Exception):
    """Ends a driver's scenario. There is no server left to look at, so it says all there is."""

    def __init__(self, diagnosis: Diagnosis) -> None:
        super().__init__(diagnosis.client)
        self.diagnosis = diagnosis


@dataclass(frozen=True)
class Run:
    output: str  # the start and the end of its standard output
    results: list[str]  # what the given code vouches for: see labs/common/grading/receipt.h
    likely: Likely  # the last that a unit test left
    status: int | None  # None if it had to be stopped
    fault: Postmortem | None  # unless it exited with status 0, why not


class Driver:
    def __init__(self, program: Path, seed: int = 0, descriptors: int = DESCRIPTORS) -> None:
        self.tables: list[Table] = []
        self.program = program
        self.seed = seed
        self._descriptors = descriptors

    def run(self, arguments: Sequence[object], seconds: float, given: str = "") -> Run:
        """Runs it in a folder of its own, with `given` in input.txt, for `seconds` of its time."""
        machine.require_descriptors(self._descriptors)
        secret = secrets.token_hex(16)
        with (
            tempfile.TemporaryDirectory(prefix="lab-") as name,
            tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as receipt,
            open(Path(name, "likely.txt"), "w+", encoding="utf-8", errors="replace") as hints,
        ):
            Path(name, "input.txt").write_text(given, encoding="utf-8")
            print(secret, end="", file=receipt, flush=True)
            receipt.seek(0)  # The program shares this position.
            env = {"LAB_RECEIPT": str(receipt.fileno()), "LAB_SEED": str(self.seed)}
            process = Process(
                [str(self.program), *map(str, arguments)],
                Path(name),
                self._descriptors,
                postmortem.ENVIRONMENT | env,
                inherits=[receipt.fileno()],
            )
            try:
                fault = _await_end(process, seconds)
                output, status = process.stdout.text(), process.status
            finally:
                process.kill()
            receipt.seek(0)
            whole = receipt.read().split("\n")[:-1]
            results = [line.removeprefix(secret) for line in whole if line.startswith(secret)]
            cause, _, text = "".join(hints.readlines()[-1:]).rstrip().rpartition("\t")
            return Run(output, results, Cause(cause, text) if text else "", status, fault)


def _await_end(process: Process, seconds: float) -> Postmortem | None:
    try:
        patience = Patience(Clock(process).now, seconds)
        while process.status is None:
            if not patience.wait():
                return _hang(process)
    except Failure as failure:
        return Postmortem(stacks.whereabouts(process, failure.seen.rstrip(".")), failure.likely)
    if not process.status:
        return None
    found = postmortem.examine(process)
    if _THREW in process.stdout.text():
        found.thrown = stacks.last_throw(process)
    return found


def _hang(process: Process) -> Postmortem:
    if any(thread.state == "R" and thread.tid == process.pid for thread in process.threads()):
        lines = stacks.whereabouts(process, "It never returned, and is still running")
        return Postmortem(lines, Cause("endless_loop", "A loop does not end."))
    return Postmortem(
        stacks.whereabouts(process, "It never returned, and is asleep"),
        Cause(
            "blocked_for_ever",
            "It is blocked in a system call, waiting for something that never comes.",
        ),
    )
