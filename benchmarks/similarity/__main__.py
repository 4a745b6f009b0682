"""Counts the copies that `./lab grade` lists, and the independent solutions, and times it."""

import argparse
import random
import time
from collections import Counter
from collections.abc import Iterator
from itertools import combinations

from autograder.classroom.records import Files
from autograder.course.labs import all_labs
from benchmarks.similarity.disguises import DISGUISES, disguised, edited, renamed, reworked
from benchmarks.similarity.solutions import (
    ANSWERS,
    SHORT,
    answer,
    compared,
    filled,
    independent,
    listed,
    mixture,
    other_solution,
    reference,
)

_SEEDS = range(3)


def _report(what: str, outcomes: Iterator[bool]) -> None:
    counts = Counter(outcomes)
    print(f"{what}: {counts[True]} of {counts.total()} listed", flush=True)


def _are_together(names: set[str], students: dict[str, Files], lab: str = SHORT) -> bool:
    return any(names <= entry for entry in listed(students, lab))


def _copies(name: str) -> Iterator[bool]:
    """Of each lab's reference and of its other solution, in a class of three."""
    for lab in (each.number for each in all_labs()):
        for seed in _SEEDS:
            sources = {"reference": reference(lab), "other": other_solution(lab)}
            students = {f"copy of {n}": DISGUISES[name](e, seed) for n, e in sources.items()}
            students["other"] = sources["other"]
            entries = listed(students, lab)
            yield from (any({n, f"copy of {n}"} <= e for e in entries) for n in sources)


def _one_file() -> Iterator[bool]:
    """The other solution, with the reference's file for the longest of them."""
    for lab in (each.number for each in all_labs()):
        theirs = disguised(reference(lab))
        path = max((e for e in theirs if e.endswith(".cc")), key=lambda e: len(reference(lab)[e]))
        yield bool(listed({"copy": other_solution(lab) | {path: theirs[path]}}, lab))


def _independent_pairs() -> Iterator[bool]:
    """Each pair is alone in its class, where nothing shows which code is common."""
    for lab in (each.number for each in all_labs()):
        students = independent(lab)
        yield from (bool(listed({name: students[name]}, lab)) for name in students)
        for pair in combinations(students, 2):
            yield _are_together(set(pair), {name: students[name] for name in pair}, lab)


def _half_finished_pairs() -> Iterator[bool]:
    halves = [filled([*gaps[:5], *["todo(3);"] * 4]) for gaps in ANSWERS]
    return (bool(listed({"a": a, "b": b})) for a, b in combinations(halves, 2))


def _rings(size: int, others: int) -> Iterator[bool]:
    """Reworked copies of one answer, which is itself not handed in."""
    for source in range(len(ANSWERS)):
        ring = {f"ring{at}": reworked(answer(source), at) for at in range(size)}
        rest = [answer(at) for at in range(len(ANSWERS)) if at != source][:others]
        entries = listed(ring | {f"s{at}": files for at, files in enumerate(rest)})
        yield from (any(name in entry for entry in entries) for name in ring)


def _crowd(size: int) -> None:
    """Every function is in a tenth of the class. Ten students and a ring of ten have copies."""
    students = {f"s{at}": renamed(mixture(at), at) for at in range(size - 20)}
    copies = {f"copy{at}": disguised(students[f"s{at}"], at) for at in range(10)}
    ring = {f"ring{at}": reworked(other_solution(), at) for at in range(10)}
    entries = listed(students | copies | ring)
    pairs = sum(any({f"s{at}", f"copy{at}"} <= e for e in entries) for at in range(10))
    in_ring = max(len(ring.keys() & entry) for entry in entries)
    others = {name for entry in entries for name in entry} & {*list(students)[10:]}
    print(
        f"A class of {size} made of the same functions: {pairs} of 10 pairs, {in_ring} of a ring "
        f"of 10, and {len(others)} of {size - 30} others listed",
        flush=True,
    )


def _timed(lab: str, size: int) -> None:
    """Everyone has names of their own. In the long lab, all are edits of two solutions."""
    chance, two = random.Random(0), (reference(lab), other_solution(lab))
    made = (mixture(at) if lab == SHORT else edited(chance.choice(two), at) for at in range(size))
    students = {f"s{at}": renamed(files, at) for at, files in enumerate(made)}
    start = time.process_time()
    compared(students, lab)
    print(f"{size} students, lab {lab}: {time.process_time() - start:.1f} s of CPU", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="benchmarks/run similarity", description=__doc__)
    parser.add_argument("--time", nargs=2, metavar=("LAB", "STUDENTS"), help="only time one class")
    if timed := parser.parse_args().time:
        _timed(timed[0], int(timed[1]))
        return
    for name in DISGUISES:
        _report(f"Copies, {name}", _copies(name))
    _report("Copies of one file", _one_file())
    for size, others in ((5, 3), (10, 9)):
        _report(f"Members of a ring of {size} in a class of {size + others}", _rings(size, others))
    _report("Independent pairs", _independent_pairs())
    _report("Independent pairs, half finished", _half_finished_pairs())
    _crowd(200)


if __name__ == "__main__":
    main()
