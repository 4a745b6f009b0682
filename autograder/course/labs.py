"""Finds and loads the labs."""

import importlib
from functools import cache
from itertools import pairwise
from pathlib import Path

from autograder.course.manifest import read_lab
from autograder.errors import UsageError
from autograder.model.lab import Check, Lab
from autograder.model.text import wrap
from autograder.paths import ROOT


def with_earlier(lab: Lab) -> list[Lab]:
    """The lab, and all those whose code it links, directly or not; in the course's order."""
    earlier = (each for name in lab.uses for each in with_earlier(load_lab(name)))
    return [load_lab(name) for name in sorted({lab.name, *(each.name for each in earlier)})]


def earlier_labs(lab: Lab) -> list[Lab]:
    return [each for each in with_earlier(lab) if each.name != lab.name]


def lab_names() -> list[str]:
    """A folder with no number, such as labs/backup, is somebody's spare copy."""
    names = sorted(manifest.parent.name for manifest in ROOT.glob("labs/[0-9][0-9]*/lab.toml"))
    for first, second in pairwise(names):
        if first[:2] == second[:2]:
            raise UsageError(
                f"labs/{first} and labs/{second} are both lab {first[:2]}. Move the spare copy "
                "out of labs/, and keep the one with the lab's own name."
            )
    return names


def all_labs() -> list[Lab]:
    return [load_lab(name) for name in lab_names()]


def find_lab(text: str) -> Lab:
    """Finds a lab by number (5, 05), name (epoll_lt) or folder (labs/05_epoll_lt/)."""
    wanted = (Path(text).name or Path(text).resolve().name).lower()
    for name in lab_names():
        if wanted in {name, name[:2], name[:2].removeprefix("0"), name[3:]}:
            return load_lab(name)
    raise UsageError(f"there is no lab {text!r}. The labs are {', '.join(lab_names())}.")


@cache
def load_lab(name: str) -> Lab:
    folder = ROOT / "labs" / name
    if (folder / "checks.py").exists():
        importlib.import_module(f"labs.{name}.checks")
    given = sorted(source.stem for source in folder.glob("given/*.cc"))
    return read_lab(name, (folder / "lab.toml").read_bytes(), given, lab_names())


def choose_checks(lab: Lab, words: list[str], *, binary: bool) -> list[Check]:
    """The checks that `words` name, by their whole id or else a part of it; with none, all.

    An optional check is chosen only by its whole id.
    """
    checks = [check for check in lab.checks if check.program == "server" or not binary]
    if not checks:
        raise UsageError(f"lab {lab.number} has no server, so --binary has nothing to grade.")
    optional = [] if binary else lab.optional_checks
    chosen: list[Check] = []
    for word in words:
        named = [check for check in (*checks, *optional) if check.id == word][:1]
        if not (found := named or [check for check in checks if word in check.id]):
            ids = "\n".join(wrap(f"They are: {', '.join(check.id for check in checks)}."))
            raise UsageError(f"no check of lab {lab.number} matches {word!r}.\n{ids}")
        chosen += found
    return [check for check in (*checks, *optional) if check in chosen] if words else checks


def optional_ids(lab: Lab) -> list[str]:
    if not lab.optional_checks:
        raise UsageError(f"lab {lab.number} has no optional task. Leave out --optional.")
    return [check.id for check in lab.optional_checks]


def ids_in_part(lab: Lab, number: int) -> list[str]:
    if not lab.parts:
        raise UsageError(f"lab {lab.number} is not in parts. Leave out --part.")
    if not 1 <= number <= len(lab.parts):
        raise UsageError(f"lab {lab.number} has parts 1 to {len(lab.parts)}, and no part {number}.")
    return [check.id for check in lab.checks if lab.parts[number - 1].has(check)]
