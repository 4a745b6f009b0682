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
    sweeps = player.sweeps(parts)
    made_up = (generate.sequence(player.grammar, parts, parts[-1], each) for each in sources)
    sequences = [*sweeps, *made_up]
    if not (found := player.first_failure(sequences, parts)):
        return None
    seeded = found.index >= len(sweeps) + fixed
    return Counterexample(sequences[found.index], parts, found.diagnosis, seeded)


def shortest(player: Player, example: Counterexample) -> Counterexample:
    def quick_search(candidates: Sequence[Steps]) -> Found | None:
        return player.first_failure(candidates, example.parts, quickly=True)

    steps = shrink(example.steps, player.grammar, quick_search, player.tries)
    # A later check may come upon a fault that an earlier one's sequences missed.
    used = {verb.part for each in walk(steps) if (verb := player.grammar.verb(each.verb))}
    fewest = max((i + 1 for i, part in enumerate(example.parts) if part in used), default=1)
    for count in range(fewest, len(example.parts) + 1):
        parts = example.parts[:count]
        if found := player.first_failure([steps], parts):
            about = parts[-1] if count < len(example.parts) else ""
            diagnosis = replace(found.diagnosis, about=about)
            return replace(example, steps=steps, parts=parts, diagnosis=diagnosis)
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
