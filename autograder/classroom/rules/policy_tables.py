"""Puts the tables of a policy's TOML where their writer meant them."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from autograder.course.labs import find_lab
from autograder.errors import UsageError

type Tables = dict[str, Any]

_FOR_THE_TERM = {"labs", "extra_slip_days", "aliases", "withdrawn"}  # of a student's keys
_FOR_A_LAB = re.compile(r"\s*labs\.\d+\.(closed|lateness|confirm_deadline|columns\.submitted) *=")


def tables_of(text: str) -> Tables:
    """A line that a hold offers for a lab, such as `labs.05.closed = true`, may be anywhere."""
    lines = text.splitlines()
    top = tomllib.loads("\n".join("" if _FOR_A_LAB.match(each) else each for each in lines))
    _merge(top, tomllib.loads("\n".join(each * bool(_FOR_A_LAB.match(each)) for each in lines)))
    return _tidied(top)


def _tidied(top: Tables) -> Tables:
    """TOML puts a line like `students.ann.days_late = 1` inside whatever table is above it."""
    labs = _tables_in(top, "labs")
    for number, lab in labs.items():
        for name, said in _tables_in(lab, "students").items():
            for key in said.keys() - _FOR_THE_TERM:
                raise ValueError(
                    f"{name}'s {key} is under [labs.{number}]. For that lab alone, put it under "
                    f'[students."{name}".labs.{number}]. For every lab, under [students."{name}"].'
                )
    for table in list(_inner_tables(top)):
        for key in ("students", "columns"):
            if isinstance(table.get(key), dict):
                moved = table.pop(key)
                if "submitted" in moved and key == "columns" and _is_among(table, labs):
                    table[key] = {"submitted": moved.pop("submitted")}  # Each lab has its times.
                _merge(top, {key: moved})
    for table in (top, *_tables_in(top, "students").values()):
        _number_the_labs(table)
    return top


def overlaid(under: Tables, over: Tables) -> Tables:
    """Where both have a key, `over` wins."""
    both = {key for key in over if isinstance(under.get(key), dict) and isinstance(over[key], dict)}
    return under | over | {key: overlaid(under[key], over[key]) for key in both}


def _tables_in(table: Tables, key: str) -> dict[str, Tables]:
    with suppress(KeyError, AttributeError):
        return {name: each for name, each in table[key].items() if isinstance(each, dict)}
    return {}


def _is_among(table: Tables, tables: dict[str, Tables]) -> bool:
    return any(table is each for each in tables.values())


def _inner_tables(table: Tables) -> Iterator[Tables]:
    """Those that hold keys, innermost first. `students` holds ids, which may look like keys."""
    for key, value in table.items():
        inner = list(value.values()) if key == "students" and isinstance(value, dict) else value
        for each in inner if isinstance(inner, list) else [inner]:
            if isinstance(each, dict):
                yield from _inner_tables(each)
                yield each


def _number_the_labs(table: Tables) -> None:
    """A lab may be written as on the command line: 5, 05, epoll_lt or 05_epoll_lt."""
    if isinstance(table.get("labs"), dict):
        written, table["labs"] = table["labs"], {}
        for name, said in written.items():
            try:
                _merge(table["labs"], {find_lab(name).number: said}, "labs.")
            except UsageError as error:
                raise ValueError(str(error)) from None


def _merge(table: Tables, more: Tables, path: str = "") -> None:
    for key, value in more.items():
        if isinstance(table.get(key), dict) and isinstance(value, dict):
            _merge(table[key], value, f"{path}{key}.")
        elif table.setdefault(key, value) != value:
            raise ValueError(f"{path}{key} is given twice. Remove one.")
