"""Scaling: what is left behind when clients have gone."""

import mmap
from collections.abc import Callable

from autograder.errors import Cause, Failure, Unavailable
from autograder.model.results import Table
from autograder.rig.backlog import Backlog, bystander, catch_up
from autograder.rig.client import CHUNK, Client
from autograder.rig.recording import Event
from autograder.rig.rig import Rig
from autograder.scenarios import scenario
from autograder.system import procfs

_PAGE = mmap.PAGESIZE  # 16 or 64 KiB on some Arm machines, where a leak takes longer to show
_ROUND = 500 * _PAGE // 4096
_MAX_ROUNDS = 8
_BYTES_PER_CLIENT = 16  # half of the smallest block that malloc hands out

_BACKED_UP, _HASTY = 24, _PAGE // 32  # clients in a round of those that leave badly
_FILLER, _MAX_BACKLOG = b"x" * CHUNK, 2**20
# malloc would keep a freed backlog, and small leaks would fit in that unseen. This gives it back.
_NO_HOLES = {"GLIBC_TUNABLES": "glibc.malloc.mmap_threshold=4096:glibc.malloc.top_pad=0"}


@scenario("scaling")
def no_descriptor_leak(rig: Rig) -> None:
    """After clients have connected and left, in any way, the server has no more descriptors open
    than before."""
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
        seen = f"The server holds {server.descriptor_count()} descriptors, up from {before}."
        raise server.recording.shown_by(Failure(seen), Event("server_holds", data=0))


@scenario("scaling")
def no_memory_leak(rig: Rig) -> None:
    """The server's memory stops growing while thousands of clients connect and leave, one at a
    time, in any way."""
    _expect_no_leak_on_usual_paths(rig)
    try:
        leak = _leak_on_rare_paths(rig)
    except Failure:
        # It cannot serve those clients, which has its own checks. It may have ended, too.
        rig.start(traced=False)
    else:
        if leak:
            raise leak


def _expect_no_leak_on_usual_paths(rig: Rig) -> None:
    rig.start(traced=False)
    rig.first_client().close()
    rig.step("was one of thousands that came, had an echo and left, one at a time.")

    def come_and_go() -> int:
        for i in range(_ROUND):
            client = rig.served_client()
            # With no tracer, a FIN cannot be paced.
            if i % 2 or rig.model.arms:
                client.reset()
            else:
                client.close()
        rig.server.expect_open_sockets(0)
        return _ROUND

    table = Table("Memory once they have all left", ("clients so far", "written KiB"))
    rig.tables.append(table)
    if each := _growth(rig, table, come_and_go, _ROUND * _BYTES_PER_CLIENT):
        raise Failure(
            f"The server grew by about {each:,} bytes for each.",
            likely=Cause(
                "memory_leak",
                "Something is allocated for each connection or each read and never freed, or is "
                "added to a container and never removed.",
            ),
        )


def _growth(rig: Rig, table: Table, round_: Callable[[], int], least: int) -> int:
    """The bytes that leak for each client, or 0. `round_` returns how many came and went.

    An allocator grows in steps and then levels off. A leak grows by `least` in every round.
    """
    server = rig.server
    pids = server.pids()
    level_rounds, last, clients = 0, 0, 0
    for _ in range(_MAX_ROUNDS):
        clients += round_()
        memory = sum(map(procfs.exact_resident_bytes, pids))
        if not memory and server.process.status is None:
            raise Unavailable("This kernel has no /proc/PID/smaps_rollup. It needs Linux 4.14.")
        table.rows.append((clients, memory // 1024))
        level_rounds += memory - last < least
        last = memory
        if level_rounds == 2:
            return 0
    first_clients, first_kib = table.rows[0]
    return max(1, (last - first_kib * 1024) // (clients - first_clients))


def _leak_on_rare_paths(rig: Rig) -> Failure | None:
    server = rig.start(traced=False, env=_NO_HOLES)
    other = bystander(rig)
    rig.step(
        "was one of hundreds that left badly: with a reset or a half-close, some of them while "
        "they were still owed bytes."
    )
    # With no tracer, a FIN cannot be paced.
    endings = (
        [Client.reset]
        if rig.model.arms
        else [Client.reset, Client.half_close, _half_close_and_reset]
    )

    def come_and_go() -> int:
        for i in range(_BACKED_UP):
            client = rig.connect(narrow=True)
            _back_up(rig, client, other)
            endings[i % len(endings)](client)
            _read_to_the_end(rig, client)
        for i in range(_HASTY):
            client = rig.served_client()
            client.push(64)
            endings[i % 2 % len(endings)](client)
            _read_to_the_end(rig, client)
        server.expect_open_sockets(1 if other else 0)
        return _BACKED_UP + _HASTY

    table = Table("Memory after clients that left badly", ("clients so far", "written KiB"))
    if not (each := _growth(rig, table, come_and_go, _PAGE)):
        return None
    rig.tables.append(table)
    return Failure(
        f"The server grew by about {each:,} bytes for each.",
        likely=Cause(
            "memory_leak",
            "Something is never freed when a connection ends in one of those ways. Follow each "
            "path by which a connection is dropped, with and without bytes owed.",
        ),
    )


def _half_close_and_reset(client: Client) -> None:
    client.half_close()
    client.reset()


def _back_up(rig: Rig, client: Client, other: Client | None) -> None:
    """Sends until the server has done all that it can, and still takes no more."""
    rig.server.keep_pace()
    while client.sent < _MAX_BACKLOG:
        if not client.push(_FILLER):
            catch_up(rig, other if rig.server.spins else None)
            if not client.push(_FILLER):
                return


def _read_to_the_end(rig: Rig, client: Client) -> None:
    if client.socket.fileno() >= 0:
        patience = rig.server.patience()
        while not client.ended:
            if (moved := client.pull()) or not client.ended:
                client.expect_progress(patience, moved)
        client.reset()
