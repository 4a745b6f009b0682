"""Scaling: what is left behind when clients have gone."""

from autograder.errors import Cause, Failure, Unavailable
from autograder.model.results import Table
from autograder.rig.backlog import Backlog
from autograder.rig.rig import Rig
from autograder.scenarios import scenario
from autograder.system import procfs

_ROUND = 500
_MAX_ROUNDS = 8
_BYTES_PER_CLIENT = 16  # half of the smallest block that malloc hands out


@scenario("scaling")
def no_descriptor_leak(rig: Rig) -> None:
    """Holds no more descriptors after clients have come and gone, however they left."""
    server = rig.start()
    rig.first_client().close()
    rig.step(
        "had an echo, and closed.",
        Cause("socket_not_closed", "A finished connection's socket is never closed."),
    )
    server.expect_open_sockets(0)
    before = server.descriptor_count()
    rig.step(
        "was one of 62 that came and went: closing, resetting, or leaving with bytes unread.",
        Cause(
            "descriptor_leak",
            "One of the ways in which a connection ends does not close everything that it opened.",
        ),
    )
    for i in range(60):
        client = rig.served_client()
        client.push(i % 3 * 100)
        if i % 2:
            client.reset()
        else:
            client.close()
    other = rig.served_client()
    backlog = Backlog(rig, other)
    backlog.fill()
    backlog.client.close()
    other.close()
    if not server.comes_to(lambda: server.descriptor_count() <= before):
        raise Failure(
            f"The server holds {server.descriptor_count()} descriptors, up from {before}."
        )


@scenario("scaling")
def no_memory_leak(rig: Rig) -> None:
    """Its memory stops growing while thousands of clients come and go, one at a time."""
    server = rig.start(traced=False)
    pids = server.pids()
    rig.first_client().close()
    rig.step("was one of thousands that came, had an echo and left, one at a time.")
    table = Table("Memory once they have all left", ("clients so far", "written KiB"))
    rig.tables.append(table)
    # An allocator grows in steps and then levels off. A leak grows in every round.
    level_rounds, last = 0, 0
    for round_ in range(1, _MAX_ROUNDS + 1):
        for i in range(_ROUND):
            client = rig.served_client()
            # With no tracer, a FIN cannot be paced.
            if i % 2 or rig.model.arms:
                client.reset()
            else:
                client.close()
        server.expect_open_sockets(0)
        memory = sum(map(procfs.exact_resident_bytes, pids))
        if not memory and server.process.status is None:
            raise Unavailable("This kernel has no /proc/PID/smaps_rollup. It needs Linux 4.14.")
        table.rows.append((round_ * _ROUND, memory // 1024))
        level_rounds += memory - last < _ROUND * _BYTES_PER_CLIENT
        last = memory
        if level_rounds == 2:
            return
    each = (last - table.rows[0][1] * 1024) // ((_MAX_ROUNDS - 1) * _ROUND)
    raise Failure(
        f"The server grew by about {each:,} bytes for each.",
        likely=Cause(
            "memory_leak",
            "Something is allocated for each connection or each read and never freed, or is "
            "added to a container and never removed.",
        ),
    )
