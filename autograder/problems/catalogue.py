"""Every kind of generated problem."""

import pkgutil
from functools import cache
from importlib import import_module

from autograder.model.lab import Lab
from autograder.problems import kinds
from autograder.problems.problem import Kind


@cache
def all_kinds() -> tuple[Kind, ...]:
    """In the order of the course."""
    names = (f"{kinds.__name__}.{each.name}" for each in pkgutil.iter_modules(kinds.__path__))
    found = (kind for name in names for kind in getattr(import_module(name), "KINDS", ()))
    return tuple(sorted(found, key=lambda kind: (min(kind.labs), kind.name)))


def kinds_for(lab: Lab) -> list[Kind]:
    return [kind for kind in all_kinds() if lab.number in kind.labs]
