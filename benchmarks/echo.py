"""Lab 10's echo server beside one on libuv: CPU for each echo, and memory for each connection."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from autograder.observe.procfs import exact_resident_bytes
from benchmarks.pairing import Round, Row, interleave, summarise
from benchmarks.programs import Figures, on_cores, started


def cpu(programs: Path, quick: bool) -> Iterator[Row]:
    starts, rounds, count = (1, 2, 200) if quick else (8, 8, 2500)
    for id, idle, active in [("echo_one", 10 if quick else 1000, 1), ("echo_many", 0, 100)]:
        # An echo costs several times as much across cores, so the scheduler is given no choice.
        with on_cores(1):
            start = partial(_under_load, programs, idle=idle, active=active, count=count)
            pairs = interleave(start, starts=starts, rounds=rounds)
        measure = f"CPU per echo, {active} active, {idle:,} idle"
        yield summarise(pairs, "cpu", id=id, measure=measure, target=1.05)


def memory(programs: Path, quick: bool) -> Iterator[Row]:
    idle = 200 if quick else 10_000
    with on_cores(1):
        pairs = [(_held(programs, False, idle), _held(programs, True, idle)) for _ in range(2)]
    measure = f"Memory per connection, {idle:,} idle"
    yield summarise(
        pairs, "bytes", id="idle_memory", measure=measure, unit="B", target_of="ours", target=512
    )


@contextmanager
def _server(programs: Path, libuv: bool) -> Iterator[tuple[int, int]]:
    """Yields its process id and its port."""
    with started(programs / ("uv_server" if libuv else "server"), port=0) as server:
        yield server.process.pid, int(server.greeting.rpartition(":")[2])


@contextmanager
def _under_load(programs: Path, libuv: bool, **flags: int) -> Iterator[Round]:
    with (
        _server(programs, libuv) as (pid, port),
        started(programs / "load", port=port, size=64, **flags) as load,
    ):

        def one_round() -> Figures:
            before = _cpu_ns(pid)
            echoes = load.round()["verified"]
            return {"cpu": (_cpu_ns(pid) - before) / echoes, "verified": echoes}

        yield one_round


def _cpu_ns(pid: int) -> int:
    """User and kernel time. It is exact when the process is not running, as on our own core."""
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(thread.read_text().split()[0]) for thread in threads)


def _held(programs: Path, libuv: bool, idle: int) -> Figures:
    """How much the server grows. The kernel's memory for the sockets is not counted."""
    with _server(programs, libuv) as (pid, port):
        before = exact_resident_bytes(pid)
        with started(programs / "load", port=port, size=64, idle=idle, active=0) as load:
            grown = exact_resident_bytes(pid) - before
            # A second echo on each shows that the server really was holding them all.
            return {"bytes": grown / idle, "verified": load.round()["verified"]}
