"""Reads the policy's file, and names what is wrong with it."""

import tomllib
import unicodedata
from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from autograder.classroom.rules.policy import Adjustment, Columns, Policy, Terms, zone_named
from autograder.classroom.text import Source
from autograder.errors import UsageError

MAX_BYTES = 2**20
TEMPLATE = """\
# Each run of ./lab grade applies this file, and none changes it. See docs/policy.md.

# timezone = "America/Toronto"
# deadline = 2026-10-02 23:59:59
# late_percent_per_day = 10

# [students."an id from grades.csv"]
# extra_days = 2
# adjustments = [{ points = -5, reason = "The student is shown this." }]

# [students."another"]
# score = 90
# reason = "The student is shown this."
"""
_TABLES = ("students", "columns")


def read_policy(source: Source, max_score: int) -> Policy:
    text = unicodedata.normalize("NFC", source.text(source.read(MAX_BYTES)))
    try:
        table = _lifted(tomllib.loads("\n".join(text.splitlines())))
        if table.get("format", 1) != 1:
            raise ValueError("it is in the format of a later release of the course.")
        context = {"zone": zone_named(table.get("timezone")), "max_score": max_score}
        return Policy.model_validate(table, context=context)
    except tomllib.TOMLDecodeError as error:
        raise UsageError(
            f"{source.path} is not valid TOML: {error}. Text goes in straight quotes, a number has "
            "no %, and a time has seconds: 23:59:00. A key is given only once, so add to the "
            "student's lines if they have some already."
        ) from error
    except ValidationError as error:
        raise UsageError(f"{source.path}: {_explained(error.errors()[0])}") from error
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{source.path}: {error}") from error


def _lifted(top: dict[str, Any]) -> dict[str, Any]:
    """TOML puts a line like `students.ann.days_late = 1` inside whatever table is above it."""
    for table in list(_inner_tables(top)):
        for key in _TABLES:
            if isinstance(table.get(key), dict):
                _merge(top, {key: table.pop(key)})
    return top


def _inner_tables(table: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Those that hold keys, innermost first. `students` holds ids, which may look like keys."""
    for key, value in table.items():
        inner = list(value.values()) if key == "students" and isinstance(value, dict) else value
        for each in inner if isinstance(inner, list) else [inner]:
            if isinstance(each, dict):
                yield from _inner_tables(each)
                yield each


def _merge(table: dict[str, Any], more: dict[str, Any], path: str = "") -> None:
    for key, value in more.items():
        if isinstance(table.get(key), dict) and isinstance(value, dict):
            _merge(table[key], value, f"{path}{key}.")
        elif table.setdefault(key, value) != value:
            raise ValueError(f"{path}{key} is given twice. Remove one.")


def _explained(error: ErrorDetails) -> str:
    path = [each for each in error["loc"] if isinstance(each, str)]
    keys, where = Policy.model_fields, ""
    if path[:1] == ["students"] and len(path) > 1:
        keys, where, path = Terms.model_fields, f'[students."{path[1]}"] ', path[2:]
    elif path[:1] == ["columns"] and len(path) > 1:
        keys, where, path = Columns.model_fields, "[columns] ", path[1:]
    subject = f"{where}{'.'.join(path)}".strip()
    if path[:1] == ["adjustments"] and where:
        keys = Adjustment.model_fields
    match error["type"]:
        case "missing" | "model_type" if keys is Adjustment.model_fields:
            return f'{where}adjustments should be like [{{ points = -5, reason = "Why." }}].'
        case "extra_forbidden" if where and path[0] in Policy.model_fields:
            return f"{subject} is for the whole class. It goes at the top, above every [table]."
        case "extra_forbidden":
            return f"{subject} is unknown. The keys are {', '.join(keys)}."
        case "dict_type" | "model_type":
            return f'{subject} should be a table, such as [students."an id"].'
        case "value_error":
            return f"{subject}{':' * bool(path)} {error['ctx']['error']}".strip()
        case _:
            return f"{subject}: {error['msg']}, not {error['input']!r}."
