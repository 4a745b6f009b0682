"""Compiles what is measured: optimised, and without the checks' assertions and stack tracing."""

import hashlib
import os
import re
import subprocess
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from autograder.bench.programs import Broken, Unwritten
from autograder.build.bazel import Source
from autograder.build.machine_faults import SHOW_SIGNALS, machine_fault
from autograder.build.toolchain import tidy
from autograder.course.labs import with_earlier
from autograder.course.restoring import pristine
from autograder.errors import Unavailable
from autograder.model.lab import Lab
from autograder.paths import ENVIRONMENT, ROOT, TOOLS, cache_folder
from autograder.system.process import compiler_environment

NATIVE = "autograder/bench/native"

_FLAGS = ["-std=c++23", "-O2", "-DNDEBUG", "-pthread", "-iquote", "."]
_FAULT = re.compile("error|undefined reference|multiple definition")
_COMMON = ["labs/common/listener.cc", "labs/common/program.cc"]


def generator(name: str) -> Path:
    try:
        return _program([f"{NATIVE}/{name}.cc"], [], [], [])
    except Broken as error:
        raise Unavailable(f"{NATIVE}/{name}.cc: {error}") from error


def peer(name: str, library: str, environment: Path) -> Path:
    linking = [f"{environment}/lib/lib{library}.so", f"-Wl,-rpath,{environment}/lib"]
    main = f"{NATIVE}/peers/{name}.cc"
    return _program([main, *_COMMON], [], [f"-idirafter{environment}/include"], linking)


def on_lab(lab: Lab, source: Source, main: str = "") -> Path:
    """The lab's server; or `main`, on the lab's code."""
    folders = [
        each.package(reference=source is Source.REFERENCE or (bool(source.value) and each != lab))
        for each in reversed(with_earlier(lab))
    ]
    if source is not Source.REFERENCE and not _is_begun(lab):
        raise Unwritten(f"lab {lab.number} is not begun.")
    own = f"{lab.package()}/given" if "server" in lab.given else folders[0]
    parts = [path for folder in folders for path in _in(folder, "cc") if "/server.cc" not in path]
    parts += [path for name in lab.protocols for path in _in(f"labs/common/{name}", "cc")]
    libraries = [f"-l{name}" for each in with_earlier(lab) for name in each.libraries]
    return _program([main or f"{own}/server.cc", *parts, *_COMMON], folders, [], libraries)


def _is_begun(lab: Lab) -> bool:
    pairs = ((ROOT / lab.package() / name, pristine(lab, name)) for name in lab.files)
    return any(_content(ours) != _content(starter) for ours, starter in pairs)


def _content(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""


def _in(folder: str, suffix: str) -> list[str]:
    return sorted(str(path.relative_to(ROOT)) for path in ROOT.glob(f"{folder}/[!.]*.{suffix}"))


def _program(
    sources: Sequence[str], folders: Sequence[str], options: Sequence[str], linking: Sequence[str]
) -> Path:
    def compiled(source: str) -> Path:
        """A lab's part sees only the labs before it, so that later labs can share its object."""
        own = os.path.dirname(source)
        is_given = own.startswith("labs/common")
        seen = [] if is_given else folders[folders.index(own) if own in folders else 0 :]
        near = [own, "labs/common/**", *([f"{NATIVE}/**"] if NATIVE in own else []), *seen]
        headers = [path for folder in near for path in _in(folder, "h")]
        search = [] if is_given else [*options, *(f"-I{each}" for each in seen)]
        return _made([*search, "-c", source], [source, *headers])

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as jobs:
        objects = list(jobs.map(compiled, sources))
    return _made([*map(str, objects), *linking], [])


def _made(arguments: Sequence[str], inputs: Sequence[str]) -> Path:
    """The compiler's output, kept in the cache under a digest of all that went into it."""
    words = [ENVIRONMENT.name, *_FLAGS, *arguments]
    digest = hashlib.sha256(repr([words, [_content(ROOT / name) for name in inputs]]).encode())
    output = cache_folder() / "bench" / digest.hexdigest()[:24]
    if output.exists():
        return output
    output.parent.mkdir(exist_ok=True)
    with TemporaryDirectory(dir=output.parent) as scratch:
        done = subprocess.run(
            [TOOLS / "g++", *SHOW_SIGNALS, *_FLAGS, *arguments, "-o", f"{scratch}/made"],
            cwd=ROOT,
            env=compiler_environment(scratch),
            capture_output=True,
            errors="replace",
            check=False,
        )
        if done.returncode:
            said = tidy(done.stderr)
            if fault := machine_fault(done.returncode, Path(scratch)):
                raise Unavailable(f"the build failed, and not because of the C++. {fault}\n{said}")
            first = next((line for line in said.splitlines() if _FAULT.search(line)), said)
            raise Broken(f"it does not compile: {first}")
        Path(scratch, "made").replace(output)
    return output
