"""`./lab watch`: checks a lab again whenever one of its sources is saved."""

import multiprocessing
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing.process import BaseProcess
from pathlib import Path

import watchfiles

from autograder.build.bazel import Source
from autograder.course.labs import with_earlier
from autograder.model.cpp_files import HEADERS, is_cpp
from autograder.model.lab import Lab
from autograder.paths import ROOT
from autograder.report.terminal import console_on, show_progress
from autograder.system.process import STOP_SIGNALS

_LOOK_MS = 100  # how soon it notices that a round has ended


def folders_of(lab: Lab, source: Source) -> list[Path]:
    """The lab's own folder, and those of the earlier labs that it is built on."""
    labs = [lab] if source is Source.ON_REFERENCE else with_earlier(lab)
    return [ROOT / each.package(reference=source is Source.REFERENCE) for each in labs]


def watch(lab: Lab, source: Source, check: Callable[[bool], int]) -> int:
    """`check` makes one round, and is told whether a header may have changed since the last.

    Each round is a process of its own, so that a save can cut it short. It is a fork of this one,
    which has the grader loaded already.
    """
    console = console_on(sys.stdout)
    folders = [folder for folder in folders_of(lab, source) if folder.is_dir()]
    round_: BaseProcess | None = None
    waiting, new_headers = False, True
    try:
        for saved in watchfiles.watch(
            *folders,
            watch_filter=lambda _, path: is_cpp(path),
            recursive=False,
            rust_timeout=_LOOK_MS,
            yield_on_timeout=True,
        ):
            if saved or round_ is None:
                _end(round_)
                console.clear()
                new_headers |= any(path.endswith(HEADERS) for _, path in saved)
                round_, waiting = begin_round(partial(check, new_headers)), False
            elif not waiting and not round_.is_alive():
                if round_.exitcode == 2:
                    return 2
                console.print("Save a file to check again. Ctrl-C leaves.\n", style="dim")
                waiting, new_headers = True, False
    except KeyboardInterrupt:
        pass
    finally:
        _end(round_)
        show_progress(console, "")
    return 0


def begin_round(work: Callable[[], int]) -> BaseProcess:
    """watchfiles has a thread, which the fork lacks. A round never calls watchfiles.

    Only `work` can be interrupted. Before and after it, multiprocessing would print a traceback.
    """

    def run() -> None:
        with suppress(KeyboardInterrupt):
            try:
                signal.pthread_sigmask(signal.SIG_SETMASK, usual)
                sys.exit(work())
            finally:
                for number in STOP_SIGNALS:
                    signal.signal(number, signal.SIG_IGN)

    round_ = multiprocessing.get_context("fork").Process(target=run)
    usual = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    try:
        round_.start()
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, usual)
    return round_


def _end(round_: BaseProcess | None) -> None:
    if round_:
        round_.terminate()
        round_.join()
