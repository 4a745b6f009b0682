"""Sequences are made up within their grammar, shrink to what matters, and are charged once."""

import random
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from autograder.course.labs import find_lab
from autograder.errors import UsageError
from autograder.explore import generate, patterns, search, siblings
from autograder.explore.player import Found
from autograder.explore.steps import Grammar, Place, Verb, lines_of, parse, walk
from autograder.model.results import CheckResult, Diagnosis, Gap, Status
from autograder.runner import grader, jobs

GRAMMAR = Grammar(
    (
        Verb.of("deadlines", Place.FIRST, 3, "threads 1..4"),
        Verb.of("deadlines", Place.ANYWHERE | Place.REPEATED, 4, "push 0..70000"),
        Verb.of("deadlines", Place.OUTSIDE, 3, "run"),
        Verb.of("busy_callbacks", Place.ANYWHERE, 3, "later a|b ..."),
        Verb.of("cancellation", Place.INSIDE, 2, "throw"),
        Verb.of("intervals", Place.ANYWHERE, 2, "every a|b"),
    ),
    sequences=80,
    repeats=300,
)
PARTS = ["deadlines", "busy_callbacks", "cancellation", "intervals"]


@dataclass
class Pretend:
    """A program that fails the sequences of which `is_broken_by` is true."""

    is_broken_by: object
    gap: Gap | None = None
    played: list = field(default_factory=list)
    model = "Timers"
    grammar = GRAMMAR
    tries = 5000

    def sweeps(self, parts):
        return []

    def first_failure(self, sequences, parts, *, quickly=False):
        for index, steps in enumerate(sequences):
            self.played.append(steps)
            if self.is_broken_by(steps):
                return Found(index, Diagnosis("took them.", ["Wrong."], "", self.gap))
        return None


def has(*verbs):
    return lambda steps: set(verbs) <= {each.verb for each in walk(steps)}


def test_what_is_made_up_can_be_read_back():
    source = random.Random(1)
    sequences = [generate.sequence(GRAMMAR, PARTS, PARTS[-1], source) for _ in range(300)]
    for steps in sequences:
        assert parse(list(lines_of(steps)), GRAMMAR) == steps
    made = {each.verb for steps in sequences for each in walk(steps)}
    assert made == {"repeat", *(verb.name for verb in GRAMMAR.verbs)}


def test_steps_of_later_checks_are_left_out():
    player = Pretend(has("later"))
    assert search.search(player, PARTS[:1], seed=1) is None
    assert len(player.played) == GRAMMAR.sequences


def test_numbers_fall_on_both_sides_of_each_power_of_two():
    source = random.Random(1)
    drawn = {generate.number(range(70_001), source) for _ in range(3000)}
    assert {0, 70_000} | {2**n + off for n in range(8, 17) for off in (-1, 0, 1)} <= drawn


def test_most_sequences_are_the_same_under_every_seed():
    one, other = Pretend(has("nothing")), Pretend(has("nothing"))
    search.search(one, PARTS, seed=1)
    search.search(other, PARTS, seed=2)
    same = [a == b for a, b in zip(one.played, other.played, strict=True)]
    assert same == [True] * 70 + [False] * 10


def test_failure_shrinks_to_the_steps_and_the_size_that_it_needs():
    def is_broken_by(steps):
        large = any(each.verb == "push" and int(each.words[0]) > 256 for each in steps)
        return large and any(inner.verb == "throw" for each in steps for inner in each.body)

    player = Pretend(is_broken_by)
    example = search.shortest(player, search.search(player, PARTS, seed=1))
    assert sorted(line.split()[0] for line in lines_of(example.steps)) == ["later", "push", "throw"]
    assert "push 257" in lines_of(example.steps)


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        (["pop"], "is not a step of this model"),
        (["push 70001"], "does not have the form `push 0..70000`"),
        (["push ٣"], "does not have the form"),
        (["later c"], "does not have the form"),
        (["run", "  run"], "cannot be under another step"),
        (["throw"], "must be under another step"),
        ([" " * depth + "later a" for depth in range(30)], "at most 20 deep"),
    ],
)
def test_steps_that_the_model_lacks_are_refused(lines, said):
    with pytest.raises(UsageError, match=said):
        parse(lines, GRAMMAR)


def test_any_indentation_will_do():
    tidy = parse(["later a", "  throw", "run"], GRAMMAR)
    assert parse(["      later a", "\t\tthrow  ", "", "      run"], GRAMMAR) == tidy


def failing(monkeypatch, player, examples=(), only=None, processes=1):
    """The checks of lab 09 that fail, when the examples of `examples` do."""

    def run_check(check, programs, seed):
        return CheckResult(check, Status.FAILED if check.id in examples else Status.PASSED)

    monkeypatch.setattr(jobs, "run_check", run_check)
    monkeypatch.setattr(jobs, "player_for", lambda *_: player)
    lab = find_lab("09")
    judge = grader.Grader(lab, dict.fromkeys(lab.programs_for(lab.checks), Path()), seed=1)
    checks = [each for each in lab.checks if only in {None, each.id}]
    with judge.working_ahead(checks, processes):
        return {each.id for each in checks if judge.verdict(each).status is Status.FAILED}


@pytest.mark.parametrize(
    ("fault", "examples", "charged"),
    [
        (has("nothing"), [], set()),
        (has("push", "run"), [], {"deadlines"}),
        (has("later", "push"), [], {"busy_callbacks"}),
        (has("later"), ["busy_callbacks"], {"busy_callbacks"}),
        (has("push"), ["deadlines"], {"deadlines"}),
        (has("later"), ["intervals"], {"intervals"}),
        (has("every"), ["busy_callbacks"], {"busy_callbacks", "intervals"}),
    ],
)
def test_one_fault_is_charged_once_whichever_checks_are_run(monkeypatch, fault, examples, charged):
    assert failing(monkeypatch, Pretend(fault), examples) == charged
    assert failing(monkeypatch, Pretend(fault), examples, processes=3) == charged
    for name in PARTS:
        assert failing(monkeypatch, Pretend(fault), examples, only=name) == charged & {name}


def test_reaching_a_later_tasks_gap_costs_an_earlier_check_nothing(monkeypatch):
    player = Pretend(has("push"), Gap("labs/09_timers/timers.cc", 1, 4))
    assert failing(monkeypatch, player) == set()


def test_fault_that_a_later_check_comes_upon_points_to_the_earlier_one():
    player = Pretend(has("later", "push"))
    example = search.shortest(player, search.search(player, PARTS, seed=1))
    assert (example.parts, example.diagnosis.about) == (PARTS[:2], "busy_callbacks")


def test_each_kind_of_callback_acts_on_itself_and_on_each_neighbour():
    hook = Verb.of("hooks", Place.OUTSIDE, 1, "hook a|b|c|d ...")
    clear = Verb.of("clearing", Place.ANYWHERE, 1, "clear a|b|c|d")
    grammar = Grammar((hook, clear, Verb.of("hooks", Place.OUTSIDE, 3, "run 1..9")), 0)
    assert not list(siblings.sequences(grammar, ["hooks"], "hooks"))
    found = siblings.sequences(grammar, ["hooks", "clearing"], "clearing")
    assert [list(lines_of(each)) for each in found] == [
        ["hook a", "hook b", f"  clear {name}", "hook c", "hook d", "run 1"] for name in "abc"
    ]


def test_a_pattern_gives_every_combination_and_the_same_braces_agree():
    hook = Verb.of("hooks", Place.ANYWHERE, 1, "hook a|b ...")
    grammar = Grammar((hook, Verb.of("clearing", Place.ANYWHERE, 1, "clear a|b")), 0)
    pattern = ";  hook {a|b};    {|clear a};  repeat 5000;    hook {a|b}"

    def texts(*parts):
        return ["/".join(lines_of(each)) for each in patterns.sequences(pattern, grammar, parts)]

    assert texts("hooks") == ["hook a/repeat 5000/  hook a", "hook b/repeat 5000/  hook b"]
    assert texts("hooks", "clearing")[1] == "hook a/  clear a/repeat 5000/  hook a"
    assert len(texts("hooks", "clearing")) == 4
