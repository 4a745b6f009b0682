"""The commands that become another program: run, shell and bazel."""

import os
import resource
import sys
from pathlib import Path
from typing import NoReturn

from autograder.build.bazel import Source, build
from autograder.errors import UsageError
from autograder.model.lab import Lab
from autograder.model.results import NotBuilt
from autograder.paths import GDB, ROOT, TOOLS
from autograder.report.wording import build_error
from autograder.system import machine, windows
from autograder.system.process import SANITIZER_OPTIONS, become
from autograder.system.trace import STRACE

_MIN_DESCRIPTORS = 32  # gdb runs under the same limit
_UNDER: dict[str, list[str | Path]] = {
    "": [],
    "strace": [STRACE, "--follow-forks", "--trace=!%memory", "--"],
    "gdb": [GDB, "--quiet", "--args"],
}


def run(
    lab: Lab, source: Source, role: str, under: str, arguments: list[str], descriptors: int | None
) -> int:
    """With no `role`, the lab's own program."""
    role = role or lab.program
    if role not in {lab.program, *lab.given, *(check.program for check in lab.checks)}:
        raise UsageError(f"lab {lab.number} has no {role.replace('_', ' ')}.")
    if under == "gdb" and lab.is_for_windows:
        raise UsageError("gdb cannot debug a Windows program. --strace shows its calls to Windows.")
    most = machine.raise_descriptor_limit()
    if descriptors is not None and not _MIN_DESCRIPTORS <= descriptors <= most:
        raise UsageError(f"--descriptors takes a number from {_MIN_DESCRIPTORS} to {most:,}.")
    program = build(lab, [role], source, ["--config=debug"] if under == "gdb" else [])[role]
    if isinstance(program, NotBuilt):
        print(build_error(lab, source.options, program.message), file=sys.stderr)
        return 1
    if lab.is_for_windows:
        env = {"LAB_CALLS": "stderr", "LAB_STRICT": "memory results"} if under else {}
        if descriptors:
            env = {"LAB_CALLS": "quiet", "LAB_STRICT": "results", **env}
            env["LAB_SOCKETS"] = str(descriptors)
        status = windows.run(program, arguments, env).returncode
        return status if status >= 0 else 128 - status
    if under == "gdb":
        print(f"lab: try `break {lab.tasks[0].file}:LINE`, and then `run`.", file=sys.stderr)
    if descriptors:
        resource.setrlimit(resource.RLIMIT_NOFILE, (descriptors, descriptors))
    for name, value in SANITIZER_OPTIONS.items():
        os.environ.setdefault(name, value)
    os.environ["LAB_ROOT"] = str(ROOT)  # for lab 13, to find its page
    return become([*_UNDER[under], program, *arguments])


def shell(arguments: list[str]) -> NoReturn:
    os.environ["PATH"] = os.pathsep.join([str(ROOT / "tools/bin"), str(TOOLS), os.environ["PATH"]])
    if not arguments:
        print(
            "lab: bazel, g++, gdb and strace are now the course's. `exit` leaves.", file=sys.stderr
        )
    become([os.environ.get("SHELL") or "/bin/bash", *arguments])
