"""Reads a lab.toml, or a file of hidden checks. docs/new-lab.md has the keys."""

import tomllib
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from difflib import get_close_matches
from itertools import pairwise
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, ValidationError

import autograder.checks  # noqa: F401 - it registers the shared scenarios
from autograder.errors import UsageError
from autograder.model.io_models import MODELS
from autograder.model.lab import COUNTER, ECHO_MODEL, Check, Exploration, Lab, Part, Task
from autograder.scenarios import SCENARIOS, Kind


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class _Task(_Table):
    title: str
    file: str
    optional: bool = False


class _Part(_Table):
    title: str
    tasks: Annotated[list[int], Field(min_length=1)]


class _Check(_Table):
    """What is None has a default that depends on the rest."""

    id: str
    points: Annotated[int, Field(ge=0)]
    task: int | None = None
    scenarios: list[str] | None = None
    models: list[str] | None = None
    program: str | None = None
    kind: Kind | None = None
    gate: bool = False
    grades: str | None = None
    likely: str = ""
    cost: str | None = None


class _Checks(_Table):
    checks: list[_Check]


class _Exploration(_Table):
    model: str
    checks: Annotated[list[str], Field(min_length=1)]
    needs: list[str] = []


class _Lab(_Checks):
    title: str
    models: list[str]
    files: list[str]
    tasks: list[_Task]
    optional_files: list[str] = []
    uses: list[str] = []
    libraries: list[str] = []
    protocols: list[str] = []
    grading: list[str] = []
    wrap: list[str] = []
    program: str = "server"
    warm_up: bool = False
    explorations: list[_Exploration] = []
    parts: list[_Part] = []


class _Invalid(ValueError):
    def __init__(self, key: str, problem: str) -> None:
        super().__init__(f"{key}: {problem}")


def read_lab(name: str, content: bytes, given: Sequence[str], labs: Collection[str]) -> Lab:
    """`given` are the programs in its given/ folder, and `labs` are the names of all the labs."""
    with naming(f"labs/{name}/lab.toml"):
        table = _Lab.model_validate(tomllib.loads(content.decode("utf-8-sig")))
        _expect_among("models", table.models, MODELS)
        _expect_among("uses", table.uses, [each for each in labs if each < name])
        tasks = [Task(n, e.title, e.file, e.optional) for n, e in enumerate(table.tasks, 1)]
        if any(one.optional and not after.optional for one, after in pairwise(tasks)):
            raise _Invalid("tasks", "an optional task must come after all the others.")
        lab = Lab(
            name,
            table.title,
            files=tuple(table.files),
            uses=tuple(table.uses),
            models=tuple(table.models),
            tasks=tuple(tasks),
            checks=(),
            given=tuple(given),
            wrap=tuple(table.wrap),
            libraries=tuple(table.libraries),
            protocols=tuple(table.protocols),
            grading=tuple(table.grading),
            program=table.program,
            warm_up=table.warm_up,
            parts=_parts(table.parts, [each for each in tasks if not each.optional]),
            optional_files=tuple(table.optional_files),
        )
        checks = _checks(lab, table.checks)
        _expect_grouped(checks, lab.parts)
        graded = [each for each in checks if not each.task.optional]
        optional = tuple(each for each in checks if each.task.optional)
        return replace(lab, checks=_exploring(graded, table.explorations), optional_checks=optional)


def read_more_checks(lab: Lab, path: str, content: bytes) -> tuple[Check, ...]:
    """They need no `grades`, and belong to the last graded task unless they say otherwise."""
    with naming(path):
        entries = _Checks.model_validate(tomllib.loads(content.decode("utf-8-sig"))).checks
        lab = replace(lab, tasks=tuple(each for each in lab.tasks if not each.optional))
        defaults = {"task": len(lab.tasks), "grades": ""}
        filled = (defaults | each.model_dump(exclude_none=True) for each in entries)
        checks = _checks(lab, list(map(_Check.model_validate, filled)))
        return tuple(replace(each, hidden=True) for each in checks)


@contextmanager
def naming(path: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        first = error.errors()[0]
        key = "".join(f"[{e + 1}]" if isinstance(e, int) else f".{e}" for e in first["loc"])
        raise UsageError(f"{path} is not valid: {key[1:]}: {first['msg']}.") from error
    except ValueError as error:
        raise UsageError(f"{path} is not valid: {error}") from error


def _expect_among(key: str, names: Sequence[object], known: Collection[object]) -> None:
    for name in names:
        if name not in known:
            choices = f" It can be {', '.join(map(str, known))}." * (0 < len(known) < 20)
            for near in get_close_matches(str(name), list(map(str, known)), 1) * (not choices):
                choices = f" Did you mean {near!r}?"
            raise _Invalid(key, f"{name!r} is unknown.{choices}")


def _parts(entries: Sequence[_Part], tasks: Sequence[Task]) -> tuple[Part, ...]:
    listed = [number for each in entries for number in each.tasks]
    if entries and listed != [each.number for each in tasks]:
        raise _Invalid("parts", "between them they must have each task once, in order.")
    return tuple(Part(n, each.title, tuple(each.tasks)) for n, each in enumerate(entries, 1))


def _expect_grouped(checks: Sequence[Check], parts: Sequence[Part]) -> None:
    """The handout's table lists the checks in order, under a heading for each part."""
    numbers = [part.number for check in checks for part in parts if part.has(check)]
    for part in parts:
        if part.number not in numbers:
            raise _Invalid(f"parts[{part.number}]", "none of its tasks has a check.")
    for place, (before, number) in enumerate(pairwise(numbers), 2):
        if number < before:
            problem = f"it is in part {number}, so it must come before the checks of part {before}."
            raise _Invalid(f"checks[{place}].task", problem)


def _checks(lab: Lab, entries: Sequence[_Check]) -> tuple[Check, ...]:
    ids = [each.id for each in lab.checks]
    checks = []
    for number, entry in enumerate(entries, 1):
        if entry.id in ids:
            raise _Invalid(f"checks[{number}].id", f"another check is called {entry.id}.")
        ids.append(entry.id)
        checks.append(_check(lab, entry, f"checks[{number}]"))
    return tuple(checks)


def _exploring(checks: Sequence[Check], entries: Sequence[_Exploration]) -> tuple[Check, ...]:
    found = [_exploration(checks, each, f"explorations[{n}]") for n, each in enumerate(entries, 1)]
    return tuple(
        replace(check, explorations=tuple(each for each in found if check.id in each.checks))
        for check in checks
    )


def _exploration(checks: Sequence[Check], entry: _Exploration, key: str) -> Exploration:
    by_id = {each.id: each for each in checks}
    _expect_among(f"{key}.checks", entry.checks, by_id)
    _expect_among(f"{key}.needs", entry.needs, by_id)
    if entry.model == ECHO_MODEL:  # Nearly any fault of a server shows in any sequence.
        first = by_id[entry.checks[0]]
        alike = (e for e in checks if (e.program, e.models) == (first.program, first.models))
        needs = (*entry.needs, *(each.id for each in alike if each.kind != "scaling"))
        return Exploration(entry.model, first.program, tuple(entry.checks), needs)
    if not (program := next((each.program for each in checks if each.is_unit_test), "")):
        raise _Invalid(f"{key}.model", "it must be in the unit tests, and this lab has none.")
    return Exploration(entry.model, program, tuple(entry.checks), tuple(entry.needs))


def _check(lab: Lab, entry: _Check, key: str) -> Check:
    program = entry.program or lab.program
    bare = program.removeprefix("sanitized_").removeprefix("tsan_")
    _expect_among(f"{key}.program", [bare], dict.fromkeys([lab.program, "unit_test", *lab.given]))
    if entry.task is None:
        raise _Invalid(f"{key}.task", "Field required.")
    _expect_among(f"{key}.task", [entry.task], [each.number for each in lab.tasks])
    if lab.tasks[entry.task - 1].optional and (entry.points or entry.gate):
        raise _Invalid(f"{key}.points", "a check of an optional task has no points, and no gate.")
    models = lab.models if entry.models is None else entry.models
    _expect_among(f"{key}.models", models, MODELS)
    if bare == "unit_test" and entry.scenarios:
        raise _Invalid(f"{key}.scenarios", "a unit test has none.")
    names = [] if bare == "unit_test" else entry.scenarios or [entry.id]
    try:
        _expect_among(f"{key}.{'scenarios' if entry.scenarios else 'id'}", names, SCENARIOS)
    except _Invalid as error:
        advice = (
            'It must name a function with @scenario, unless the check has program = "unit_test".'
        )
        raise ValueError(f"{error} {advice}") from error
    scenarios = tuple(SCENARIOS[each] for each in names)
    if entry.grades is None and len(scenarios) != 1:
        raise _Invalid(f"{key}.grades", "Field required.")
    if entry.cost is not None:
        _expect_among(f"{key}.cost", [entry.cost], SCENARIOS)
        if COUNTER not in lab.given:
            raise _Invalid(f"{key}.cost", f"the lab has no given/{COUNTER}.cc.")
    kinds = {each.kind for each in scenarios}
    return Check(
        id=entry.id,
        points=entry.points,
        task=lab.tasks[entry.task - 1],
        kind=entry.kind or (kinds.pop() if len(kinds) == 1 else "behaviour"),
        grades=scenarios[0].grades if entry.grades is None else entry.grades,
        program=program,
        scenarios=scenarios,
        models=tuple(MODELS[each] for each in models),
        gate=entry.gate,
        likely=entry.likely,
        cost=SCENARIOS[entry.cost] if entry.cost else None,
    )
