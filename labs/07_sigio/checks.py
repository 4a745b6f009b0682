"""Lab 07's own checks: signals drive the server, and it survives the ways in which they mislead."""

import os
import resource
import signal
from contextlib import suppress
from itertools import islice

from autograder.checks.echo import unused_port
from autograder.checks.model import (
    Sample,
    expect_one_thread,
    foreign_waits,
    refuse_waits,
    take_sample,
)
from autograder.checks.pressure import back_up
from autograder.errors import Cause, Failure
from autograder.model.syscalls import READS, SOCKET_CALLS, WAITS
from autograder.rig.backlog import Backlog
from autograder.rig.client import CHUNK, Client, exchange
from autograder.rig.crowd import Crowd
from autograder.rig.rig import Rig
from autograder.rig.server import SPINS, Server
from autograder.scenarios import scenario
from autograder.system import machine, procfs
from autograder.system.trace import Call

_ROOM, _CROWD, _LARGE_CROWD = 8, 40, 1100
_UNANNOUNCED = Cause(
    "data_before_arming",
    "What came before a socket was armed is never looked for. It raised no signal, so look once "
    "the socket is armed, before the next sleep.",
)


@scenario("model")
def driven_by_signals(rig: Rig) -> None:
    """Every client's socket has `O_ASYNC`, and a signal wakes the server for each request. The
    server does not pass its clients' sockets to select, poll or epoll."""
    sample = take_sample(rig)
    expect_one_thread(sample)
    rig.likely = Cause(
        "wrong_wait",
        "The server does not learn of its requests by sleeping until a signal comes, as it must "
        "in this lab.",
    )
    refuse_waits(foreign_waits(rig, sample.calls))
    for call in sample.data_reads:
        if not procfs.has_flag(call.tid, call.fd or 0, os.O_ASYNC):
            raise Failure(f"The server's descriptor {call.fd}, a client's socket, has no O_ASYNC.")
    for calls in sample.leadups():
        if not any(map(_slept_until_a_signal, calls)):
            raise Failure(
                "The server read a request without having slept until a signal came.",
                likely=Cause(
                    "polls_for_signals",
                    "It looks for signals, or for data, without waiting. With no turn owed, "
                    "the wait must have no timeout.",
                ),
            )


def _slept_until_a_signal(call: Call) -> bool:
    if call.name == "rt_sigtimedwait" or call.name in WAITS:
        woken = call.succeeded and call.timeout != 0
    else:  # a signalfd, or a pipe that a handler writes to
        fd = call.fd or 0
        waits = not procfs.socket_inode(call.tid, fd) and not procfs.is_nonblocking(call.tid, fd)
        woken = call.name in READS and call.succeeded and waits
    return woken or call.error == "EINTR" or call.error.startswith("ERESTART")


@scenario("model")
def signal_names_the_socket(rig: Rig) -> None:
    """When one client sends a request, the server uses only that client's socket."""
    sample = take_sample(rig)
    for calls in sample.leadups():
        if idle := _idle_sockets_tried(sample, calls):
            raise Failure(
                f"One client sent, and the server tried {idle} idle sockets.",
                likely=Cause(
                    "sweep_behind_signal",
                    "That is lab 02's sweep with a signal in front. Plain SIGIO leaves no "
                    "choice; with F_SETSIG, each signal names its descriptor.",
                ),
            )


def _idle_sockets_tried(sample: Sample, calls: list[Call]) -> int:
    active = {sample.inode(calls[0]), sample.inode(calls[-1])}
    return len({sample.inode(call) for call in sample.on_clients(calls, SOCKET_CALLS)} - active)


@scenario("behaviour")
def before_arming(rig: Rig) -> None:
    """Misses nothing that arrived before a socket was armed: a client's bytes, the end of its
    stream, or a client that was already waiting on the listener."""
    machine.require_tracing()
    server = rig.start()
    at_start = len(_settings(server))
    other = rig.first_client()
    for size, did in ((100, "sent 100 bytes"), (0, "shut down its sending side")):
        rig.step(f"connected and {did}, before the server could accept it.", _UNANNOUNCED)
        with server.held(lambda: other.push(1)):
            client = rig.connect()
            if size:
                client.push(size)
            else:
                client.half_close()
        (client.collect if size else client.expect_close)()
    _send_during_the_arming(rig, at_start)
    _connect_before_the_announcement(rig)


def _settings(server: Server) -> list[Call]:
    return [call for call in server.trace.calls() if call.name == "fcntl"]


def _let_go(server: Server) -> None:
    with suppress(ProcessLookupError):
        os.kill(server.process.pid, signal.SIGCONT)


def _send_during_the_arming(rig: Rig, at_start: int) -> None:
    """The server is stopped after each fcntl, and gets a byte at each stop until it has armed."""
    server = rig.start(strace=[f"--inject=fcntl:signal=SIGSTOP:when={at_start + 1}+"])
    rig.step(
        "connected, and sent a few bytes just before the server set O_ASYNC.",
        Cause(
            "looks_before_arming",
            "The server looks at a socket first, and arms it second. What comes between the two "
            "raises no signal.",
        ),
    )
    seen = at_start
    with server.unpaced():
        client = rig.connect()
        patience = server.patience()
        while not server.is_asleep() or not server.client_sockets():
            if len(settings := _settings(server)) > seen:
                seen, call = len(settings), settings[-1]
                if not procfs.has_flag(call.tid, call.fd or 0, os.O_ASYNC):
                    client.push(1)
                _let_go(server)
            elif not patience.wait():
                break
    client.collect()


def _connect_before_the_announcement(rig: Rig) -> None:
    port = unused_port()
    early: list[Client] = []

    def connect_at_once() -> None:
        server = rig.server
        server.wait_until(
            lambda: server.trace.has_begun() and "listen" in {c.name for c in server.trace.calls()},
            "It never called listen().",
        )
        server.port = port
        early.append(rig.connect())
        _let_go(server)

    rig.start(port=port, strace=["--inject=listen:signal=SIGSTOP"], meanwhile=connect_at_once)
    rig.step("connected just as the server began to listen, and later sent 64 bytes.", _UNANNOUNCED)
    early[0].echo()


@scenario("behaviour")
def stale_signals(rig: Rig) -> None:
    """Keeps working when a signal is for a descriptor that has been closed, or that now belongs to
    a new client."""
    machine.require_tracing()
    server = rig.start()
    other = rig.first_client()
    for newcomer in (False, True):
        rig.step("connected, and sent 64 bytes.")
        client = rig.served_client()
        server.settle()
        rig.step(
            "sent 100 bytes, and finished sending while the server was in the middle of that turn.",
            Cause(
                "signal_after_close",
                "A signal for a socket that has been closed is taken for a live connection's. A "
                "descriptor in a signal may be nobody's, or somebody else's.",
            ),
            fatal=True,
        )
        with server.in_step_with(client.socket):
            client.push(100)
            client.collect()  # The server is now frozen, just after its send.
            later = [rig.connect()] if newcomer else []
            client.half_close()
        client.expect_close()
        exchange(server, dict.fromkeys([other, *later], 64))
    rig.expect_service()


@scenario("behaviour")
def full_signal_queue(rig: Rig) -> None:
    """Serves every client when the signal queue has room for only 8 signals, and then for none.
    That includes clients that send, new clients, and a client that only reads. Afterwards, it stops
    trying every socket."""
    server = rig.start()
    other = rig.first_client()
    rig.step("connected beside others, and sent 64 bytes.")
    clients = [rig.served_client() for _ in range(_CROWD)]
    backlog = Backlog(rig, other)
    backlog.leave_owing()

    lost = "When the queue is full the kernel drops the signal, and sends one SIGIO instead."
    _limit_signals(server, _ROOM)
    for _ in range(2):
        rig.step(
            f"was one of {_CROWD} that sent at once, with room for only {_ROOM} signals.",
            Cause(
                "overflow_ignored",
                f"After a SIGIO, some connections get no turn. {lost} Nothing says whose was "
                "dropped.",
            ),
        )
        with server.held(lambda: other.push(1)):
            for client in clients:
                client.push(64)
        exchange(server, dict.fromkeys([other, *clients], 0))

    _limit_signals(server, 0)
    rig.step(
        "connected and sent 64 bytes, with no room for any signal.",
        Cause(
            "overflow_misses_listener",
            f"After a SIGIO, the listener gets no turn. {lost} The listener's are dropped like "
            "any other's.",
        ),
    )
    rig.served_client()
    rig.step(
        "read what it was owed, and sent nothing, with no room for any signal.",
        Cause(
            "overflow_misses_writes",
            f"After a SIGIO, what is owed is not sent. {lost} It may have been for room to write.",
        ),
    )
    backlog.release_at_once()
    backlog.client.collect()
    rig.step("went quiet, after the signal queue had been full.")
    if not server.rests():
        raise Failure(
            SPINS,
            likely=Cause(
                "sweeps_without_end",
                "The server goes on sweeping after a SIGIO. One sweep is enough.",
            ),
        )
    _expect_sweeps_to_end(rig, other)
    if rig.copes_with(lambda: _overflow_in_a_crowd(rig, 10, [None])):
        size = min(_LARGE_CROWD, machine.raise_descriptor_limit() - 500)
        _overflow_in_a_crowd(rig, size, [_ROOM, 0])


def _limit_signals(server: Server, count: int | None) -> None:
    """None gives it back the room that it began with."""
    server.settle()
    server.recording.leave_out("the limit that the check put on the queue of signals")
    usual, _ = resource.getrlimit(resource.RLIMIT_SIGPENDING)
    with suppress(ProcessLookupError):
        # In a sandbox its hard limit is lower than the grader's, and cannot be raised.
        _, most = resource.prlimit(server.process.pid, resource.RLIMIT_SIGPENDING)
        room = usual if most == resource.RLIM_INFINITY or 0 <= usual <= most else most
        limits = (room if count is None else count, most)
        resource.prlimit(server.process.pid, resource.RLIMIT_SIGPENDING, limits)


def _expect_sweeps_to_end(rig: Rig, client: Client) -> None:
    server = rig.server
    _limit_signals(server, None)
    rig.step(
        "sent 64 bytes at a time, when there was room for signals again.",
        Cause("sweeps_without_end", "Once it has had a SIGIO, the server sweeps for every signal."),
    )

    def sockets_tried() -> int:
        mark = server.trace.mark()
        client.echo()
        server.settle()
        return len({call.fd for call in server.trace.calls(mark) if call.name in SOCKET_CALLS})

    if (tried := min(sockets_tried() for _ in range(5))) >= _CROWD:
        raise Failure(f"For each request, the server tried {tried} sockets or more.")


def _overflow_in_a_crowd(rig: Rig, size: int, rooms: list[int | None]) -> None:
    server = rig.start(descriptors=size + 500, traced=False)
    crowd = Crowd(rig)
    crowd.grow_to(size)
    clients = crowd.idle
    likely = Cause(
        "recovery_is_partial",
        "After a SIGIO, some sockets do not get all that they need. However many there are, any "
        "may have more than a turn's worth to read, room to write, an end or an error.",
    )
    for room in rooms:
        _limit_signals(server, None)
        rig.step(f"was one of {size:,}, and sent without reading.")
        owed, failing = (rig.connect(narrow=True) for _ in range(2))
        back_up(rig, [owed, failing], crowd.active)
        _limit_signals(server, room)
        rig.step(
            f"was one of {size:,} that sent, left or came at once, with room for {room} signals.",
            likely,
        )
        ending, resetting, clients = clients[-3:], clients[-6:-3], clients[:-6]
        with server.stopped(server.process.pid):
            for client in clients:
                client.push(64)
            for _ in range(4):
                clients[-1].push(CHUNK)
            for client in ending:
                client.half_close()
            for client in (*resetting, failing):
                client.reset()
            newcomers = list(islice(iter(rig.try_connect, None), 70))
            for client in newcomers:
                client.push(64)
        clients += newcomers
        exchange(server, dict.fromkeys(clients, 0))
        for client in ending:
            client.expect_close()
        server.expect_open_sockets(len(clients) + 2)
        rig.step(
            f"read what it was owed, beside {size:,} others, with room for {room} signals.", likely
        )
        owed.collect()
        owed.reset()
        server.expect_open_sockets(len(clients) + 1)
