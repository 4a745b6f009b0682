"""`./lab selftest`: becomes pytest, on the course's own tests."""

import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from autograder.paths import ROOT
from autograder.system.process import become

_MAX_WORKERS = 4  # each has a Bazel server of its own


def run_tests(expression: str | None, marks: str, options: Sequence[str]) -> NoReturn:
    """A check spends much of its time waiting, so there is one more worker than there are cores."""
    workers = min(len(os.sched_getaffinity(0)) + (marks != "unit"), _MAX_WORKERS)
    spread = ["-p", "xdist", f"--numprocesses={workers}", "--dist=worksteal"]
    os.chdir(ROOT)
    python = [sys.executable, "-I", "-X", "utf8", "-X", f"pycache_prefix={sys.pycache_prefix}"]
    chosen = ["-m", marks, *options, *(["-k", expression] if expression else spread)]
    become([*python, "-m", "pytest", "autograder/tests", *chosen])
