"""What holds for every kind of generated problem. Each kind's own tests are in problems/."""

from collections import Counter
from functools import cache
from random import Random

import pytest

from autograder.course.labs import all_labs
from autograder.problems.catalogue import all_kinds, kinds_for
from autograder.problems.problem import NONE, Form

DRAWS = 100
MANY_DRAWS = 400  # A share of 40% is then measured with a standard error of 2.5 points.
# In these kinds, the student names a server. Which server it is decides how it can be misread.
TRAPS_FOLLOW_THE_SERVER = {"trace_of_epoll", "trace_without_a_wait"}
each_kind = pytest.mark.parametrize("kind", all_kinds(), ids=lambda kind: kind.name)


@cache
def drawn(name):
    [kind] = [each for each in all_kinds() if each.name == name]
    return [kind.problem(Random(seed)) for seed in range(DRAWS)]


def answer_of(blank):
    return frozenset(blank.answer.split()) if blank.form is Form.SET else blank.answer


def commonest_share(answers):
    counts = Counter(answers)
    return max(counts.values()) / counts.total()


def test_each_lab_has_a_kind():
    assert [lab.name for lab in all_labs() if not kinds_for(lab)] == []


@each_kind
def test_a_seed_always_gives_the_same_problem(kind):
    assert kind.problem(Random(0)) == drawn(kind.name)[0]


@each_kind
def test_problems_differ(kind):
    assert len({(e.text, *(b.ask for b in e.blanks)) for e in drawn(kind.name)}) >= 0.98 * DRAWS


@each_kind
def test_a_guess_or_a_neighbours_answers_are_of_little_use(kind):
    problems = drawn(kind.name) + [kind.problem(Random(e)) for e in range(DRAWS, MANY_DRAWS)]
    assert commonest_share(tuple(map(answer_of, each.blanks)) for each in problems) < 0.08
    for blanks in zip(*(each.blanks for each in problems), strict=True):
        is_one_of_two = blanks[0].form is Form.CHOICE and len(blanks[0].options) == 2
        assert commonest_share(map(answer_of, blanks)) <= (0.56 if is_one_of_two else 0.45)


@each_kind
def test_no_two_blanks_of_a_problem_have_the_same_answer(kind):
    for problem in drawn(kind.name):
        assert len(set(map(answer_of, problem.blanks))) == len(problem.blanks), problem.text


@each_kind
def test_every_problem_of_a_kind_has_the_same_traps(kind):
    sets = {each.traps for each in drawn(kind.name)}
    assert all(sets)
    assert frozenset().union(*sets) == set(kind.beliefs)
    if kind.name in TRAPS_FOLLOW_THE_SERVER:
        by_server = {(each.blanks[0].answer, each.traps) for each in drawn(kind.name)}
        assert len(by_server) == len(dict(by_server))
    else:
        assert len(sets) == 1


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
