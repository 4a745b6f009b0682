"""The reference tree's object files, compiled outside the sandbox and kept in the cache.

A job is given one when its own source and headers are the same, byte for byte. Nothing that a
student wrote is ever compiled here, so nobody can put anything in the cache for somebody else.
"""

import subprocess
import tempfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from autograder.build.toolchain import tidy
from autograder.classroom.marking import compiling
from autograder.classroom.marking.recipe import Unit
from autograder.classroom.records import Files, digest
from autograder.errors import Unavailable
from autograder.paths import ENVIRONMENT, cache_folder
from autograder.system.process import compiler_environment


def _place(unit: Unit, tree: Files) -> Path:
    folders = tuple(f"{folder}/" for folder in unit.sees)
    headers = [path for path in tree if path.startswith(folders) and path.endswith(".h")]
    if "/tests/" not in unit.source:
        headers = [path for path in headers if "/tests/" not in path]
    inputs = {path: tree[path] for path in (unit.source, *headers)}
    key = digest(inputs, ENVIRONMENT.name, *unit.command)
    return cache_folder() / "objects" / f"{key}.o"


def compiled(unit: Unit, tree: Files) -> bytes | None:
    place = _place(unit, tree)
    return place.read_bytes() if place.exists() else None


def compile_ahead(units: Iterable[Unit], tree: Files, jobs: int) -> None:
    places = {unit: _place(unit, tree) for unit in units}
    if not (wanted := [unit for unit, place in places.items() if not place.exists()]):
        return
    cache = places[wanted[0]].parent
    cache.mkdir(0o700, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache) as name:
        folder = Path(name)
        compiling.lay_out(tree, [unit.command for unit in wanted], folder)
        env = compiler_environment(name) | compiling.ENVIRONMENT

        def make(unit: Unit) -> None:
            done = subprocess.run(
                unit.command, cwd=folder, env=env, capture_output=True, check=False
            )
            if done.returncode:
                said = tidy(done.stderr.decode(errors="replace"))
                raise Unavailable(f"the reference does not compile:\n{said}")
            (folder / unit.output).replace(places[unit])

        with ThreadPoolExecutor(jobs) as pool:
            list(pool.map(make, wanted))
