"""Lab 15's stored orders are Node's, for the programs that the generator gives."""

import pytest

from autograder.order import async_programs
from autograder.order.async_model import play
from autograder.order.async_programs import as_javascript, parse, recorded, stage_of, text_of
from reference.node_order import async_generate, async_recording, generate, node
from reference.node_order.node_timers import node_timers


def test_the_stored_programs_are_the_generators_but_for_those_with_a_quirk_of_nodes_timers():
    fair = {
        each.name: (each.script, each.about)
        for each in async_generate.corpus_candidates()
        if play(each.script) == play(each.script, node_timers())
    }
    assert {each.name: (each.script, each.about) for each in recorded()} == fair
    assert {each.name for each in async_generate.directed()} <= set(fair)


def test_the_model_gives_every_stored_order():
    assert [each.name for each in recorded() if play(each.script) != each.trace] == []


def test_a_program_is_read_back_as_it_was_written():
    assert all(parse(text_of(each.script)) == each.script for each in recorded())


@pytest.mark.parametrize("stage", ["await", "sleep", "all"])
def test_each_check_has_many_programs_and_every_kind_of_op(stage):
    ours = [each for each in recorded() if stage_of(each.script) == stage]
    assert len(ours) >= 70
    wanted = {"value", "await", "call", "try", "throw", "resolve", "reject", "then", "async"}
    wanted |= {"async_then", "log", "tick", "micro", "immediate", "timeout", stage}
    assert set().union(*(each.script.op_names for each in ours)) == wanted
    catching = sum(any(id_.startswith("caught") for id_ in each.trace) for each in ours)
    assert catching >= len(ours) / 10


def expect_the_same_from_node(programs):
    live = node.traces([each.script for each in programs], async_programs.on_clock)
    assert {each.name: trace for each, trace in zip(programs, live, strict=True)} == {
        each.name: each.trace for each in programs
    }


@pytest.mark.deep
def test_node_still_gives_the_orders_of_the_directed_programs():
    expect_the_same_from_node([each for each in recorded() if each.about])


@pytest.mark.rotated
def test_node_still_gives_every_stored_order():
    expect_the_same_from_node(recorded())


@pytest.mark.rotated
def test_the_model_agrees_with_node_on_fresh_programs():
    # It raises Unexplained for any on which they differ.
    graded = async_recording.record(async_generate.fresh_candidates(generate.fresh_seed(), 100))
    assert {stage_of(each.script) for each in graded} == {"await", "sleep", "all"}


@pytest.mark.deep
def test_the_javascript_that_a_student_is_shown_runs_in_plain_node():
    shown = [e for e in recorded() if e.name in {"all_fails_early", "sleep_resumes_in_a_microtask"}]
    assert len(shown) == 2
    assert [node.run(as_javascript(each.script)) for each in shown] == [e.trace for e in shown]
