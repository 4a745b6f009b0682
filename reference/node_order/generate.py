"""Where scenarios come from: directed.toml, Node's quirks, and seeded random choice."""

import os
import secrets
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from random import Random

from autograder.order.script import Op, Script, parse
from reference.node_order.node_timers import Quirk

# Chance rarely reaches some quirks, so these show that Node really has each one.
QUIRK_EXAMPLES = {
    Quirk.WHOLE_LIST: "(timeout a 10) (timeout b 15) (busy 12) (timeout c 10) (busy 20)",
    Quirk.LIST_AGE: "(timeout a 10) (busy 5) (timeout b 10) (busy 2) (timeout c 8)",
    Quirk.CLEARED_HEAD: "(timeout a 10) (busy 5) (timeout b 10) (timeout c 8) (clear a) (busy 20)",
    Quirk.INTERVAL_AT_BACK: "(interval a 3 2 (busy 1) (timeout b 3))",
    Quirk.LATE_ALARM: "(interval a 1 3 (busy 2) (timeout b 2))",
    Quirk.LATE_DRAIN: "(interval a 5 3 (busy 10) (tick t (timeout b 10) (timeout c 1)))",
}

# Each vocabulary is its own ops and all those above it. The numbers are the ops' weights.
_ADDED_OPS = {
    "queues": {"log": 1, "tick": 3, "micro": 3},
    "timers": {"timeout": 7, "interval": 2, "busy": 3, "clear": 2},
    "immediates": {"immediate": 6},
    "handles": {"io": 5, "close": 5},
}
VOCABULARIES = tuple(_ADDED_OPS)
_CORPUS = {"queues": 50, "timers": 130, "immediates": 130, "handles": 190}

_CLEARABLE = frozenset({"timeout", "interval", "immediate", "io"})
_DELAYS = ((0, 1, 2, 3), (0, 1, 2, 5, 10), (5, 10, 15), (2, 3, 7, 11, 17), tuple(range(21)))
_LARGEST = 40
_DEEPEST = 5
_MAX_STEPS = 150


@dataclass(frozen=True)
class Candidate:
    name: str
    script: Script
    about: str = ""


def vocabulary_of(script: Script) -> str:
    """The smallest vocabulary that has all of a scenario's ops."""
    used = [name for name, added in _ADDED_OPS.items() if script.op_names & added.keys()]
    return used[-1] if used else VOCABULARIES[0]


def _steps(ops: Iterable[Op]) -> int:
    return sum(op.runs * (1 + _steps(op.body)) for op in ops)


def _outline(random: Random, names: list[str]) -> list[tuple[str, int]]:
    """Each op with its depth, in the order written."""
    outline, depth = [], 0
    for name in names:
        outline.append((name, depth))
        if name not in {"log", "busy", "clear"} and depth < _DEEPEST and random.random() < 0.55:
            depth += 1
        else:
            while depth and random.random() < 0.45:
                depth -= 1
    return outline


def _draw(random: Random, weights: dict[str, int], size: int) -> Script:
    names = random.choices(list(weights), list(weights.values()), k=size)
    delays = random.choice(_DELAYS)
    clearable = [number for number, name in enumerate(names, 1) if name in _CLEARABLE]
    text, unclosed = "", 0
    for number, (name, depth) in enumerate(_outline(random, names), 1):
        ms = random.choice(delays)
        arguments = {
            "busy": f"{ms or 4}",
            "clear": f"{random.choice(clearable or [number])}",
            "timeout": f"{number} {ms}",
            "interval": f"{number} {ms} {random.randint(2, 3)}",
        }
        text += ")" * (unclosed - depth) + f"({name} {arguments.get(name, number)}"
        unclosed = depth + 1
    return parse(text + ")" * unclosed)


def _random_script(random: Random, vocabulary: str, size: int) -> Script:
    included = VOCABULARIES[: VOCABULARIES.index(vocabulary) + 1]
    weights = {name: weight for each in included for name, weight in _ADDED_OPS[each].items()}
    while True:
        script = _draw(random, weights, size)
        logging = sum(op.name not in {"busy", "clear"} for op in script.walk())
        fits = vocabulary_of(script) == vocabulary and _steps(script.ops) <= _MAX_STEPS
        if fits and logging >= 2:
            return script


def seeded(seed: str, counts: dict[str, int]) -> list[Candidate]:
    """Distinct scenarios, so many for each vocabulary, with more small ones than large."""
    found: dict[Script, Candidate] = {}
    for vocabulary, total in counts.items():
        for number in range(1, total + 1):
            name = f"{vocabulary}_{number:03}"
            random = Random(f"{seed} {name}")
            size = 2 + int((_LARGEST - 2) * (number / total) ** 1.5)
            while (script := _random_script(random, vocabulary, size)) in found:
                size += 1
            found[script] = Candidate(name, script)
    return list(found.values())


def directed() -> list[Candidate]:
    tables = tomllib.loads(Path(__file__).with_name("directed.toml").read_text(encoding="utf-8"))
    return [
        Candidate(name, parse(table["script"]), table["about"]) for name, table in tables.items()
    ]


def corpus_candidates() -> list[Candidate]:
    quirks = [Candidate(f"quirk_{name}", parse(text)) for name, text in QUIRK_EXAMPLES.items()]
    return directed() + quirks + seeded("corpus", _CORPUS)


def fresh_seed() -> str:
    """A new seed, unless one is being replayed. pytest shows what this prints if a test fails."""
    seed = os.environ.get("LAB_ORDER_SEED") or secrets.token_hex(4)
    print(f"To replay these scenarios, set LAB_ORDER_SEED={seed}")
    return seed


def fresh_candidates(seed: str, total: int) -> list[Candidate]:
    """About `total` scenarios, with the vocabularies in the corpus's proportions."""
    share = total / sum(_CORPUS.values())
    return seeded(seed, {name: round(count * share) for name, count in _CORPUS.items()})
