"""Lab 16's own scenarios. They read the server's calls to Windows, and make some of them fail."""

from collections.abc import Callable, Sequence
from itertools import product

from autograder.errors import Cause, Failure
from autograder.model.io_models import MODELS
from autograder.model.results import Table
from autograder.rig.backlog import Backlog, half_closed_and_owed
from autograder.rig.client import Client, ClientFailure, exchange
from autograder.rig.crowd import Crowd
from autograder.rig.diagnosis import diagnose
from autograder.rig.driver import Diagnosed, Driver
from autograder.rig.journal import Journal, Order
from autograder.rig.rig import DESCRIPTORS, Rig
from autograder.rig.server import SPINS
from autograder.rig.windows_server import WindowsServer
from autograder.scenarios import scenario

_CLIENTS = 24
_WHEN = {Order.FAIL_AT_ONCE: "at once", Order.FAIL_LATER: "in its packet"}
_BYTES_PER_CLIENT = 8  # less than any object that a session could leave behind
_RUN = 20
_HIGH_WATER = 64 * 1024  # as in session.h
_ENDINGS = 20  # sessions that fail: enough for each way of failing to have each error
_SLACK_BYTES = 1024  # for a container that grows in steps


def _start(
    rig: Rig, strict: str = "", arguments: Sequence[str] = (), sockets: int = DESCRIPTORS
) -> Journal:
    """`strict` names the hazards that the server is not shielded from: see journal.h."""
    server = rig.start(arguments=arguments, descriptors=sockets, env={"LAB_STRICT": strict})
    assert isinstance(server, WindowsServer)
    return server.journal


def _socket_of(journal: Journal, client: Client) -> int:
    return journal.socket_of(client.socket.getsockname())


def _await(rig: Rig, client: Client, condition: Callable[[], bool], otherwise: str) -> None:
    """A failure shows the calls on that client's socket."""
    if not rig.server.comes_to(condition):
        raise ClientFailure(client, otherwise)


# Tests in given/driver.cc


def _run_test(driver: Driver, name: str, evidence: str) -> None:
    """`evidence` is an event without which the test cannot have passed."""
    with Rig(driver.program, MODELS["iocp"], driver.seed) as rig:

        def printed() -> list[list[str]]:
            return [line.split("\t") for line in rig.server.process.stdout.text().splitlines()]

        def verdict() -> list[str]:
            return next((each for each in printed() if each[0] in {"passed", "failed"}), [])

        try:
            journal = _start(rig, "memory", ["--test", name])
            rig.server.wait_until(lambda: bool(verdict()), "It got no further.")
            if verdict()[0] == "failed":
                raise Failure(verdict()[-1], doing="That is as far as the test went.")
            if not journal.since(0, evidence):
                raise Failure("No packet came through a completion port.")
        except Failure as failure:
            for _, doing, cause, likely in [e for e in printed() if e[0] == "step"][-1:]:
                rig.step(doing, Cause(cause, likely))
            raise Diagnosed(diagnose(rig, failure)) from None


@scenario("behaviour")
def port(driver: Driver) -> None:
    """`wait` returns each packet with its key, `OVERLAPPED` and count of bytes. `post` wakes it
    from another thread."""
    _run_test(driver, "port", "done_receive")


@scenario("behaviour")
def failed_operations(driver: Driver) -> None:
    """`wait` returns the packet of an operation that failed, with its error. The next packet of
    one that succeeded has no error. Each method throws if its own call fails."""
    _run_test(driver, "failed_operations", "done_receive")


@scenario("behaviour")
def acceptor(driver: Driver) -> None:
    """`Acceptor` gives each client's socket as its header says, even if the client is silent."""
    _run_test(driver, "acceptor", "done_accept")


@scenario("behaviour")
def pool(driver: Driver) -> None:
    """`Pool` runs `work` on whichever of its threads is free, and `done` on the loop's. It then
    destroys the job. Its destructor ends the threads, and waits for them."""
    _run_test(driver, "pool", "posted")


# The model


def _wrong_model(seen: str, cause: str, likely: str) -> Failure:
    return Failure(seen, likely=Cause(cause, likely), caps=True)


def _no_packet() -> Failure:
    return _wrong_model(
        "Its bytes came back, but not because of a packet from a completion port.",
        "no_packet_for_the_request",
        "The server reads without the port: with a blocking or nonblocking recv(), an event or a "
        "completion routine. Keep an overlapped WSARecv in flight on an attached socket.",
    )


def _expect_no_readiness(journal: Journal) -> None:
    if asked := [each for each in journal.since(0, "readiness") if each.number]:
        raise _wrong_model(
            f"The server called {asked[-1].text.partition('(')[0]} on clients' sockets.",
            "asks_for_readiness",
            "The server asks which sockets are ready, as in labs 03 to 06. In this lab it starts "
            "each receive at once, and learns from the port when that is done.",
        )


def _expect_one_port_and_few_threads(rig: Rig, journal: Journal, threads_with_one: int) -> None:
    more_threads = len(rig.server.threads()) - threads_with_one
    ports = len({each.number for each in journal.since(0, "attach")})
    if max(more_threads, ports) >= _CLIENTS // 2:
        what = f"{ports} ports" if ports > more_threads else f"{more_threads} more threads"
        raise _wrong_model(
            f"With {_CLIENTS} clients, the server had {what}.",
            "thread_for_each_client",
            "Each client has a thread or a port of its own, as in lab 01. Attach every socket to "
            "one port, and let one thread wait on it.",
        )


def _turns(rig: Rig, journal: Journal, clients: Sequence[Client]) -> None:
    """The server must have slept on the port, and learned from it of each request."""
    begun, told = journal.mark(), 0
    for client in clients:
        mark, socket = journal.mark(), _socket_of(journal, client)
        client.echo()
        reads = journal.since(mark, "done_receive", "direct_receive", "unattached")
        fruitful = (e for e in reads if e.socket == socket and e.number >= 0)
        told += next((e.event for e in fruitful), "") == "done_receive"
    _expect_no_readiness(journal)
    # A receive that one client's last turn had left under way may take its next request.
    if told < len(clients) / 2:
        raise _no_packet()
    in_vain = [each for each in journal.since(begun, "direct_receive") if each.number < 0]
    if len(in_vain) > 4 * len(clients) + 4:
        raise _wrong_model(
            f"For {len(clients)} requests, the server tried {len(in_vain):,} receives that found "
            "nothing.",
            "polls_sockets",
            "The server tries sockets of which the port has said nothing, as in lab 02.",
        )
    if not journal.since(0, "wait"):
        raise _wrong_model(
            "The server never waited on the port with a timeout above 0.",
            "polls_the_port",
            "The server polls the port, and so never sleeps in it. Wait with INFINITE.",
        )


@scenario("model")
def completion_port(rig: Rig) -> None:
    """Sleeps on one completion port, and learns from its packets of each client and each request.
    It has no thread for each client, does not poll, and does not call `select`, `WSAPoll` or
    `WSAEventSelect` on clients' sockets."""
    journal = _start(rig)
    clients = [rig.first_client()]
    rig.step("had an echo.")
    _expect_no_readiness(journal)
    if not journal.since(0, "done_receive"):  # Such a server may serve no second client at all.
        raise _no_packet()
    try:
        threads = len(rig.server.threads())
        rig.step(f"was one of {_CLIENTS} that took turns to send 64 bytes.")
        clients += [rig.served_client() for _ in range(_CLIENTS - 1)]
        _expect_one_port_and_few_threads(rig, journal, threads)
        _turns(rig, journal, clients)
    except Failure as failure:
        _expect_no_readiness(journal)
        failure.caps = bool(failure.caps)
        raise
    if journal.since(0, "direct_accept"):
        raise Failure(
            "The server took its clients with accept().",
            likely=Cause("no_accept_ex", "The loop must get its clients from your Acceptor."),
            caps=False,
        )


@scenario("scaling")
def flat_in_calls(rig: Rig) -> None:
    """Holds 600 idle connections. Compared with 10 idle connections, one request takes at most 2
    more calls to Windows."""
    journal = _start(rig)
    crowd = Crowd(rig)
    table = Table("Calls for one request", ("idle connections", "calls"))
    rig.tables.append(table)
    for size in (10, 600):
        crowd.grow_to(size)
        counts = []
        for _ in range(9):
            rig.server.settle()
            mark = journal.mark()
            crowd.active.echo()
            rig.server.settle()
            calls = journal.read().entries[mark:]
            counts.append(sum(e.event not in {"wait", "peek", "enter", "timeout"} for e in calls))
        table.rows.append((size, sorted(counts)[len(counts) // 2]))
    if table.rows[1][1] > table.rows[0][1] + 2:
        raise Failure(
            f"A request took {table.rows[1][1]:,} calls, up from {table.rows[0][1]:,}.",
            likely=Cause(
                "visits_idle_clients",
                "The server makes calls for clients that have no packet. Leave those alone.",
            ),
        )


# A session


def _idle_client(rig: Rig, journal: Journal) -> Client:
    """The server has finished with its echo, so an order goes to a call that is yet to come."""
    rig.step("connected, and sent 64 bytes.")
    client = rig.served_client()
    socket = _socket_of(journal, client)

    def is_idle() -> bool:
        flights = journal.read().in_flight
        return bool(flights[socket, "receive"]) and not flights[socket, "send"]

    _await(rig, client, is_idle, "It had its echo, but then the server had no receive in flight.")
    return client


def _stall_a_send(rig: Rig, journal: Journal, order: Order = Order.STALL) -> Client:
    """A new client, for which the server has a send in flight that will not complete by itself."""
    client = _idle_client(rig, journal)
    socket = _socket_of(journal, client)
    journal.give("send", order)
    client.push(64)
    rig.step(
        "sent 64 bytes. The check held up the server's send, as a full socket would.",
        Cause(
            "one_direction_at_a_time",
            "The session has no receive in flight while its send is. It needs both, each with an "
            "OVERLAPPED and a buffer of its own.",
        ),
    )
    _await(
        rig,
        client,
        lambda: all(journal.read().in_flight[socket, kind] for kind in ("send", "receive")),
        "The server did not have both a send and a receive in flight.",
    )
    return client


def _release(journal: Journal, other: Client) -> None:
    """The other client's echo makes the server wait again, which is when the order is taken."""
    journal.release()
    other.echo()


def _received(journal: Journal, mark: int, socket: int) -> int:
    entries = journal.since(mark, "done_receive", "direct_receive")
    return sum(max(each.number, 0) for each in entries if each.socket == socket)


@scenario("behaviour")
def both_directions(rig: Rig) -> None:
    """Goes on receiving from a client while a send to it is in flight, whenever fewer than
    `kHighWater` bytes are unsent."""
    journal = _start(rig)
    other = rig.first_client()
    client = _stall_a_send(rig, journal)
    mark, socket, before = journal.mark(), _socket_of(journal, client), client.sent

    def expect_received(size: int, unsent: int) -> None:
        client.push(size)
        _await(
            rig,
            client,
            lambda: _received(journal, mark, socket) >= client.sent - before,
            f"The server stopped receiving, with about {unsent:,} bytes unsent.",
        )

    rig.step(
        "went on sending, while the check held up the server's send.",
        Cause(
            "stops_receiving_early", "Keep a receive in flight until kHighWater bytes are unsent."
        ),
    )
    while (unsent := 64 + client.sent - before) < _HIGH_WATER:
        expect_received(min(_HIGH_WATER - unsent, 1000 if unsent < 3000 else 8000), unsent)
    rig.step(
        "sent until kHighWater bytes were unsent. The check let one small send complete, and held "
        "up the next. Then the client sent one more byte.",
        Cause(
            "resumes_receiving_late",
            "Receive again as soon as fewer than kHighWater bytes are unsent. Look at both rules "
            "after a send's packet too.",
        ),
    )
    _release(journal, other)
    expect_received(1, _HIGH_WATER - 64)


@scenario("behaviour")
def buffer_lifetime(rig: Rig) -> None:
    """Does not change, free or reuse a buffer or an `OVERLAPPED` that is in flight, while clients
    send more, read slowly or half-close."""
    journal = _start(rig, "memory")
    other = rig.first_client()
    rig.step("sent without reading until the server was backed up, and then read it all.")
    for piece in (16_000, 3_001):
        backlog = Backlog(rig, other)
        backlog.leave_owing()
        backlog.fill(piece=piece)
        backlog.client.collect()
    rig.step("shut down its sending side while a send to it was in flight, and then read.")
    client = half_closed_and_owed(rig, other)
    socket = _socket_of(journal, client)
    client.expect_close()
    rig.server.comes_to(lambda: not journal.read().in_flight[socket, "send"])


@scenario("behaviour")
def success_at_once(rig: Rig) -> None:
    """Handles each operation exactly once, even if the call that starts it succeeds at once."""
    journal = _start(rig, "results")
    other, client = rig.first_client(), rig.served_client()
    rig.step(
        "sent 50,000 bytes while the server was held still, so that receives found bytes waiting.",
        Cause(
            "success_mishandled",
            "WSARecv and WSASend return 0 if they succeed at once. That is no failure, and a "
            "packet still comes.",
        ),
    )
    with rig.server.held(lambda: other.push(1)):
        client.push(50_000)
    exchange(rig.server, {client: 0, other: 0})
    client = _idle_client(rig, journal)
    rig.step(
        "had an echo, and sent again. The packet of that receive came before that of the send.",
        Cause(
            "send_packet_not_awaited",
            "A send that succeeds at once is in flight until you take its packet, like any other.",
        ),
    )
    journal.give("send", Order.OVERTAKE)
    for _ in range(3):
        client.echo()
    rig.step(
        "connected. The check made an AcceptEx succeed at once.",
        Cause(
            "accept_success_mishandled",
            "AcceptEx returns TRUE if it succeeds at once. That is no failure, and a packet still "
            "comes. Look at the last error only after FALSE.",
        ),
        fatal=True,
    )
    journal.give("accept", Order.SUCCEED_AT_ONCE)
    for _ in range(journal.read().accepts_in_flight + 2):
        rig.served_client()


# Ending a session


def _expect_closed(rig: Rig, journal: Journal, client: Client) -> None:
    socket = _socket_of(journal, client)

    def is_over() -> bool:
        journal.read()
        flights = (journal.in_flight[socket, kind] for kind in ("send", "receive"))
        return socket not in journal.clients and not any(flights)

    _await(rig, client, is_over, "The server did not finish with its socket.")
    client.reset()


def _fail_a_receive_beside_a_send(rig: Rig, journal: Journal, how: Order, send: Order) -> None:
    client = _stall_a_send(rig, journal, send)
    late = " If that send was cancelled, that came too late, and it succeeded."
    rig.step(
        f"sent more while a send to it was in flight. The check made the next receive fail "
        f"{_WHEN[how]}.{late * (send is Order.STALL_THEN_SUCCEED)}"
    )
    journal.give("receive", how)
    client.push(64)
    _expect_closed(rig, journal, client)


def _fail_a_send_beside_a_receive(rig: Rig, journal: Journal, how: Order) -> None:
    client = _idle_client(rig, journal)
    rig.step(f"sent 64 bytes, and stayed silent. The check made the send fail {_WHEN[how]}.")
    journal.give("send", how)
    client.push(64)
    _expect_closed(rig, journal, client)


def _fail_a_send_beside_a_late_receive(rig: Rig, journal: Journal) -> None:
    client = _idle_client(rig, journal)
    rig.step(
        "sent 64 bytes. The check made the send fail in its packet. If the next receive was "
        "cancelled, that came too late, and it succeeded."
    )
    journal.give("receive", Order.STALL_THEN_SUCCEED)
    journal.give("send", Order.FAIL_LATER)
    client.push(64)
    _expect_closed(rig, journal, client)
    journal.give("receive", Order.NONE)


def _fail_the_last_send(rig: Rig, journal: Journal, how: Order) -> None:
    """No receive is in flight by then, so no other packet will come."""
    client = _stall_a_send(rig, journal)
    rig.step(
        "sent more while a send to it was in flight, and half-closed. The check let that send "
        f"complete, and made the next one fail {_WHEN[how]}."
    )
    client.push(64)
    client.half_close()
    rig.server.settle()
    journal.give("send", how)
    journal.release()
    waker = rig.connect()  # It stays silent, since the send of its echo could take the order.
    waker.half_close()
    _expect_closed(rig, journal, client)
    journal.give("send", Order.NONE)
    _await(rig, waker, lambda: bool(_socket_of(journal, waker)), "The next was not accepted.")
    _expect_closed(rig, journal, waker)


def _expect_no_growth(rig: Rig, journal: Journal, count: int, serve: Callable[[int], None]) -> None:
    """`serve` has one client come and go. The first few may leave spare memory behind."""
    for i in range(6):
        serve(i)
    rig.server.settle()
    before = journal.heap_bytes
    for i in range(count):
        serve(i)
    most = before + _SLACK_BYTES + count * _BYTES_PER_CLIENT
    if not rig.server.comes_to(lambda: journal.heap_bytes <= most):
        rig.step(f"was the last of {count} that came and went, one at a time. It {rig.did}")
        raise Failure(
            f"The server kept about {(journal.heap_bytes - before) // count:,} bytes for each.",
            likely=Cause(
                "session_leaked",
                "A session, or something that it allocated, is never freed. Closing its socket is "
                "not enough. Look for a way of ending after which finished() is never true, or is "
                "never asked. An operation that fails at once is not in flight.",
            ),
        )


@scenario("behaviour")
def closing(rig: Rig) -> None:
    """When one operation's packet has an error, ends the other operation, waits for its packet, and
    only then frees the session. The cancel may come too late."""
    journal = _start(rig, "memory")
    rig.first_client()

    def serve(i: int) -> None:
        if i % 5 == 0:
            _fail_a_send_beside_a_receive(rig, journal, Order.FAIL_LATER)
        elif i % 5 < 3:
            send = Order.STALL if i % 5 == 1 else Order.STALL_THEN_SUCCEED
            _fail_a_receive_beside_a_send(rig, journal, Order.FAIL_LATER, send)
        elif i % 5 == 3:
            _fail_a_send_beside_a_late_receive(rig, journal)
        else:
            _fail_the_last_send(rig, journal, Order.FAIL_LATER)

    _expect_no_growth(rig, journal, _ENDINGS, serve)
    rig.expect_service()


@scenario("behaviour")
def failure_at_once(rig: Rig) -> None:
    """Ends and frees a session when `WSARecv` or `WSASend` fails at once, with any error, so that
    no packet comes. It may be the session's first receive."""
    journal = _start(rig)
    rig.first_client()

    def serve(i: int) -> None:
        if i % 4 == 0:
            _fail_a_send_beside_a_receive(rig, journal, Order.FAIL_AT_ONCE)
        elif i % 4 == 1:
            _fail_a_receive_beside_a_send(rig, journal, Order.FAIL_AT_ONCE, Order.STALL)
        elif i % 4 == 2:
            _fail_the_last_send(rig, journal, Order.FAIL_AT_ONCE)
        else:
            rig.step("connected. The check made the session's first receive fail at once.")
            journal.give("receive", Order.FAIL_AT_ONCE)
            client = rig.connect()
            _await(rig, client, lambda: bool(_socket_of(journal, client)), "It was not accepted.")
            _expect_closed(rig, journal, client)

    _expect_no_growth(rig, journal, _ENDINGS, serve)
    rig.expect_service()


@scenario("behaviour")
def late_packet(rig: Rig) -> None:
    """Serves new clients while a session that has failed is waiting for its last packet."""
    journal = _start(rig)
    other = rig.first_client()
    old = _stall_a_send(rig, journal, Order.STALL_PAST_CANCEL)
    journal.give("receive", Order.FAIL_LATER)
    old.push(64)
    rig.server.comes_to(lambda: journal.waiting("receive") is Order.NONE)
    rig.server.settle()
    journal.give("receive", Order.NONE)
    rig.step(
        "connected while another client's session had failed, and was still waiting for the "
        "packet of its cancelled send.",
        Cause("key_reused", "A closed socket's number is reused at once, so it is not a safe key."),
        fatal=True,
    )
    clients = [rig.served_client() for _ in range(journal.read().accepts_in_flight + 4)]
    rig.did += " Then that packet came, and it sent again."
    _release(journal, other)
    for client in clients:
        client.echo()


@scenario("scaling")
def no_leak(rig: Rig) -> None:
    """After 150 clients have come and gone, in any way, the server has no more sockets open than
    before, and almost no more memory."""
    journal = _start(rig)
    rig.first_client().close()

    def serve(i: int) -> None:
        rig.step("had an echo, and then closed or reset its connection.")
        client = rig.served_client()
        client.push(i % 3 * 100)
        (client.reset if i % 2 else client.close)()
        rig.server.expect_open_sockets(0)

    _expect_no_growth(rig, journal, 150, serve)
    _expect_no_spare_sockets(rig, journal)


# Accepting


def _expect_no_spare_sockets(rig: Rig, journal: Journal) -> None:
    def spare() -> int:
        return len(journal.read().open - journal.clients) - journal.accepts_in_flight - 1

    if not rig.server.comes_to(lambda: spare() <= 2):
        raise Failure(
            f"The server holds {spare()} sockets that have no client, and no accept in flight.",
            likely=Cause("accept_socket_leaked", "The socket of a failed accept is never closed."),
        )


def _expect_accepting(rig: Rig, journal: Journal) -> None:
    """Once the run of failures is over."""
    rig.server.comes_to(lambda: journal.waiting("accept") is Order.NONE)
    journal.give("accept", Order.NONE)
    rig.served_client().close()


@scenario("behaviour")
def accept_errors(rig: Rig) -> None:
    """Goes on accepting, and leaks no socket, after `AcceptEx` fails with a reset, at once or in
    its packet, even many times in a row. Survives a failure of `SO_UPDATE_ACCEPT_CONTEXT`."""
    journal = _start(rig)
    rig.first_client()
    # However many accepts it keeps in flight, it must replace those that fail.
    for how, _ in product(_WHEN, range(min(journal.read().accepts_in_flight, 64) + 4)):
        rig.step(
            f"connected. The check made an AcceptEx fail {_WHEN[how]}, as if a client had left."
        )
        journal.give("accept", how)
        rig.served_client().close()
    for how in _WHEN:
        rig.step(f"connected. The check made {_RUN} calls of AcceptEx in a row fail {_WHEN[how]}.")
        journal.give("accept", how, times=_RUN)
        rig.served_client().close()
        _expect_accepting(rig, journal)
    _expect_no_spare_sockets(rig, journal)
    for _ in range(4):
        rig.step(
            "connected. The check made SO_UPDATE_ACCEPT_CONTEXT fail, as if it had left.",
            Cause(
                "failed_option", "If setsockopt() fails, close that socket, and go on accepting."
            ),
        )
        rig.server.expect_open_sockets(1)
        journal.give("option", Order.FAIL_AT_ONCE)
        client = rig.connect()
        rig.server.comes_to(lambda: journal.waiting("option") is Order.NONE)
        journal.give("option", Order.NONE)
        client.reset()
    rig.expect_service()
    rig.server.expect_open_sockets(1)


def _queued(rig: Rig) -> Client:
    """It has sent 64 bytes to a server that has done all that it can, and has no socket for it."""
    client = rig.connect()
    client.push(64)
    rig.server.settle()
    return client


def _fill(rig: Rig, journal: Journal) -> list[Client]:
    """Clients that are served, until Windows has no socket for the next."""
    clients: list[Client] = []
    while True:
        rig.server.comes_to(
            lambda: bool(journal.read().accepts_in_flight or journal.since(0, "no_socket"))
        )
        rig.server.settle()
        if not journal.read().accepts_in_flight and journal.since(0, "no_socket"):
            return clients
        clients.append(rig.served_client())


@scenario("behaviour")
def out_of_sockets(rig: Rig) -> None:
    """When Windows refuses it a socket, keeps serving the clients that it has, and does not spin.
    It accepts a waiting client when another has left, however that one left."""
    journal = _start(rig, sockets=20)
    first = rig.first_client()
    rig.step("was one of many, against a server that may have only 20 sockets.")
    clients = _fill(rig, journal)
    for leave in (Client.close, Client.reset, Client.half_close):
        rig.step(
            "connected when the server had no socket for it.",
            Cause("no_socket_spin", "The server tries again and again to make a socket."),
        )
        waiting = rig.connect()
        waiting.push(64)
        first.echo()
        mark = journal.mark()
        if not rig.server.rests() or len(journal.since(mark, "no_socket")) > _CLIENTS:
            raise Failure(SPINS)
        rig.step("connected when the server had no socket for it. Then another client left.")
        leave(clients.pop())
        waiting.collect()
    for how in _WHEN:
        rig.step(
            "connected when the server had no socket for it. Then another client left. The check "
            f"made the accept into the last socket fail {_WHEN[how]}."
        )
        waiting = _queued(rig)
        journal.give("accept", how)
        clients.pop().close()
        waiting.collect()
    rig.step(
        "was the second of two that the server had no socket for. Then another client left. The "
        "check made the first one's first receive fail at once."
    )
    rig.connect()
    waiting = _queued(rig)
    journal.give("receive", Order.FAIL_AT_ONCE)
    clients.pop().close()
    waiting.collect()
    rig.step(
        "was the second of two that the server had no socket for. Then another client left. The "
        "check made the first one's SO_UPDATE_ACCEPT_CONTEXT fail."
    )
    rig.connect().close()
    waiting = _queued(rig)
    journal.give("option", Order.FAIL_AT_ONCE)
    clients.pop().close()
    waiting.collect()
    rig.step(
        "connected when the server had no socket for it. Another client left, but Windows still "
        "refused. Then one more left."
    )
    waiting, mark = _queued(rig), journal.mark()
    journal.give("socket", Order.FAIL_AT_ONCE, times=_RUN)
    clients.pop().close()
    rig.server.comes_to(lambda: bool(journal.since(mark, "no_socket")))
    rig.server.settle()
    journal.give("socket", Order.NONE)
    clients.pop().close()
    waiting.collect()
    for client in clients:
        client.reset()
    rig.expect_service()


# The guest list


_STRANGER = Cause(
    "stranger_not_closed",
    "If is_guest() is false, close the socket, and send nothing. Each look-up needs its own copy "
    "of the client's address, since other clients come meanwhile.",
)


def _address_of(client: Client) -> str:
    return str(client.socket.getsockname()[0])


def _allow(rig: Rig, *, but: Sequence[Client] = ()) -> None:
    strangers = set(map(_address_of, but))
    addresses = (f"127.0.0.{host}" for host in range(256))
    text = "".join(f"{each}\n" for each in addresses if each not in strangers)
    (rig.server.process.folder / "guests.txt").write_text(text)


def _held_up(rig: Rig, journal: Journal) -> Client:
    """A new client that has sent 64 bytes, and whose look-up is waiting for the disk."""
    rig.step(
        "connected, to a server that was started with --guests.",
        Cause("list_not_read", "Every new client must be looked up with is_guest()."),
    )
    journal.give("open", Order.STALL)
    client = rig.connect()
    client.push(64)
    rig.server.wait_until(
        lambda: journal.waiting("open") is Order.HOLDING, "The guest list was not opened."
    )
    return client


def _expect_turned_away(rig: Rig, client: Client) -> None:
    rig.server.comes_to(lambda: bool(client.pull() or client.ended))
    if client.received or not client.ended:
        seen = "It got an echo." if client.received else "The server did not close its connection."
        raise Failure(seen)


def _two_results_at_once(rig: Rig, journal: Journal, other: Client) -> None:
    def await_results(count: int) -> None:
        rig.server.wait_until(
            lambda: len(journal.since(0, "kept_back")) >= count, "No packet was posted for it."
        )

    stranger = _held_up(rig, journal)
    _allow(rig, but=[stranger])
    rig.step(
        "connected, and was looked up.",
        Cause("loop_not_woken", "When `work` has returned, its thread must post one packet."),
    )
    journal.give("result", Order.STALL)
    journal.give("open", Order.NONE)
    await_results(1)
    _allow(rig)
    guest = rig.connect()
    guest.push(64)
    await_results(2)
    mixed_up = Cause(
        "look_ups_mixed_up",
        "A client is given the wrong answer. Each look-up needs a result of its own, which its "
        "`work` and its `done` share. If is_guest() is false, close the socket, and send nothing.",
    )
    rig.step("was not on the list. A guest was looked up before the loop got its result.", mixed_up)
    _release(journal, other)
    _expect_turned_away(rig, stranger)
    rig.step("was on the list, and was looked up just after a stranger.", mixed_up)
    guest.collect()


def _list_changes(rig: Rig) -> None:
    """Each client gets the descriptor that the last one had, and so its address."""
    remembered = Cause("answer_remembered", "The file can change. Call is_guest() for each client.")
    rig.served_client().close()
    rig.step("connected from an address that had just been taken off the list.", remembered)
    (rig.server.process.folder / "guests.txt").write_text("")
    client = rig.connect()
    client.push(64)
    _expect_turned_away(rig, client)
    client.close()
    rig.step("connected from an address that had just been put back on the list.", remembered)
    _allow(rig)
    rig.served_client().close()


@scenario("behaviour")
def guest_list(rig: Rig) -> None:
    """With `--guests`, serves a client that is on the list, and closes one that is not. While one
    look-up waits for the disk, the other clients are served. A pool thread wakes the loop when the
    look-up is done, and only the loop starts sessions."""
    journal = _start(rig, arguments=["--guests", "guests.txt"], sockets=20)
    _allow(rig)
    rig.step(
        "connected from an address that is on the guest list, and sent 64 bytes.",
        Cause(
            "guest_not_served",
            "A guest's session is never started. `run` must give the pool's packets to the pool, "
            "and `done` must admit the client. Call address_of() before you move the Socket.",
        ),
    )
    other = rig.served_client()
    slow = _held_up(rig, journal)
    rig.step(
        "sent 64 bytes, while another client's look-up was waiting for the disk.",
        Cause("waits_for_look_up", "The loop must go on while the pool works."),
    )
    other.echo()
    rig.served_client()
    if slow.pull():
        raise Failure(
            "That other client had its echo already.",
            likely=Cause("served_too_early", "Start a session only when its look-up is done."),
        )
    rig.step(
        "waited while its look-up was held up. Then the disk answered, and no other client acted.",
        Cause("loop_not_woken", "When `work` has returned, only a packet can wake the loop."),
    )
    journal.give("open", Order.NONE)
    slow.collect()
    ports = {each.number for each in journal.since(0, "attach")}
    loops = {each.thread for each in journal.since(0, "wait", "peek") if each.number in ports}
    if any(each.thread not in loops for each in journal.since(0, "start_receive")):
        raise Failure(
            "One of the pool's threads started its session.",
            likely=Cause(
                "session_started_by_the_pool",
                "The map of sessions is the loop's, and has no lock. Start the session in `done`.",
            ),
        )

    _two_results_at_once(rig, journal, other)
    _list_changes(rig)

    stranger = _held_up(rig, journal)
    rig.step(
        "was one of many guests that came while a stranger's look-up was waiting for the disk.",
        Cause("look_up_not_begun", "One slow job holds up others. See the check `pool` first."),
    )
    guests = _fill(rig, journal)
    waiting = _queued(rig)
    rig.step("connected from an address that is not on the list.", _STRANGER)
    _allow(rig, but=[stranger])
    journal.give("open", Order.NONE)
    _expect_turned_away(rig, stranger)
    rig.step("connected when the server had no socket for it. Then a stranger was turned away.")
    _await(rig, waiting, lambda: bool(_socket_of(journal, waiting)), "It was never accepted.")
    if _address_of(waiting) != _address_of(stranger):
        waiting.collect()
    _allow(rig)
    guests += _fill(rig, journal)
    rig.step(
        "was the second of two that the server had no socket for. Then another client left. The "
        "check made address_of() give nothing for the first, as if it had gone."
    )
    rig.connect()
    waiting = _queued(rig)
    journal.give("peer", Order.FAIL_AT_ONCE)
    guests.pop().close()
    waiting.collect()
    other.echo()
