"""Behaviour: clients that send faster than they read."""

import select
from collections.abc import Sequence
from functools import partial

from autograder.errors import Cause, Failure
from autograder.model.syscalls import READS
from autograder.rig.backlog import Backlog, bystander, catch_up, half_closed_and_owed
from autograder.rig.client import CHUNK, Client, exchange
from autograder.rig.rig import Rig
from autograder.scenarios import scenario
from autograder.system import procfs

MIB = 2**20
_SLOW_BYTES = 768 * 1024  # more than the kernel holds for a narrow client
_PIECE = 16 * 1024
_SLOW_CROWD = 140  # Many more could use up the memory that a small machine allows TCP.
_LATER = "hours_later"  # labs/common/grading/later.cc reads this file
HOARD_LIMIT = 32 * MIB
FLOOD_LIMIT = 16 * MIB


@scenario("behaviour")
def short_writes(rig: Rig) -> None:
    """Loses no bytes when a write takes only some of them. Sends the rest even if the client sends
    nothing more."""
    server = rig.start()
    other = bystander(rig)
    remedy = "try again on a later sweep" if rig.model.spins else "wait for writability"
    rig.step(
        "sent without reading until the server's socket was full. Then it only read.",
        Cause(
            "unsent_bytes_dropped",
            "What a write did not take is dropped, or is not sent when the socket has room. No "
            f"more input is coming to prompt that: the server has to {remedy}, then read on.",
        ),
    )
    client = Backlog(rig, other).leave_owing()
    client.collect()
    client.close()
    for piece in (16_000, 9_001, 30_011, rig.lots.randint(5_000, 40_000)):
        backlog = Backlog(rig, other)
        backlog.fill(piece=piece)
        if not rig.model.single_threaded:
            # A signal is the one thing that cuts a blocking write short.
            for pid in server.pids():
                with server.stopped(pid):
                    pass
        backlog.release_at_once()
        backlog.client.collect()
        backlog.client.close()


@scenario("behaviour")
def slow_reader(rig: Rig) -> None:
    """Serves other clients while one client reads slowly. The slow client still gets every byte."""
    rig.start()
    other = rig.first_client()
    rig.step(
        "was one of two. One sent a lot and was slow to read it back; the other kept sending a "
        "little.",
        Cause(
            "waits_for_full_socket",
            "The server waits for a full socket, or does not go back to it when it has room. Keep "
            "what is owed, serve the others, and later send and go back to reading.",
        ),
    )
    other.name = "The other"
    # From a known state first: a server that fails there must not pass by luck in the loop below.
    backlog = Backlog(rig, other)
    client = backlog.client
    client.name = "The slow one"
    backlog.fill()
    backlog.release_at_once()
    client.collect()
    goal = client.sent + _SLOW_BYTES
    patience = rig.server.patience()
    while client.received < goal:
        # It reads only when it cannot send, which keeps the server as backed up as it can be.
        moved = client.push(goal - client.sent) if client.sent < goal else 0
        if not moved:
            other.echo()
            moved = client.pull(8192)
        client.expect_progress(patience, moved)
    if rig.model.single_threaded and rig.copes_with(lambda: _many_slow_readers(rig, 3)):
        _many_slow_readers(rig, _SLOW_CROWD // (2 if rig.model.spins else 1))


def back_up(rig: Rig, clients: Sequence[Client], other: Client) -> None:
    """Each sends until the server takes no more from it. Unlike a Backlog, this needs no trace."""
    filling = {client: rig.word().encode() * (CHUNK // 7) for client in clients}
    while filling:
        catch_up(rig, other)
        filling = {
            client: data
            for client, data in filling.items()
            if client.sent < _SLOW_BYTES and client.push(data)
        }


def _many_slow_readers(rig: Rig, count: int) -> None:
    server = rig.start(traced=False)
    other = rig.first_client()
    rig.step(
        f"was there when {count} clients sent without reading. Then some reset, and the rest read.",
        Cause(
            "slow_clients_share_a_bound",
            "Clients that are backed up use up something that all share, such as a pool of "
            "buffers or a list of those that are owed bytes. Each needs a bound of its own.",
        ),
    )
    clients = []
    for _ in range(count):
        clients.append(rig.connect(narrow=True))
        clients[-1].echo()
    back_up(rig, clients, other)
    other.echo()
    rig.expect_service()
    for client in clients[::3]:
        client.reset()
    del clients[::3]
    clients[-1].collect()  # while the others are still backed up
    exchange(server, dict.fromkeys(clients, 64))


@scenario("behaviour")
def half_close(rig: Rig) -> None:
    """After a client calls `shutdown(SHUT_WR)`, the server sends all the bytes that it has not yet
    sent, and then closes the connection."""
    server = rig.start()
    other = bystander(rig)
    client = rig.served_client()
    missed = Cause(
        "end_with_data_missed",
        "The end of the stream is missed when it comes together with the last data, or the socket "
        "is not closed afterwards. Once nothing is owed, close it in every process that has it.",
    )
    rig.step(
        "sent 1,000 bytes and shut down its sending side, both before the server could read.",
        missed,
    )
    with server.held(lambda: (other or client).push(1)):
        client.push(1000)
        client.half_close()
    client.expect_close()

    for size in (2**power for power in range(8, 17)):  # One of them just fills its buffer.
        client = rig.served_client()
        rig.step(
            f"sent {size:,} bytes and shut down its sending side, both before the server could "
            "read. With 1,000 bytes, that had worked.",
            Cause(
                "full_read_before_the_end",
                "The end of the stream is mishandled when it comes right behind a full read. "
                "Only a read of 0 says that all has been read, and all of it must still be sent.",
            ),
        )
        with server.held(partial((other or client).push, 1)):
            client.push(size)
            client.half_close()
        client.expect_close()

    rig.step("connected and shut down its sending side, having sent nothing.", missed)
    client = rig.connect()
    client.half_close()
    client.expect_close()

    rig.step(
        "sent until the server's socket was full, shut down its sending side, and only then read.",
        Cause(
            "closes_with_bytes_owed",
            "The connection is closed while bytes are still owed. A read of 0 says that the "
            "client has finished sending, not that it has finished reading.",
        ),
    )
    half_closed_and_owed(rig, other).expect_close()

    if other:
        server.expect_alive()
        _end_behind_many_turns(rig)


def _end_behind_many_turns(rig: Rig) -> None:
    server = rig.start(env={"LAB_ROOMY": "1"})
    other, client = rig.first_client(), rig.served_client()

    def send_while_it_fits(most: int) -> int:
        start = client.sent
        while client.delivered() == client.sent and (left := start + most - client.sent):
            if not client.push(min(_PIECE, left)):
                break
        return client.delivered() - start

    with server.held(lambda: other.push(1)):
        room = send_while_it_fits(2 * MIB)
    rig.step(f"sent {room:,} bytes at once, and then only read.")
    client.collect()
    other.collect()
    # Less than before, so that the end of the stream reaches the server's socket too.
    with server.held(lambda: other.push(1)):
        size = send_while_it_fits(room * 3 // 4)
        client.half_close()
    rig.step(
        f"sent {size:,} bytes and shut down its sending side, before any were read.",
        Cause(
            "hang_up_ends_the_read",
            "The connection is closed while bytes are still unread. A hang-up is reported as soon "
            "as it arrives; only a read of 0 says that all has been read.",
        ),
    )
    client.expect_close()


@scenario("behaviour")
def absent_reader(rig: Rig) -> None:
    """When a client keeps sending and never reads, the server stops reading from it before its own
    memory has grown by more than 32 MiB. It keeps that client connected, and serves the others."""
    server = rig.start(env={"LAB_LATER": _LATER})
    other = rig.first_client()
    rig.step(
        "was one of two. One sent without end and never read; the other kept sending a little.",
        Cause(
            "stalls_on_full_socket",
            "A client whose socket is full is waited for, retried on the spot, or dropped. Leave "
            "it for later, and serve the others.",
        ),
    )
    other.name = "The other"
    hog = Backlog(rig, other)
    hog.client.name = "The first"

    def memory() -> int:
        return sum(map(procfs.resident_bytes, server.pids()))

    before = memory()
    while not hog.fill(MIB, piece=CHUNK):
        grown = memory() - before
        if grown > HOARD_LIMIT or hog.read > 4 * HOARD_LIMIT:
            hoards = Failure(
                f"The server took {hog.read >> 20} MiB, grew by {grown >> 20} MiB, and was still "
                "reading.",
                likely=Cause(
                    "no_backpressure",
                    "There is no backpressure. While a client is owed a lot, stop reading from "
                    "it: its socket fills, and TCP stops the sender.",
                ),
            )
            raise hog.client.shown_by(hoards, "back_up")
    rig.expect_service()
    _expect_kept_for_hours(rig, hog.client)
    rig.step(
        "sent 64 bytes, after it had been silent while the server's clock was moved on by 2 h.",
        Cause("idle_client_timed_out", "A silent client is dropped after a delay. It may stay."),
    )
    other.echo()
    if rig.copes_with(lambda: half_closed_and_owed(rig, other).expect_close()):
        rig.step(
            "shut down its sending side while it was owed bytes, and read them 2 h later.",
            Cause(
                "closing_timed_out", "A client that is still owed bytes is dropped after a delay."
            ),
        )
        client = half_closed_and_owed(rig, other)
        for hours in (3, 4):
            _set_clock_on(rig, hours)
            catch_up(rig, other)
        client.expect_close()


def _set_clock_on(rig: Rig, hours: int) -> None:
    rig.server.recording.leave_out("the hours by which the check moved the server's clock on")
    (rig.server.process.folder / _LATER).write_bytes(bytes(hours))


def _expect_kept_for_hours(rig: Rig, backed_up: Client) -> None:
    server = rig.server
    for hours in (1, 2):  # The first look at the clock may only set a deadline.
        rig.step(f"never read, and the server's clock was moved on by {hours} h.")
        _set_clock_on(rig, hours)
        rig.expect_service()
        server.settle()
    poller = select.poll()
    poller.register(backed_up.socket, select.POLLRDHUP)
    if poller.poll(0):
        raise Failure(
            "The server had dropped the first one.",
            likely=Cause(
                "slow_client_timed_out",
                "A client that does not read is dropped after a delay. In this lab it may take as "
                "long as it likes.",
            ),
        )


@scenario("behaviour")
def drains_each_edge(rig: Rig) -> None:
    """Echoes all the data that arrived with a single edge-triggered event, even when that takes
    many turns."""
    server = rig.start()
    other = rig.first_client()
    client = rig.served_client()
    for size in (30_000, 2_000_000, 2_000_000):
        rig.step(
            f"sent up to {size:,} bytes at once, and then only read.",
            Cause(
                "edge_not_drained",
                "A turn ends before EAGAIN, and no other turn follows. Unread bytes are not "
                "reported again, so the server must come back to them by itself.",
            ),
        )
        # The other client wakes the server, so that all of this arrives as one edge.
        with server.held(lambda: other.push(1)):
            goal = client.sent + size
            while client.sent < goal and client.push(min(CHUNK, goal - client.sent)):
                pass
        client.collect()
        other.collect()


@scenario("behaviour")
def flood(rig: Rig) -> None:
    """One client never stops sending. When a second client sends a byte, the server answers it
    before echoing another 16 MiB to the first."""
    # Slowing each read stands in for a client with a faster machine: its socket is never empty.
    server = rig.start(strace=[f"--inject={','.join(sorted(READS))}:delay_enter=300us"])
    quiet = rig.first_client()
    rig.step("connected while another client was idle, and sent 64 bytes.")
    flooder = rig.served_client()
    rig.step(
        "sent 1 byte, while another client was sending and reading as fast as it could.",
        Cause(
            "unbounded_turn",
            "One client's turn has no limit, so it never ends if that client keeps up. Limit each "
            "turn, and give a client that was cut short another.",
        ),
    )
    flooder.name = "The flooding one"
    patience = server.patience()

    def keep_flooding() -> None:
        moved = 0
        while moved < 2 * MIB and (step := flooder.push(CHUNK) + flooder.pull()):
            moved += step
        if moved < 2 * MIB:  # It has sent and read all that it can.
            release()
        flooder.expect_progress(patience, moved)

    with server.in_step_with(flooder.socket) as release:
        for _ in range(4):
            start = flooder.received
            while flooder.received < start + 128 * 1024:
                keep_flooding()
            quiet.push(1)
            start = flooder.received
            while quiet.owed:
                keep_flooding()
                quiet.pull()  # Last, so that every byte counted was sent before any answer.
                if quiet.ended:
                    raise quiet.shortfall()
                if quiet.owed and flooder.received - start > FLOOD_LIMIT:
                    raise Failure(f"It had no answer while the other got {FLOOD_LIMIT >> 20} MiB.")

    rig.step(
        "sent 64 bytes, after the flooding client had reset in mid-stream.",
        Cause(
            "turn_after_close",
            "A connection that was still owed a turn is used after it has been closed.",
        ),
    )
    keep_flooding()
    # For these it would be a race whether a send was in flight, or a signal was left over.
    if rig.model.asynchronous or rig.model.arms:
        flooder.collect()
    flooder.reset()
    quiet.echo()
    rig.expect_service()
