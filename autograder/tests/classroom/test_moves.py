"""No change of a grade goes unreported."""

from dataclasses import replace
from decimal import Decimal

import pytest

from autograder.classroom.output.moves import moves, remember
from autograder.classroom.records import Outcome, Student
from autograder.classroom.rules.grades import Grade
from autograder.classroom.store import State


def graded(name, origin, score):
    return Grade(Student(name), origin, Outcome.GRADED, 100, score, Decimal(score), ())


@pytest.mark.parametrize(
    ("now", "moved"),
    [
        ([graded("102", "bob.zip", 80)], {}),
        ([graded("102", "bob-1.zip", 70)], {"102": "80 → 70"}),
        ([graded("0071", "bob.zip", 80)], {}),
        ([graded("0071", "bob.zip", 70)], {"0071": "80 → 70"}),
        ([graded("7", "cy.zip", 5)], {"7": "not in the class → 5", "102": "80 → not in the class"}),
    ],
)
def test_moves(now, moved):
    last = State("05_epoll_lt")
    assert list(moves(now, last)) == []
    remember([graded("102", "bob.zip", 80)], last)
    assert dict(moves(now, last)) == moved


def test_the_same_points_out_of_more_are_a_move():
    last, before = State("05_epoll_lt"), graded("102", "bob.zip", 80)
    absent = replace(graded("7", "", 0), status=Outcome.MISSING, score=None)
    remember([before, absent], last)
    now = [replace(each, max_score=110) for each in (before, absent)]
    assert dict(moves(now, last)) == {"102": "80/100 → 80/110"}
