"""The text of the corpus's files."""

import json
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from autograder.order.corpus import FOLDER, GRADED, Recorded
from autograder.order.script import Script
from reference.node_order.verdicts import Verdicts

EXCLUDED = FOLDER / "excluded.toml"


def _pairs(values: Mapping[str, object]) -> str:
    kept = [(key, value) for key, value in values.items() if value or key.endswith("trace")]
    # JSON spells these strings, lists and booleans as TOML does.
    return "".join(f"{key} = {json.dumps(value)}\n" for key, value in kept)


def _file(
    title: str, versions: Mapping[str, str], tables: Mapping[str, Mapping[str, object]]
) -> str:
    head = f"# {title}\n# Generated: see docs/node-order.md.\n{_pairs(versions)}"
    return head + "".join(f"\n[scenario.{name}]\n{_pairs(table)}" for name, table in tables.items())


def graded_text(
    graded: Iterable[Recorded], text_of: Callable[[Script], str], versions: Mapping[str, str]
) -> str:
    tables = {
        each.name: {
            "about": each.about,
            "script": text_of(each.script),
            "trace": " ".join(each.trace),
            "races_on_a_real_clock": each.races_on_a_real_clock,
        }
        for each in graded
    }
    return _file("Graded: each trace is what Node printed.", versions, tables)


def texts(verdicts: Verdicts, versions: Mapping[str, str]) -> dict[Path, str]:
    excluded = {
        each.name: {
            "script": str(each.script),
            "node_trace": " ".join(each.node_trace),
            "heap_trace": " ".join(each.heap_trace),
            "causes": each.causes,
        }
        for each in verdicts.excluded
    }
    return {
        GRADED: graded_text(verdicts.graded, str, versions),
        EXCLUDED: _file("Not graded: Node's timer lists and a heap disagree.", versions, excluded),
    }
