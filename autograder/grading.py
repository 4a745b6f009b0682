"""Grades one lab: builds it, and runs the checks."""

import shutil
import tempfile
from pathlib import Path

from autograder.build import Source, build
from autograder.course import Check, Lab
from autograder.errors import Unavailable, UsageError
from autograder.harness import Listener, run_checks
from autograder.results import CheckResult, LabResult, Status
from autograder.toolchain import cache_folder
from autograder.wording import wrap


def choose_checks(lab: Lab, words: list[str], *, binary: bool) -> list[Check]:
    """The checks that `words` name, by their whole id or else a part of it; with none, all."""
    checks = [check for check in lab.checks if check.program == "server" or not binary]
    if not checks:
        raise UsageError(f"lab {lab.number} has no server, so --binary has nothing to grade.")
    chosen: list[Check] = []
    for word in words:
        named = [check for check in checks if check.id == word]
        if not (found := named or [check for check in checks if word in check.id]):
            ids = "\n".join(wrap(f"They are: {', '.join(check.id for check in checks)}."))
            raise UsageError(f"no check of lab {lab.number} matches {word!r}.\n{ids}")
        chosen += found
    return [check for check in checks if check in chosen or not words]


def grade_sources(
    lab: Lab, checks: list[Check], source: Source, seed: int, listener: Listener
) -> LabResult:
    with tempfile.TemporaryDirectory(prefix="lab-", dir=cache_folder()) as folder:
        roles = sorted({check.program for check in checks})
        try:
            programs = build(lab, roles, source)
        except Unavailable as reason:
            results = [CheckResult(check, Status.ERROR, remark=str(reason)) for check in checks]
            for result in results:
                listener.finished(result)
            return LabResult(lab, results, seed)
        # Copies, so that a build in another terminal cannot change a program under its checks.
        for role, program in programs.items():
            if isinstance(program, Path):
                programs[role] = Path(shutil.copy(program, Path(folder) / role))
        return run_checks(lab, checks, programs, seed, listener)
