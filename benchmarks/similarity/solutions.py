"""Solutions that are not copies of each other, and what `./lab grade` lists of a class of them."""

import random
import re
import tomllib
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

from autograder.classroom.marking.snapshot import Snapshot, of_lab, take_snapshot
from autograder.classroom.records import Files, Student, Submission, Upload
from autograder.classroom.similarity.entries import Similar
from autograder.classroom.similarity.listing import similar_work
from autograder.course.labs import find_lab
from autograder.paths import ROOT

SHORT = "05"  # the lab of ANSWERS
_STORED = tomllib.loads(Path(__file__).with_name("answers.toml").read_text(encoding="utf-8"))
ANSWERS: list[list[str]] = [each["gaps"] for each in _STORED["answers"]]


@cache
def _snapshot(lab: str) -> Snapshot:
    return take_snapshot(find_lab(lab))


def starter(lab: str = SHORT) -> Files:
    return of_lab(_snapshot(lab).starter, _snapshot(lab).lab)


def reference(lab: str = SHORT) -> Files:
    return of_lab(_snapshot(lab).reference, _snapshot(lab).lab)


def other_solution(lab: str = SHORT) -> Files:
    its = _snapshot(lab).lab
    files = (ROOT / "autograder/tests/solutions" / its.name).iterdir()
    return starter(lab) | {f"{its.package()}/{each.name}": each.read_bytes() for each in files}


def independent(lab: str = SHORT) -> dict[str, Files]:
    """All that the project has for that lab, besides the reference."""
    its, found = _snapshot(lab).lab, {"other": other_solution(lab)}
    if (server := ROOT / f"autograder/tests/servers/{its.name}.cc").exists():
        found["server"] = starter(lab) | {f"{its.package()}/server.cc": server.read_bytes()}
    return found | {f"s{at}": answer(at) for at in range(len(ANSWERS)) if lab == SHORT}


def answer(number: int) -> Files:
    return filled(ANSWERS[number])


def mixture(seed: int) -> Files:
    """Each function is from any of the answers, so a large class has every one many times over.
    One answer's add, modify and remove go together."""
    chance = random.Random(seed)
    made, control, *rest = (chance.choice(ANSWERS) for _ in range(7))
    return filled([made[0], *control[1:4], *(each[4 + at] for at, each in enumerate(rest))])


def filled(gaps: Iterable[str]) -> Files:
    """The starter, with those texts in its gaps."""
    left = iter(gaps)
    return {
        path: re.sub(rb"todo\(\d\);", lambda _: next(left).encode(), text)
        for path, text in sorted(starter().items())
    }


def compared(students: Mapping[str, Files], lab: str = SHORT) -> Similar:
    submissions = [Submission(Student(n), Upload((n,), files)) for n, files in students.items()]
    return similar_work(_snapshot(lab), submissions)


def listed(students: Mapping[str, Files], lab: str = SHORT) -> list[set[str]]:
    """The students of each entry, with "reference" if that is in it."""
    entries = compared(students, lab).entries
    return [{*each.students, *["reference"] * each.has_reference} for each in entries]
