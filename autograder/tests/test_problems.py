"""What holds for every kind of generated problem. Each kind's own tests are in problems/."""

from collections import Counter
from functools import cache
from random import Random

import pytest

from autograder.course.labs import all_labs
from autograder.problems.catalogue import all_kinds, kinds_for
from autograder.problems.problem import NONE, Form

DRAWS = 100
each_kind = pytest.mark.parametrize("kind", all_kinds(), ids=lambda kind: kind.name)


@cache
def drawn(name):
    [kind] = [each for each in all_kinds() if each.name == name]
    return [kind.problem(Random(seed)) for seed in range(DRAWS)]


def test_each_lab_has_a_kind():
    assert [lab.name for lab in all_labs() if not kinds_for(lab)] == []


@each_kind
def test_a_seed_always_gives_the_same_problem(kind):
    assert kind.problem(Random(0)) == drawn(kind.name)[0]


@each_kind
def test_problems_differ_and_a_neighbours_answers_are_of_little_use(kind):
    problems = drawn(kind.name)
    assert len({(e.text, *(b.ask for b in e.blanks)) for e in problems}) >= 0.98 * DRAWS
    sheets = Counter(tuple(blank.answer for blank in each.blanks) for each in problems)
    assert sheets.most_common(1)[0][1] <= 0.15 * DRAWS
    for blanks in zip(*(each.blanks for each in problems), strict=True):
        assert Counter(each.answer for each in blanks).most_common(1)[0][1] <= 0.75 * DRAWS


@each_kind
def test_every_problem_has_a_trap_and_each_belief_is_met(kind):
    assert kind.difficulty.traps >= 1
    assert {name for each in drawn(kind.name) for name in each.traps} == set(kind.beliefs)


@each_kind
def test_answers_have_their_form(kind):
    for blank in (blank for each in drawn(kind.name) for blank in each.blanks):
        for answer in (blank.answer, *blank.mistakes.values()):
            if blank.form is Form.NUMBER:
                assert answer == str(int(answer))
            elif blank.form is Form.CHOICE:
                assert answer in blank.options
            elif answer != NONE:
                words = answer.split(" ")
                assert all(e in blank.options if blank.options else e.isdecimal() for e in words)
