"""Scaling: the work that one request costs as idle connections grow, by counting."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from statistics import median_low

from autograder.checks.model import foreign_waits, refuse_waits
from autograder.errors import Cause, Failure, Unavailable
from autograder.model.results import Table
from autograder.model.syscalls import WAITS
from autograder.rig import stacks
from autograder.rig.call_text import tally, typical
from autograder.rig.client import Client
from autograder.rig.crowd import Crowd
from autograder.rig.rig import Rig
from autograder.scenarios import scenario
from autograder.system import machine, procfs, stepper
from autograder.system.trace import Call

_SPARE_DESCRIPTORS = 200
_EXTRA_CALLS = 2
_EXTRA_INSTRUCTIONS = 2000  # a look at each of 10,000 connections takes more than 10,000
_EXTRA_AT_WORST = 8000  # for the dearest request of a run, or for clients that come and go
_MAX_INSTRUCTIONS = 200_000
_EXTRA_CALLS_PER_CLIENT = 10
_EXTRA_CALLS_IN_A_RUN = 5000
# Requests in a row, to meet work that is done on only some. Single-stepping is the slower.
_TRACED_RUN, _STEPPED_RUN = 256, 16

_NEVER_SLEEPS = "The server does not go back to sleep, so its work for a request has no end."
_SEE_SLEEPS = Cause(
    "see_sleeps_when_idle", "The server spins. See the sleeps_when_idle check first."
)

_EVERY_REQUEST = Cause(
    "visits_every_connection",
    "The kernel names the descriptor, but the server still goes through all its connections: to "
    "find one, to drop finished ones, or to size an array.",
)
_SOME_REQUESTS = Cause(
    "occasional_sweep",
    "Now and then the server goes through all its connections. That is still a sweep. Deal with "
    "each connection when its own event comes.",
)
_EVERY_CLIENT = Cause(
    "search_when_a_client_comes_or_goes",
    "When a client comes or goes, the server goes through the other connections: to find its "
    "place, or to close the gap. Keep them by descriptor.",
)


def start_for(rig: Rig, count: int, *, traced: bool = True) -> Crowd:
    env = {} if traced else stepper.ENVIRONMENT
    rig.start(descriptors=count + _SPARE_DESCRIPTORS, traced=traced, env=env)
    return Crowd(rig)


@scenario("scaling")
def select_cost(rig: Rig) -> None:
    """With 1,000 idle connections, one request takes at most 2 more system calls than it does with
    10."""
    _count_kernel_work(rig, (10, 100, 1000))


@scenario("scaling")
def poll_cost(rig: Rig) -> None:
    """Holds 3,000 idle connections. One request then takes at most 2 more system calls than it does
    with 10."""
    _count_kernel_work(rig, (10, 100, 1000, 3000))


@scenario("scaling")
def flat_in_kernel(rig: Rig) -> None:
    """Holds 10,000 idle connections. Compared with 10 idle connections, one request takes at most 2
    more system calls, and a client that connects and leaves takes at most 10 more. In a long series
    of requests, no request makes a call for every connection."""
    machine.require_tracing()
    leaving = _copes_with_leaving(rig)
    visits: list[int] = []

    def count_a_visit() -> None:
        rig.step(f"connected, sent 64 bytes and left, beside {len(crowd.idle):,} idle connections.")
        visits.append(median_low(_calls_in(rig, lambda: _visit(rig)) for _ in range(3)))
        if visits[-1] > visits[0] + _EXTRA_CALLS_PER_CLIENT:
            raise Failure(
                f"That cost {visits[-1]:,} system calls, against {visits[0]} beside 10.",
                likely=Cause(
                    "calls_when_a_client_comes_or_goes",
                    "When a client comes or goes, some call is made for every other connection.",
                ),
            )

    crowd = start_for(rig, 10_000)
    for calls in _kernel_costs(rig, crowd, (10, 100, 1000, 10_000)):
        usual = calls
        if leaving:
            count_a_visit()

    def sixteen_requests() -> None:
        for _ in range(16):
            crowd.active.echo()
        if leaving:
            _visit(rig)

    rig.step(f"sent {_TRACED_RUN} requests beside 10,000 idle connections. Others came and went.")
    for _ in range(_TRACED_RUN // 16):
        calls = _calls_in(rig, sixteen_requests)
        if calls > 16 * usual + _EXTRA_CALLS_IN_A_RUN:
            raise Failure(
                f"Sixteen of those requests cost {calls:,} system calls. Most cost {usual} each.",
                likely=Cause(
                    "occasional_calls",
                    "Now and then, some call is made for every connection. That is still a sweep.",
                ),
            )


def _leave(rig: Rig, client: Client) -> None:
    # With no tracer, a FIN cannot be paced.
    if rig.model.arms:
        client.reset()
    else:
        client.close()


def _visit(rig: Rig) -> None:
    _leave(rig, rig.served_client())


def _copes_with_leaving(rig: Rig) -> bool:
    """One that ends or spins when a client leaves is charged for that elsewhere. It is measured
    with clients that stay."""
    server = rig.start(traced=False)
    client = rig.first_client()
    try:
        for _ in range(3):
            _visit(rig)
        _leave(rig, client)
        _visit(rig)
        server.expect_open_sockets(0)
        return server.rests()
    except Failure:
        return False


def _calls_in(rig: Rig, act: Callable[[], None]) -> int:
    server = rig.server
    _expect_rest(rig)
    mark = server.trace.mark()
    act()
    # A call for each of thousands takes longer than a spin is given. The count will show it.
    server.comes_to(server.is_asleep)
    return len(server.trace.work(mark))


def _count_kernel_work(rig: Rig, counts: Sequence[int]) -> None:
    machine.require_tracing()
    list(_kernel_costs(rig, start_for(rig, counts[-1]), counts))


def _kernel_costs(rig: Rig, crowd: Crowd, counts: Sequence[int]) -> Iterator[int]:
    """Grows the crowd to each count, and yields a request's system calls if they have not grown."""
    table = Table(
        "Kernel work for one 64-byte echo",
        ("idle connections", "system calls", "descriptors handed to the wait"),
    )
    rig.tables.append(table)
    for count in counts:
        crowd.grow_to(count)
        made = typical(_kernel_work(rig, crowd.active) for _ in range(7))
        handed = sum(call.descriptors_handed_in for call in made if call.name in WAITS)
        table.rows.append((count, calls := len(made), handed))
        table.notes.append(tally(made))
        if calls > (first := table.rows[0][1]) + _EXTRA_CALLS:
            raise Failure(
                f"Each request cost {calls:,} system calls, against {first} beside {counts[0]}.",
                likely=Cause(
                    "call_per_connection",
                    "Some call is made for every connection, on every turn of the loop.",
                ),
            )
        yield calls


def _kernel_work(rig: Rig, client: Client) -> list[Call]:
    server = rig.server
    _expect_rest(rig)
    mark = server.trace.mark()
    client.echo()
    _expect_rest(rig)
    calls = server.trace.work(mark)
    waits = [call for call in calls if call.name in WAITS]
    refuse_waits(
        foreign_waits(rig, waits),
        Cause(
            "changes_wait",
            "The server changes to another way of waiting when it has many clients. It must keep "
            "to this lab's call.",
        ),
    )
    return calls


def _expect_rest(rig: Rig) -> None:
    if not rig.server.rests():
        raise Failure(_NEVER_SLEEPS, likely=_SEE_SLEEPS)


@scenario("scaling")
def flat_in_own_code(rig: Rig) -> None:
    """Counts the instructions that the server runs outside the kernel. Let N be the count for one
    request with 10 idle connections; N must be at most 200,000. With 10,000 idle connections, a
    typical request may take N plus 10% plus 2,000, and the most expensive of 16 requests N plus 10%
    plus 8,000. Clients that connect and leave may take 10% more than with 10 idle connections, plus
    8,000."""
    machine.require_tracing()
    machine.require_descriptors(10_000 + _SPARE_DESCRIPTORS)
    table = Table(
        "The server's own work for one 64-byte echo", ("idle connections", "instructions")
    )
    rig.tables.append(table)
    leaving = _copes_with_leaving(rig)

    with _stepping(rig, 10) as server:
        usual = server.usual_request(_MAX_INSTRUCTIONS)
        if len(usual) > _MAX_INSTRUCTIONS:
            raise Failure(
                f"One request took more than {_MAX_INSTRUCTIONS:,} instructions.",
                likely=Cause(
                    "large_buffer_cleared",
                    "A very large buffer is probably cleared for every request.",
                ),
                doing=stacks.extra_work(rig.server.process, usual, []),
            )
        table.rows.append((10, len(usual)))
        turnover = server.turnover(_MAX_INSTRUCTIONS) if leaving else []

    for count in (1000, 10_000):
        with _stepping(rig, count) as server:
            steps = server.usual_request(_limit(usual, _EXTRA_INSTRUCTIONS))
            _expect_within(rig, "One request", steps, usual, _EXTRA_INSTRUCTIONS, _EVERY_REQUEST)
            table.rows.append((count, len(steps)))
            if count < 10_000:
                continue
            for _ in range(_STEPPED_RUN - _Stepped.USUAL_REQUESTS):
                steps = server.request(server.crowd.active, _limit(usual, _EXTRA_AT_WORST))
                what = "Most requests were cheap, but one"
                _expect_within(rig, what, steps, usual, _EXTRA_AT_WORST, _SOME_REQUESTS)
            if 0 < len(turnover) <= _MAX_INSTRUCTIONS:
                steps = server.turnover(_limit(turnover, _EXTRA_AT_WORST))
                _expect_within(rig, "That", steps, turnover, _EXTRA_AT_WORST, _EVERY_CLIENT)


def _limit(usual: list[int], extra: int) -> int:
    return len(usual) * 11 // 10 + extra


def _expect_within(
    rig: Rig, what: str, steps: list[int], usual: list[int], extra: int, likely: Cause
) -> None:
    if len(steps) > (limit := _limit(usual, extra)):
        raise Failure(
            f"{what} took more than {limit:,} instructions, against {len(usual):,} beside 10.",
            likely=likely,
            doing=stacks.extra_work(rig.server.process, steps, usual),
        )


class _Stepped:
    """A server that runs one instruction at a time. Each method returns their addresses, from the
    start of the program. It stops once there are more than `limit`."""

    USUAL_REQUESTS = 4

    def __init__(self, rig: Rig, crowd: Crowd) -> None:
        self.crowd = crowd
        self._rig = rig
        self._start = procfs.loaded_at(rig.server.process.pid)
        self._stepper = stepper.Stepper(_serving_thread(rig, crowd.active))
        self._run(_MAX_INSTRUCTIONS)

    def request(self, client: Client, limit: int) -> list[int]:
        patience = self._rig.server.patience()

        def answered() -> bool:
            if client.owed:
                client.expect_progress(patience, client.pull())
            return not client.owed

        client.push(64)
        return self._run(limit, answered)

    def usual_request(self, limit: int) -> list[int]:
        """The dearer of the oldest and the newest client, since a search finds one of them early.

        Each counts at the cheaper of two requests, which leaves out work that is done only once.
        """
        whole = limit + _EXTRA_AT_WORST - _EXTRA_INSTRUCTIONS  # so that such work can finish
        cheapest = []
        for client in (self.crowd.active, self.crowd.idle[-1]):
            first = self.request(client, whole)
            if len(first) > whole or len(second := self.request(client, whole)) > whole:
                return first if len(first) > whole else second
            cheapest.append(min(first, second, key=len))
        return max(cheapest, key=len)

    def turnover(self, limit: int) -> list[int]:
        """The newest client leaves, one comes, and the oldest leaves. A search meets a far end."""
        rig, idle = self._rig, self.crowd.idle
        rig.step(f"was one of three beside {len(idle):,} idle connections: two left, and one came.")
        steps: list[int] = []
        for act in (lambda: _leave(rig, idle[-1]), rig.connect, lambda: _leave(rig, idle[0])):
            act()
            steps += self._run(limit - len(steps))
            if len(steps) > limit:
                return steps
        return steps + self.request(self.crowd.active, limit - len(steps))

    def _run(self, limit: int, done: Callable[[], bool] = lambda: True) -> list[int]:
        return [address - self._start for address in self._stepper.run(limit + 1, done)]


@contextmanager
def _stepping(rig: Rig, count: int) -> Iterator[_Stepped]:
    crowd = start_for(rig, count, traced=False)
    crowd.grow_to(count)
    _expect_rest(rig)
    try:
        yield _Stepped(rig, crowd)
    except PermissionError as error:
        raise Unavailable(f"Counting instructions needs ptrace. {machine.PTRACE_REMEDY}") from error
    except ProcessLookupError as error:
        raise Failure("The thread that was serving it ended.") from error


def _serving_thread(rig: Rig, client: Client) -> int:
    """The thread that wakes most often while `client` is served. This also warms the server up."""
    before = {thread.tid: procfs.times_slept(thread.tid) for thread in rig.server.threads()}
    for _ in range(10):
        client.echo()
        _expect_rest(rig)
    return max(before, key=lambda tid: procfs.times_slept(tid) - before[tid])
