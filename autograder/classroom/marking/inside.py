"""The program that runs in a sandbox: a job on standard input, and results on standard output.

The student's code runs as its children, under the same user, since it must trace them. They cannot
read its memory or its descriptors, because it is not dumpable.
"""

import argparse
import json
import os
import pickle
import shutil
import signal
import sys
from collections.abc import Container
from pathlib import Path

from autograder.classroom.marking import compiling, removals
from autograder.classroom.marking.job import Job, write_results
from autograder.classroom.sandbox import confinement
from autograder.course.hidden import hidden_checks
from autograder.course.labs import load_lab
from autograder.errors import Unavailable
from autograder.model.results import CheckResult, Listener, Status
from autograder.rig.reproduction import finding_scripts
from autograder.runner.session import run_checks
from autograder.system import kernel
from autograder.system.process import Process


class _Sweeper(Listener):
    """What one check's program leaves on the disk must not fail the next."""

    def __init__(self) -> None:
        self._folder = Path(os.environ["TMPDIR"])
        self._ours = os.listdir(self._folder)  # The tools may be mounted there.

    def finished(self, result: CheckResult) -> None:
        self.sweep()

    def sweep(self) -> None:
        _empty(self._folder, but=self._ours)


def _empty(folder: Path, but: Container[str] = ()) -> None:
    for path in (each for each in folder.iterdir() if each.name not in but):
        if path.is_symlink() or not path.is_dir():
            path.unlink()
        else:
            shutil.rmtree(path, ignore_errors=True)


def _harden(options: argparse.Namespace) -> None:
    kernel.prctl(kernel.PR_SET_DUMPABLE, 0)
    kernel.prctl(kernel.PR_SET_NO_NEW_PRIVS, 1)
    if os.getpid() == 1:
        # No signal from inside a PID namespace reaches its first process, unless that handles it.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    else:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        kernel.prctl(kernel.PR_SET_PDEATHSIG, signal.SIGTERM)
    if options.readable:
        confinement.confine_this_process(options.readable)
    Process.ceilings.update(confinement.limits(own_count=options.own_count))


def _carry_out(job: Job, sweeper: _Sweeper) -> list[CheckResult]:
    lab = load_lab(job.lab)
    hidden = hidden_checks(lab, job.hidden)
    known = {check.id: check for check in (*lab.checks, *hidden)}
    checks = [known[name] for name in job.checks]
    try:
        programs = compiling.build(job, Path.cwd(), hidden or lab.checks)
    except Unavailable as reason:
        return [CheckResult(check, Status.ERROR, remark=str(reason)) for check in checks]
    job.tree.clear()
    _empty(Path.cwd(), but=["programs"])  # No source is left for a running program to read.
    with finding_scripts(bool(hidden)):  # For any other check, `./lab check` gives the script.
        return run_checks(lab, checks, programs, job.seed, sweeper).checks


def _try_removals(job: removals.Search, sweeper: _Sweeper) -> removals.Found:
    try:
        programs = compiling.build(job, Path.cwd())
    except Unavailable as reason:
        return removals.Found(trouble=str(reason))
    job.tree.clear()
    _empty(Path.cwd(), but=["programs"])
    return removals.search(job, programs, sweeper)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--readable", nargs="*", help="all that may be read, if Landlock can say")
    parser.add_argument("--own-count", action="store_true", help="its processes are counted apart")
    _harden(parser.parse_args())
    sweeper = _Sweeper()
    try:
        job = pickle.load(sys.stdin.buffer)
        if isinstance(job, removals.Search):
            print(json.dumps(vars(_try_removals(job, sweeper))))
        else:
            print(write_results(_carry_out(job, sweeper)))
    finally:
        _empty(Path.cwd())
        sweeper.sweep()


if __name__ == "__main__":
    main()
