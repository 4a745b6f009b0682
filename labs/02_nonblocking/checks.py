"""Lab 02's own checks: a server that asks instead of waiting, and what the asking burns."""

import time
from itertools import pairwise

from autograder.checks.model import refuse_waits, take_sample
from autograder.checks.scaling import start_for
from autograder.errors import Cause, Failure
from autograder.model.results import Table
from autograder.model.syscalls import EPOLL_WAITS, READS, WAITS
from autograder.rig.call_text import tally, typical
from autograder.rig.rig import Rig
from autograder.scenarios import scenario
from autograder.system import machine, procfs
from autograder.system.trace import Call

_CALLS_PER_CONNECTION = 3


@scenario("model")
def polls_every_socket(rig: Rig) -> None:
    """Keeps trying to read from every idle client. Never calls `select`, `poll` or epoll."""
    sample = take_sample(rig)
    rig.step(
        "was one of 12 that were connected and silent.",
        Cause(
            "does_not_poll",
            "The server does not learn of data by trying a read on each socket, as it must in "
            "this lab.",
        ),
    )
    trace = rig.server.trace
    mark = trace.mark()

    def all_were_tried() -> bool:
        calls = trace.calls(mark)
        tried = {sample.inode(call) for call in calls if call.name in READS and call.error}
        return tried >= set(sample.sockets.values())

    waits = [call for call in sample.calls if call.name in WAITS]
    refuse_waits(call for call in waits if call.name in EPOLL_WAITS or call.descriptors_handed_in)
    rig.server.wait_until(all_were_tried, "The server did not keep trying their sockets.")


@scenario("model")
def never_sleeps(rig: Rig) -> None:
    """Never sleeps, not even briefly between sweeps. The check prints how much CPU time that
    uses."""
    server = rig.start(traced=False)
    rig.first_client()
    rig.step(
        "had an echo, and then stayed silent.",
        Cause(
            "sleeps_between_sweeps",
            "Either a socket is blocking, or there is a sleep between sweeps. That trades CPU for "
            "latency, and hides this lab's lesson: leave it out.",
        ),
    )

    def cpu_seconds() -> float:
        return sum(thread.cpu_seconds for thread in server.threads())

    started, used = time.monotonic(), cpu_seconds()
    if server.rests():
        raise Failure("The server went to sleep.")
    elapsed, used = time.monotonic() - started, cpu_seconds() - used
    row = (round(elapsed * 1000), round(used * 1000), 0)
    rig.tables.append(
        Table("While nobody was sending", ("ms passed", "ms of CPU", "echoes"), [row])
    )


@scenario("scaling")
def sweep_cost(rig: Rig) -> None:
    """Holds 300 idle connections. One sweep makes at most 3 system calls for each connection."""
    machine.require_tracing()
    crowd = start_for(rig, 300)
    active = _client_descriptors(rig)
    table = Table("Work between two looks at the same client", ("idle connections", "system calls"))
    rig.tables.append(table)
    for count in (10, 100, 300):
        crowd.grow_to(count)
        sweep = _one_sweep(rig, active)
        table.rows.append((count, calls := len(sweep)))
        table.notes.append(tally(sweep))
        if calls > _CALLS_PER_CONNECTION * (count + 2):
            raise Failure(
                f"One sweep took {calls:,} system calls.",
                likely=Cause(
                    "extra_calls_per_sweep",
                    "Each sweep makes needless calls. An idle connection needs one read: set its "
                    "flags once, and do not write when nothing is owed.",
                ),
            )


def _client_descriptors(rig: Rig) -> list[int]:
    inodes = rig.server.client_sockets()
    held = (procfs.sockets(pid) for pid in rig.server.pids())
    return [fd for sockets in held for fd, inode in sockets.items() if inode in inodes]


def _one_sweep(rig: Rig, active: list[int]) -> list[Call]:
    trace = rig.server.trace
    mark = trace.mark()

    def sweeps() -> list[list[Call]]:
        calls = trace.work(mark)
        looks = (i for i, call in enumerate(calls) if call.name in READS and call.fd in active)
        return [calls[earlier:later] for earlier, later in pairwise(looks)]

    rig.server.wait_until(
        lambda: len(sweeps()) >= 3,
        "The server does not sweep its connections.",
        likely=Cause(
            "see_polls_every_socket",
            "The server does not sweep its sockets. See the polls_every_socket check first.",
        ),
    )
    return typical(sweeps())
