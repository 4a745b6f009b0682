"""Lab 13's own checks: the whole gateway, as real clients meet it."""

import os
from contextlib import ExitStack, suppress
from pathlib import Path

from autograder.checks.growth import expect_constant
from autograder.errors import Cause, Failure
from autograder.model.results import Table
from autograder.rig.caller import Caller
from autograder.rig.driver import Driver
from autograder.rig.fifo import being_read
from autograder.rig.rig import DESCRIPTORS, Rig
from autograder.rig.server import Ended
from autograder.rig.websocket import WebSocket
from autograder.scenarios import scenario
from autograder.system import procfs

_MIB = 2**20
_CROWD = 10_000
_BYTES_EACH = 4096
_NEVER = 3_600_000  # So no verdict depends on how long the grader waits for a CPU.
_GET = ("GET / HTTP/1.1\r", "Host: test\r", "\r")
_UNIT_TESTS_FIRST = Cause(
    "unit_tests_first",
    "The gateway fails at its ordinary work. Fix what the unit tests report first. If they pass, "
    "look at how server.cc joins the parts.",
)
_ON_THE_LOOP = Cause(
    "blocks_the_loop",
    "A file is read on the loop's thread. The gateway's loader must hand the read to the pool, "
    "with read_file().",
)


def _start(rig: Rig, descriptors: int = DESCRIPTORS, *, threads: int = 4, **ms: int) -> Path:
    """Returns the site's folder."""
    times = {"handshake": _NEVER, "closing": _NEVER, "heartbeat": _NEVER} | ms
    arguments = [word for name in times for word in (f"--{name}-ms", str(times[name]))]
    server = rig.start(
        arguments=["--site", ".", "--threads", str(threads), *arguments],
        descriptors=descriptors,
        traced=False,
    )
    (server.process.folder / "topics").mkdir()
    return server.process.folder


def _first_client(rig: Rig) -> WebSocket:
    rig.step("opened /echo, and sent a word.", _UNIT_TESTS_FIRST)
    client = WebSocket(rig, "/echo").await_open()
    client.echo(rig.word())
    rig.has_echoed = True
    return client


def _expect_page(caller: Caller, page: bytes) -> None:
    head, _, body = caller.until_the_end().partition(b"\r\n\r\n")
    if not head.startswith(b"HTTP/1.1 200 ") or body != page:
        status = head.partition(b"\r")[0][:40].decode(errors="replace")
        raise Failure(f"It got {status!r} and {len(body):,} bytes, and not the page.")


def _asking_for_the_page(rig: Rig) -> Caller:
    caller = Caller(rig)
    caller.say(*_GET)
    return caller


@scenario("behaviour")
def real_client(rig: Rig) -> None:
    """A client that uses Python's `websockets` library gets echoes of up to 1 MiB, including
    messages sent in fragments. It also uses a topic, and closes cleanly."""
    _start(rig)
    client = _first_client(rig)
    rig.step("sent messages of every length that a header can hold, on /echo.", _UNIT_TESTS_FIRST)
    for size in (0, 125, 126, 65_535, 65_536, _MIB):
        client.echo(rig.lots.randbytes(size))
    rig.step("sent a text in two fragments, with a ping between them.", _UNIT_TESTS_FIRST)
    client.protocol.send_text("año".encode()[:2], fin=False)
    client.protocol.send_ping(b"between")
    client.protocol.send_continuation("año".encode()[2:], fin=True)
    client.expect("año")
    if client.pongs != [b"between"]:
        raise Failure("It did not get its pong.")
    rig.step("was one of three on a topic, each of whom spoke once.", _UNIT_TESTS_FIRST)
    members = [WebSocket(rig, "/topic/talk").await_open() for _ in range(3)]
    for speaker in members:
        speaker.send(word := rig.word())
        for member in members:
            member.expect(word)
    rig.step("sent a Close frame with code 1000. Others just left.", _UNIT_TESTS_FIRST)
    client.protocol.send_close(1000)
    client.expect_close(1000)
    for each in (client, *members):
        each.leave()
    rig.server.expect_open_sockets(0)


def _expect_files_as_they_are(rig: Rig, page: Path) -> None:
    rig.step(
        "asked for the page and joined a topic, after their files had been changed or removed.",
        Cause("file_remembered", "The result of an earlier read is used. Each read must be new."),
    )
    snapshot = page.parent / "topics" / "news"
    for content in (rig.word(), None, rig.word(), rig.word()):
        for path in (page, snapshot):
            path.unlink(missing_ok=True)
            if content:
                path.write_text(content)
        member = WebSocket(rig, "/topic/news").await_open()
        member.send(word := rig.word())
        if content:
            member.expect(content)
            _expect_page(_asking_for_the_page(rig), content.encode())
        elif not _asking_for_the_page(rig).until_the_end().startswith(b"HTTP/1.1 404 "):
            raise Failure("It did not get status 404.")
        member.expect(word)


def _expect_odd_files(rig: Rig, page: Path) -> None:
    rig.step(
        "asked for the page and joined a topic, whose files could not be opened, and then could.",
        Cause(
            "loader_alters_the_answer",
            "The loader does not pass on just what read_file() gives: every byte, or the error.",
        ),
    )
    snapshot = page.parent / "topics" / "odd"
    page.unlink()
    page.symlink_to(page.name)  # Unlike a lack of permission, this stops root too.
    if not _asking_for_the_page(rig).until_the_end().startswith(b"HTTP/1.1 503 "):
        raise Failure("It did not get status 503.")
    page.unlink()
    for content in (b"", b"\0" + rig.lots.randbytes(2 * _MIB) + b"\xff"):
        for path in (page, snapshot):
            path.write_bytes(content)
        _expect_page(_asking_for_the_page(rig), content)
        WebSocket(rig, "/topic/odd").await_open().expect(content or "")


def _hold_every_worker(rig: Rig, count: int) -> None:
    topics = _start(rig, threads=count) / "topics"
    client = _first_client(rig)
    rig.step(
        f"sent a word on /echo, while {count} snapshots were being read, with --threads {count}.",
        Cause("pool_size", "The pool does not have options.threads workers, or the loop waits."),
    )
    members = {}
    with ExitStack() as reads:
        for name in (f"held{i}" for i in range(count)):
            os.mkfifo(topics / name)
            members[name] = WebSocket(rig, f"/topic/{name}")
            reads.enter_context(being_read(rig.server, topics / name, name.encode()))
        latecomer = WebSocket(rig, "/topic/none")
        rig.server.settle()
        client.echo(rig.word())
    for name, member in members.items():
        member.await_open().expect(name)
    latecomer.await_open().echo(rig.word())


@scenario("model")
def page_from_the_pool(rig: Rig) -> None:
    """Serves its page. While a read of the page is slow, it keeps serving WebSockets."""
    page = _start(rig) / "index.html"
    client = _first_client(rig)
    rig.step(
        "asked for `/`.",
        Cause(
            "wrong_page",
            "The loader reads the wrong file. The page is path_of() the name that the gateway "
            "asks for.",
        ),
    )
    page.write_bytes(content := rig.word().encode() * 20_000)
    _expect_page(_asking_for_the_page(rig), content)
    _expect_files_as_they_are(rig, page)
    _expect_odd_files(rig, page)
    rig.step("sent a word on /echo, while the page was being read for another.", _ON_THE_LOOP)
    page.unlink()
    os.mkfifo(page)
    caller = _asking_for_the_page(rig)
    with being_read(rig.server, page, content := rig.word().encode()):
        client.echo(rig.word())
    _expect_page(caller, content)
    _hold_every_worker(rig, 6)


@scenario("scaling")
def one_read_for_500(rig: Rig) -> None:
    """500 clients join a topic while its snapshot is being read. They all get the snapshot from
    that one read. A client of another topic does not have to wait."""
    snapshot = _start(rig) / "topics" / "cold"
    _first_client(rig)
    os.mkfifo(snapshot)
    rig.step(
        "joined another topic, while 500 waited for the snapshot of `cold`.",
        Cause(
            "reads_not_shared",
            "A file is read on the loop's thread, or once for each client, which takes every "
            "worker. Those who want the same file must share one read in the pool.",
        ),
    )
    crowd = [WebSocket(rig, "/topic/cold")]
    with being_read(rig.server, snapshot, (content := rig.word()).encode()):
        crowd += [WebSocket(rig, "/topic/cold") for _ in range(499)]
        # Clients are accepted in order, and the second of these comes after every request above.
        for _ in range(2):
            WebSocket(rig, "/topic/warm").await_open().echo(rig.word())
        rig.server.settle()
    rig.step(
        "was one of 500 that had waited for a snapshot, which could be read only once.",
        Cause("waiter_unanswered", "Some of the waiters do not get the answer of the one read."),
    )
    for client in crowd:
        client.await_open().expect(content)


@scenario("behaviour")
def slow_subscriber(rig: Rig) -> None:
    """One member of a topic never reads, and 16 MiB is published. The other members get all of it
    without waiting, and the slow member is dropped."""
    _start(rig)
    _first_client(rig).leave()
    rig.step(
        "was one of three on a topic. One published 16 MiB, one read it, and one did not.",
        Cause(
            "waits_for_subscriber",
            "A publisher is made to wait for a slow subscriber, or that subscriber is never "
            "dropped. Queue for it, and drop it at kMostQueued.",
        ),
    )
    publisher, _, reader = members = [
        WebSocket(rig, "/topic/busy", narrow=is_slow).await_open()
        for is_slow in (False, True, False)
    ]
    publisher.name, reader.name = "The publisher", "The reader"
    for _ in range(64):
        publisher.echo(message := rig.lots.randbytes(_MIB // 4))
        reader.expect(message)
    if not rig.server.comes_to(lambda: len(rig.server.client_sockets()) < len(members)):
        raise Failure("The server still holds the one that never read, and all that it is owed.")


@scenario("behaviour")
def silent_clients(rig: Rig) -> None:
    """Drops a client that sends nothing, a client that sends only half of its head, and a client
    that does not answer Pings."""
    _start(rig, handshake=50)
    rig.step(
        "sent nothing, or half a head, to a server with --handshake-ms 50.",
        Cause(
            "handshake_deadline",
            "The handshake has no deadline, or the wrong one. Pass setting_for() to the gateway, "
            "and start the timer with the connection.",
        ),
    )
    for caller in (Caller(rig), Caller(rig, _GET[0])):
        caller.until_the_end()
    _start(rig, heartbeat=50)
    rig.step(
        "opened /echo and then answered nothing, on a server with --heartbeat-ms 50.",
        Cause(
            "heartbeat",
            "A silent client is not pinged at one heartbeat and dropped at the next.",
        ),
    )
    client = WebSocket(rig, "/echo")
    client.mute = True
    client.await_open().expect_end()
    if not client.pings:
        raise Failure("It was dropped without a ping.")
    rig.server.expect_open_sockets(0)


def _shut_down_with_one_client(rig: Rig, state: str) -> None:
    """Returns once that client has had all that it is owed, and has left."""
    site = _start(rig)
    _first_client(rig).leave()
    server = rig.server
    server.expect_open_sockets(0)
    rig.step(
        f"was the only client, and {state}, when the server got SIGTERM.",
        Cause(
            "shutdown_misses_a_state",
            "The server ends too soon, or never, with a client in this state. After shut_down(), "
            "let the loop run until every client has gone.",
        ),
        fatal=True,
    )
    if "echoes" in state:
        client = WebSocket(rig, "/echo", narrow=True).await_open()
        client.send(message := rig.lots.randbytes(_MIB))
        client.await_sent()
        server.wait_until(client.has_bytes_to_read, "It got no echo.")
        server.settle()
        server.ask_to_end()
        server.wait_until(lambda: not server.own_descriptors(), "It is still listening.")
        client.mute = True
        client.expect(message)
        client.expect_close(1001)
        server.settle()
        client.leave()
    elif "refused" in state:
        caller = Caller(rig)
        caller.say("GET /nothing HTTP/1.1\r", *_GET[1:])
        server.wait_until(caller.has_heard, "It got no answer.")
        server.ask_to_end()
        server.wait_until(lambda: not server.own_descriptors(), "It is still listening.")
        server.settle()
        caller.leave()
    else:
        os.mkfifo(site / "index.html")
        caller = _asking_for_the_page(rig)
        with being_read(server, site / "index.html", b"late"):
            server.ask_to_end()
            with suppress(Ended):  # With no client left, it need not wait for the read.
                caller.until_the_end()


def _shut_down_as_clients_come(rig: Rig, *, signal_first: bool) -> None:
    """They may be turned away, dropped or closed. Returns once they have been, and have left."""
    _start(rig)
    _first_client(rig).leave()
    server = rig.server
    server.expect_open_sockets(0)
    rig.step(
        f"connected just {'after' if signal_first else 'before'} SIGTERM, while the server was "
        "held still.",
        Cause(
            "admitted_after_shut_down",
            "A client is admitted after shut_down(), and so is never closed. Close the listener "
            "at once, in the same callback.",
        ),
        fatal=True,
    )
    server.settle()
    with server.stopped(server.process.pid):
        if signal_first:
            server.ask_to_end()
        newcomers = [WebSocket(rig, "/echo"), WebSocket(rig, "/topic/late")]
        silent = Caller(rig)
        if not signal_first:
            server.ask_to_end()
    with suppress(Ended):
        silent.until_the_end()
        for each in newcomers:
            each.expect_end()
            each.leave()


def _shut_down_with_a_crowd(rig: Rig, size: int) -> None:
    _start(rig, size + 200)
    _first_client(rig).leave()
    rig.step(
        f"was one of {size:,} when the server got SIGTERM.",
        Cause(
            "shutdown_misses_clients",
            "shut_down() does not reach every client, or the server ends before all have gone.",
        ),
        fatal=True,
    )
    crowd: list[WebSocket] = []
    while len(crowd) < size:
        batch = [WebSocket(rig, path) for path in ("/echo", "/topic/last") * 50]
        crowd += [each.await_open() for each in batch]
    rig.server.ask_to_end()
    for client in crowd:
        client.mute = True
        client.expect_close(1001)
    for client in crowd:
        client.leave()


@scenario("behaviour")
def clean_shutdown(rig: Rig) -> None:
    """On SIGTERM, the server stops listening, and closes each client with code 1001. It exits with
    status 0 when they have gone. A client that never closes its end cannot keep the server
    running."""

    def expect_exit() -> None:
        if not rig.server.ends():
            raise Failure("The server kept running.")
        if rig.server.process.status:
            raise Failure("The server did not exit with status 0.")

    _start(rig)
    clients = [_first_client(rig), WebSocket(rig, "/topic/last").await_open()]
    rig.step(
        "was connected when the server got SIGTERM.",
        Cause(
            "sigterm_not_handled",
            "SIGTERM does not lead to an orderly shutdown. Block it before any thread starts, and "
            "watch a signalfd. Then close the listener, call shut_down(), and let the loop run "
            "on.",
        ),
        fatal=True,
    )
    rig.server.ask_to_end()
    for client in clients:
        client.expect_close(1001)
    rig.server.ask_to_end()  # A second one is left pending.
    if not rig.server.rests():  # Nor must it end while they are still there.
        raise Failure(
            "The server spins while it waits for its clients to hang up.",
            likely=Cause(
                "signalfd_still_watched",
                "A signalfd stays readable until it is read. Close its watcher.",
            ),
            guessed=True,
        )
    rig.server.wait_until(lambda: not rig.server.own_descriptors(), "It is still listening.")
    rig.step(
        "answered the Close frame and left, as did all the others.",
        Cause(
            "loop_kept_alive",
            "Something keeps the loop alive after the shutdown, so run() does not return. Is the "
            "signalfd's watcher still open?",
        ),
        fatal=True,
    )
    for client in clients:
        client.leave()
    expect_exit()

    for state in ("had echoes still to read", "had been refused", "was waiting for a file"):
        _shut_down_with_one_client(rig, state)
        expect_exit()
    for signal_first in (True, False):
        _shut_down_as_clients_come(rig, signal_first=signal_first)
        expect_exit()
    _shut_down_with_a_crowd(rig, 1100)
    expect_exit()

    _start(rig, closing=50)
    _first_client(rig)
    rig.step(
        "ignored the Close frame that SIGTERM caused, on a server with --closing-ms 50.",
        Cause(
            "closing_deadline",
            "A client that does not hang up after the server's last words is never dropped. Start "
            "a timer with those words.",
        ),
        fatal=True,
    )
    rig.server.ask_to_end()
    expect_exit()


@scenario("scaling")
def idle_10000(rig: Rig) -> None:
    """Holds 10,000 idle WebSockets on one topic. The server sleeps, starts no more threads, and
    uses at most 4 KiB for each. One message reaches them all."""
    _start(rig, _CROWD + 200)
    server = rig.server
    _first_client(rig)
    table = Table("With all on one topic", ("WebSockets", "threads", "bytes each"))
    rig.tables.append(table)
    rig.step("joined a topic.", _UNIT_TESTS_FIRST)
    crowd = [WebSocket(rig, "/topic/all").await_open()]
    server.settle()
    threads, before = len(server.threads()), procfs.exact_resident_bytes(server.process.pid)
    for size in (1000, _CROWD):
        rig.step(
            f"was one of {size:,} that joined a topic, and were silent.",
            Cause(
                "idle_cost",
                "Each idle connection holds a thread or a buffer. Allocate only when bytes come.",
            ),
        )
        while len(crowd) < size:
            batch = [WebSocket(rig, "/topic/all") for _ in range(min(200, size - len(crowd)))]
            crowd += [each.await_open() for each in batch]
        server.settle()
        each = (procfs.exact_resident_bytes(server.process.pid) - before) // size
        table.rows.append((size, len(server.threads()), each))
        if len(server.threads()) > threads:
            raise Failure(f"The server has gone from {threads} threads to {len(server.threads())}.")
        if each > _BYTES_EACH:
            raise Failure(f"The server grew by {each:,} bytes for each.")
    if not server.sleeps():
        raise Failure(
            "The server spins, or keeps waking up.",
            likely=Cause(
                "wait_never_sleeps",
                "The loop does not sleep in its poller, though there is nothing to read and no "
                "timer is due.",
            ),
        )
    rig.step(f"was one of {_CROWD:,} on a topic, when one of them spoke.", _UNIT_TESTS_FIRST)
    crowd[-1].send(word := rig.word())
    for client in crowd:
        client.expect(word)


@scenario("scaling")
def leaving_cost(driver: Driver) -> None:
    """Leaving a topic of 4,000 members takes about as many instructions as leaving a topic of
    20."""
    likely = Cause(
        "linear_leaving",
        "When a client leaves, something goes through all of its topic's members, or all the "
        "clients. A member can keep its own place in the list.",
    )
    expect_constant(driver, 4000, "members", likely, descriptors_each=2)
