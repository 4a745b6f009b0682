"""Scaling: the work that one request costs as idle connections grow, by counting."""

from collections.abc import Sequence
from statistics import median_low

from autograder.checks.model import foreign_waits, refuse_waits
from autograder.errors import Cause, Failure, Unavailable
from autograder.model.results import Table
from autograder.model.syscalls import WAITS
from autograder.rig import stacks
from autograder.rig.client import Client
from autograder.rig.crowd import Crowd
from autograder.rig.rig import Rig
from autograder.scenarios import scenario
from autograder.system import machine, procfs, stepper

_SPARE_DESCRIPTORS = 200
_EXTRA_CALLS = 2
_EXTRA_INSTRUCTIONS = 2000  # a look at each of 10,000 connections takes more than 10,000
_MAX_INSTRUCTIONS = 200_000

_NEVER_SLEEPS = "The server does not go back to sleep, so its work for a request has no end."
_SEE_SLEEPS = Cause(
    "see_sleeps_when_idle", "The server spins. See the sleeps_when_idle check first."
)


def start_for(rig: Rig, count: int, *, traced: bool = True) -> Crowd:
    env = {} if traced else stepper.ENVIRONMENT
    rig.start(descriptors=count + _SPARE_DESCRIPTORS, traced=traced, env=env)
    return Crowd(rig)


@scenario("scaling")
def select_cost(rig: Rig) -> None:
    """Makes at most 2 more system calls for a request with 1,000 idle connections than with 10."""
    _count_kernel_work(rig, (10, 100, 1000))


@scenario("scaling")
def poll_cost(rig: Rig) -> None:
    """Holds 3,000 idle connections. A request takes at most 2 more system calls than with 10."""
    _count_kernel_work(rig, (10, 100, 1000, 3000))


@scenario("scaling")
def flat_in_kernel(rig: Rig) -> None:
    """Holds 10,000 idle connections. A request takes at most 2 more system calls than with 10."""
    _count_kernel_work(rig, (10, 100, 1000, 10_000))


def _count_kernel_work(rig: Rig, counts: Sequence[int]) -> None:
    machine.require_tracing()
    crowd = start_for(rig, counts[-1])
    table = Table(
        "Kernel work for one 64-byte echo",
        ("idle connections", "system calls", "descriptors handed to the wait"),
    )
    rig.tables.append(table)
    for count in counts:
        crowd.grow_to(count)
        costs = [_kernel_work(rig, crowd.active) for _ in range(7)]
        calls, handed = map(median_low, zip(*costs, strict=True))
        table.rows.append((count, calls, handed))
        if calls > (first := table.rows[0][1]) + _EXTRA_CALLS:
            raise Failure(
                f"Each request cost {calls:,} system calls, against {first} beside {counts[0]}.",
                likely=Cause(
                    "call_per_connection",
                    "Some call is made for every connection, on every turn of the loop.",
                ),
            )


def _kernel_work(rig: Rig, client: Client) -> tuple[int, int]:
    server = rig.server
    _expect_rest(rig)
    mark = server.trace.mark()
    client.echo()
    _expect_rest(rig)
    calls = server.trace.calls(mark)
    waits = [call for call in calls if call.name in WAITS]
    refuse_waits(
        foreign_waits(rig, waits),
        Cause(
            "changes_wait",
            "The server changes to another way of waiting when it has many clients. It must keep "
            "to this lab's call.",
        ),
    )
    return len(calls), sum(call.descriptors_handed_in for call in waits)


def _expect_rest(rig: Rig) -> None:
    if not rig.server.rests():
        raise Failure(_NEVER_SLEEPS, likely=_SEE_SLEEPS)


@scenario("scaling")
def flat_in_own_code(rig: Rig) -> None:
    """A request takes at most 10% plus 2,000 more instructions of its own beside 10,000 idle
    connections than beside 10 (where it takes at most 200,000)."""
    machine.require_tracing()
    machine.require_descriptors(10_000 + _SPARE_DESCRIPTORS)
    table = Table(
        "The server's own work for one 64-byte echo", ("idle connections", "instructions")
    )
    rig.tables.append(table)
    limit = _MAX_INSTRUCTIONS
    usual: list[int] = []
    for count in (10, 1000, 10_000):
        crowd = start_for(rig, count, traced=False)
        crowd.grow_to(count)
        steps = _instructions(rig, crowd, limit)
        if len(steps) > limit:
            against = f", against {table.rows[0][1]:,} beside 10" if table.rows else ""
            raise Failure(
                f"One request took more than {limit:,} instructions{against}.",
                likely=Cause(
                    "visits_every_connection",
                    "The kernel names the descriptor, but the server still goes through "
                    "all its connections: to find one, to drop finished ones, or to size an array.",
                )
                if table.rows
                else Cause(
                    "large_buffer_cleared",
                    "A very large buffer is probably cleared for every request.",
                ),
                doing=stacks.extra_work(rig.server.process, steps, usual),
            )
        if not table.rows:
            usual, limit = steps, len(steps) * 11 // 10 + _EXTRA_INSTRUCTIONS
        table.rows.append((count, len(steps)))


def _instructions(rig: Rig, crowd: Crowd, limit: int) -> list[int]:
    """The dearer of the oldest and the newest client, since a search finds one of them early.

    Each counts at its cheapest of three requests, which leaves out work that is done only once.
    Returns the instructions' addresses, from the start of the program.
    """
    server = rig.server
    _expect_rest(rig)
    try:
        counter = stepper.Stepper(_serving_thread(rig, crowd.active))
        counter.run(_MAX_INSTRUCTIONS, lambda: True)

        def request(client: Client) -> list[int]:
            patience = server.patience()

            def answered() -> bool:
                if client.owed:
                    client.expect_progress(patience, client.pull())
                return not client.owed

            client.push(64)
            return counter.run(limit + 1, answered)

        clients = (crowd.active, crowd.idle[-1])
        dearest = max(
            (min((request(each) for _ in range(3)), key=len) for each in clients), key=len
        )
    except PermissionError as error:
        raise Unavailable(f"Counting instructions needs ptrace. {machine.PTRACE_REMEDY}") from error
    except ProcessLookupError as error:
        raise Failure("The thread that was serving it ended.") from error
    start = procfs.loaded_at(server.process.pid)
    return [address - start for address in dearest]


def _serving_thread(rig: Rig, client: Client) -> int:
    """The thread that wakes most often while `client` is served. This also warms the server up."""
    before = {thread.tid: procfs.times_slept(thread.tid) for thread in rig.server.threads()}
    for _ in range(10):
        client.echo()
        _expect_rest(rig)
    return max(before, key=lambda tid: procfs.times_slept(tid) - before[tid])
