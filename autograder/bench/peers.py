"""Experiment 8: the runtime of labs 09 to 11 beside libuv, libevent and Node."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from statistics import geometric_mean

from autograder.bench import compiling
from autograder.bench.echoes import CPU, count_for_a_round
from autograder.bench.findings import Experiment, Measure
from autograder.bench.programs import Command, Figures, last_cores, measuring
from autograder.bench.running import Run, Steps
from autograder.bench.servers import EchoServer, lab_numbered, most_clients, under_load
from autograder.paths import ROOT
from autograder.system import procfs
from autograder.system.extras import installed

STREAMS = Measure("cpu_streams", "CPU for an echo, all with streams", "µs")
WATCHERS = Measure("cpu_watchers", "CPU for an echo, all with watchers", "µs")
MEMORY = Measure("memory", "Memory for an idle connection", "bytes")
FEW_TIMERS = Measure("timers_few_equal", "CPU for one of 1,000 timers", "ns")
MANY_TIMERS = Measure("timers_many_equal", "CPU for one of 1,000,000 timers", "ns")
FEW_PREPARED = Measure("timers_few", "One of 1,000 timers, peers prepared", "ns")
MANY_PREPARED = Measure("timers_many", "One of 1,000,000 timers, peers prepared", "ns")
ONE_JOB = Measure("pool_one", "Pool round trip, one job in flight", "ns")
MANY_JOBS = Measure("pool_many", "Pool round trip, 1,000 in flight", "ns")

type _EchoProgram = tuple[Command, list[Measure]]  # with the measures that it counts for

TIMER_STEPS = ("arm", "cancel", "fire")
MEAN = "geometric mean"  # of those steps
CACHED = "arm, cached"

_OURS = "this loop"
_TIMERS = (FEW_TIMERS, MANY_TIMERS, FEW_PREPARED, MANY_PREPARED)


def _sides(run: Run, environment: Path, part: str) -> dict[str, Command]:
    """`part` is server, bare, timers or pool."""
    folder = f"{compiling.NATIVE}/peers"
    main = "" if part == "server" else f"{folder}/our_{part}.cc"
    makers: dict[str, Callable[[], Command]] = {
        _OURS: lambda: [
            compiling.on_lab(lab_numbered("11" if part == "pool" else "10"), run.source, main)
        ],
        "libuv": lambda: [compiling.peer(f"uv_{part}", "uv", environment)],
        "libevent": lambda: [compiling.peer(f"ev_{part}", "event_core", environment)],
        "Node": lambda: [environment / "bin/node", ROOT / folder / "node_peer.js", part],
    }
    lacking = {"pool": "libevent", "bare": "Node"}.get(part)
    return run.prepare({name: make for name, make in makers.items() if name != lacking})


def _echo_programs(
    streams: dict[str, Command], watchers: dict[str, Command]
) -> dict[str, list[_EchoProgram]]:
    """For CPU, each has its stream. But libevent has its watcher, which is its quickest echo."""
    programs: dict[str, list[_EchoProgram]] = {}
    for measure, sides in ((STREAMS, streams), (WATCHERS, watchers)):
        for name, command in sides.items():
            is_usual = measure is (WATCHERS if name == "libevent" else STREAMS)
            measures = [CPU, measure] if is_usual else [measure]
            programs.setdefault(name, []).append((command, measures))
    return programs


def _echoes(run: Run, load: Path, programs: Sequence[_EchoProgram]) -> Steps:
    """One side's programs have a round each in its turn, so that any two can be compared."""
    with ExitStack() as stack:
        trials = [stack.enter_context(closing(_echo(run, load, *each))) for each in programs]
        for _ in zip(*trials, strict=True):
            yield


def _echo(run: Run, load: Path, command: Command, measures: Sequence[Measure]) -> Steps:
    with under_load(EchoServer(command), load) as (server, clients):
        # Node's compiler needs this long to warm up.
        run.checked(clients.round(clients=100, active=100, count=100 if run.quick else 20_000))
        for case, total, active in (("100 busy", 100, 100), ("1 of 1,000", 1000, 1)):
            clients.round(clients=min(total, most_clients()), count=0)
            count = count_for_a_round(run, clients, active)
            yield
            for _ in run.repeats(7):
                before = server.cpu_ns()
                run.checked(clients.round(count=count))
                microseconds = (server.cpu_ns() - before) / count / 1000
                for measure in measures:
                    run.record(measure, case, microseconds)
                yield


def _memory(run: Run, load: Path, case: str, command: Command) -> Steps:
    size = min(500 if run.quick else 10_000, most_clients())
    with under_load(EchoServer(command), load) as (server, clients):
        clients.round(clients=1)
        before = procfs.exact_resident_bytes(server.process.pid)
        run.checked(clients.round(clients=size, active=size, count=size))
        run.record(MEMORY, case, (procfs.exact_resident_bytes(server.process.pid) - before) / size)
    yield


def _with_prepared(sides: dict[str, Command]) -> dict[str, list[Command]]:
    """A C library is run twice: on equal work, and prepared. The others have only one way."""
    return {
        name: [command, [*command, "--prepared", "1"]]
        if name in {"libuv", "libevent"}
        else [command]
        for name, command in sides.items()
    }


def _record_steps(run: Run, measure: Measure, figures: Figures) -> None:
    for step in TIMER_STEPS:
        run.record(measure, step, figures[step])
    run.record(measure, MEAN, geometric_mean(figures[step] for step in TIMER_STEPS))


def _timers(run: Run, equal: Measure, prepared: Measure, commands: list[Command]) -> Steps:
    few = equal is FEW_TIMERS
    live = 1000 if few or run.quick else 1_000_000
    flags = {"live": live, "batches": 5 if few else 1, "span_ms": 3 if few else 100}
    with ExitStack() as stack:
        ways = [stack.enter_context(measuring(each, last_cores(1), **flags)) for each in commands]
        for way in ways * (3 * few):
            run.checked(way.round())
        yield
        for _ in run.repeats(7) if few else range(1):  # With a million, a round takes seconds.
            rounds = [run.checked(way.round()) for way in ways]
            _record_steps(run, equal, rounds[0])
            _record_steps(run, prepared, rounds[-1])
            run.record(prepared, CACHED, rounds[-1]["arm_short"])
            yield


def _pool(run: Run, measure: Measure, cores: list[int], command: Command) -> Steps:
    in_flight, count = (1, 300) if measure is ONE_JOB else (1000, 10_000)
    with measuring(command, cores, threads=4, in_flight=in_flight, count=count) as side:
        run.checked(side.round())
        yield
        for _ in run.repeats(7):
            figures = run.checked(side.round())
            run.record(measure, "2 cores" if cores[1:] else "1 core", figures["round_trip"])
            yield


def _peers(run: Run) -> None:
    if not run.prepare({_OURS: lambda: compiling.on_lab(lab_numbered("10"), run.source)}):
        return
    sides = partial(_sides, run, installed("peers"))
    load = compiling.generator("load")
    timers, pools = _with_prepared(sides("timers")), sides("pool")
    streams, watchers = sides("server"), sides("bare")
    for case, servers in (("as a stream", streams), ("as a watcher", watchers)):
        run.interleave(servers, partial(_memory, run, load, case))
    run.interleave(timers, partial(_timers, run, MANY_TIMERS, MANY_PREPARED))
    # A process keeps its luck in memory layout for life, so each is started afresh several times.
    for _ in run.repeats(9, until=0.85):
        run.interleave(_echo_programs(streams, watchers), partial(_echoes, run, load))
        run.interleave(timers, partial(_timers, run, FEW_TIMERS, FEW_PREPARED))
        # One core shows the work that a trip takes. Two add contention, and wake-ups across cores.
        for measure in (ONE_JOB, MANY_JOBS):
            for count in sorted({1, len(last_cores(2))}):
                run.interleave(pools, partial(_pool, run, measure, last_cores(count)))


PEERS = Experiment(
    8,
    "peers",
    "How does the loop compare with libuv, libevent and Node?",
    "An echo is as in experiments 1 and 2. A stream is a TcpStream, uv_tcp_t, bufferevent or "
    "net.Socket; a watcher only reports readiness. In the first table, libevent echoes with a "
    "watcher and the others with streams. "
    "To arm a timer, each reads the clock, and libuv and libevent take a handle from a free list. "
    "In 'peers prepared' those two do less: each timer has a handle of its own, and the timers "
    "that fire are armed from the time of the last wake-up, which is what 'cached' measures. "
    "A pool has 4 threads and empty jobs, but Node's is fs.access, and libevent has none. "
    "Node's timers are timed by the wall clock.",
    "",
    (CPU, STREAMS, WATCHERS, MEMORY, *_TIMERS, ONE_JOB, MANY_JOBS),
    _peers,
    compared=_OURS,
    baselines=("libuv",),
)
