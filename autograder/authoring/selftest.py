"""`./lab selftest`: becomes pytest, on the course's own tests."""

import os
import sys
from typing import NoReturn

from autograder.paths import ROOT
from autograder.system.process import become

_MAX_WORKERS = 4  # each has a Bazel server of its own


def run_tests(expression: str | None, *, deep: bool) -> NoReturn:
    """A check spends much of its time waiting, so there is one more worker than there are cores."""
    workers = min(len(os.sched_getaffinity(0)) + 1, _MAX_WORKERS)
    options = ["-k", expression] if expression else ["-p", "xdist", f"--numprocesses={workers}"]
    os.chdir(ROOT)
    python = [sys.executable, "-I", "-X", "utf8", "-X", f"pycache_prefix={sys.pycache_prefix}"]
    become([*python, "-m", "pytest", *([] if deep else ["-m", "not deep"]), *options])
