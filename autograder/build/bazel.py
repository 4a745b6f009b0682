"""Builds a lab's programs with Bazel, and tells the student's errors from the machine's."""

from collections.abc import Collection, Iterable
from enum import Enum
from pathlib import Path
from typing import Any

from autograder.build import build_events, cross, partial, recipe
from autograder.build.action_graph import target_of
from autograder.build.objects import CompileError, link
from autograder.build.recipe import Unit
from autograder.build.source_faults import faults_by_role
from autograder.course import borrowing
from autograder.course.labs import earlier_labs, load_lab, with_earlier
from autograder.course.sources import read_tree
from autograder.errors import Unavailable, UsageError, naming_the_file
from autograder.model.lab import Lab
from autograder.model.results import NotBuilt
from autograder.paths import ROOT


class Source(Enum):
    """Whose code to build. The value is the option that asks for it."""

    STUDENT = ""
    ON_REFERENCE = "--on-reference"  # the student's lab, on the reference's earlier ones
    REFERENCE = "--reference"

    @property
    def options(self) -> tuple[str, ...]:
        return (self.value,) if self.value else ()

    def borrowed(self, lab: Lab) -> list[str]:
        """The labs that are the reference's."""
        labs = with_earlier(lab) if self is Source.REFERENCE else earlier_labs(lab)
        return [each.name for each in labs if self.value]


def build(
    lab: Lab,
    roles: Iterable[str],
    source: Source,
    flags: Iterable[str] = (),
    root: Path = ROOT,
    partial_in: Path | None = None,
) -> dict[str, Path | NotBuilt]:
    """Returns the program for each role, or why there is none.

    `partial_in` is a folder in which to link what did compile of a program that did not.
    Raises Unavailable if the build failed for any reason but the source code.
    """
    package, options = _where(lab, source, root)
    cross.prepare(lab)
    programs: dict[str, Path | NotBuilt] = {}
    labels = {}
    for role, faults in _faults(lab, roles, source, root).items():
        if faults:
            programs[role] = NotBuilt("\n".join(faults))
        else:
            labels[role] = f"//{package}:{target_of(role)}"
    if not labels:
        return programs
    events, log = build_events.run_bazel(root, [*options, *flags, *labels.values()])
    for role, label in labels.items():
        if output := build_events.output_of(label, events):
            programs[role] = output
            continue
        failed = build_events.failed_actions(label, events)
        message = build_events.messages_of(failed)
        fault = next(filter(None, map(build_events.fault_of_machine, failed)), "")
        if fault or not message:
            said = f"Bazel could not build {label}, and not because of the C++. {fault}"
            raise Unavailable("\n".join([said.strip(), *([message] if message else log[-15:])]))
        programs[role] = NotBuilt(message)
        if partial_in and not role.endswith(lab.program):
            programs[role] = _with_partial(lab, role, source, root, events, message, partial_in)
    return programs


def build_test_files(
    lab: Lab, role: str, names: Collection[str], source: Source
) -> dict[str, Path | NotBuilt]:
    """For each of these files of the lab's tests/, a program that has only that file's tests.

    A file is left out if only `build` can say what is wrong, and what that costs.
    """
    package, options = _where(lab, source, ROOT)
    if _faults(lab, [role], source, ROOT)[role]:
        return {}
    label = f"//{package}:{'plain_' * (role == 'unit_test')}{role}_files"
    by_stem = {Path(name).stem: name for name in names}
    groups = f"--output_groups={','.join(by_stem)}"
    events, _ = build_events.run_bazel(ROOT, [*options, groups, label])
    programs: dict[str, Path | NotBuilt] = {
        by_stem[build_events.path_of(each).parent.name]: build_events.path_of(each)
        for event in events
        for each in event.get("namedSetOfFiles", {}).get("files", [])
    }
    failed = build_events.failed_actions(label, events)
    if (message := build_events.messages_of(failed)) and not any(
        map(build_events.fault_of_machine, failed)
    ):
        for event in (each for each in events if each.get("action") in failed):
            output = event["id"]["actionCompleted"]["primaryOutput"]
            stem = output.partition("/_objs/unit_test/")[2].removesuffix(".pic.o")
            if stem in by_stem:
                programs[by_stem[stem]] = NotBuilt(message)
    return programs


def build_sample_server() -> Path:
    """Raises Unavailable if it cannot."""
    label = "//tools:sample_server"
    events, log = build_events.run_bazel(ROOT, [label])
    if output := build_events.output_of(label, events):
        return output
    errors = [line for line in log if line.startswith(("ERROR", "FATAL", "lab:"))] or log[-3:]
    raise Unavailable(" ".join(["Bazel could not build a small server.", *errors[:3]]))


def _where(lab: Lab, source: Source, root: Path) -> tuple[str, list[str]]:
    """The package that has the programs, and Bazel's options for them."""
    package = lab.package(reference=source is Source.REFERENCE)
    if not (root / package).is_dir():
        raise UsageError(f"this copy of the course has no {package}.")
    if source is not Source.ON_REFERENCE:
        return package, []
    borrowing.expect_borrowable(lab, root)
    return package, ["--config=on-reference"]


def _with_partial(
    lab: Lab,
    role: str,
    source: Source,
    root: Path,
    events: list[dict[str, Any]],
    message: str,
    folder: Path,
) -> NotBuilt:
    """Bazel has compiled all that it could, but will not link it."""
    borrowed = source.borrowed(lab)
    tree = read_tree(lab, root, borrowed)
    libraries = borrowing.libraries(map(load_lab, borrowed), borrowing.variant_of(role), root)
    program = recipe.program(lab, role, tree | libraries)

    def output_of(unit: Unit) -> str:
        name = unit.source.split("/")[1]
        return unit.output.replace("/labs/", "/reference/", name in borrowed)

    actions = (each for each in events if "action" in each and not build_events.succeeded(each))
    unmade = {each["id"]["actionCompleted"]["primaryOutput"] for each in actions}
    failed = [unit for unit in program.units if output_of(unit) in unmade]
    if not (rest := partial.plan(lab, lab.checks, role, program, failed, tree)):
        return NotBuilt(message)
    [top] = (Path(e["workspaceInfo"]["localExecRoot"]) for e in events if "workspaceInfo" in e)
    made = {u.output: (top / output_of(u)).read_bytes() for u in program.units if u not in failed}
    made |= libraries
    try:
        return NotBuilt(message, link(made, rest.linking, program.path, folder / role), rest.checks)
    except CompileError:
        return NotBuilt(message)


def _faults(lab: Lab, roles: Iterable[str], source: Source, root: Path) -> dict[str, list[str]]:
    """For each role, the faults of which Bazel or the compiler would not name the cause."""
    package = lab.package(reference=source is Source.REFERENCE)
    paths = (f"{package}/{name}" for name in lab.files)
    missing = [lab.missing_message(path) for path in paths if not (root / path).is_file()]
    if missing or source is Source.REFERENCE:
        return dict.fromkeys(roles, missing)
    with naming_the_file():
        tree = read_tree(lab, root, source.borrowed(lab))
    return faults_by_role(lab, roles, tree)
