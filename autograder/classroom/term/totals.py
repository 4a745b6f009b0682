"""A student's total: their labs, with drops and slip days used to their best advantage."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

from autograder.classroom.records import Student
from autograder.classroom.term.best import Options, best_plan
from autograder.classroom.term.results import Result


@dataclass(frozen=True)
class Entry:
    result: Result
    score: Decimal | None  # after slip days and the late penalty
    slip_days: int = 0
    is_dropped: bool = False

    @property
    def weight(self) -> Decimal:
        return self.result.lab.table.weight

    @property
    def counts(self) -> bool:
        return self.score is not None and bool(self.weight) and not self.is_dropped

    @property
    def is_awaited(self) -> bool:
        return self.result.is_open and bool(self.weight)


@dataclass(frozen=True)
class Account:
    student: Student
    entries: list[Entry]  # one for each lab of the term
    slip_days: int  # all that they have
    so_far: Decimal | None  # out of 100, over the labs that have a score

    @property
    def total(self) -> Decimal | None:
        return None if any(each.is_awaited for each in self.entries) else self.so_far

    @property
    def slip_days_used(self) -> int:
        return sum(each.slip_days for each in self.entries)

    @property
    def status(self) -> str:
        if any(each.is_awaited and each.result.decisions for each in self.entries):
            return "held"
        if any(each.is_awaited for each in self.entries):
            return "waiting"
        return "excused" if self.so_far is None else "final"


def account_of(student: Student, results: Sequence[Result], drops: int, slip_days: int) -> Account:
    counted = [each for each in results if each.points is not None and each.lab.table.weight]
    spent: dict[str, int | None] = {}
    so_far = None
    if counted:
        plan, share = best_plan([_options(each, slip_days) for each in counted], drops, slip_days)
        spent = {each.lab.number: days for each, days in zip(counted, plan, strict=True)}
        so_far = Decimal(math.floor(share * 10_000 + Fraction(1, 2))) / 100
    entries = []
    for each in results:
        days = spent.get(each.lab.number, 0)
        score = None if each.points is None else each.score(days or 0)
        entries.append(Entry(each, score, days or 0, is_dropped=days is None))
    return Account(student, entries, slip_days, so_far)


def _options(result: Result, slip_days: int) -> Options:
    lab = result.lab
    usable = min(result.days_late, lab.usable_days(slip_days))
    scores = [Fraction(result.score(days)) / lab.max_score for days in range(usable + 1)]
    return Options(Fraction(lab.table.weight), scores, is_droppable=not lab.table.never_drop)
