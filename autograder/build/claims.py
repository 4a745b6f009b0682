"""Compiles and runs a claim: one small C++ file that puts a question to the kernel."""

import subprocess
import tempfile
from pathlib import Path

from autograder.build import cross, objects
from autograder.course.editions import matching
from autograder.course.labs import all_labs
from autograder.errors import Unavailable, naming_the_file
from autograder.model.digests import digest
from autograder.model.lab import Lab
from autograder.paths import ENVIRONMENT, ROOT, TOOLS, cache_folder, mingw_folder
from autograder.system import windows
from autograder.system.process import ENGLISH, describe_exit

CANNOT_RUN_HERE = 77  # the exit status of claim::need(), in labs/common/claims/claim.h
SECONDS = 60


def output_of(source: Path) -> str:
    """Raises Unavailable, with the reason, unless it runs to its end."""
    labs = (each for each in all_labs() if source.is_relative_to(ROOT / each.package()))
    try:
        if lab := next((each for each in labs if each.is_for_windows), None):
            done = windows.run(built_for_windows(lab, source), capture=True, seconds=SECONDS)
        else:
            done = _run(_built(source))
    except subprocess.TimeoutExpired:
        raise Unavailable(f"It had not finished after {SECONDS} s.") from None
    if done.returncode == CANNOT_RUN_HERE:
        raise Unavailable(done.stderr.strip())
    if done.returncode:
        raise Unavailable(f"It {describe_exit(done.returncode)}\n{done.stderr}".strip())
    return done.stdout


def _run(program: Path) -> subprocess.CompletedProcess[str]:
    with tempfile.TemporaryDirectory() as folder:
        return subprocess.run(
            [program],
            cwd=folder,
            env=ENGLISH,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=SECONDS,
            check=False,
        )


def built_for_windows(lab: Lab, source: Path) -> Path:
    """It may include the headers of the lab's claims, and of labs/common/windows."""
    cross.prepare(lab)
    name = str(source.relative_to(ROOT))
    tree = _read(name, ["labs/common/windows/*.h", f"{lab.package()}/claims/*.h"])
    compiling = (str(mingw_folder() / "bin" / cross.COMPILER), "-std=c++23", "-I.", name)
    return _linked(tree, (*compiling, "-static", "-lws2_32", "-o", "claim.exe"))


def _built(source: Path) -> Path:
    name, lab = str(source.relative_to(ROOT)), source.parent.parent.relative_to(ROOT)
    headers = ["labs/common/*.h", "labs/common/claims/*.h", f"{lab}/claims/*.h", f"{lab}/given/*.h"]
    tree = _read(name, headers)
    # given/ may include the student's headers. They are empty here, and the claim has stand-ins.
    tree |= {each.name: b"" for each in matching(ROOT, [f"{lab}/*.h"])}
    compiling = (str(TOOLS / "g++"), "-std=c++23", "-I.", f"-isystem{ENVIRONMENT}/include", name)
    libraries = (f"-L{ENVIRONMENT}/lib", f"-Wl,-rpath,{ENVIRONMENT}/lib,--as-needed", "-luring")
    return _linked(tree, (*compiling, *libraries, "-o", "claim"))


def _read(name: str, headers: list[str]) -> dict[str, bytes]:
    with naming_the_file():
        tree = {str(e.relative_to(ROOT)): e.read_bytes() for e in matching(ROOT, [name, *headers])}
    if name not in tree:
        raise Unavailable(f"{name} is missing.")
    return tree


def _linked(tree: dict[str, bytes], command: tuple[str, ...]) -> Path:
    program = cache_folder() / "objects" / digest(tree, *command)
    try:
        return program if program.exists() else objects.link(tree, [command], command[-1], program)
    except objects.CompileError as error:
        raise Unavailable(f"It does not compile:\n{error}") from error
