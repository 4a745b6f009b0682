"""The instructor's files for one grading folder. It remembers where they are."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from autograder.classroom.books import roster
from autograder.classroom.books.enrolment import joined
from autograder.classroom.books.gradebooks import Gradebook
from autograder.classroom.books.policy import TEMPLATE, Policy, read_policy
from autograder.classroom.records import Student
from autograder.classroom.store import Store
from autograder.course import Lab
from autograder.errors import UsageError

FILES = ("roster", "gradebook", "policy")


@dataclass(frozen=True)
class Settings:
    chosen: dict[str, str]  # to remember
    paths: dict[str, Path]
    roster: list[Student]
    gradebook: Gradebook | None
    policy: Policy
    remarks: list[str]


def read_settings(store: Store, lab: Lab, given: Mapping[str, str | None]) -> Settings:
    """An option that is None is as it was last time, and one that is empty is forgotten."""
    chosen = dict(store.state.settings)
    for name, text in given.items():
        if text is not None:
            chosen[name] = _relative(Path(text), store.folder) if text and name in FILES else text
    paths = {name: (store.folder / chosen[name]).resolve() for name in FILES if chosen.get(name)}
    for name, path in paths.items():
        if given[name] is None and not path.exists():
            raise UsageError(
                f"the last run had the {name} {path}, which is gone. Give --{name} again, or "
                f'--{name} "" to do without.'
            )
    if paths.get("gradebook") == (store.folder / "gradebook.csv").resolve():
        raise UsageError(f"{paths['gradebook']} is the output. Give your own export instead.")
    people = roster.people(roster.read_people(paths["roster"])) if "roster" in paths else {}
    gradebook = None
    if "gradebook" in paths:
        gradebook = Gradebook(paths["gradebook"], lab, chosen.get("column", ""))
    elif given["column"]:
        raise UsageError("--column goes with --gradebook.")
    everyone, doubts = joined([*people.values()], [*gradebook.people.values()] if gradebook else [])
    remarks = [f"Using the {name} {path}" for name, path in paths.items()]
    if gradebook:
        remarks.append(f"Filling in the gradebook's {gradebook.title!r}")
    remarks += [f"In the gradebook, {each}" for each in doubts]
    policy = _policy(store, lab, paths.get("policy"))
    return Settings(chosen, paths, everyone, gradebook, policy, remarks)


def _relative(path: Path, folder: Path) -> str:
    """So that a term's files can be moved together."""
    return str(path.resolve().relative_to(folder.resolve(), walk_up=True))


def _policy(store: Store, lab: Lab, chosen: Path | None) -> Policy:
    usual = store.folder / "policy.toml"
    if not (chosen or usual.exists()):
        store.put(usual, TEMPLATE.encode())
    policy = read_policy(chosen or usual, lab.max_score)
    has_rival = chosen and usual.exists() and not usual.samefile(chosen)
    if has_rival and read_policy(usual, lab.max_score) != Policy(usual):
        raise UsageError(f"there are two policies, {chosen} and {usual}. Remove one.")
    return policy
