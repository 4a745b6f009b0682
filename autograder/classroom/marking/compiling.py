"""Carries out a job's builds. The compiler reads untrusted code, so it is watched like a server."""

import tempfile
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from autograder.build import partial
from autograder.build.action_graph import Command
from autograder.build.machine_faults import machine_fault
from autograder.build.messages import tidy
from autograder.build.objects import AS_UNDER_BAZEL, lay_out
from autograder.build.recipe import Program, Unit
from autograder.build.source_faults import faults_of
from autograder.classroom.marking.job import Job
from autograder.course.labs import load_lab
from autograder.course.sources import write_tree
from autograder.errors import Failure, Unavailable
from autograder.model.lab import Check
from autograder.model.results import NotBuilt
from autograder.rig.patience import MEMORY_BYTES, Clock, Patience
from autograder.rig.rig import DESCRIPTORS
from autograder.system.process import Process, describe_exit

STEP_SECONDS = 120.0


class _Overran(str):
    """The complaint about a step that had to be stopped."""

    __slots__ = ()


def build(job: Job, folder: Path, checks: Sequence[Check] = ()) -> dict[str, Path | NotBuilt]:
    """`checks` are all that the job's programs are for, whichever of them the job runs.

    Raises Unavailable if a build failed for any reason but the source code.
    """
    faults = faults_of(job.programs, job.tree, _run)
    objects = {name: content for name, content in job.tree.items() if name.endswith(".o")}
    write_tree(objects, folder)

    @cache
    def complaint_of(command: Command, visible: frozenset[str] = frozenset()) -> str:
        lay_out({name: job.tree[name] for name in visible}, [command], folder)
        complaint = _run(command, folder)
        for name in visible:
            (folder / name).unlink()
        return complaint

    def link(commands: Iterable[Command]) -> str:
        return next(filter(None, map(complaint_of, commands)), "")

    def made(role: str, program: Program) -> Path | NotBuilt:
        if faults[role]:
            return NotBuilt("\n".join(faults[role]))
        lab, failed = load_lab(job.lab), {}
        for unit in (each for each in program.units if each.output not in objects):
            if complaint := complaint_of(unit.command, _shown_to(unit, job)):
                failed[unit] = complaint
                # The other files may each take as long, or would be compiled for nothing.
                if isinstance(complaint, _Overran) or role.endswith(lab.program):
                    return NotBuilt(next(iter(failed.values())))
        if not (message := next(iter(failed.values()), "") or link(program.linking)):
            return folder / program.path
        rest = partial.plan(lab, checks, role, program, failed, job.tree)
        if rest and not link(rest.linking):
            return NotBuilt(message, folder / program.path, rest.checks)
        return NotBuilt(message)

    return {role: made(role, program) for role, program in job.programs.items()}


def _shown_to(unit: Unit, job: Job) -> frozenset[str]:
    """As under Bazel, a source has nothing beside it but what it may include."""
    paths = frozenset(name for name in job.tree if not name.endswith(".o"))
    is_hidden = job.hidden and Path(unit.source).parent.name == "tests"  # Bazel never builds those.
    return paths if is_hidden else paths & {unit.source, *unit.headers}


def _run(command: Command, folder: Path) -> str:
    """Returns nothing if it succeeds."""
    process = Process(command, folder, DESCRIPTORS, AS_UNDER_BAZEL)
    try:
        patience = Patience(Clock(process, seconds=STEP_SECONDS).now, float("inf"))
        while process.status is None:
            patience.wait()
        status, said = process.status, tidy(process.stderr.text())
    except Failure:
        what = command[command.index("-c") + 1] if "-c" in command else "the program"
        return _Overran(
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
