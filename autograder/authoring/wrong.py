"""The wrong solutions in reference/*/wrong.toml. docs/new-lab.md has the format."""

import os
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

from autograder.errors import UsageError
from autograder.model.lab import Lab
from autograder.paths import ROOT


@dataclass(frozen=True)
class Edit:
    file: str  # from the top of the course
    old: str
    new: str


@dataclass(frozen=True)
class Wrong:
    lab: Lab
    name: str
    edits: tuple[Edit, ...]
    caught_by: list[str]
    cause: str | list[str] = ""
    shows: str | list[str] = ""
    capped: bool = False
    repeated: bool = False

    @property
    def id(self) -> str:
        return f"{self.lab.number}-{self.name}"

    def by_check(self, expected: str | list[str]) -> dict[str, str]:
        """`cause` or `shows`, for as many of `caught_by` as it covers."""
        values = [expected] if isinstance(expected, str) else expected
        pairs = zip(self.caught_by[: len(values)], values, strict=True)
        return {check: value for check, value in pairs if value}

    def files(self) -> dict[str, bytes]:
        """The edited files."""
        return edited(self.id, self.edits)


def edited(owner: str, edits: Iterable[Edit]) -> dict[str, bytes]:
    """The files as the edits leave them. `owner` is named if one does not apply."""
    texts: dict[str, str] = {}
    for edit in edits:
        text = texts.get(edit.file) or (ROOT / edit.file).read_text(encoding="utf-8")
        if text.count(edit.old) != 1:
            raise UsageError(f"{owner}: {edit.file} must have just one {edit.old!r}.")
        texts[edit.file] = text.replace(edit.old, edit.new)
    return {name: text.encode() for name, text in texts.items()}


@cache
def _entries(lab_name: str) -> list[dict[str, Any]]:
    path = ROOT / "reference" / lab_name / "wrong.toml"
    if not path.exists():
        raise UsageError(f"this copy of the course has no reference/{lab_name}.")
    entries: list[dict[str, Any]] = tomllib.loads(path.read_text(encoding="utf-8"))["wrong"]
    return entries


def edits_of(lab_name: str, entry: dict[str, Any]) -> tuple[Edit, ...]:
    if earlier := entry.get("as_in"):
        [original] = [each for each in _entries(earlier) if each["name"] == entry["name"]]
        return edits_of(earlier, original)
    return tuple(
        Edit(os.path.normpath(f"reference/{lab_name}/{edit['file']}"), edit["old"], edit["new"])
        for edit in entry["edits"]
    )


def wrong_solutions(lab: Lab) -> list[Wrong]:
    return [
        Wrong(
            lab,
            edits=edits_of(lab.name, entry),
            **{key: value for key, value in entry.items() if key not in {"edits", "as_in"}},
        )
        for entry in _entries(lab.name)
    ]
