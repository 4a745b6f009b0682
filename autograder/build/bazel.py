"""Builds a lab's programs with Bazel, and tells the student's errors from the machine's."""

import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from enum import Enum
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlparse

from autograder.build import partial, recipe
from autograder.build.action_graph import target_of
from autograder.build.machine_faults import machine_fault
from autograder.build.messages import tidy
from autograder.build.objects import CompileError, link
from autograder.build.recipe import Unit
from autograder.build.source_faults import faults_by_role
from autograder.course import borrowing
from autograder.course.labs import earlier_labs, load_lab, with_earlier
from autograder.course.sources import read_tree
from autograder.errors import Unavailable, UsageError, naming_the_file
from autograder.model.lab import Lab
from autograder.model.results import NotBuilt
from autograder.model.text import printable
from autograder.paths import BAZEL, ENVIRONMENT, ROOT
from autograder.report.terminal import console_on, show_progress

_PROGRESS = re.compile(r"\[[\d,]+ / [\d,]+\] [^;]*|Starting local Bazel|Another command")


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
    package = lab.package(reference=source is Source.REFERENCE)
    options = ["--config=on-reference"] if source is Source.ON_REFERENCE else []
    if not (root / package).is_dir():
        raise UsageError(f"this copy of the course has no {package}.")
    if options:
        borrowing.expect_borrowable(lab, root)
    programs: dict[str, Path | NotBuilt] = {}
    labels = {}
    for role, faults in _faults(lab, roles, source, root).items():
        if faults:
            programs[role] = NotBuilt("\n".join(faults))
        else:
            labels[role] = f"//{package}:{target_of(role)}"
    if not labels:
        return programs
    console = console_on(sys.stderr)
    try:
        show_progress(console, "… building")
        events, log = _run_bazel(
            root,
            [*options, *flags, *labels.values()],
            lambda step: show_progress(console, f"… {step}"),
        )
    finally:
        show_progress(console, "")
    if warnings := _messages(each["action"] for each in events if _succeeded(each)):
        print(printable(warnings), file=sys.stderr)

    for role, label in labels.items():
        if output := _output_of(label, events):
            programs[role] = output
            continue
        failed = _failed_actions(label, events)
        message = _messages(failed)
        fault = next(filter(None, map(_machine_fault, failed)), "")
        if fault or not message:
            said = f"Bazel could not build {label}, and not because of the C++. {fault}"
            raise Unavailable("\n".join([said.strip(), *([message] if message else log[-15:])]))
        programs[role] = NotBuilt(message)
        if partial_in and not role.endswith(lab.program):
            programs[role] = _with_partial(lab, role, source, root, events, message, partial_in)
    return programs


def build_sample_server() -> Path:
    """Raises Unavailable if it cannot."""
    label, console = "//tools:sample_server", console_on(sys.stderr)
    try:
        events, log = _run_bazel(ROOT, [label], lambda step: show_progress(console, f"… {step}"))
    finally:
        show_progress(console, "")
    if output := _output_of(label, events):
        return output
    errors = [line for line in log if line.startswith(("ERROR", "FATAL", "lab:"))] or log[-3:]
    raise Unavailable(" ".join(["Bazel could not build a small server.", *errors[:3]]))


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

    actions = (each for each in events if "action" in each and not _succeeded(each))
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


def _machine_fault(action: dict[str, Any]) -> str:
    """Goes by the codes of Bazel's failure_details.proto."""
    detail = action.get("failureDetail", {})
    if detail.get("cppCompile", {}).get("code") == "UNDECLARED_INCLUSIONS":
        return ""
    if (spawn := detail.get("spawn", {})).get("code") != "NON_ZERO_EXIT":
        return "Bazel could not run one of its steps."
    # tools/bazel keeps Bazel's outputs in the environment.
    outputs = ENVIRONMENT / "share" / "bazel"
    return machine_fault(spawn["spawnExitCode"], outputs, Path(tempfile.gettempdir()))


def _run_bazel(
    root: Path, targets: Iterable[str], progress: Callable[[str], None]
) -> tuple[list[dict[str, Any]], list[str]]:
    log = []
    with tempfile.NamedTemporaryFile("r", encoding="utf-8") as events:
        command = [str(BAZEL), "build", "--keep_going", "--color=no", "--curses=no", *targets]
        command += [f"--build_event_json_file={events.name}", "--build_event_publish_all_actions"]
        with subprocess.Popen(
            command,
            cwd=root,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        ) as bazel:
            try:
                for line in bazel.stdout or ():
                    log.append(line.rstrip())
                    if step := _PROGRESS.match(line):
                        progress(step[0].strip())
            except KeyboardInterrupt:
                bazel.terminate()  # Or the next build would have to wait for this one.
                raise
        return [json.loads(line) for line in events], log


def _path(file: dict[str, str]) -> Path:
    return Path(unquote(urlparse(file["uri"]).path))


def _completion(label: str, events: list[dict[str, Any]]) -> dict[str, Any]:
    ours = (each for each in events if each["id"].get("targetCompleted", {}).get("label") == label)
    return next(ours, {})


def _output_of(label: str, events: list[dict[str, Any]]) -> Path | None:
    completed = _completion(label, events).get("completed", {})
    return _path(completed["importantOutput"][0]) if completed.get("success") else None


def _failed_actions(label: str, events: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The runs of the compiler or linker that this target failed for."""
    causes = _completion(label, events).get("children", [])
    return [each["action"] for each in events if "action" in each and each["id"] in causes]


def _succeeded(event: dict[str, Any]) -> bool:
    return bool(event.get("action", {}).get("success"))


def _messages(actions: Iterable[dict[str, Any]]) -> str:
    """Each distinct message once: a file is compiled both with and without the sanitizers."""
    messages = {
        tidy(_path(action["stderr"]).read_text(errors="replace"))
        if "stderr" in action
        else action.get("failureDetail", {}).get("message", "")
        for action in actions
    }
    return "\n".join(sorted(messages - {""}))
