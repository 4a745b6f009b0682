"""Carries out a job's builds. The compiler reads untrusted code, so it is watched like a server."""

from functools import cache
from pathlib import Path

from autograder.classroom.marking.job import Job
from autograder.classroom.marking.recipe import Command
from autograder.errors import Failure, Unavailable
from autograder.judge import NotBuilt
from autograder.observe.process import Process
from autograder.rig.patience import MEMORY_BYTES, Clock, Patience
from autograder.rig.rig import DESCRIPTORS
from autograder.toolchain import blames_the_machine, encoding_fault, tidy

STEP_SECONDS = 120.0
ENVIRONMENT = {"PWD": "/proc/self/cwd"}  # as under Bazel: no folder gets into the debug information


def lay_out(tree: dict[str, bytes], commands: list[Command], folder: Path) -> None:
    """Writes the files, and makes the folders that the commands will write to."""
    outputs = [command[command.index("-o") + 1] for command in commands if "-o" in command]
    for name in [*tree, *outputs]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
    for name, content in tree.items():
        (folder / name).write_bytes(content)


def build(job: Job, folder: Path) -> dict[str, Path | NotBuilt]:
    """Raises Unavailable if a build failed for any reason but the source code."""
    for name, content in job.tree.items():
        if fault := encoding_fault(name, content):
            return dict.fromkeys(job.builds, NotBuilt(fault))
    lay_out(job.tree, [each for role in job.builds.values() for each in role.commands], folder)
    complaint_of = cache(lambda command: _run(command, folder))
    programs: dict[str, Path | NotBuilt] = {}
    for role, steps in job.builds.items():
        complaint = next(filter(None, map(complaint_of, steps.commands)), "")
        programs[role] = NotBuilt(complaint) if complaint else folder / steps.program
    return programs


def _run(command: Command, folder: Path) -> str:
    """Returns nothing if it succeeds."""
    process = Process(command, folder, DESCRIPTORS, ENVIRONMENT)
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
    if status and (blames_the_machine(said) or not said):
        raise Unavailable(f"{command[0]} failed, and perhaps not because of the C++:\n{said}")
    return said if status else ""
