"""The commands that become another program: run, shell and bazel."""

import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from autograder.build import Source, build
from autograder.course import ROOT, Lab
from autograder.errors import UsageError
from autograder.judge import NotBuilt
from autograder.observe import machine
from autograder.observe.trace import STRACE
from autograder.toolchain import TOOLS
from autograder.wording import printable

_UNDER: dict[str, list[str | Path]] = {
    "": [],
    "strace": [STRACE, "--follow-forks", "--trace=!%memory", "--"],
    "gdb": [TOOLS / "gdb", "--quiet", f"--directory={ROOT}", "--args"],
}


def become(command: Sequence[str | Path]) -> NoReturn:
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(command[0], tuple(command))


def run(lab: Lab, source: Source, role: str, under: str, arguments: list[str]) -> int:
    """With no `role`, the lab's own program."""
    role = role or lab.program
    if role not in {lab.program, *lab.given}:
        raise UsageError(f"lab {lab.number} has no {role}.")
    program = build(lab, [role], source, ["--config=debug"] if under == "gdb" else [])[role]
    if isinstance(program, NotBuilt):
        print(printable(program.message), file=sys.stderr)
        return 1
    if under == "gdb":
        print(f"lab: try `break {lab.tasks[0].file}:LINE`, and then `run`.", file=sys.stderr)
    machine.raise_descriptor_limit()
    os.environ["LAB_ROOT"] = str(ROOT)  # for lab 13, to find its page
    become([*_UNDER[under], program, *arguments])


def shell(arguments: list[str]) -> NoReturn:
    os.environ["PATH"] = os.pathsep.join([str(ROOT / "tools/bin"), str(TOOLS), os.environ["PATH"]])
    if not arguments:
        print(
            "lab: bazel, g++, gdb and strace are now the course's. `exit` leaves.", file=sys.stderr
        )
    become([os.environ.get("SHELL") or "/bin/bash", *arguments])
