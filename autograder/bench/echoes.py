"""Experiments 1, 2 and 5: what an echo costs."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from autograder.bench import compiling
from autograder.bench.findings import Case, Experiment, Measure
from autograder.bench.programs import Broken, Rounds, Server, beside
from autograder.bench.running import Run, Steps
from autograder.bench.servers import EchoServer, echo_servers, hand_over, most_clients, under_load
from autograder.system import counter, machine, processor

CPU = Measure("cpu", "Server's CPU for an echo", "µs")
MEDIAN = Measure("median", "Median latency", "µs")
P99 = Measure("p99", "99th percentile latency", "µs")
CALLS = Measure("calls", "System calls for an echo")
WAKE_UPS = Measure("wake_ups", "Wake-ups for an echo")
WAITS = Measure("epoll_wait", "epoll_wait calls for an echo")
CHANGES = Measure("epoll_ctl", "epoll_ctl calls for an echo")

_ROUND_NS = 25e6
_FEWEST_ECHOES = 5
_TRACED_WORKERS = 16
_COUNTING_SECONDS = 20
_MAX_COUNTED = 5000  # busy connections; counting is slow
_QUICK_TO_OPEN = 1000
_BUSY_ROUNDS = 61  # at most. These servers differ by less than one round does from the next.
_SHARES = (0.08, 0.16, 0.28, 0.5, 0.95)  # of the time, by when each size should be done


def count_for_a_round(run: Run, load: Rounds, active: int) -> int:
    """Warms the server up, and finds how many echoes last about as long as a round should."""
    count = max(active, _FEWEST_ECHOES)
    elapsed = run.checked(load.round(active=active, count=count))["elapsed"]
    # One slow start must not leave every round shorter than the tick of a spinning server's clock.
    if count == _FEWEST_ECHOES and elapsed < 2 * _ROUND_NS:
        elapsed = min(elapsed, run.checked(load.round())["elapsed"])
    return max(count, int(count * _ROUND_NS / elapsed))


def timed_round(run: Run, case: Case, server: Server, load: Rounds, count: int) -> None:
    before = server.cpu_ns()
    figures = run.checked(load.round(count=count))
    run.record(CPU, case, (server.cpu_ns() - before) / count / 1000)
    run.record(MEDIAN, case, figures["median"] / 1000)
    run.record(P99, case, figures["p99"] / 1000)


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

        def follow(done: Callable[[], bool]) -> None:
            try:
                counting.follow(done, _COUNTING_SECONDS, to_rest=not echo.spins)
            except TimeoutError:
                raise Broken("it does not go back to sleep after an echo.") from None

        follow(lambda: True)  # It may not have finished with the round before.
        counting.calls.clear()
        for _ in range(rounds):
            load.begin(count=active, patience_ms=_COUNTING_SECONDS * 1000)
            follow(load.has_answered)
            run.checked(load.finish())
    load.round(count=0, patience_ms=5000)
    echoes = rounds * (len(workers) or active)
    return {number: made / echoes for number, made in counting.calls.items()}


def _as_connections_grow(run: Run, sizes: list[int], *, busy: bool) -> None:
    load = compiling.generator("load")
    most = most_clients()
    sizes = [*(each for each in sizes if each < most), most][: 2 if run.quick else None]

    def trial(echo: EchoServer) -> Steps:
        with under_load(echo, load) as (server, clients):
            for size, share in zip(sizes, _SHARES, strict=False):
                # The last size takes about as long as all the others.
                if size >= echo.most or (size > _QUICK_TO_OPEN and not run.is_before(0.6)):
                    why = echo.why_no_more if size >= echo.most else "Allow more --seconds."
                    run.note(f"Not given {size:,} connections. {why}")
                    return
                active = size if busy else 1
                clients.round(clients=size if busy else size + 1, count=0)
                count = count_for_a_round(run, clients, active)
                rounds = 1 if size > _QUICK_TO_OPEN else 5
                if active <= _MAX_COUNTED and (
                    calls := _calls(run, echo, server, clients, active, rounds)
                ):
                    run.record(CALLS, size, sum(calls.values()))
                yield from hand_over(echo, server)
                for _ in run.repeats(_BUSY_ROUNDS if busy else 11, until=share):
                    timed_round(run, size, server, clients, count)
                    yield from hand_over(echo, server)

    run.interleave(echo_servers(run), trial)


def _triggers(run: Run) -> None:
    load = compiling.generator("load")
    servers = echo_servers(run, ["epoll LT", "epoll ET"])
    for case, flags, count in (
        ("64 bytes", {"size": 64}, 2000),
        ("8 MiB, read slowly", {"size": 8 * 2**20, "slow": 1}, 1),
    ):
        run.interleave(servers, partial(_one_client, run, load, case, flags, count))


def _one_client(
    run: Run, load: Path, case: str, flags: dict[str, int], count: int, echo: EchoServer
) -> Steps:
    with under_load(echo, load, **flags) as (server, clients):
        run.checked(clients.round(count=count))
        for _ in run.repeats(11):
            cpu, woken = server.cpu_ns(), server.wake_ups()
            run.checked(clients.round(count=count))
            run.record(CPU, case, (server.cpu_ns() - cpu) / count / 1000)
            run.record(WAKE_UPS, case, (server.wake_ups() - woken) / count)
            if calls := _calls(run, echo, server, clients, 1, 1):
                run.record(CALLS, case, sum(calls.values()))
                run.record(
                    WAITS, case, sum(calls.get(each, 0) for each in processor.THIS.epoll_waits)
                )
                run.record(CHANGES, case, calls.get(processor.THIS.epoll_ctl, 0))
            yield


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
    "and receives at most 64 KiB a millisecond. System calls are counted apart, under ptrace.",
    "",
    (WAKE_UPS, WAITS, CHANGES, CALLS, CPU),
    _triggers,
)
