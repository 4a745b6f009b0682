"""Live Node agrees with the committed corpus, and with its model on scenarios never seen before."""

import pytest

from autograder.order.corpus import recorded
from autograder.order.model import play
from autograder.order.script import parse
from reference.node_order import generate, node
from reference.node_order.verdicts import fresh_graded

pytestmark = pytest.mark.deep


def test_node_still_gives_the_committed_traces():
    directed = [each for each in recorded() if each.about]
    sample = directed + [each for each in recorded() if not each.about][::15]
    live = node.traces([each.script for each in sample])
    assert {each.name: trace for each, trace in zip(sample, live, strict=True)} == {
        each.name: each.trace for each in sample
    }


@pytest.mark.rotated
def test_fresh_scenarios_are_graded_or_accounted_for():
    # It raises Unexplained for any that is neither.
    graded = fresh_graded(generate.fresh_seed())
    assert {generate.vocabulary_of(each.script) for each in graded} == set(generate.VOCABULARIES)


def test_virtual_clock_skips_the_longest_delay():
    script = parse("(timeout days 2147483647) (timeout soon 5 (busy 1000000))")
    assert node.traces([script]) == [play(script)] == [("soon", "days")]
