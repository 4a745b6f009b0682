"""Times `./lab term` on a made-up term, with weights, drops, slip days and a Canvas gradebook.

Each lab's grades come from the grader's own rules and exports, but no code is compiled or checked.
The exit status is 1 if a total is not final, and otherwise 0, whatever the times.
"""

import argparse
import csv
import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict
from datetime import timedelta
from pathlib import Path

from autograder.classroom.marking.mark import Mark
from autograder.classroom.output.exports import grades_json
from autograder.classroom.records import Outcome, Student, Submission, Timing, Upload
from autograder.classroom.rules.grades import Grade, grade_of
from autograder.classroom.rules.policy import Policy
from autograder.classroom.rules.policy_file import read_policy
from autograder.classroom.sheets.tables import written
from autograder.classroom.store import State
from autograder.classroom.text import Source
from autograder.course.labs import all_labs
from autograder.model.lab import Lab
from autograder.paths import ROOT, cache_folder

_RULES = """\
timezone = "America/Toronto"
late_percent_per_day = 10
slip_days = 5
slip_days_per_lab = 3
drop_lowest = 2
closed = true
"""
_MISSING, _LATE = 0.03, 0.3  # shares of the submissions
_MOST_DAYS_LATE = 6


def _grade(student: Student, lab: Lab, policy: Policy, rng: random.Random) -> Grade:
    assert policy.deadline is not None
    if rng.random() < _MISSING:
        return grade_of(Submission(student), Mark(Outcome.MISSING), policy, lab.max_score)
    days = rng.randint(1, _MOST_DAYS_LATE) * (rng.random() < _LATE)
    timing = Timing(submitted=policy.deadline + timedelta(days, hours=-5))
    submission = Submission(student, Upload((f"{student.id}.zip",), timing=timing))
    mark = Mark(Outcome.GRADED, {"score": rng.randint(lab.max_score // 3, lab.max_score)})
    return grade_of(submission, mark, policy, lab.max_score)


def write_term(folder: Path, labs: list[Lab], size: int) -> None:
    rng = random.Random(0)
    people = [Student(f"{n:07}", f"Student {n}", f"s{n}@example.edu") for n in range(size)]
    tables = (
        f"[labs.{lab.number}]\ndeadline = 2020-09-{i + 1:02}\nweight = {i % 4 + 1}\n"
        for i, lab in enumerate(labs)
    )
    (folder / "term.toml").write_text(_RULES + "".join(tables))
    roster = [("student id", "name", "email"), *((e.id, e.name, e.email) for e in people)]
    (folder / "roster.csv").write_bytes(written(roster))
    titles = [f"Lab {lab.number} ({i})" for i, lab in enumerate(labs)]
    export = [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", *titles],
        ["Points Possible", "", "", "", "", *["20.00"] * len(labs)],
        *([e.name, f"9{e.id}", e.id, e.email, "A", *[""] * len(labs)] for e in people),
    ]
    (folder / "export.csv").write_bytes(written(export))
    file = read_policy(Source(folder / "term.toml", "policy"))
    for lab in labs:
        policy, home = file.for_lab(lab.number, lab.max_score), folder / lab.number
        grades = [_grade(each, lab, policy, rng) for each in people]
        state = State(lab.name, settings={"policy": "../term.toml", "roster": "../roster.csv"})
        (home / ".grading").mkdir(parents=True)
        (home / ".grading/state.json").write_text(json.dumps(asdict(state)))
        names = {each.id: each.id for each in people}
        (home / "grades.json").write_bytes(grades_json(lab, grades, [], names))


def _time(title: str, folder: Path, labs: list[Lab]) -> None:
    def cpu_seconds() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    command = [str(ROOT / "lab"), "term", *(str(folder / each.number) for each in labs)]
    command += ["--out", str(folder / "term"), "--gradebook", str(folder / "export.csv")]
    started, used = time.monotonic(), cpu_seconds()
    if status := subprocess.run(command, stdout=subprocess.DEVNULL, check=False).returncode:
        sys.exit(f"benchmarks: ./lab term ended with status {status}")
    print(f"{title:<32}{time.monotonic() - started:6.1f} s{cpu_seconds() - used:6.1f} s of CPU")


def main() -> int:
    parser = argparse.ArgumentParser(prog="benchmarks/run term", description=__doc__)
    parser.add_argument("--students", type=int, default=2000, help="default: 2000")
    parser.add_argument("--labs", type=int, default=10, help="default: 10")
    options = parser.parse_args()
    labs = all_labs()[: options.labs]
    with tempfile.TemporaryDirectory(prefix="term-", dir=cache_folder()) as name:
        folder = Path(name)
        write_term(folder, labs, options.students)
        _time(f"{len(labs)} labs of {options.students} students", folder, labs)
        _time("the same again, unchanged", folder, labs)
        with (folder / "term/term.csv").open(encoding="utf-8", newline="") as file:
            totals = sum(bool(row["total"]) for row in csv.DictReader(file))
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    print(f"{totals} final totals. The command took at most {peak:.0f} MiB.")
    return int(totals != options.students)


if __name__ == "__main__":
    sys.exit(main())
