"""Carries out a job's builds. The compiler reads untrusted code, so it is watched like a server."""

import tempfile
from functools import cache
from itertools import chain
from pathlib import Path

from autograder.build.action_graph import Command
from autograder.build.machine_faults import machine_fault
from autograder.build.messages import tidy
from autograder.build.objects import AS_UNDER_BAZEL, lay_out
from autograder.build.recipe import Unit
from autograder.build.source_faults import faults_of
from autograder.classroom.marking.job import Job
from autograder.course.sources import write_tree
from autograder.errors import Failure, Unavailable
from autograder.model.results import NotBuilt
from autograder.rig.patience import MEMORY_BYTES, Clock, Patience
from autograder.rig.rig import DESCRIPTORS
from autograder.system.process import Process, describe_exit

STEP_SECONDS = 120.0


def build(job: Job, folder: Path) -> dict[str, Path | NotBuilt]:
    """Raises Unavailable if a build failed for any reason but the source code."""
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

    programs: dict[str, Path | NotBuilt] = {}
    for role, program in job.programs.items():
        units = (each for each in program.units if each.output not in objects)
        compiling = (complaint_of(each.command, _shown_to(each, job)) for each in units)
        complaints = filter(None, chain(compiling, map(complaint_of, program.linking)))
        complaint = "\n".join(faults[role]) or next(complaints, "")
        programs[role] = NotBuilt(complaint) if complaint else folder / program.path
    return programs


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
