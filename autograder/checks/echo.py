"""Behaviour: the contract, with clients that behave well."""

import random
import socket

from autograder.errors import Cause, Failure, Unavailable
from autograder.model.syscalls import SELECTS
from autograder.rig.backlog import Backlog, bystander
from autograder.rig.client import Client, exchange
from autograder.rig.rig import DESCRIPTORS, Rig
from autograder.scenarios import scenario
from autograder.system import machine

_SPARE_DESCRIPTORS = 100


@scenario("behaviour")
def start_and_stop(rig: Rig) -> None:
    """Serves on the port given with `--port`. Exits on SIGTERM, even while a client is
    connected."""
    port = unused_port()
    server = rig.start(port=port)
    if server.port != port:
        raise Failure(
            f"It announced port {server.port}.",
            likely=Cause("port_ignored", "The server ignores the --port option."),
        )
    rig.first_client()
    rig.step("had an echo, and then the server was sent SIGTERM.")
    if not server.terminate():
        raise Failure(
            "The server went on running.",
            likely=Cause(
                "sigterm_ignored",
                "SIGTERM is ignored, blocked, or caught by a handler that does not end the "
                "loop. The default action is enough.",
            ),
        )


@scenario("behaviour")
def binary_data(rig: Rig) -> None:
    """Echoes every byte value, including the zero byte (NUL). Echoes 1 MB sent in one stream."""
    rig.start()
    client = rig.first_client()
    rig.step(
        "sent the bytes 00 to ff.",
        Cause(
            "data_as_text",
            "The data is being treated as text. It is not NUL-terminated, and need have no "
            "newline.",
        ),
    )
    client.push(bytes(range(256)))
    client.collect()
    rig.step(
        "sent 1,000,000 bytes, reading as it went.",
        Cause(
            "large_message",
            "Part of a message that is larger than the buffer is never read, or never sent.",
        ),
    )
    client.echo(1_000_000)


@scenario("behaviour")
def fragments(rig: Rig) -> None:
    """Echoes each piece of data as soon as it arrives, whatever its size: a single byte, or exactly
    enough to fill a buffer."""
    rig.start()
    client = rig.first_client()
    likely = Cause(
        "waits_for_more",
        "The server waits for more bytes before it echoes those that it has. TCP has no messages: "
        "echo whatever one read returns.",
    )
    for size in [1, 1, 2, 3] + [2**n + off for n in range(6, 17) for off in (-1, 0, 1)]:
        rig.step(f"sent a piece of size {size:,}, and waited for it.", likely)
        client.echo(size)
    rig.step("sent 500 pieces of 1 to 7 bytes without waiting.", likely)
    for piece in range(500):
        client.push(1 + piece % 7)
    client.collect()


@scenario("behaviour")
def many_clients(rig: Rig) -> None:
    """Serves 100 clients at the same time, in any order. Each client gets its own bytes back."""
    rig.start()
    clients = [rig.first_client()]
    while len(clients) < 100:
        rig.step(
            f"connected as number {len(clients) + 1} and sent 64 bytes. The others stayed.",
            Cause(
                "one_client_at_a_time",
                "One client is served to its end before the next, or there is room for only so "
                "many.",
            ),
        )
        clients.append(rig.served_client())
    rig.step(
        "was one of 100 that all sent at the same time.",
        Cause(
            "shared_state",
            "Connections share a buffer or other state, or one that is ready gets no turn.",
        ),
    )
    exchange(rig.server, {client: 5000 + 50 * i for i, client in enumerate(clients)})
    rig.step(
        "sent 64 bytes, after every other one of 100 clients had left.",
        Cause(
            "removal_disturbs",
            "Removing one connection disturbed another. Look at what the removal does to indexes.",
        ),
    )
    for client in clients[::2]:
        client.close()
    for client in reversed(clients[1::2]):
        client.echo()
    rig.expect_service()


@scenario("behaviour")
def connection_burst(rig: Rig) -> None:
    """Serves many clients that all connect before the server can accept the first one. There are
    more than 1,024 of them, if the lab's I/O model can hold that many."""
    size = _burst_size(rig)
    acts_at_once = bool(rig.model.waits_in) and rig.copes_with(lambda: _few_act_at_once(rig))
    server = rig.start(descriptors=max(DESCRIPTORS, size + _SPARE_DESCRIPTORS))
    other = bystander(rig)
    rig.step(
        "was one of a burst that connected and sent 32 bytes while the server was held still.",
        Cause(
            "burst_not_accepted",
            "Clients are left in the listener's queue, or dropped. One wake-up may stand for many "
            "of them.",
        ),
    )
    clients: list[Client] = []
    # If it is another client that wakes the server, the whole burst makes only one edge.
    with server.held(lambda: other.push(1) if other else clients.append(rig.connect())):
        while len(clients) < size and (client := rig.try_connect()):
            clients.append(client)
        for client in clients:
            client.push(32)
    exchange(server, dict.fromkeys(clients, 0))
    if other and acts_at_once:
        _crowd_acts_at_once(rig, other, clients)


def _few_act_at_once(rig: Rig) -> None:
    rig.start()
    _crowd_acts_at_once(rig, rig.first_client(), [rig.served_client() for _ in range(5)])


def _crowd_acts_at_once(rig: Rig, other: Client, clients: list[Client]) -> None:
    server = rig.server
    likely = Cause(
        "crowd_outgrows_a_bound",
        "What works for a few clients fails for a crowd. Look for a bound on descriptors, or on "
        "the events, turns or closes of one wake-up, and at what becomes of those past it.",
    )
    rig.step(f"came after {len(clients):,} others, filled the server's socket, and read.", likely)
    late = Backlog(rig, other).leave_owing()
    late.collect()

    rig.step(f"was one of {len(clients):,} that sent or left, all in the same instant.", likely)
    staying = [*clients[::50], late]
    leaving = [client for i, client in enumerate(clients) if i % 50]
    finishing = leaving[::2]
    with server.held(lambda: other.push(1)):
        for i, client in enumerate(leaving):
            if i % 2:
                client.reset()
            else:
                client.push(i % 4 * 16)
                client.half_close()
        for client in staying:
            client.push(32)
    exchange(server, dict.fromkeys([other, *staying, *finishing], 0))
    for client in finishing:
        client.expect_close()
    server.expect_open_sockets(len(staying) + 1)

    rig.step("sent 64 bytes, after most of a crowd had left and a few others had come.", likely)
    staying += [rig.served_client() for _ in range(5)]
    exchange(server, dict.fromkeys([other, *staying], 64))


def _burst_size(rig: Rig) -> int:
    """More than any batch that a server might take at a time, if the lab allows that many."""
    if not rig.model.waits_in:  # Each client costs it a thread, or a read in every sweep.
        return 150
    room = machine.raise_descriptor_limit() - _SPARE_DESCRIPTORS
    least, most = (600, 900) if rig.model.waits_in == SELECTS else (1050, 1200)
    return min(rig.lots.randint(least, most), room)


@scenario("behaviour")
def turnover(rig: Rig) -> None:
    """Does not mix up clients when some leave, and new ones get the same descriptor numbers, in one
    iteration of the loop."""
    server = rig.start()
    anchor = rig.first_client()
    rig.step(
        "connected beside others, and sent 64 bytes.",
        Cause(
            "see_many_clients",
            "The server cannot serve several clients at once. See the many_clients check first.",
        ),
    )
    clients = [rig.served_client() for _ in range(12)]
    rig.step(
        "sent 100 bytes, in the same instant as six other clients left and six arrived.",
        Cause(
            "stale_descriptor_state",
            "Something kept under a descriptor's number (an event, a queue entry, a buffer) has "
            "outlived its connection. A closed descriptor's number is reused at once.",
        ),
    )
    for round_ in range(6):
        leaving, clients = clients[round_ % 2 :: 2], clients[1 - round_ % 2 :: 2]
        with server.held(lambda: anchor.push(1)):
            for i, client in enumerate(leaving):
                client.push(1000 * i)
                if round_ % 3:
                    client.reset()
                else:
                    client.close()
            clients += filter(None, (rig.try_connect() for _ in leaving))
            for client in clients:
                client.push(100)
        exchange(server, dict.fromkeys([anchor, *clients], 0))
    rig.expect_service()


def unused_port() -> int:
    """A free port below those that the kernel hands out, so that nothing takes it by chance."""
    for port in random.SystemRandom().sample(range(10_000, 30_000), 50):
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
            return port
    raise Unavailable("No port on 127.0.0.1 could be bound. Is the loopback interface up?")
