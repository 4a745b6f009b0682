"""Runs scenarios in real Node."""

import atexit
import os
import shutil
import subprocess
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from autograder.order.javascript import on_clock
from autograder.order.script import Script
from autograder.paths import TOOLS
from autograder.system import extras

type Trace = tuple[str, ...]

# Without the preloaded library, busy() throws.
_VIRTUAL_CLOCK = """\
const ms = (n) => n;
const busy = (n) => require("fs").accessSync(`virtual-clock/${n}`);"""
_HUNG_SECONDS = 120


@cache
def find_node() -> Path:
    """The maintainers' Node, which is installed if need be."""
    return extras.installed("maintainers") / "bin/node"


def run(program: str, *, preload: Path | None = None) -> Trace:
    """The words that a program prints. The caller's NODE_OPTIONS and the like do not reach it."""
    with TemporaryDirectory() as folder:
        source = Path(folder) / "order.cjs"
        source.write_text(program, encoding="utf-8")
        env = {"PATH": os.environ["PATH"], "TMPDIR": folder, "LD_PRELOAD": str(preload or "")}
        done = subprocess.run(
            [find_node(), source],
            env=env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=_HUNG_SECONDS,
            check=False,
        )
    if done.returncode or done.stderr:
        raise RuntimeError(f"Node ended with status {done.returncode}:\n{done.stderr}\n{program}")
    return tuple(done.stdout.split())


def versions() -> dict[str, str]:
    node, libuv = run("console.log(process.versions.node, process.versions.uv);")
    return {"node": node, "libuv": libuv}


@cache
def _clock_library() -> Path:
    folder = Path(mkdtemp())
    atexit.register(shutil.rmtree, folder)
    compiler = TOOLS / "g++"
    source, library = Path(__file__).with_name("virtual_clock.cc"), folder / "virtual_clock.so"
    subprocess.run(
        [compiler, "-std=c++23", "-O1", "-shared", "-fPIC", source, "-o", library], check=True
    )
    return library


def traces(scripts: Sequence[Script], code: Callable[[Script, str], str] = on_clock) -> list[Trace]:
    """What Node prints for each scenario on the virtual clock, each in a process of its own."""
    find_node()  # once, before the threads all want it
    programs = [code(script, _VIRTUAL_CLOCK) for script in scripts]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return list(pool.map(partial(run, preload=_clock_library()), programs))
