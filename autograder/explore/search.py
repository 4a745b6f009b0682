"""Looks for a sequence that breaks a model, and gives the account of the shortest that it finds."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

from autograder.errors import finding
from autograder.explore import generate
from autograder.explore.player import Found, Player
from autograder.explore.shrink import shrink
from autograder.explore.steps import REPEAT, Steps, heading, lines_of, walk
from autograder.model.results import Diagnosis

_FRESH_SHARE = 8  # One sequence in so many follows the run's seed. The rest never change.


@dataclass(frozen=True)
class Counterexample:
    steps: Steps
    parts: Sequence[str]
    diagnosis: Diagnosis
    seeded: bool


def search(
    player: Player, parts: Sequence[str], seed: int, times: int = 1
) -> Counterexample | None:
    """The last of `parts` gets most of the attention."""
    count = player.grammar.sequences * times
    fixed = count - count // _FRESH_SHARE
    sources = [random.Random(f"{player.model} {parts[-1]}")] * fixed
    sources += [random.Random(f"{seed} {parts[-1]}")] * (count - fixed)
    sequences = [generate.sequence(player.grammar, parts, parts[-1], each) for each in sources]
    if not (found := player.first_failure(sequences, parts)):
        return None
    return Counterexample(sequences[found.index], parts, found.diagnosis, found.index >= fixed)


def shortest(player: Player, example: Counterexample) -> Counterexample:
    def quick_search(candidates: Sequence[Steps]) -> Found | None:
        return player.first_failure(candidates, example.parts, quickly=True)

    steps = shrink(example.steps, player.grammar, quick_search, player.tries)
    if found := player.first_failure([steps], example.parts):
        return replace(example, steps=steps, diagnosis=found.diagnosis)
    return example


def explained(model: str, example: Counterexample) -> Diagnosis:
    diagnosis = example.diagnosis
    verbs = dict.fromkeys(f"`{e.verb}`" for e in walk(example.steps) if e.verb != REPEAT)
    cause = finding(
        "sequence_of_steps",
        f"Your code mishandles this combination of steps: {', '.join(verbs) or 'none at all'}. "
        "Follow them by hand, and compare each result with what is promised.",
    )
    steps = (heading(model, example.parts), *lines_of(example.steps))
    return replace(diagnosis, likely=diagnosis.likely or cause, steps=steps)
