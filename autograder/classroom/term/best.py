"""Finds the labs to drop and the slip days to spend that give a student the highest total.

The total is a ratio: weighted scores over the weights that are kept. A choice beats a total T
exactly if its sum of weight * (score - T) is above 0. That sum has one term for each lab, so
dynamic programming finds its maximum. T is raised to the total of that choice until nothing beats
it (Dinkelbach's method). All of the arithmetic is exact.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

type Plan = tuple[int | None, ...]  # for each lab, the slip days spent on it, or None to drop it


@dataclass(frozen=True)
class Options:
    """What can be done with one lab."""

    weight: Fraction  # above 0
    scores: Sequence[Fraction]  # as a share of its points, with 0, 1, 2... slip days
    is_droppable: bool = True


def best_plan(labs: Sequence[Options], drops: int, slip_days: int) -> tuple[Plan, Fraction]:
    """With its total. At least one lab is kept.

    Of equal totals, it takes the most drops, then the fewest days, and spends them earliest.
    """
    values = [[each.weight * score for score in each.scores] for each in labs]
    exact = [*(each.weight for each in labs), *(value for row in values for value in row)]
    scale = math.lcm(*(each.denominator for each in exact))

    def whole(amount: Fraction) -> int:
        return amount.numerator * (scale // amount.denominator)

    scaled = [
        _Lab(whole(lab.weight), list(map(whole, row)), lab.is_droppable)
        for lab, row in zip(labs, values, strict=True)
    ]
    total = _total(scaled, (0,) * len(labs))
    while True:
        plan = _furthest_above(total, scaled, min(drops, len(labs) - 1), slip_days)
        if (better := _total(scaled, plan)) == total:
            return plan, total
        total = better


@dataclass(frozen=True)
class _Lab:
    """In whole numbers, which are much faster than fractions."""

    weight: int
    values: list[int]  # the weight times each score
    is_droppable: bool


def _total(labs: Sequence[_Lab], plan: Plan) -> Fraction:
    kept = [(lab, days) for lab, days in zip(labs, plan, strict=True) if days is not None]
    return Fraction(sum(lab.values[days] for lab, days in kept), sum(lab.weight for lab, _ in kept))


def _furthest_above(total: Fraction, labs: Sequence[_Lab], drops: int, slip_days: int) -> Plan:
    best: dict[tuple[int, int], tuple[int, Plan]] = {(0, 0): (0, ())}  # by drops and days used
    for lab in labs:
        par = lab.weight * total.numerator
        gains = [
            (days, value * total.denominator - par)
            for days, value in enumerate(lab.values)
            if days == 0 or value > lab.values[days - 1]
        ]
        following: dict[tuple[int, int], tuple[int, Plan]] = {}
        for (dropped, spent), (so_far, plan) in best.items():
            steps: list[tuple[tuple[int, int], int, int | None]] = [
                ((dropped, spent + days), so_far + gain, days)
                for days, gain in gains
                if spent + days <= slip_days
            ]
            if lab.is_droppable and dropped < drops:
                steps.append(((dropped + 1, spent), so_far, None))
            for used, above, step in steps:
                rival = following.get(used)
                if (
                    rival is None
                    or above > rival[0]
                    or (above == rival[0] and _earliness((*plan, step)) > _earliness(rival[1]))
                ):
                    following[used] = above, (*plan, step)
        best = following
    return best[max(best, key=lambda used: (best[used][0], used[0], -used[1]))][1]


def _earliness(plan: Plan) -> list[int]:
    return [-1 if days is None else days for days in plan]
