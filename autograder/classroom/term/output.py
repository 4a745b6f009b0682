"""What is in the term's own folder, and what that remembers."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field

from pydantic import TypeAdapter

from autograder.classroom.output.own_folder import Layout, OwnFolder

STATEMENTS = "statements"
LAYOUT = Layout("term", ("term.csv", "gradebook.csv", "report.html"), (STATEMENTS,))


@dataclass(frozen=True)
class Memory:
    totals: dict[str, str] = field(default_factory=dict)  # or each student's status, if none
    issued: dict[str, tuple[str, ...]] = field(default_factory=dict)  # into Moodle's worksheet


def recall(folder: OwnFolder) -> Memory:
    """No grade depends on it, so a damaged one is passed over."""
    with suppress(FileNotFoundError, ValueError):
        return TypeAdapter(Memory).validate_json((folder.inner / "state.json").read_bytes())
    return Memory()


def remember(folder: OwnFolder, memory: Memory) -> None:
    folder.replace(folder.inner / "state.json", json.dumps(asdict(memory)).encode())
