"""The committed corpus is what the generator and the models say, with nothing left out unseen."""

import tomllib
from collections import Counter

import pytest

from autograder.order.corpus import GRADED, recorded
from autograder.order.model import play
from autograder.order.script import parse
from reference.node_order import files, generate
from reference.node_order.node_timers import Quirk, node_timers
from reference.node_order.races import races_on_a_real_clock
from reference.node_order.verdicts import Unexplained, decide


def test_files_follow_from_the_generator_and_nodes_traces():
    graded = tomllib.loads(GRADED.read_text())
    excluded = tomllib.loads(files.EXCLUDED.read_text())
    traces = {name: table["trace"] for name, table in graded["scenario"].items()}
    traces |= {name: table["node_trace"] for name, table in excluded["scenario"].items()}
    candidates = generate.corpus_candidates()
    verdicts = decide(candidates, [tuple(traces[each.name].split()) for each in candidates])
    versions = {name: graded[name] for name in ("node", "libuv")}
    for path, text in files.texts(verdicts, versions).items():
        assert path.read_text().splitlines() == text.splitlines(), "see docs/node-order.md"
    assert set(recorded()) == set(verdicts.graded)


def test_corpus_is_large_and_has_every_vocabulary():
    scenarios = recorded()
    assert len({each.script for each in scenarios}) == len(scenarios) >= 400
    counts = Counter(generate.vocabulary_of(each.script) for each in scenarios)
    assert all(counts[name] >= 40 for name in generate.VOCABULARIES), counts


def test_every_directed_scenario_is_graded():
    with_hints = {each.name for each in recorded() if each.about}
    assert with_hints == {each.name for each in generate.directed()}


def test_smallest_come_first():
    order = [(each.script.size, each.name) for each in recorded()]
    assert order == sorted(order)


def test_trace_that_the_model_of_node_cannot_give_stops_the_recording():
    candidate = generate.Candidate("odd", parse("(tick a) (micro b)"))
    with pytest.raises(Unexplained, match="odd"):
        decide([candidate], [("b", "a")])


def test_nodes_lists_without_their_quirks_are_a_heap():
    for each in generate.corpus_candidates():
        assert play(each.script, node_timers(frozenset())) == play(each.script), each.script


@pytest.mark.parametrize("quirk", Quirk)
def test_each_quirk_is_needed_to_explain_node(quirk):
    example = tomllib.loads(files.EXCLUDED.read_text())["scenario"][f"quirk_{quirk}"]
    without = play(parse(example["script"]), node_timers(frozenset(Quirk) - {quirk}))
    assert " ".join(without) != example["node_trace"]
    assert quirk in example["causes"]


@pytest.mark.parametrize(
    ("text", "races"),
    [
        ("(timeout a 5) (timeout b 5)", False),
        ("(timeout a 6) (timeout b 5)", False),
        ("(interval a 5 2) (timeout b 10)", True),
    ],
)
def test_only_some_ties_race_on_a_real_clock(text, races):
    script = parse(text)
    assert races_on_a_real_clock(script, play(script)) == races
