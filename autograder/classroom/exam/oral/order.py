"""What to try first: which statements, which programs and which checks."""

import random
import re
from collections.abc import Collection, Sequence
from pathlib import PurePosixPath

from autograder.classroom.exam.oral.candidates import Candidate
from autograder.classroom.marking.removals import examples_of
from autograder.model.lab import Check, Lab

MAX_TRIED = 16  # statements, in one program

PLAINEST = "binary_data"  # If nothing works, its account is the easiest to follow.
# These checks of a server are slow, or seldom fail where the others pass.
LEFT_OUT = {"connection_burst", "slow_reader", "flood", "fairness", "start_and_stop", "fragments"}
QUICK_SCALING = {"no_descriptor_leak", "no_zombies"}
_MAX_SCENARIOS = 2
# What the course is about.
_TOPICAL = re.compile(
    r"\bE(AGAIN|WOULDBLOCK|INTR|MFILE)|EPOLL|POLL[A-Z]|FD_|F_SET|SIG|io_uring|notify|wake|watch"
    r"|flush|shutdown|close|erase|remove|modify|cancel|drain|arm|ref\b"
)
_ONLY_REPORTS = re.compile(r"if \( [^()]* \) (\{ )?throw|check \( [^()]* \) ;")


def usable_checks(lab: Lab) -> list[Check]:
    """The public ones that are quick. ThreadSanitizer's findings depend on timing."""
    found = [
        examples_of(each)
        for each in lab.checks
        if not (each.hidden or each.program.startswith("tsan_"))
        if not (each.has_clients and each.id in LEFT_OUT)
        if each.kind != "scaling" or each.id in QUICK_SCALING
        if len(each.scenarios) <= _MAX_SCENARIOS
    ]
    return sorted(found, key=lambda each: (each.id != PLAINEST, each.kind != "behaviour"))


def by_program(lab: Lab, passed: Collection[str]) -> list[list[Check]]:
    """The lab's own program is first. It is the quickest to build, and its failures are visible."""
    groups: dict[str, list[Check]] = {}
    for check in usable_checks(lab):
        if check.id in passed:
            groups.setdefault(check.program, []).append(check)
    roles = sorted(groups, key=lambda role: (role != lab.program, -len(groups[role])))
    return [groups[role] for role in roles]


def drawn(found: Sequence[Candidate], checks: Sequence[Check], seed: str) -> list[Candidate]:
    """A weighted sample, in the order of drawing. No two read the same."""
    rng = random.Random(seed)
    files = {_stem(each.task.file) for each in checks}

    def weight(candidate: Candidate) -> float:
        text = " ".join(candidate.words)
        # A statement that always runs is often one without which nothing works at all.
        return (
            (3 if candidate.is_conditional else 1)
            * (3 if _TOPICAL.search(text) else 1)
            * (2 if _stem(candidate.path) in files else 1)
            * (0.05 if _ONLY_REPORTS.match(text) else 1)
        )

    distinct: dict[tuple[str, ...], Candidate] = {}
    for each in sorted(found, key=lambda each: rng.expovariate(weight(each))):
        distinct.setdefault(each.words, each)
    return list(distinct.values())[:MAX_TRIED]


def checks_for(candidate: Candidate, checks: Sequence[Check]) -> tuple[str, ...]:
    """The checks of the tasks in its own file come first."""
    ordered = sorted(checks, key=lambda each: _stem(each.task.file) != _stem(candidate.path))
    return tuple(each.id for each in ordered)


def _stem(path: str) -> str:
    return PurePosixPath(path).stem
