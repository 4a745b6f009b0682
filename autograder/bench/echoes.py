"""Experiments 1, 2 and 5: what an echo costs."""

from functools import partial
from pathlib import Path

from autograder.bench import compiling
from autograder.bench.findings import Case, Experiment, Measure
from autograder.bench.programs import Broken, Rounds, Server, beside
from autograder.bench.running import Run
from autograder.bench.servers import EchoServer, echo_servers, most_clients, under_load
from autograder.observe import counter, machine

CPU = Measure("cpu", "Server's CPU for an echo", "µs")
MEDIAN = Measure("median", "Median latency", "µs")
P99 = Measure("p99", "99th percentile latency", "µs")
CALLS = Measure("calls", "System calls for an echo")
WAKE_UPS = Measure("wake_ups", "Wake-ups for an echo")
WAITS = Measure("epoll_wait", "epoll_wait calls for an echo")
CHANGES = Measure("epoll_ctl", "epoll_ctl calls for an echo")

_ROUND_NS = 40e6
_FEWEST_ECHOES = 10
_TRACED_WORKERS = 16
_COUNTING_SECONDS = 20


def timed_rounds(run: Run, case: Case, server: Server, load: Rounds, active: int, n: int) -> None:
    """A warm-up finds how many echoes make a round. Then `n` rounds are recorded."""
    count = max(active, _FEWEST_ECHOES)
    warm_up = run.checked(load.round(active=active, count=count))
    count = max(count, int(count * _ROUND_NS / (4 if run.quick else 1) / warm_up["elapsed"]))
    before = server.cpu_ns()
    for _ in range(n):
        figures = run.checked(load.round(count=count))
        after = server.cpu_ns()
        run.record(CPU, case, (after - before) / count / 1000)
        run.record(MEDIAN, case, figures["median"] / 1000)
        run.record(P99, case, figures["p99"] / 1000)
        before = after


def _calls(
    run: Run, echo: EchoServer, server: Server, load: Rounds, active: int, rounds: int
) -> dict[int, float]:
    """For one echo, by number. Where each client has a worker, the first few stand for all.

    Tracing slows the server, so the clients would send again in the middle of its turn. Here each
    sends once in a round, and the next round waits until the server is asleep.
    """
    if not machine.can_trace():
        run.note(f"System calls cannot be counted. {machine.PTRACE_REMEDY}")
        return {}
    tasks = server.tasks()
    workers = tasks[1 : 1 + min(active, _TRACED_WORKERS)] if echo.has_workers else []
    with beside(server), counter.CallCounter(workers or tasks) as counting:
        for _ in range(rounds):
            load.begin(count=active)
            try:
                counting.follow(load.has_answered, _COUNTING_SECONDS, to_rest=not echo.spins)
            except TimeoutError:
                raise Broken("it does not go back to sleep after an echo.") from None
            run.checked(load.finish())
    echoes = rounds * (len(workers) or active)
    return {number: made / echoes for number, made in counting.calls.items()}


def _as_connections_grow(run: Run, sizes: list[int], *, busy: bool) -> None:
    load = compiling.generator("load")
    most = most_clients()
    sizes = sizes[:2] if run.quick else [*(each for each in sizes if each < most), most]

    def trial(echo: EchoServer) -> None:
        with under_load(echo, load) as (server, clients):
            for size in sizes:
                if size >= echo.most:
                    run.note(f"Not given {size:,} connections. {echo.why_no_more}")
                    return
                active = size if busy else 1
                run.checked(clients.round(clients=size if busy else size + 1, count=0))
                timed_rounds(run, size, server, clients, active, 1 if active > 1000 else 3)
                # A count hardly varies, and taking one is slow.
                if run.is_first_pass and (
                    calls := _calls(run, echo, server, clients, active, 1 if size > 1000 else 5)
                ):
                    run.record(CALLS, size, sum(calls.values()))

    run.interleave(echo_servers(run), trial, most=5)


def _triggers(run: Run) -> None:
    run.interleave(
        echo_servers(run, ["epoll LT", "epoll ET"]),
        partial(_small_and_large, run, compiling.generator("load")),
        most=9,
    )


def _small_and_large(run: Run, load: Path, echo: EchoServer) -> None:
    for case, flags, count in (
        ("64 bytes", {"size": 64}, 1000),
        ("1 MiB, read slowly", {"size": 2**20, "slow": 1}, 2),
    ):
        with under_load(echo, load, **flags) as (server, clients):
            run.checked(clients.round(count=count))
            cpu, woken = server.cpu_ns(), server.wake_ups()
            run.checked(clients.round())
            run.record(CPU, case, (server.cpu_ns() - cpu) / count / 1000)
            run.record(WAKE_UPS, case, (server.wake_ups() - woken) / count)
            if calls := _calls(run, echo, server, clients, 1, min(count, 10)):
                run.record(CALLS, case, sum(calls.values()))
                for measure, numbers in (
                    (WAITS, counter.EPOLL_WAITS),
                    (CHANGES, counter.EPOLL_CTL),
                ):
                    run.record(measure, case, sum(calls.get(each, 0) for each in numbers))


_SHARING = (
    "Client and server take turns on one core; the nonblocking server has another to itself. "
    "System calls are counted apart, under ptrace."
)
IDLE = Experiment(
    1,
    "idle",
    "What does one echo cost, as idle connections grow?",
    f"One client sends 64 bytes at a time. {_SHARING} The iterative server is left out: one idle "
    "connection stops it.",
    "idle connections",
    (CPU, MEDIAN, P99, CALLS),
    partial(_as_connections_grow, sizes=[10, 100, 1000, 10_000], busy=False),
)
BUSY = Experiment(
    2,
    "busy",
    "Does epoll still win when every connection is busy?",
    f"Every client sends 64 bytes, and again as soon as it has them back. {_SHARING}",
    "busy connections",
    (CPU, MEDIAN, P99, CALLS),
    partial(_as_connections_grow, sizes=[10, 100, 500, 5000], busy=True),
)
TRIGGERS = Experiment(
    5,
    "triggers",
    "What does edge triggering save, and what does it add?",
    "One client, taking turns with the server on one core. The slow reader sends all that it can, "
    "and receives at most 32 KiB a millisecond. System calls are counted apart, under ptrace.",
    "",
    (WAKE_UPS, WAITS, CHANGES, CALLS, CPU),
    _triggers,
)
