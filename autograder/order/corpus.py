"""The graded scenarios, each with the trace that Node printed for it."""

import tomllib
from dataclasses import dataclass
from functools import cache

from autograder.order.script import Script, parse
from autograder.paths import ROOT

FOLDER = ROOT / "labs" / "10_event_loop" / "scenarios"
GRADED = FOLDER / "graded.toml"


@dataclass(frozen=True)
class Recorded:
    name: str
    about: str  # a hint at the rule that a directed scenario tests; a seeded one has none
    script: Script
    trace: tuple[str, ...]
    races_on_a_real_clock: bool = False  # plain Node may print another order


def smallest_first(scenario: Recorded) -> tuple[int, str]:
    return scenario.script.size, scenario.name


@cache
def _load() -> tuple[Recorded, ...]:
    tables = tomllib.loads(GRADED.read_text(encoding="utf-8-sig"))["scenario"]
    return tuple(
        Recorded(
            name,
            table.get("about", ""),
            parse(table["script"]),
            tuple(table["trace"].split()),
            table.get("races_on_a_real_clock", False),
        )
        for name, table in tables.items()
    )


def recorded() -> list[Recorded]:
    return sorted(_load(), key=smallest_first)
