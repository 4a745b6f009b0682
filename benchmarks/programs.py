"""Runs the native programs. native/rounds.h describes how they are driven."""

import json
import os
import select
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

type Figures = dict[str, float]

_PATIENCE_SECONDS = 120


class Broken(Exception):
    """A program failed, or its work was wrong, so there is no figure to report."""


@dataclass
class Program:
    name: str
    process: subprocess.Popen[bytes]
    greeting: str = ""  # its first line

    def read_line(self) -> str:
        assert self.process.stdout
        if not select.select([self.process.stdout], [], [], _PATIENCE_SECONDS)[0]:
            raise Broken(f"{self.name} said nothing for {_PATIENCE_SECONDS} seconds.")
        if not (line := self.process.stdout.readline()):
            raise Broken(f"{self.name} ended early, with status {self.process.wait()}.")
        return line.decode().strip()

    def round(self) -> Figures:
        assert self.process.stdin
        with suppress(BrokenPipeError):  # read_line() explains.
            self.process.stdin.write(b"\n")
        figures: Figures = json.loads(self.read_line())
        return figures


@contextmanager
def started(path: Path, **flags: int) -> Iterator[Program]:
    """Yields the program once it is ready, and kills it afterwards."""
    command = [str(path)]
    for name, value in flags.items():
        command += [f"--{name.replace('_', '-')}", str(value)]
    with subprocess.Popen(command, bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as run:
        try:
            program = Program(path.name, run)
            program.greeting = program.read_line()
            yield program
        finally:
            run.kill()


@contextmanager
def on_cores(count: int) -> Iterator[None]:
    """Confines this process, and those that it starts meanwhile, to at most `count` cores."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[-count:])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)
