"""The cache of what is compiled outside Bazel, for class grading and the benchmarks.

An object is kept under a digest of its command, source and headers. What is handed in for grading
is never compiled here, so nobody can put anything in the cache for somebody else.
"""

import os
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from autograder.build.action_graph import Command
from autograder.build.machine_faults import machine_fault
from autograder.build.messages import tidy
from autograder.build.recipe import Program, Unit
from autograder.course.sources import write_tree
from autograder.errors import Unavailable
from autograder.model.digests import digest
from autograder.paths import ENVIRONMENT, cache_folder
from autograder.system.process import compiler_environment

type Tree = Mapping[str, bytes]

AS_UNDER_BAZEL = {"PWD": "/proc/self/cwd"}  # No folder's name gets into the debug information.


class CompileError(Exception):
    """The source is at fault. The message is the compiler's."""


def compiled(unit: Unit, tree: Tree) -> bytes | None:
    place = _place(unit, tree)
    return place.read_bytes() if place.exists() else None


def compile_ahead(units: Iterable[Unit], tree: Tree, jobs: int) -> None:
    places = {unit: _place(unit, tree) for unit in units}
    if not (wanted := [unit for unit, place in places.items() if not place.exists()]):
        return
    with _scratch(tree, [unit.command for unit in wanted]) as folder:

        def make(unit: Unit) -> None:
            _run(unit.command, folder)
            (folder / unit.output).replace(places[unit])

        with ThreadPoolExecutor(jobs) as pool:
            list(pool.map(make, wanted))


def linked(program: Program, tree: Tree) -> Path:
    compile_ahead(program.units, tree, len(os.sched_getaffinity(0)))
    places = {unit.output: _place(unit, tree) for unit in program.units}
    libraries = {path: tree[path] for path in program.libraries}
    result = cache_folder() / "objects" / digest(libraries, repr([places, program.linking]))
    if not result.exists():
        objects = {name: place.read_bytes() for name, place in places.items()}
        link(objects | libraries, program.linking, program.path, result)
    return result


def link(objects: Tree, commands: Sequence[Command], output: str, result: Path) -> Path:
    """Runs the commands beside the objects, and moves their `output` to `result`, in the cache."""
    with _scratch(objects, commands) as folder:
        for command in commands:
            _run(command, folder)
        return (folder / output).replace(result)


def lay_out(tree: Tree, commands: Iterable[Command], folder: Path) -> None:
    """Writes the files, and makes the folders that the commands will write to."""
    for command in commands:
        output = command[command.index("-o") + 1] if "-o" in command else command[2]  # or ar's
        (folder / output).parent.mkdir(parents=True, exist_ok=True)
    write_tree(tree, folder)


def _place(unit: Unit, tree: Tree) -> Path:
    inputs = {path: tree[path] for path in (unit.source, *unit.headers) if path in tree}
    return cache_folder() / "objects" / f"{digest(inputs, ENVIRONMENT.name, *unit.command)}.o"


@contextmanager
def _scratch(tree: Tree, commands: Iterable[Command]) -> Iterator[Path]:
    cache = cache_folder() / "objects"
    cache.mkdir(0o700, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache) as name:
        lay_out(tree, commands, Path(name))
        yield Path(name)


def _run(command: Command, folder: Path) -> None:
    env = compiler_environment(str(folder)) | AS_UNDER_BAZEL
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, check=False)
    if done.returncode:
        said = tidy(done.stderr.decode(errors="replace"))
        if fault := machine_fault(done.returncode, folder):
            raise Unavailable(f"the build failed, and not because of the C++. {fault}\n{said}")
        raise CompileError(said)
