"""Copies are listed, and independent solutions are not."""

import pytest

from autograder.tests.classroom.similarity.copying import (
    ANSWERS,
    DISGUISES,
    answer,
    listed,
)


def independent(count=None):
    return {f"s{at}": answer(at) for at in range(count or len(ANSWERS))}


@pytest.mark.parametrize("disguise", DISGUISES)
def test_a_pair_in_a_class_of_three_is_listed(disguise):
    assert listed(independent(2) | {"copy": disguise(answer(0))}) == [{"s0", "copy"}]


def test_independent_answers_to_a_short_lab_are_not_listed():
    assert listed(independent()) == []
