"""Runs a program that has no clients, from its start to its end: a unit test, or a given driver."""

import os
import secrets
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from autograder.errors import Cause, Failure, Likely, finding
from autograder.model.results import Diagnosis, Table
from autograder.rig import postmortem, stacks
from autograder.rig.patience import Clock, Patience
from autograder.rig.postmortem import Postmortem
from autograder.rig.rig import DESCRIPTORS
from autograder.system import machine, slowness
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
        self.descriptors = descriptors
        self.env: dict[str, str] = {}

    def run(
        self,
        arguments: Sequence[object],
        seconds: float,
        given: str = "",
        *,
        for_each_result: bool = False,
        meanwhile: Callable[[], bool] = lambda: False,
    ) -> Run:
        """Runs it in a folder of its own, with `given` in input.txt, for `seconds` of its time.

        `meanwhile` is called again and again, to play its peer. It returns whether anything moved.
        """
        machine.require_descriptors(self.descriptors)
        secret = secrets.token_hex(16)
        with (
            tempfile.TemporaryDirectory(prefix="lab-") as name,
            tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as receipt,
            open(Path(name, "likely.txt"), "w+", encoding="utf-8", errors="replace") as hints,
            open(Path(name, "waiting.txt"), "w+", encoding="utf-8", errors="replace") as waits,
        ):
            Path(name, "input.txt").write_text(given, encoding="utf-8")
            print(secret, end="", file=receipt, flush=True)
            receipt.seek(0)  # The program shares this position.
            env = {"LAB_RECEIPT": str(receipt.fileno()), "LAB_SEED": str(self.seed)}
            env["LAB_SLOWNESS"] = str(round(slowness.measure()))
            process = Process(
                [str(self.program), *map(str, arguments)],
                Path(name),
                self.descriptors,
                postmortem.ENVIRONMENT | self.env | env,
                inherits=[receipt.fileno()],
            )
            try:
                progress = receipt.fileno() if for_each_result else None
                fault = _await_end(process, seconds, waits, progress, meanwhile)
                output, status = process.stdout.text(), process.status
            finally:
                process.kill()
            receipt.seek(0)
            whole = receipt.read().split("\n")[:-1]
            results = [line.removeprefix(secret) for line in whole if line.startswith(secret)]
            cause, _, text = "".join(hints.readlines()[-1:]).rstrip().rpartition("\t")
            return Run(output, results, Cause(cause, text) if text else "", status, fault)


def _await_end(
    process: Process,
    seconds: float,
    waits: TextIO,
    progress: int | None,
    meanwhile: Callable[[], bool],
) -> Postmortem | None:
    """Its time starts afresh whenever the file `progress` grows, or `meanwhile` returns true."""
    size = 0
    try:
        patience = Patience(Clock(process).now, seconds)
        while process.status is None:
            if progress is not None and size < (size := os.fstat(progress).st_size):
                patience.renew()
            if meanwhile():
                patience.renew()
            if not patience.wait():
                return _hang(process, waits)
    except Failure as failure:
        lines = stacks.whereabouts(process, failure.seen.rstrip("."))
        return Postmortem(lines, failure.causes)
    if not process.status:
        return None
    found = postmortem.examine(process)
    if _THREW in process.stdout.text():
        found.thrown = stacks.last_throw(process)
    return found


def _hang(process: Process, waits: TextIO) -> Postmortem:
    """A thread in a test's own spin_until() runs too, but its loop is not the student's."""
    goals = dict(line.rstrip("\n").partition("\t")[::2] for line in waits)
    threads = process.threads()
    waiting = {each.tid: goal for each in threads if (goal := goals.get(str(each.tid)))}
    waited = [f"The test was waiting for {goal}." for goal in dict.fromkeys(waiting.values())]
    if any(each.state == "R" and each.tid not in waiting for each in threads):
        doing, cause = "is still running", finding("endless_loop", "A loop does not end.")
    elif goal := waiting.get(process.pid):
        doing, waited = "kept the test waiting", []
        cause = finding("test_kept_waiting", f"The test waited in vain for {goal}.")
    else:
        said = "It is blocked in a system call, waiting for something that never comes."
        doing, cause = "is asleep", finding("blocked_for_ever", said)
    lines = stacks.whereabouts(process, f"It never returned, and {doing}")
    return Postmortem(lines + waited, cause)
