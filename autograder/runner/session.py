"""Runs pytest in this process, for the commands that show results in their own way."""

import io
import os
from collections.abc import Sequence
from contextlib import ExitStack, redirect_stdout, suppress

import pytest

from autograder.build import cross
from autograder.build.bazel import Source
from autograder.errors import Unavailable
from autograder.model.lab import Check, Lab
from autograder.model.results import CheckResult, LabResult, Listener, Programs, Status
from autograder.paths import ROOT
from autograder.rig.patience import MEMORY_BYTES
from autograder.runner import plugin
from autograder.runner.first_verdict import first_verdict
from autograder.runner.plugin import GIVEN_RUN, Run
from autograder.runner.programs import Files, built
from autograder.system import limits

_MAX_PROCESSES = 4


def build_and_run(
    lab: Lab,
    checks: Sequence[Check],
    source: Source,
    seed: int,
    listener: Listener,
    hidden: Files | None = None,
) -> LabResult:
    """For somebody who is waiting, so checks run side by side."""
    if reason := cross.obstacle(lab):
        return _finished(lab, Run(checks, {}, seed, listener), reason, Status.UNAVAILABLE)
    with ExitStack() as stack:
        try:
            programs = stack.enter_context(built(lab, checks, source, hidden))
        except Unavailable as reason:
            return _finished(lab, Run(checks, {}, seed, listener), str(reason))
        return run_pytest(lab, Run(checks, programs, seed, listener, processes=_room()))


def build_and_run_first(
    lab: Lab, checks: Sequence[Check], source: Source, seed: int, listener: Listener
) -> LabResult:
    """The same for one check. It compiles as few of the unit tests as it can."""
    [check] = checks
    with suppress(Unavailable):
        if result := first_verdict(lab, check, source, seed):
            listener.finished(result)
            return LabResult(lab, [result], seed)
    return build_and_run(lab, checks, source, seed, listener)


def _room() -> int:
    """For how many checks at once. A check often waits, so it does not need a whole core."""
    cores = len(os.sched_getaffinity(0))
    return min(cores + 1, limits.free_bytes() // MEMORY_BYTES, _MAX_PROCESSES)


def run_checks(
    lab: Lab, checks: Sequence[Check], programs: Programs, seed: int, listener: Listener
) -> LabResult:
    return run_pytest(lab, Run(checks, programs, seed, listener))


def run_pytest(lab: Lab, run: Run, *options: str) -> LabResult:
    """pytest's own report is not shown, and none of the user's settings reaches it."""

    class Giver:
        def pytest_configure(self, config: pytest.Config) -> None:
            config.stash[GIVEN_RUN] = run

    for name in ("PYTEST_ADDOPTS", "PYTEST_PLUGINS"):
        os.environ.pop(name, None)
    arguments = [
        str(ROOT / lab.package() / "lab.toml"),
        f"--rootdir={ROOT}",
        f"--confcutdir={ROOT}",  # Or it lists every folder above, which a sandbox may forbid.
        f"--config-file={os.devnull}",
        "--noconftest",
        "--disable-plugin-autoload",
        "--assert=plain",
        "--capture=no",
        *("-p", "no:cacheprovider"),
    ]
    with redirect_stdout(io.StringIO()) as log:
        status = pytest.main([*arguments, *options], plugins=[plugin, Giver()])
    if status == pytest.ExitCode.INTERRUPTED:
        raise KeyboardInterrupt
    remark = f"The grader did not run this check. Please tell your instructor.\n{log.getvalue()}"
    return _finished(lab, run, remark)


def _finished(lab: Lab, run: Run, remark: str, status: Status = Status.ERROR) -> LabResult:
    """Each check that has no result gets that status and remark."""
    for check in run.checks[len(run.results) :]:
        run.results.append(CheckResult(check, status, remark=remark))
        run.listener.finished(run.results[-1])
    return LabResult(lab, run.results, run.seed)
