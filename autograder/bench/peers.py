"""Experiment 8: the runtime of labs 09 to 11 beside libuv, libevent and Node."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from autograder.bench import compiling
from autograder.bench.echoes import CPU, timed_rounds
from autograder.bench.findings import Experiment, Measure
from autograder.bench.programs import Command, last_cores, measuring
from autograder.bench.running import Run
from autograder.bench.servers import EchoServer, lab_numbered, most_clients, under_load
from autograder.course import ROOT
from autograder.extras import installed
from autograder.observe import procfs

MEMORY = Measure("memory", "Memory for an idle connection", "bytes")
FEW_TIMERS = Measure("timers_few", "CPU for one of 1,000 timers", "ns")
MANY_TIMERS = Measure("timers_many", "CPU for one of 1,000,000 timers", "ns")
ONE_JOB = Measure("pool_one", "Pool round trip, one job in flight", "ns")
MANY_JOBS = Measure("pool_many", "Pool round trip, 1,000 in flight", "ns")

_OURS = "this loop"
_STEPS = {"arm": "arm", "arm_cached": "arm, cached", "cancel": "cancel", "fire": "fire"}


def _sides(run: Run, environment: Path, part: str, *, libevent: str = "") -> dict[str, Command]:
    """`part` is server, bare, timers or pool; `libevent` is another for it to run in its place."""
    folder = f"{compiling.NATIVE}/peers"
    main = "" if part == "server" else f"{folder}/our_{part}.cc"
    makers: dict[str, Callable[[], Command]] = {
        _OURS: lambda: [
            compiling.on_lab(lab_numbered("11" if part == "pool" else "10"), run.source, main)
        ],
        "libuv": lambda: [compiling.peer(f"uv_{part}", "uv", environment)],
        "libevent": lambda: [compiling.peer(f"ev_{libevent or part}", "event_core", environment)],
        "Node": lambda: [environment / "bin/node", ROOT / folder / "node_peer.js", part],
    }
    lacking = {"pool": "libevent", "bare": "Node"}.get(part)
    return run.prepare({name: make for name, make in makers.items() if name != lacking})


def _echo(run: Run, load: Path, command: Command) -> None:
    idle = min(10 if run.quick else 1000, most_clients())
    with under_load(EchoServer(command), load) as (server, clients):
        # Node's compiler needs this long to warm up.
        run.checked(clients.round(clients=100, active=100, count=100 if run.quick else 10_000))
        timed_rounds(run, "100 busy", server, clients, 100, 3)
        clients.round(clients=idle, count=0)
        timed_rounds(run, "1 of 1,000", server, clients, 1, 3)


def _memory(run: Run, load: Path, case: str, command: Command) -> None:
    size = min(500 if run.quick else 10_000, most_clients())
    with under_load(EchoServer(command), load) as (server, clients):
        clients.round(clients=1)
        before = procfs.exact_resident_bytes(server.process.pid)
        run.checked(clients.round(clients=size, active=size, count=size))
        run.record(MEMORY, case, (procfs.exact_resident_bytes(server.process.pid) - before) / size)


def _timers(run: Run, measure: Measure, flags: dict[str, int], command: Command) -> None:
    with measuring(command, last_cores(1), **flags) as side:
        if measure is FEW_TIMERS:
            run.checked(side.round())
        figures = run.checked(side.round())
    for step, case in _STEPS.items():
        run.record(measure, case, figures[step])


def _pool(run: Run, command: Command) -> None:
    # One core shows the work that a trip takes. Two add contention, and wake-ups across cores.
    for cores in dict.fromkeys(tuple(last_cores(count)) for count in (1, 2)):
        for measure, in_flight, count in ((ONE_JOB, 1, 1000), (MANY_JOBS, 1000, 20_000)):
            flags = {"threads": 4, "in_flight": in_flight, "count": 1000 if run.quick else count}
            with measuring(command, cores, **flags) as side:
                _, *rounds = (run.checked(side.round()) for _ in range(3))
            for figures in rounds:
                run.record(measure, "2 cores" if cores[1:] else "1 core", figures["round_trip"])


def _peers(run: Run) -> None:
    sides = partial(_sides, run, installed("peers"))
    load = compiling.generator("load")
    few = {"live": 1000, "batches": 2 if run.quick else 10, "span_ms": 5}
    many = {"live": 2000 if run.quick else 1_000_000, "batches": 1, "span_ms": 100}
    run.interleave(sides("timers"), partial(_timers, run, MANY_TIMERS, many), most=2)
    run.interleave(sides("server"), partial(_memory, run, load, "as a stream"), most=2)
    run.interleave(sides("bare"), partial(_memory, run, load, "as a watcher"), most=2)
    run.interleave(sides("timers"), partial(_timers, run, FEW_TIMERS, few), most=9, until=0.7)
    run.interleave(sides("pool"), partial(_pool, run), most=9, until=0.85)
    run.interleave(sides("server", libevent="bare"), partial(_echo, run, load), most=15)


PEERS = Experiment(
    8,
    "peers",
    "How does the loop compare with libuv, libevent and Node?",
    "An echo is as in experiments 1 and 2. A stream is a TcpStream, uv_tcp_t, bufferevent or "
    "net.Socket; a watcher only reports readiness, and is how libevent does the echo. To arm, each "
    "reads the clock; in 'cached', libuv and libevent use the time of their last wake-up. A pool "
    "has 4 threads and empty jobs, but Node's is fs.access, and libevent has none.",
    "",
    (CPU, MEMORY, FEW_TIMERS, MANY_TIMERS, ONE_JOB, MANY_JOBS),
    _peers,
    compared=_OURS,
)
