"""Carries out a job's builds. The compiler reads untrusted code, so it is watched like a server."""

import tempfile
from functools import cache
from pathlib import Path

from autograder.build.machine_faults import machine_fault
from autograder.build.source_faults import faults_by_role
from autograder.build.toolchain import tidy
from autograder.classroom.marking.job import Job
from autograder.classroom.marking.recipe import Command
from autograder.course.labs import load_lab
from autograder.course.sources import visible_to, write_tree
from autograder.errors import Failure, Unavailable
from autograder.model.results import NotBuilt
from autograder.rig.patience import MEMORY_BYTES, Clock, Patience
from autograder.rig.rig import DESCRIPTORS
from autograder.system.process import Process, describe_exit

STEP_SECONDS = 120.0
ENVIRONMENT = {"PWD": "/proc/self/cwd"}  # as under Bazel: no folder gets into the debug information


def lay_out(tree: dict[str, bytes], commands: list[Command], folder: Path) -> None:
    """Writes the files, and makes the folders that the commands will write to."""
    outputs = [command[command.index("-o") + 1] for command in commands if "-o" in command]
    for name in outputs:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
    write_tree(tree, folder)


def build(job: Job, folder: Path) -> dict[str, Path | NotBuilt]:
    """Raises Unavailable if a build failed for any reason but the source code."""
    faults = faults_by_role(load_lab(job.lab), job.builds, job.tree, _run)
    objects = {name: content for name, content in job.tree.items() if name.endswith(".o")}
    lay_out(objects, [each for role in job.builds.values() for each in role.commands], folder)

    @cache
    def complaint_of(command: Command) -> str:
        visible = _shown_to(_source_of(command), job)
        write_tree({name: job.tree[name] for name in visible}, folder)
        complaint = _run(command, folder)
        for name in visible:
            (folder / name).unlink()
        return complaint

    programs: dict[str, Path | NotBuilt] = {}
    for role, steps in job.builds.items():
        complaints = filter(None, map(complaint_of, steps.commands))
        complaint = "\n".join(faults[role]) or next(complaints, "")
        programs[role] = NotBuilt(complaint) if complaint else folder / steps.program
    return programs


def _shown_to(source: str, job: Job) -> set[str]:
    """As under Bazel, a source has nothing beside it but what it may include."""
    if not source:
        return set()
    paths = {name for name in job.tree if not name.endswith(".o")}
    is_hidden = job.hidden and Path(source).parent.name == "tests"  # Bazel never builds those.
    return paths if is_hidden else visible_to(source, paths)


def _source_of(command: Command) -> str:
    return command[command.index("-c") + 1] if "-c" in command else ""


def _run(command: Command, folder: Path) -> str:
    """Returns nothing if it succeeds."""
    process = Process(command, folder, DESCRIPTORS, ENVIRONMENT)
    try:
        patience = Patience(Clock(process, seconds=STEP_SECONDS).now, float("inf"))
        while process.status is None:
            patience.wait()
        status, said = process.status, tidy(process.stderr.text())
    except Failure:
        what = _source_of(command) or "the program"
        return (
            f"Building {what} took over {STEP_SECONDS:.0f} s or {MEMORY_BYTES >> 20:,} MiB, or "
            "printed without end, and was stopped.\nLook at what it includes, and at its "
            "templates, macros and constants."
        )
    finally:
        process.kill()
    if not status:
        return ""
    if fault := machine_fault(status, folder, Path(tempfile.gettempdir())):
        raise Unavailable(f"The build failed, and not because of the C++. {fault}\n{said}".strip())
    return said or f"{command[0]} {describe_exit(status)}"
