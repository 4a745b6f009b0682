"""Drops and slip days are used as well as they can be."""

import itertools
import random
from fractions import Fraction

from autograder.classroom.term.best import Options, best_plan


def lab(weight, *scores, is_droppable=True):
    return Options(Fraction(weight), [Fraction(each, 100) for each in scores], is_droppable)


def random_lab(rng):
    """Coarse scores make ties. A penalty with a limit makes the first slip days worthless."""
    points, days = rng.choice([0, 50, 100, 105, rng.randrange(101)]), rng.choice([0, 0, 1, 2, 3, 6])
    rate, most = rng.choice([10, 25, 50, 100]), rng.choice([30, 100])
    usable = range(min(days, rng.choice([1, 3])) + 1)
    scores = [points * Fraction(100 - min(most, rate * (days - each)), 100) for each in usable]
    return lab(rng.choice([1, 1, 2, 7, "0.3"]), *scores, is_droppable=rng.random() < 0.8)


def every_plan(labs, drops, slip_days):
    """Each with its merits: the total, the drops, few days, and early ones."""
    choices = ([*range(len(each.scores)), *[None] * each.is_droppable] for each in labs)
    for plan in itertools.product(*choices):
        kept = [(each, days) for each, days in zip(labs, plan, strict=True) if days is not None]
        spent = sum(days for _, days in kept)
        if kept and plan.count(None) <= drops and spent <= slip_days:
            total = sum(e.weight * e.scores[days] for e, days in kept) / sum(
                e.weight for e, _ in kept
            )
            yield total, plan.count(None), -spent, [-1 if e is None else e for e in plan], plan


def test_it_agrees_with_trying_every_plan():
    rng = random.Random(18)
    for _ in range(600):
        labs = [random_lab(rng) for _ in range(rng.randint(1, 6))]
        drops, slip_days = rng.randrange(4), rng.randrange(6)
        total, *_, plan = max(every_plan(labs, drops, slip_days))
        assert best_plan(labs, drops, slip_days) == (plan, total), (labs, drops, slip_days)


def test_days_are_not_spent_on_a_lab_that_is_dropped():
    assert best_plan([lab(1, 36, 40), lab(1, 81, 90), lab(1, 70)], 1, 1)[0] == (None, 1, 0)


def test_the_lowest_score_is_not_always_the_one_to_drop():
    assert best_plan([lab(1, 40), lab(10, 60), lab(10, 100)], 1, 0)[0] == (0, None, 0)


def test_a_drop_that_would_lower_the_total_is_not_made():
    assert best_plan([lab(1, 50, is_droppable=False), lab(1, 100)], 1, 0) == ((0, 0), 0.75)
