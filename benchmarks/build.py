"""Compiles the programs, optimised and straight from the reference's sources."""

import hashlib
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from autograder.course import ROOT
from benchmarks.programs import Broken

_FLAGS = ["-std=c++23", "-O2", "-DNDEBUG", "-pthread"]
_COMMON = ["labs/common/listener.cc", "labs/common/program.cc"]
_LOOP = [
    "reference/04_poll/poll_set.cc",
    "reference/05_epoll_lt/epoll_set.cc",
    "reference/09_timers/timers.cc",
    "reference/10_event_loop/event_loop.cc",
    "reference/10_event_loop/poller.cc",
]
_TCP = [
    "reference/02_nonblocking/buffer.cc",
    "reference/03_select/acceptor.cc",
    "reference/10_event_loop/tcp.cc",
]
_PROGRAMS = {
    "load": ["benchmarks/native/load.cc"],
    "server": ["labs/10_event_loop/given/server.cc", *_COMMON, *_LOOP, *_TCP],
    "uv_server": ["benchmarks/native/uv_server.cc", *_COMMON],
    "timers": ["benchmarks/native/timers.cc", *_LOOP],
    "pool": ["benchmarks/native/pool.cc", "reference/11_thread_pool/thread_pool.cc", *_LOOP],
}
_SOURCES = sorted({ROOT / source for sources in _PROGRAMS.values() for source in sources})
_FOLDERS = sorted({source.parent for source in _SOURCES})


def build() -> Path:
    """The folder that holds the programs. It is named after all that went into them."""
    headers = sorted(header for folder in _FOLDERS for header in folder.glob("*.h"))
    digest = hashlib.sha256(f"{os.environ['LAB_ENV']} {os.environ['LAB_MAINTAINER_ENV']}".encode())
    for path in [Path(__file__), *_SOURCES, *headers]:
        digest.update(path.read_bytes())
    folder = Path(os.environ["LAB_CACHE"]) / "benchmarks" / digest.hexdigest()[:10]
    folder.mkdir(parents=True, exist_ok=True)
    if not all((folder / name).exists() for name in _PROGRAMS):
        print("benchmarks: compiling", file=sys.stderr)
        with TemporaryDirectory(dir=folder) as scratch:
            _build_in(Path(scratch))
            for name in _PROGRAMS:
                Path(scratch, name).replace(folder / name)
    return folder


def _build_in(folder: Path) -> None:
    libuv = Path(os.environ["LAB_MAINTAINER_ENV"])
    includes = [*(f"-I{each}" for each in [ROOT, *_FOLDERS]), f"-idirafter{libuv}/include"]
    libraries = ["-Wl,--as-needed", f"{libuv}/lib/libuv.so", f"-Wl,-rpath,{libuv}/lib"]
    objects = {source: folder / f"{number}.o" for number, source in enumerate(_SOURCES)}
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as jobs:
        list(jobs.map(lambda each: _gxx(*includes, "-c", each, "-o", objects[each]), _SOURCES))
    for name, sources in _PROGRAMS.items():
        _gxx(*(objects[ROOT / source] for source in sources), *libraries, "-o", folder / name)


def _gxx(*arguments: str | Path) -> None:
    compiler = Path(os.environ["LAB_ENV"]) / "bin" / "g++"
    if subprocess.run([compiler, *_FLAGS, *arguments], check=False).returncode != 0:
        raise Broken("the programs did not compile, for the reason above.")
