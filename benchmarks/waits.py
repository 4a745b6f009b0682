"""Times what a student waits for: a check, the first verdict after a save, and `bazel test`.

It works in a copy of the course, on the reference. Run nothing else meanwhile.
"""

import argparse
import re
import secrets
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from autograder.authoring.scratch import changed, scratch_course
from autograder.course.labs import all_labs, find_lab
from autograder.model.lab import Check, Lab
from autograder.paths import cache_folder

_VERDICT, _WAITING = re.compile("^[✓✗]"), re.compile("^Save a file")
_HEADER = "reference/10_event_loop/event_loop.h"  # More files include it than any other.
_TESTS_FAILED = 3  # Bazel's exit status, as it should be for the starters


def _seconds(root: Path, *arguments: str, status: int = 0) -> float:
    began = time.monotonic()
    done = subprocess.run(
        [root / "lab", *arguments], cwd=root, capture_output=True, text=True, check=False
    )
    if done.returncode != status:
        sys.exit(f"benchmarks: ./lab {' '.join(arguments)} failed:\n{done.stdout}{done.stderr}")
    return time.monotonic() - began


def _show(title: str, seconds: float, remark: str = "") -> None:
    print(f"{title:<62}{seconds:6.1f} s  {remark}".rstrip(), flush=True)


def _edited(root: Path, path: str) -> dict[str, bytes]:
    """No cache has seen it. It moves every line, so the objects change too."""
    lines = f"// {secrets.token_hex()}\n" + "\n" * secrets.randbelow(2000)
    return {path: lines.encode() + (root / path).read_bytes()}


def _full_checks(root: Path, labs: Sequence[Lab]) -> None:
    for lab in labs:
        check = ("check", lab.name, "--reference")
        _build(root, lab)
        _show(f"check {lab.number}, with nothing to build", usual := _seconds(root, *check))
        if _HEADER.startswith(lab.package(reference=True)):
            with changed(root, _edited(root, _HEADER)):
                seconds = _seconds(root, *check)
            remark = f"{seconds / usual:.2f} times that"
            _show(f"check {lab.number}, after an edit to {Path(_HEADER).name}", seconds, remark)


def _build(root: Path, lab: Lab) -> None:
    _seconds(root, "bazel", "build", f"//{lab.package(reference=True)}:checks")


def _first_verdicts(root: Path, labs: Sequence[Lab]) -> None:
    for lab in labs:
        for name in lab.files:
            path, check = f"{lab.package(reference=True)}/{name}", _check_for(lab, name)
            _build(root, lab)
            with _watching(root, lab, check) as wait_for:
                wait_for(_WAITING)
                began = time.monotonic()
                with changed(root, _edited(root, path)):
                    wait_for(_VERDICT)
                    seconds = time.monotonic() - began
            _show(f"save {lab.name}/{name}: {check.id}", seconds)


def _check_for(lab: Lab, name: str) -> Check:
    """The first check of the task that a student who edits this file is likely to be at."""
    ours = (each for each in lab.checks if Path(each.task.file).stem == Path(name).stem)
    return next(ours, lab.checks[0])


@contextmanager
def _watching(root: Path, lab: Lab, check: Check) -> Iterator[Callable[[re.Pattern[str]], None]]:
    command = [str(root / "lab"), "watch", lab.name, "--reference", "-k", check.id]
    with subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, text=True) as watch:

        def wait_for(line: re.Pattern[str]) -> None:
            if not any(map(line.match, watch.stdout or ())):
                sys.exit(f"benchmarks: ./lab watch {lab.number} ended")

        try:
            yield wait_for
        finally:
            watch.terminate()
            watch.communicate()


def _new_edition(root: Path, labs: Sequence[Lab]) -> None:
    """The precompiled headers are kept with the tools, so only they may be there already."""
    with tempfile.TemporaryDirectory(prefix="edition-", dir=cache_folder()) as name:
        archive = Path(name, "edition.tar.gz")
        _seconds(root, "release", *(e.name for e in labs), "--no-compiled", "--out", str(archive))
        with tarfile.open(archive) as files:
            files.extractall(name, filter="data")
        [top] = Path(name).glob("*/")
        try:
            command = ("bazel", "test", "--disk_cache=", "//labs/...")
            seconds = _seconds(top, *command, status=_TESTS_FAILED)
            _show("bazel test //labs/... on a new edition, with nothing compiled", seconds)
        finally:
            _seconds(top, "bazel", "clean", "--expunge")


def main() -> None:
    parts = {"checks": _full_checks, "saves": _first_verdicts, "edition": _new_edition}
    parser = argparse.ArgumentParser(prog="benchmarks/run waits", description=__doc__)
    parser.add_argument("labs", nargs="*", metavar="LAB", help="default: all")
    parser.add_argument("--only", choices=parts, help="measure only this")
    options = parser.parse_args()
    labs = [find_lab(each) for each in options.labs] or all_labs()
    with scratch_course() as root:
        for name in [options.only] if options.only else parts:
            parts[name](root, labs)


if __name__ == "__main__":
    main()
