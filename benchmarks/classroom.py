"""Times `./lab grade` on a made-up class, and compares scores with those of work graded alone.

The exit status is 1 if a score differs or is not given, and otherwise 0, whatever the times.
"""

import argparse
import csv
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from autograder.classroom.marking.snapshot import take_snapshot
from autograder.course.labs import load_lab
from autograder.paths import ROOT, cache_folder
from benchmarks.made_up_class import LAB, write_class

_SAMPLE_SECONDS = 0.05


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_bytes: int  # of the grader's own process, and not of its sandboxes
    scores: dict[str, str]


def _grade(submissions: Path, out: Path) -> Run:
    started, peak = time.monotonic(), 0
    command = [str(ROOT / "lab"), "grade", LAB, str(submissions), "--out", str(out)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as grader:
        while grader.poll() is None:
            for line in Path(f"/proc/{grader.pid}/status").read_text().splitlines():
                if line.startswith("VmHWM:"):
                    peak = int(line.split()[1]) * 1024
            time.sleep(_SAMPLE_SECONDS)
    seconds = time.monotonic() - started
    if not (out / "grades.csv").exists():
        sys.exit(f"benchmarks: ./lab grade ended with status {grader.returncode}")
    with (out / "grades.csv").open(encoding="utf-8", newline="") as file:
        return Run(seconds, peak, {row["student"]: row["score"] for row in csv.DictReader(file)})


def _alone(submission: Path, folder: Path) -> str:
    (folder / "in").mkdir(parents=True)
    shutil.copy(submission, folder / "in")
    return _grade(folder / "in", folder / "out").scores[submission.stem]


def _show(title: str, run: Run) -> None:
    print(f"{title:<34}{run.seconds:8.1f} s{run.peak_bytes / 2**20:8.1f} MiB", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(prog="benchmarks/run classroom", description=__doc__)
    parser.add_argument("--students", type=int, default=200, help="default: 200")
    parser.add_argument("--all-alone", action="store_true", help="and not one of each kind")
    options = parser.parse_args()
    snapshot = take_snapshot(load_lab(LAB))
    with tempfile.TemporaryDirectory(prefix="class-", dir=cache_folder()) as name:
        folder = Path(name)
        kinds = write_class(snapshot, options.students, folder / "all")
        whole = _grade(folder / "all", folder / "grades")
        _show(f"{len(kinds)} submissions", whole)
        _show("the same again, unchanged", _grade(folder / "all", folder / "grades"))
        tenth = write_class(snapshot, max(1, options.students // 10), folder / "tenth")
        _show(f"{len(tenth)} submissions", _grade(folder / "tenth", folder / "tenth-grades"))

        stands_for = kinds if not options.all_alone else {each: each for each in kinds}
        chosen = {kind: student for student, kind in stands_for.items()}
        alone = {
            kind: _alone(folder / "all" / f"{student}.zip", folder / student)
            for kind, student in chosen.items()
        }
    differing = 0
    for student, kind in sorted(stands_for.items()):
        if not whole.scores[student] or whole.scores[student] != alone[kind]:
            differing += 1
            print(f"{student} ({kinds[student]}): {whole.scores[student]!r}, alone {alone[kind]!r}")
    print(f"{len(alone)} graded alone; {differing} of {len(kinds)} scores differ")
    return 1 if differing else 0


if __name__ == "__main__":
    sys.exit(main())
