"""The instructor's files for one grading folder. It remembers where they are."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from autograder.classroom import text
from autograder.classroom.people.enrolment import joined, merged
from autograder.classroom.people.matching import match
from autograder.classroom.records import Student
from autograder.classroom.rules.policy import Policy
from autograder.classroom.rules.policy_file import TEMPLATE, read_policy
from autograder.classroom.sheets import roster
from autograder.classroom.sheets.gradebooks import Gradebook
from autograder.classroom.sheets.groups import read_groups
from autograder.classroom.sheets.tables import Sheet, heading
from autograder.classroom.sheets.time_files import read_times
from autograder.classroom.store import Store
from autograder.classroom.text import Source
from autograder.errors import UsageError
from autograder.model.lab import Lab

FILES = ("roster", "gradebook", "policy", "times", "groups")


@dataclass(frozen=True)
class Settings:
    chosen: dict[str, str]  # to remember
    encodings: dict[str, str]  # likewise
    paths: dict[str, Path]
    roster: list[Student]
    times: list[Student]
    gradebook: Gradebook | None
    policy: Policy
    policy_path: Path
    remarks: list[str]

    @property
    def names_encoding(self) -> str:
        return text.encoding_of("names", self.encodings)


def read_settings(
    store: Store, lab: Lab, given: Mapping[str, str | None], encodings: Sequence[str] = ()
) -> Settings:
    """An option that is None is as it was last time, and one that is empty is forgotten."""
    chosen, paths = _files(store, given)
    stated = text.stated(store.state.encodings, encodings)
    usual = store.folder / "policy.toml"
    sources = {
        kind: Source(path, kind, text.encoding_of(kind, stated))
        for kind, path in ({"policy": usual} | paths).items()
    }
    has_roster = not {"roster", "gradebook", "groups"}.isdisjoint(paths)
    policy = _policy(store, lab, sources["policy"], usual, has_roster=has_roster)
    remarks = [f"Using the {name} {path}" for name, path in paths.items()]
    sheets, people, gradebook = [], [], None
    if "roster" in paths:
        sheets.append(roster.read_people(sources["roster"], policy))
        people = list(roster.people(sheets[0], policy).values())
    if "gradebook" in paths:
        gradebook = Gradebook(sources["gradebook"], policy, lab, chosen.get("column", ""))
        sheets.append(gradebook.sheet)
        remarks.append(f"Filling in the gradebook's {gradebook.title!r}")
        if gradebook.worksheet and not (people or gradebook.worksheet.is_blind):
            remarks.append("Moodle's ids differ in each lab. For one id all term, give a --roster.")
        people = _with_gradebook(people, gradebook, remarks)
    elif given.get("column"):
        raise UsageError("--column goes with --gradebook.")
    if "groups" in paths:
        people = _with_groups(people, sources["groups"], policy)
    title = gradebook.title if gradebook and not gradebook.worksheet else ""
    times = read_times(sources["times"], policy, lab, title) if "times" in paths else []
    if not {"times", "groups"} & set(paths):
        _check_columns(sheets, policy, sources["policy"].path)
    remarks += [f"Not a student, in {e.path.name}: {row}" for e in sheets for row in e.footers]
    return Settings(
        chosen, stated, paths, people, times, gradebook, policy, sources["policy"].path, remarks
    )


def _files(store: Store, given: Mapping[str, str | None]) -> tuple[dict[str, str], dict[str, Path]]:
    chosen = dict(store.state.settings)
    for name, said in given.items():
        if said is not None:
            chosen[name] = _relative(Path(said), store.folder) if said and name in FILES else said
    paths = {name: (store.folder / chosen[name]).resolve() for name in FILES if chosen.get(name)}
    for name, path in paths.items():
        if given.get(name) is None and not path.exists():
            raise UsageError(
                f"the last run had the {name} {path}, which is gone. Give --{name} again, or "
                f'--{name} "" to do without.'
            )
    if paths.get("gradebook") == (store.folder / "gradebook.csv").resolve():
        raise UsageError(f"{paths['gradebook']} is the output. Give your own export instead.")
    return chosen, paths


def _relative(path: Path, folder: Path) -> str:
    """So that a term's files can be moved together."""
    return str(path.resolve().relative_to(folder.resolve(), walk_up=True))


def _policy(store: Store, lab: Lab, source: Source, usual: Path, *, has_roster: bool) -> Policy:
    if source.path == usual and not usual.exists():
        store.put(usual, TEMPLATE.encode())
    policy = read_policy(source).for_lab(lab.number, lab.max_score, has_roster=has_roster)
    has_rival = usual.exists() and not usual.samefile(source.path)
    if has_rival and read_policy(replace(source, path=usual)).tables.keys() - {"format"}:
        raise UsageError(
            f"there are two policies, {source.path} and {usual}. Move what you need into one, "
            "and remove the other."
        )
    return policy


def _with_gradebook(
    people: list[Student], gradebook: Gradebook, remarks: list[str]
) -> list[Student]:
    if not people:
        return list(gradebook.people.values())
    if gradebook.worksheet and gradebook.worksheet.is_blind:
        raise UsageError(
            f"{gradebook.sheet.path} is from blind marking, so it has no names to match with the "
            'roster. Give --roster "" to grade by participant number.'
        )
    people, loosely = joined(people, list(gradebook.people.values()))
    remarks += [f"In the gradebook, {each}" for each in loosely]
    return people


def _with_groups(people: list[Student], source: Source, policy: Policy) -> list[Student]:
    members = read_groups(source, policy)
    if not people:
        return members
    found = match(members, people)
    if unsure := [each for each in members if found[each].candidates]:
        raise UsageError(f"{source.path}: who is {unsure[0].label}? {found[unsure[0]].remark}")
    rows = {each.student.id: row for row, each in found.items() if each.student}
    if not rows:
        raise UsageError(f"{source.path} has nobody who is in this class.")
    return [
        merged(replace(each, is_in_team=False), rows[each.id]) if each.id in rows else each
        for each in people
    ]


def _check_columns(sheets: Sequence[Sheet], policy: Policy, path: Path) -> None:
    for key, name in policy.columns.model_dump().items():
        if name and sheets and all(each.column(heading(name)) is None for each in sheets):
            files = " or ".join(str(each.path) for each in sheets)
            raise UsageError(f"{path}: columns.{key} is {name!r}, which is no heading in {files}.")
