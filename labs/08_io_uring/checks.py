"""Lab 08's own checks: the kernel does the I/O, and is asked for much of it at once."""

import re
import resource
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from autograder.checks.growth import expect_system_calls, system_calls
from autograder.checks.limits import overrun
from autograder.checks.model import CLIENTS, foreign_waits, refuse_waits
from autograder.errors import Cause, Failure
from autograder.model.results import Table
from autograder.model.syscalls import ACCEPTS, READS, RING_WAITS, WRITES
from autograder.rig.backlog import Backlog
from autograder.rig.call_text import brief, tally, typical
from autograder.rig.client import Client, exchange
from autograder.rig.driver import Driver
from autograder.rig.far_end import in_flight
from autograder.rig.rig import Rig
from autograder.scenarios import scenario
from autograder.system import machine, procfs
from autograder.system.trace import Call

_COPIES = READS | WRITES | {"preadv2", "pwritev2", "sendfile"}
_MEMORY = {"brk", "mmap", "munmap", "mremap", "madvise", "mprotect"}
_BUSY, _MAX_CALLS_PER_ECHO = 500, 0.5


@contextmanager
def _watching_for_copies(rig: Rig) -> Iterator[None]:
    """Whatever else goes wrong in the block is a bug, and not the wrong model."""
    trace = rig.server.trace
    try:
        yield
    except Failure as failure:
        _refuse_copies(trace.calls())
        failure.caps = bool(failure.caps)
        raise
    _refuse_copies(trace.calls())


def _refuse_copies(calls: list[Call]) -> None:
    if call := _first_copy(calls):
        raise Failure(
            f"The server moved a client's bytes itself, with {brief(call)}.",
            likely=Cause(
                "copies_outside_ring",
                "The server copies bytes with system calls of its own. In this lab every receive "
                "and send must be a request in the ring.",
            ),
            caps=True,
        )


def _first_copy(calls: list[Call]) -> Call | None:
    """The clients are all still there, so a descriptor that was closed since was some file's."""
    closed_at = {call.fd: i for i, call in enumerate(calls) if call.name == "close"}
    for i, call in enumerate(calls):
        moved = call.name in _COPIES and call.succeeded and i > closed_at.get(call.fd, -1)
        if moved and procfs.socket_inode(call.tid, call.fd or 0):
            return call
    return None


@scenario("model")
def waits_for_completions(rig: Rig) -> None:
    """One thread serves 12 clients through `io_uring_enter`. It makes no read or write call on
    their sockets, and does not pass them to select, poll or epoll."""
    server = rig.start()
    with _watching_for_copies(rig):
        clients = [rig.first_client()]
    with _watching_for_copies(rig):
        rig.step(
            "connected while another client was idle, and sent 64 bytes.",
            Cause(
                "accept_not_renewed",
                "No accept is in flight for the next client. Each accept gives only one.",
            ),
        )
        clients += [rig.served_client() for _ in range(CLIENTS - 1)]
        rig.step(f"was one of {CLIENTS}, which took turns to send 64 bytes.")
        server.settle()
        mark = server.trace.mark()
        for client in clients:
            client.echo()
            server.settle()
    calls = server.trace.calls(mark)
    rig.likely = Cause(
        "wrong_wait",
        "The server does not have one thread that sleeps on one ring, as it must in this lab.",
    )
    refuse_waits(foreign_waits(rig, calls))
    if len(threads := {call.tid for call in calls if call.name in RING_WAITS}) != 1:
        raise Failure(f"{len(threads)} of the server's threads called io_uring_enter.")


@scenario("model")
def kernel_copies(rig: Rig) -> None:
    """Never moves a client's bytes with a read or write call, even in a long stream or after a
    short send."""
    rig.start()
    with _watching_for_copies(rig):
        other = rig.first_client()
    with _watching_for_copies(rig):
        rig.step("sent 200,000 bytes, reading as it went.")
        other.echo(200_000)
        rig.step("sent without reading until the server was backed up. Then it only read.")
        backlog = Backlog(rig, other)
        backlog.fill()
        backlog.release_at_once()
        backlog.client.collect()
        rig.server.expect_alive()


@scenario("model")
def accepts_in_the_ring(rig: Rig) -> None:
    """Accepts clients with requests in the ring, and not by calling `accept`."""
    server = rig.start()
    rig.first_client()
    rig.step("connected beside another, and sent 64 bytes.")
    rig.served_client()
    for call in server.trace.calls():
        if call.name in ACCEPTS and call.succeeded:
            raise Failure(
                f"The server took a client with {brief(call)}.",
                likely=Cause(
                    "no_accept_in_flight",
                    "No accept is in flight, or its result is not used as the new client's "
                    "descriptor.",
                ),
            )


@scenario("behaviour")
def interrupted_waits(rig: Rig) -> None:
    """Keeps working when SIGSTOP and SIGCONT interrupt its wait before any operation has
    completed."""
    server = rig.start()
    client = rig.first_client()
    rig.step(
        "sent 64 bytes, after the server had been stopped and continued while it slept.",
        Cause(
            "eintr_not_retried",
            "An interrupted wait is treated as a failure, or as a completion. It returns -EINTR, "
            "or the number that it submitted. All that was in flight still is: wait again.",
        ),
    )
    for _ in range(3):
        for _ in range(2):  # The second finds it in a wait that submitted nothing.
            server.settle()
            with server.stopped(server.process.pid):
                pass
        server.settle()
        client.echo()
    rig.expect_service()


@scenario("behaviour")
def reset_in_flight(rig: Rig) -> None:
    """Keeps working when clients reset with both a send and a receive in flight, and new clients
    connect at the same moment."""
    server = rig.start()
    other = rig.first_client()
    for _ in range(2):
        rig.step("sent without reading until the server's socket was full.")
        leaving = [Backlog(rig, other).leave_owing() for _ in range(2)]
        rig.step(
            "connected and sent 64 bytes, just as two others reset with bytes still owed to them.",
            Cause(
                "session_freed_in_flight",
                "A session is destroyed while one of its two operations is in flight. That "
                "completion then finds it gone, or finds a newcomer instead.",
            ),
            fatal=True,
        )
        with server.held(lambda: other.push(1)):
            for client in leaving:
                client.reset()
            newcomers = [rig.connect() for _ in leaving]
        exchange(server, dict.fromkeys([other, *newcomers], 64))
        for client in newcomers:
            client.close()
        rig.step(
            "reset with bytes still owed to it.",
            Cause(
                "failed_session_lingers",
                "A session that has failed is kept. It is finished once nothing is in flight, "
                "whatever it owes.",
            ),
        )
        server.expect_open_sockets(1)


@scenario("behaviour")
def accepts_stay_few(rig: Rig) -> None:
    """After it has run out of descriptors, does not ask for another accept whenever a client
    leaves."""
    server = rig.start(descriptors=64)
    settled = [rig.first_client()]
    rig.step("was one of 90, against a server with a limit of 64 descriptors.")
    overrun(rig, settled, 90)

    def accepts() -> int:
        server.expect_open_sockets(1)
        server.settle()
        return (in_flight(server.trace.tail()[1]) or Counter())["accept"]

    before = accepts()
    rig.step("was one of 40 that came and went, after the server had been out of descriptors.")
    for _ in range(20):
        rig.served_client().close()
    for client in [rig.served_client() for _ in range(20)]:
        client.close()
    if (after := accepts()) >= before + 10:
        raise Failure(
            f"The accepts in flight went up from {before} to {after}.",
            likely=Cause(
                "accept_asked_twice",
                "An accept is asked for at the end of each session, though only one was put off.",
            ),
        )


@scenario("behaviour")
def late_emfile(rig: Rig) -> None:
    """Asks again when a session ends between an accept's failure and the news of it."""
    server = rig.start()
    rig.first_client()
    server.settle()
    pid = server.process.pid
    taken = procfs.descriptors(pid)
    limit = min(set(range(len(taken) + 1)) - set(taken)) + 1
    server.recording.leave_out("how the check lowered the running server's limit on descriptors")
    with suppress(ProcessLookupError):
        resource.prlimit(pid, resource.RLIMIT_NOFILE, (limit, limit))
    rig.step(
        "connected and sent 64 bytes. Just before, another had taken the last free descriptor, "
        "and left at once.",
        Cause(
            "stale_emfile",
            "After -EMFILE, the server waits for a session to end, though one has ended since it "
            "asked for that accept. A descriptor is free already: ask again at once.",
        ),
    )
    with server.stopped(pid):
        passing = rig.connect()
        passing.half_close()
    passing.expect_close()
    server.expect_open_sockets(1)
    server.settle()
    rig.served_client()


@scenario("behaviour")
def room_made_any_way(rig: Rig) -> None:
    """Takes a client that was waiting whenever a session ends, however it does so."""
    server = rig.start(descriptors=32)
    other = rig.first_client()
    rig.step("sent without reading until the server's socket was full.")
    backlogs = [Backlog(rig, other) for _ in range(2)]
    for backlog in backlogs:
        backlog.fill()
    full, finishing = (each.client for each in backlogs)
    owed, idle = Backlog(rig, other).leave_owing(), rig.served_client()
    crowd = [rig.connect() for _ in range(32)]
    for client in crowd:
        client.push(1)

    def unanswered() -> int:
        for client in crowd:
            client.pull()
        return sum(bool(client.owed) and not client.ended for client in crowd)

    def expect_one_taken(leave: Callable[[], None]) -> None:
        server.settle()
        before = unanswered()
        leave()
        server.wait_until(lambda: unanswered() < max(before, 1), "No waiting client was taken.")

    def finish() -> None:
        finishing.half_close()
        finishing.expect_close()

    for how, leave in (
        ("reset while it was backed up", full.reset),
        ("half-closed while it was backed up, and read the rest", finish),
        ("reset with a send and a receive in flight", owed.reset),
        ("closed", idle.close),
    ):
        rig.step(
            f"was waiting for a descriptor, when another client {how}.",
            Cause(
                "accept_not_renewed",
                "After -EMFILE, some way in which a session ends does not ask for an accept. Its "
                "last completion may be a send's or a receive's.",
            ),
        )
        expect_one_taken(leave)


@scenario("scaling")
def batching(rig: Rig) -> None:
    """When 500 clients all send at once, makes at most 0.5 system calls for each echo."""
    machine.require_tracing()
    rig.start()
    clients = [rig.first_client()]
    table = Table("System calls in all, when each sends once", ("busy clients", "system calls"))
    rig.tables.append(table)
    for count in (1, 10, 100, _BUSY):
        rig.step(f"connected and sent 64 bytes, to make {count} in all.")
        clients += [rig.served_client() for _ in range(count - len(clients))]
        rig.step(
            f"was one of {count} that all sent 64 bytes in the same instant.",
            Cause(
                "submission_queue_full",
                "Requests are dropped when the submission queue is full. Submit, and then take "
                "the entry.",
            ),
        )
        made = typical(_calls_for_a_round(rig, clients) for _ in range(3))
        table.rows.append((count, len(made)))
        table.notes.append(tally(made))
    if (calls := table.rows[-1][1]) > _BUSY * _MAX_CALLS_PER_ECHO:
        raise Failure(
            f"The server made {calls:,} system calls for them.",
            likely=Cause(
                "submits_one_by_one",
                "It submits each request by itself, or submits again after each completion. "
                "Take all the completions, queue all that they lead to, and submit those together.",
            ),
        )


def _calls_for_a_round(rig: Rig, clients: list[Client]) -> list[Call]:
    server = rig.server
    server.settle()
    mark = server.trace.mark()
    with server.held(lambda: clients[0].push(64)):
        for client in clients[1:]:
            client.push(64)
    server.settle()
    if server.spins:
        raise Failure(
            "The server does not go back to sleep, so its work has no end.",
            likely=Cause(
                "see_sleeps_when_idle", "The server spins. See the sleeps_when_idle check first."
            ),
        )
    exchange(server, dict.fromkeys(clients, 0))
    server.settle()
    return [call for call in server.trace.work(mark) if call.name not in _MEMORY]


@scenario("scaling")
def ring_cost(driver: Driver) -> None:
    """A request makes no system call while the queue has room, and `wait` makes only one."""
    likely = Cause(
        "extra_ring_calls",
        "The kernel is entered more often than the header allows. A request only fills in an "
        "entry, and one call can both submit and wait.",
    )
    expect_system_calls(system_calls(driver, 4, likely), {"wait": 1}, likely)


# The optional task. The kernel says how many requests each io_uring_enter submitted, so a request
# that is made once can be told from one that is made again and again.

_REPEATS = 20
_IDLE, _MAX_IDLE_BYTES = 500, 1024
_MAX_POOL_BUFFERS = 256


def _calls_named(rig: Rig, name: str) -> list[Call]:
    return [call for call in rig.server.trace.calls() if call.name == name and not call.error]


def _submitted(rig: Rig) -> int:
    """How many requests it has submitted so far. Stopping it makes its current wait return."""
    rig.server.settle()
    with rig.server.stopped(rig.server.process.pid):
        pass
    rig.server.settle()
    return sum(max(call.result or 0, 0) for call in _calls_named(rig, "io_uring_enter"))


def _pool_size(rig: Rig) -> int:
    """How many buffers its buffer rings have room for. It must have one."""
    calls = _calls_named(rig, "io_uring_register")
    if not (rings := [each for each in calls if "IORING_REGISTER_PBUF_RING" in each.arguments]):
        raise Failure(
            "The server has not registered a ring of buffers with the kernel.",
            likely=Cause("no_buffer_ring", "There is no pool. io_uring_setup_buf_ring makes one."),
        )
    sizes = (re.search(r"ring_entries=(\d+)", each.arguments) for each in rings)
    return sum(int(found[1]) if found else _MAX_POOL_BUFFERS for found in sizes)


@scenario("model")
def one_thread_flags(rig: Rig) -> None:
    """Creates its ring with `IORING_SETUP_SINGLE_ISSUER` and `IORING_SETUP_DEFER_TASKRUN`."""
    rig.start()
    rig.first_client()
    setups = _calls_named(rig, "io_uring_setup")
    # The kernel refuses this flag unless the other is there too.
    if not any("IORING_SETUP_DEFER_TASKRUN" in call.arguments for call in setups):
        raise Failure(
            "It got its echo, but the server has no ring with IORING_SETUP_DEFER_TASKRUN.",
            likely=Cause(
                "setup_flags_missing",
                "The two flags are not both in the `flags` that io_uring_queue_init gets.",
            ),
        )


@scenario("model")
def multishot_accept(rig: Rig) -> None:
    """One accept serves many clients. A new client costs only one request, which is its receive."""
    server = rig.start()
    rig.first_client()
    before = _submitted(rig)
    rig.step(f"was one of {_REPEATS} that connected, one at a time, and sent nothing.")
    for _ in range(_REPEATS):
        rig.connect()
        server.settle()
    server.wait_until(lambda: len(server.client_sockets()) > _REPEATS, "Not all were accepted.")
    if (made := _submitted(rig) - before) > _REPEATS:
        raise Failure(
            f"The server submitted {made} requests for them. Their receives are only {_REPEATS}.",
            likely=Cause(
                "accept_for_each_client",
                "An accept is requested for each client. Make it multishot, and request another "
                "only after a completion that does not have IORING_CQE_F_MORE.",
            ),
        )


@scenario("model")
def multishot_receive(rig: Rig) -> None:
    """One receive serves many echoes. An echo costs only one request, which is its send."""
    server = rig.start()
    client = rig.first_client()
    before = _submitted(rig)
    rig.step(f"sent 64 bytes {_REPEATS} times, and waited for each echo.")
    for _ in range(_REPEATS):
        client.echo()
        server.settle()
    if (made := _submitted(rig) - before) > _REPEATS:
        raise Failure(
            f"The server submitted {made} requests for them. Their sends are only {_REPEATS}.",
            likely=Cause(
                "receive_for_each_echo",
                "A receive is requested for each echo. Make it multishot, and request another "
                "only after a completion that does not have IORING_CQE_F_MORE.",
            ),
        )


def _use_the_whole_pool(rig: Rig, client: Client) -> None:
    rig.step(
        "sent 1,024 bytes again and again: more times than the pool has buffers.",
        Cause(
            "buffer_not_returned",
            "The pool has run out, because a buffer is not put back after its bytes are used.",
        ),
    )
    for _ in range(_pool_size(rig) + 1):
        client.echo(1024)


@scenario("scaling")
def shared_buffers(rig: Rig) -> None:
    """Registers a pool of buffers, and reuses them. A client that had an echo of 3,000 bytes, and
    is now idle, takes at most 1,024 bytes of the server's memory."""
    server = rig.start()
    _use_the_whole_pool(rig, rig.first_client())
    table = Table("Memory, after every buffer has been used", ("idle clients", "written KiB"))
    rig.tables.append(table)
    rig.step(f"was one of {_IDLE} that each had an echo of 3,000 bytes, and then stayed silent.")
    memory = []
    for count in (1, _IDLE):
        for _ in range(count):
            rig.connect().echo(3000)
        server.settle()
        memory.append(procfs.exact_resident_bytes(server.process.pid))
        table.rows.append((len(server.client_sockets()), memory[-1] // 1024))
    if (each := (memory[1] - memory[0]) // _IDLE) > _MAX_IDLE_BYTES:
        raise Failure(
            f"The server grew by about {each:,} bytes for each.",
            likely=Cause(
                "idle_session_holds_memory",
                "An idle session still holds a buffer. A std::string or a Buffer keeps its memory "
                "when it becomes empty, unless you make it give that back.",
            ),
        )


@scenario("behaviour")
def empty_pool(rig: Rig) -> None:
    """Loses no client and no byte when more bytes arrive at once than the pool can hold."""
    server = rig.start()
    clients = [rig.first_client()]
    clients += [rig.served_client() for _ in range(39)]
    rig.step(
        "was one of 40 that each sent 30,000 bytes while the server was stopped.",
        Cause(
            "enobufs_not_handled",
            "The pool ran out, so a receive ended with -ENOBUFS. That is not the client's fault, "
            "and its bytes are still in the socket. Keep the session, and request a new receive.",
        ),
    )
    server.settle()
    with server.stopped(server.process.pid):
        for client in clients:
            client.push(30_000)
    exchange(server, dict.fromkeys(clients, 0))
    exchange(server, dict.fromkeys(clients, 64))


@scenario("behaviour")
def multishot_backpressure(rig: Rig) -> None:
    """Serves other clients while several never read. Those get every byte when they do read."""
    rig.start()
    other = rig.first_client()
    rig.step(
        "was one of five. Four sent without reading; the other kept sending a little.",
        Cause(
            "pool_held_by_one_client",
            "A client that does not read keeps buffers of the pool, or is dropped. Copy its bytes "
            "out of the pool, and cancel its receive. -ECANCELED is then not a failure.",
        ),
    )
    hogs = [Backlog(rig, other) for _ in range(4)]
    for hog in hogs:
        if not hog.fill():
            raise Failure(
                f"The server took {hog.read >> 20} MiB from one of them, and was still reading.",
                likely=Cause(
                    "receive_not_cancelled",
                    "A multishot receive goes on by itself. Cancel it when kHighWater bytes are "
                    "unsent.",
                ),
            )
    other.echo(200_000)
    rig.step(
        "sent without reading until the server stopped receiving. Then it read, and sent more.",
        Cause(
            "receive_not_renewed",
            "A receive that was cancelled is treated as a failure, or is not requested again when "
            "fewer than kHighWater bytes are unsent.",
        ),
    )
    for hog in hogs:
        hog.client.collect()
        hog.client.echo()
