"""The graded scenarios, each with the trace that Node printed for it."""

import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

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

    @classmethod
    def from_table(cls, name: str, table: dict[str, Any], read: Callable[[str], Script]) -> Self:
        script, trace = read(table["script"]), tuple(table["trace"].split())
        races = table.get("races_on_a_real_clock", False)
        return cls(name, table.get("about", ""), script, trace, races)


def smallest_first(scenario: Recorded) -> tuple[int, str]:
    return scenario.script.size, scenario.name


@cache
def _load() -> tuple[Recorded, ...]:
    tables = tomllib.loads(GRADED.read_text(encoding="utf-8-sig"))["scenario"]
    return tuple(Recorded.from_table(name, table, parse) for name, table in tables.items())


def recorded() -> list[Recorded]:
    return sorted(_load(), key=smallest_first)
