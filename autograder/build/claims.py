"""Compiles and runs a claim: one small C++ file that puts a question to the kernel."""

import subprocess
import tempfile
from pathlib import Path

from autograder.build import objects
from autograder.course.editions import matching
from autograder.errors import Unavailable, naming_the_file
from autograder.model.digests import digest
from autograder.paths import ENVIRONMENT, ROOT, TOOLS, cache_folder
from autograder.system.process import ENGLISH, describe_exit

CANNOT_RUN_HERE = 77  # the exit status of claim::need(), in labs/common/claims/claim.h
SECONDS = 60


def output_of(source: Path) -> str:
    """Raises Unavailable, with the reason, unless it runs to its end."""
    program = _built(source)
    with tempfile.TemporaryDirectory() as folder:
        try:
            done = subprocess.run(
                [program],
                cwd=folder,
                env=ENGLISH,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                errors="replace",
                timeout=SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise Unavailable(f"It had not finished after {SECONDS} s.") from None
    if done.returncode == CANNOT_RUN_HERE:
        raise Unavailable(done.stderr.strip())
    if done.returncode:
        raise Unavailable(f"It {describe_exit(done.returncode)}\n{done.stderr}".strip())
    return done.stdout


def _built(source: Path) -> Path:
    name, lab = str(source.relative_to(ROOT)), source.parent.parent.relative_to(ROOT)
    headers = ["labs/common/*.h", "labs/common/claims/*.h", f"{lab}/claims/*.h", f"{lab}/given/*.h"]
    with naming_the_file():
        tree = {str(e.relative_to(ROOT)): e.read_bytes() for e in matching(ROOT, [name, *headers])}
    # given/ may include the student's headers. They are empty here, and the claim has stand-ins.
    tree |= {each.name: b"" for each in matching(ROOT, [f"{lab}/*.h"])}
    if name not in tree:
        raise Unavailable(f"{name} is missing.")
    compiling = (str(TOOLS / "g++"), "-std=c++23", "-I.", f"-isystem{ENVIRONMENT}/include", name)
    libraries = (f"-L{ENVIRONMENT}/lib", f"-Wl,-rpath,{ENVIRONMENT}/lib,--as-needed", "-luring")
    command = (*compiling, *libraries, "-o", "claim")
    program = cache_folder() / "objects" / digest(tree, *command)
    try:
        return program if program.exists() else objects.link(tree, [command], "claim", program)
    except objects.CompileError as error:
        raise Unavailable(f"It does not compile:\n{error}") from error
