"""`./lab watch`: checks a lab again whenever one of its sources is saved."""

import subprocess
import sys
from pathlib import Path

import watchfiles

from autograder.build.bazel import Source
from autograder.course.labs import with_earlier
from autograder.model.cpp_files import is_cpp
from autograder.model.lab import Lab
from autograder.paths import ROOT
from autograder.report.terminal import console_on, show_progress

_LOOK_MS = 100  # how soon it notices that a round has ended


def folders_of(lab: Lab, source: Source) -> list[Path]:
    """The lab's own folder, and those of the earlier labs that it is built on."""
    labs = [lab] if source is Source.ON_REFERENCE else with_earlier(lab)
    return [ROOT / each.package(reference=source is Source.REFERENCE) for each in labs]


def watch(lab: Lab, words: list[str], source: Source) -> int:
    """Each round is a process of its own, so that a save can cut it short."""
    console = console_on(sys.stdout)
    selection = [each for word in words for each in ("-k", word)]
    command = [str(ROOT / "lab"), "watch", lab.name, "--once", *source.options, *selection]
    folders = [folder for folder in folders_of(lab, source) if folder.is_dir()]
    round_: subprocess.Popen[bytes] | None = None
    waiting = False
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
                round_, waiting = subprocess.Popen(command, stdin=subprocess.DEVNULL), False
            elif not waiting and round_.poll() is not None:
                if round_.returncode == 2:
                    return 2
                console.print("Save a file to check again. Ctrl-C leaves.\n", style="dim")
                waiting = True
    except KeyboardInterrupt:
        pass
    finally:
        _end(round_)
        show_progress(console, "")
    return 0


def _end(round_: subprocess.Popen[bytes] | None) -> None:
    if round_:
        round_.terminate()
        round_.wait()
