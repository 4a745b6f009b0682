"""Lab 14's own checks: what the origins see, and how each promise is settled."""

import os
import random
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from autograder.checks.sanitizers import saw_too_little, with_too_little_seen
from autograder.errors import Cause, Failure
from autograder.model.results import Diagnosis, Table
from autograder.rig.browser import Browser, browsing
from autograder.rig.driver import Diagnosed, Driver
from autograder.rig.fifo import being_read
from autograder.rig.origin import Connection, Origin, Request, chunk, head, response
from autograder.scenarios import scenario
from autograder.system import procfs

_MIB = 2**20
_SIX = 6
_CHUNKED = head("Transfer-Encoding: chunked")
_HOARD_LIMIT = 16 * _MIB
# Under WSL2's mirrored networking, a closed port of 127.0.0.1 hangs where it should refuse.
_REFUSING = "127.0.0.2"


def _crowd(browser: Browser, origin: Origin, count: int, host: str = "127.0.0.1") -> list[str]:
    """Starts fetches all at once, and returns their names."""
    names = [f"{host.partition('.')[0]}-{origin.name}{i}" for i in range(1, count + 1)]
    names = [name.removeprefix("127-").lower() for name in names]
    for name in names:
        browser.fetch(name, origin.url(f"/{name}", host))
    return names


@contextmanager
def _slow_lookup(browser: Browser, answer: bytes = b"127.0.0.1") -> Iterator[None]:
    """Sends the commands so far, which fetch from `slow.test`, and holds its lookup."""
    name_file = browser.server.process.folder / "slow.test"
    os.mkfifo(name_file)
    browser.settle()
    with being_read(browser.server, name_file, answer):
        browser.settle()
        name_file.unlink()
        name_file.write_text("127.0.0.1")
        yield


def _expect_closed(browser: Browser, connection: Connection) -> None:
    browser.wait_until(lambda: not connection.is_open, "Its connection was left open.")


def _expect_requests(browser: Browser, origin: Origin, count: int) -> None:
    browser.settle()
    if (seen := len(origin.requests)) != count:
        raise Failure(f"Origin {origin.name} has had {seen} requests, where {count} were due.")


def _expect_connections(origin: Origin, count: int) -> None:
    if (seen := len(origin.connections)) != count:
        raise Failure(f"Origin {origin.name} has had {seen} connections, where {count} were due.")


@scenario("behaviour")
def bodies(driver: Driver) -> None:
    """The page gets every byte of a body, whether the response gives its length, is sent in chunks,
    or ends when the connection closes. The promise is resolved before the body has arrived."""
    noise = random.Random(driver.seed).randbytes
    with browsing(driver) as browser:
        origin = browser.origin().listen()
        browser.step(
            "fetched from an origin that sent its head, and only later its body.",
            Cause(
                "response_not_relayed",
                "The response does not reach the renderer whole. Send kHead when the parser gives "
                "a status, and kData for each piece of the body.",
            ),
        )
        connection = browser.ask(origin, "late").connection
        connection.send(head("Content-Length: 100000", status="404 Not Found"))
        browser.expect_status("late", 404)
        connection.send(body := noise(100_000))
        browser.expect_body("late", body, 404)

        browser.step(
            "fetched bodies in chunks, empty, and after a 103 response.",
            Cause(
                "parser_results_missed",
                "Part of what feed() gives is missed, or a parser is used twice. One call may "
                "give a status, some of the body and the end, all together.",
            ),
        )
        body = noise(200_000)
        pieces = b"".join(chunk(body[at : at + 7001]) for at in range(0, len(body), 7001))
        for name, sent, due, status in (
            ("chunks", _CHUNKED + pieces + chunk(b""), body, 200),
            ("empty", head(status="204 No Content"), b"", 204),
            ("hinted", head(status="103 Early Hints") + response(b"ok"), b"ok", 200),
        ):
            browser.ask(origin, name).connection.send(sent)
            browser.expect_body(name, due, status)

        browser.step(
            "fetched a body with no length, which ended when the origin closed.",
            Cause(
                "close_delimited_body",
                "A body that ends with the stream is not finished. In on_closed(), ask the parser "
                "whether the response ends so.",
            ),
        )
        browser.ask(origin, "rest").connection.send(head() + body, then_close=True)
        browser.expect_body("rest", body)

        browser.step(
            "fetched one URL twice at once.",
            Cause(
                "fetches_merged",
                "A fetch is known by its URL, or its request is altered. Each has its own id, and "
                "sends its own Url::request().",
            ),
        )
        target = "twin?Q=q"
        for name in ("twin1", "twin2"):
            browser.fetch(name, origin.url(f"/{target}#part"))
        for number in (1, 2):
            browser.request(origin, target, number).connection.send(response(b"\0"))
        for name in ("twin1", "twin2"):
            browser.expect_body(name, b"\0")


@scenario("behaviour")
def failures(driver: Driver) -> None:
    """A fetch fails with the right `Problem` for a bad URL, an unknown host, a refused connection,
    and a response that is malformed or cut short. Later fetches from that host still work."""
    with browsing(driver) as browser:
        origin = browser.origin(_REFUSING)
        browser.step(
            "fetched `nonsense`.",
            Cause("bad_url", "No kFailed is sent when parse_url() gives nothing."),
        )
        browser.fetch("nonsense", "nonsense")
        browser.expect_failure("nonsense", "bad_url")
        browser.step(
            "fetched 20 at once from an unknown host, and 20 from a port that refuses.",
            Cause(
                "failed_dial",
                "A dial that fails does not fail a fetch with its Problem, keeps its place among "
                "the six, or is not followed by dispatch().",
            ),
        )
        for host, problem in (("missing.test", "unknown_host"), (_REFUSING, "cannot_connect")):
            for name in _crowd(browser, origin, 20, host):
                browser.expect_failure(name, problem)
        browser.step("fetched from that port again, now that it listens.", browser.likely)
        browser.round_trip(origin.listen(), "again")
        browser.step(
            "fetched eight at once from a host whose first lookup failed, and whose second worked.",
            Cause(
                "failed_dials_and_queue",
                "A failed dial fails too many fetches, or strands the rest. Each fails one fetch, "
                "the oldest, and the rest dial again.",
            ),
        )
        origin = browser.origin().listen()
        names = _crowd(browser, origin, _SIX + 2, "slow.test")
        with _slow_lookup(browser, b""):
            pass
        for name in names[:_SIX]:
            browser.expect_failure(name, "unknown_host")
        for name in names[_SIX:]:
            browser.complete(browser.request(origin, name))

        browser.step(
            "fetched from an origin that sent nonsense.",
            Cause(
                "malformed_response",
                "After kMalformed, the fetch is not failed with kBadResponse, or the connection "
                "is kept.",
            ),
        )
        connection = browser.ask(origin, "malformed").connection
        connection.send(b"hello\r\n\r\n")
        browser.expect_failure("malformed", "bad_response")
        _expect_closed(browser, connection)
        browser.step(
            "fetched from an origin that closed or reset in the middle of the body.",
            Cause(
                "truncated_body",
                "A body that was cut short is taken for a whole one. The end of the stream ends a "
                "body only if the parser says so, and if there was no error.",
            ),
        )
        for name, start, reset in (
            ("short", head("Content-Length: 10"), False),
            ("unchunked", _CHUNKED, False),
            ("reset", head(), True),
        ):
            connection = browser.ask(origin, name).connection
            connection.send(start)
            browser.expect_status(name)
            connection.close(reset=reset)
            browser.expect_failure(name, "bad_response")


@scenario("behaviour")
def keep_alive(driver: Driver) -> None:
    """20 fetches, made one after another, use one connection. A connection is closed if its
    response says so, if bytes arrive with no request, or when it has been idle for `--idle-ms`."""
    with browsing(driver) as browser:
        origin = browser.origin().listen()
        browser.step(
            "fetched 20 bodies from one origin, each after the last had ended.",
            Cause(
                "connection_not_reused",
                "A connection is not used again after kKeepAlive. Look for an idle one before you "
                "dial.",
            ),
        )
        for i in range(20):
            browser.round_trip(origin, f"turn{i}")
        _expect_connections(origin, 1)
        browser.step(
            "had a response with `Connection: close`, and then fetched again.",
            Cause(
                "reused_after_last",
                "A connection is kept after kLast, or one that is closing is given a fetch.",
            ),
        )
        connection = browser.ask(origin, "last").connection
        browser.settle()
        connection.send(response(b"bye", "Connection: close"))
        browser.expect_body("last", b"bye")
        _expect_closed(browser, connection)
        connection = browser.round_trip(origin, "next").connection
        browser.step(
            "left a connection idle, and the origin sent a 408 response on it.",
            Cause(
                "idle_connection_speaks",
                "A connection that speaks while it is idle is kept, so the next fetch would take "
                "those bytes for its own response. Close it.",
            ),
        )
        connection.send(response(b"", status="408 Request Timeout"))
        _expect_closed(browser, connection)
        browser.round_trip(origin, "after")
    with browsing(driver, idle_ms=20) as browser:
        browser.step(
            "left a connection idle, with --idle-ms 20.",
            Cause(
                "no_idle_timer",
                "An idle connection is never closed. Start a timer whenever one becomes idle.",
            ),
        )
        _expect_closed(browser, browser.origins[0].connections[0])
        browser.step(
            "had a fetch wait on a used connection, for longer than --idle-ms.",
            Cause(
                "idle_timer_kept",
                "The idle timer is not cleared when the connection is given a fetch.",
            ),
        )
        origin = browser.origin().listen()
        names = _crowd(browser, origin, _SIX + 1)
        busy = [browser.request(origin, name) for name in names[:_SIX]]
        browser.complete(busy[0])
        queued = browser.request(origin, names[-1])
        browser.complete(busy[1])  # Its timer is the later one.
        _expect_closed(browser, busy[1].connection)
        if not queued.connection.is_open:
            raise Failure("The connection was closed under it.")
        browser.complete(queued)


@scenario("model")
def six_per_host(driver: Driver) -> None:
    """20 fetches that start together use exactly six connections, each with one request at a time.
    The waiting fetches are sent in the order in which they were made."""
    with browsing(driver) as browser:
        origin = browser.origin().listen()
        browser.step(
            "fetched 20 at once from an origin that did not answer yet.",
            Cause(
                "connection_limit",
                "Too many or too few connections are dialled. Dial while fetches outnumber the "
                "dials that are out, and while connections and dials together are under six.",
            ),
        )
        names = _crowd(browser, origin, 20)
        out = [browser.request(origin, name) for name in names[:_SIX]]
        _expect_requests(browser, origin, _SIX)
        _expect_connections(origin, _SIX)
        browser.step(
            "fetched 20 at once from an origin, which then answered one at a time.",
            Cause(
                "queue_order",
                "A connection that becomes idle does not go to the fetch that has waited longest.",
            ),
        )
        lots = random.Random(driver.seed)
        for count, name in enumerate(names[_SIX:], _SIX + 1):
            browser.complete(out.pop(lots.randrange(len(out))))
            out.append(browser.request(origin, name))
            _expect_requests(browser, origin, count)
        for request in out:
            browser.complete(request)
        _expect_connections(origin, _SIX)
        row = (len(names), len(origin.connections), len(origin.requests))
        driver.tables.append(Table("At the origin", ("fetches", "connections", "requests"), [row]))


@scenario("model")
def sharding(driver: Driver) -> None:
    """A host with a long queue does not delay other hosts. Three names for one server get 18
    connections."""
    with browsing(driver) as browser:
        origin = browser.origin().listen()
        table = Table("10 fetches for each name of one server", ("names", "connections"))
        driver.tables.append(table)
        browser.step(
            "fetched 10 from each of three names for one server, and then from another port.",
            Cause(
                "limit_per_authority",
                "The limit or the queue is shared between authorities. An authority is the host's "
                "name and the port.",
            ),
        )
        for count, host in enumerate(("x.localhost", "y.localhost", "z.localhost"), 1):
            for name in _crowd(browser, origin, 10, host)[:_SIX]:
                if (sent := browser.request(origin, name).host) != f"{host}:{origin.port}":
                    raise Failure(f"The request for `{name}` said Host: {sent[:40]}.")
            _expect_requests(browser, origin, count * _SIX)
            table.rows.append((count, len(origin.connections)))
            _expect_connections(origin, count * _SIX)
        other = browser.origin().listen()
        browser.fetch("other", other.url("/other", "x.localhost"))
        browser.complete(browser.request(other, "other"))


@scenario("model")
def slow_hosts(driver: Driver) -> None:
    """Six fetches wait for a slow lookup, and six wait for a host that never answers `connect`.
    Fetches from other hosts still work meanwhile."""
    with browsing(driver) as browser:
        origin = browser.origin().listen()
        browser.step(
            "fetched from another host, while six fetches waited for the lookup of `slow.test`.",
            Cause(
                "lookups_not_shared",
                "A lookup runs on the loop, or once for each dial, which takes every worker. The "
                "six must share one, in the pool.",
            ),
            stall=True,
        )
        names = _crowd(browser, origin, _SIX, "slow.test")
        with _slow_lookup(browser):
            browser.round_trip(browser.origin().listen(), "quick")
        for request in [browser.request(origin, name) for name in names]:
            browser.complete(request)
        browser.step(
            "fetched from another host, while six waited for one that ignores connect().",
            Cause(
                "blocking_connect",
                "connect() blocks, which holds up the others, on the loop or in the pool. Make "
                "the socket nonblocking first, and watch it on the loop.",
            ),
            stall=True,
        )
        _crowd(browser, browser.origin().go_deaf(), _SIX)
        browser.settle()
        browser.round_trip(browser.origin().listen(), "reachable")


@scenario("model")
def renderer_has_no_socket(driver: Driver) -> None:
    """The renderer never calls `socket` or `connect`. The network process does."""
    with browsing(driver, traced=True) as browser:
        browser.step(
            "fetched a body, and watched both processes' system calls.",
            Cause(
                "work_in_renderer",
                "The renderer does the network process's work. fetch() only sends a message.",
            ),
        )
        calls = [
            each for each in browser.server.trace.calls() if each.name in {"socket", "connect"}
        ]
        network = set(procfs.thread_ids(browser.network_pid()))
        for call in calls:
            if call.tid not in network:
                raise Failure(f"The renderer called {call.name}().")
        if not calls:
            raise Failure("The network process never called connect().")


@scenario("scaling")
def backpressure(driver: Driver) -> None:
    """A body never ends, and the page does not read it. Memory grows by less than 16 MiB, the
    server has to stop sending, and other fetches still work. When the page does read, it gets every
    byte."""
    piece = random.Random(driver.seed).randbytes(_MIB // 4)
    with browsing(driver) as browser:
        origin = browser.origin().listen()

        def memory() -> int:
            return sum(map(procfs.resident_bytes, browser.server.pids()))

        browser.step(
            "did not read a body, while the origin sent as much as it could.",
            Cause(
                "no_flow_control",
                "The connection is not paused when the page stops reading. Count what has been "
                "sent to the renderer and not credited, and pause at kWindow.",
            ),
        )
        connection = browser.ask(origin, "endless", reads=False).connection
        connection.send(_CHUNKED)
        before, count = memory(), 0

        def is_stopped() -> bool:
            browser.settle()
            return bool(connection.outbox) and browser.server.sleeps() and not browser.pump()

        while not is_stopped():
            if memory() - before > _HOARD_LIMIT or count * len(piece) > 8 * _HOARD_LIMIT:
                raise Failure(
                    f"The origin had sent {count * len(piece) >> 20} MiB, and the two processes "
                    f"had grown by {memory() - before >> 20} MiB."
                )
            connection.send(chunk(piece))
            count += 1
        browser.step(
            "fetched from the same origin, while one body was not being read.",
            Cause(
                "channel_paused",
                "One slow page holds up other fetches. Pause only its connection, and never the "
                "channel, which they all share.",
            ),
        )
        browser.round_trip(origin, "meanwhile")
        browser.step(
            "began to read a body that it had left unread.",
            Cause(
                "never_resumed",
                "A paused connection is never resumed. In credit(), resume it once less than "
                "kWindow is uncredited.",
            ),
        )
        connection.send(chunk(piece) * 4 + chunk(b""))
        browser.tell("read endless")
        browser.expect_body("endless", piece * (count + 4))

        browser.step(
            "fetched again on a connection whose last body, of just kWindow bytes, was unread.",
            Cause(
                "left_paused",
                "A connection is left paused after its response has ended, so it never hears the "
                "next one.",
            ),
        )
        origin = browser.origin().listen()
        browser.ask(origin, "window", reads=False).connection.send(response(piece))
        browser.expect_status("window")
        browser.settle()
        browser.round_trip(origin, "behind")
        browser.step(
            "read a body whose end had come already.",
            Cause(
                "late_credit",
                "A kCredit for a fetch that has ended is not ignored. It may cross with the kEnd.",
            ),
        )
        browser.tell("read window")
        browser.expect_body("window", piece)
        browser.step(
            "read a body of twice kWindow and no length, only after the origin had closed.",
            Cause(
                "closed_while_paused",
                "What a paused connection has yet to read is lost when the origin closes.",
            ),
        )
        connection = browser.ask(origin, "closed", reads=False).connection
        connection.send(head() + piece * 2, then_close=True)
        browser.expect_status("closed")
        browser.settle()
        browser.tell("read closed")
        browser.expect_body("closed", piece * 2)


@scenario("behaviour")
def aborts(driver: Driver) -> None:
    """An abort or a timeout closes the fetch's connection, which makes room for the next fetch in
    the queue. A fetch that is aborted in the queue, or during its dial, is never sent."""
    with browsing(driver) as browser:
        origin = browser.origin().listen()
        browser.step(
            "had six fetches out and three queued. It aborted one queued, and two that were out.",
            Cause(
                "abort_ignored",
                "An aborted fetch goes on. Take a waiting one out of its queue. For one that is "
                "out, close its connection: HTTP/1.1 has no other way to stop a response.",
            ),
        )
        names = _crowd(browser, origin, _SIX + 3)
        out = [browser.request(origin, name) for name in names[:_SIX]]
        out[1].connection.send(_CHUNKED + chunk(b"some"))
        browser.expect_status(names[1])
        for name in (names[_SIX], *names[:2]):
            browser.tell(f"abort {name}")
            browser.expect_failure(name, "aborted")
        for request in out[:2]:
            _expect_closed(browser, request.connection)
        out += [browser.request(origin, name) for name in names[-2:]]
        for request in out[2:]:
            browser.complete(request)
        _expect_requests(browser, origin, _SIX + 2)

        browser.step(
            "aborted a fetch during its lookup, and then fetched from that host again.",
            Cause(
                "dial_outlives_host",
                "A Host is destroyed while its dial is still out. A dial may end when nothing is "
                "waiting for it.",
            ),
        )
        origin = browser.origin().listen()
        browser.fetch("early", origin.url("/early", "slow.test"))
        with _slow_lookup(browser):
            browser.tell("abort early")
            browser.expect_failure("early", "aborted")
            browser.round_trip(browser.origins[0], "behind")  # So the kAbort has been heard.
        browser.settle()
        _expect_requests(browser, origin, 0)
        unused = origin.open()
        browser.fetch("later", origin.url("/later", "slow.test"))
        request = browser.request(origin, "later")
        if request.connection in unused:
            browser.step(
                "fetched on a connection that had been dialled for an aborted fetch. The origin "
                "closed it just as the request came.",
                Cause(
                    "unwanted_dial",
                    "A connection that found nobody waiting is not treated as idle. It may go "
                    "stale like any other.",
                ),
            )
            request.connection.close()
            request = browser.request(origin, "later", 2)
        browser.complete(request)

        browser.step(
            "fetched with a timeout of 50 ms, from an origin that never answered.",
            Cause(
                "timeout_not_aborted",
                "A fetch that times out is not aborted in the network process.",
            ),
        )
        origin = browser.origin().listen()
        browser.fetch("stuck", origin.url("/stuck"), timeout=50)
        browser.expect_failure("stuck", "timed_out")
        browser.settle()
        for request in origin.requests:
            _expect_closed(browser, request.connection)


@scenario("behaviour")
def stale_connections(driver: Driver) -> None:
    """If a connection that was idle or used closes before any byte of the response, the fetch goes
    to the front of its queue and is sent again. It is not sent again if the connection was new, or
    if a byte had arrived."""
    with browsing(driver) as browser:
        origin = browser.origin().listen()
        browser.step(
            "fetched after the origin had closed the idle connection.",
            Cause(
                "idle_not_reading",
                "An idle connection is not being read, so its on_close never comes.",
            ),
        )
        browser.round_trip(origin, "used").connection.close()
        browser.settle()
        browser.round_trip(origin, "anew")
        browser.step(
            "fetched on a pooled connection, which the origin closed just as the request came.",
            Cause(
                "stale_not_retried",
                "A fetch that meets a stale connection is not tried again. If the connection had "
                "been used and no byte of the response has come, put the fetch back in its queue.",
            ),
        )
        for name, reset in (("closed", False), ("reset", True)):
            browser.ask(origin, name).connection.close(reset=reset)
            browser.complete(browser.request(origin, name, 2))

        browser.step(
            "fetched on a pooled connection, which the origin closed after part of the head.",
            Cause(
                "begun_response_retried",
                "A fetch is tried again after the origin had begun to answer. That connection was "
                "not stale, so the fetch must fail.",
            ),
        )
        browser.ask(origin, "begun").connection.send(b"HTTP/1.1 2", then_close=True)
        browser.expect_failure("begun", "bad_response")
        browser.step(
            "fetched on a new connection, which the origin closed with no answer.",
            Cause(
                "new_connection_retried",
                "A fetch is tried again after a new connection failed. A new one cannot be stale, "
                "and this could go on for ever.",
            ),
        )
        browser.ask(origin, "fresh").connection.close()
        browser.expect_failure("fresh", "bad_response")

        browser.step(
            "had a fetch meet a stale connection, while a later one was queued.",
            Cause(
                "retry_order",
                "A fetch that is put back goes behind the others. It has waited longest, so it "
                "must go first.",
            ),
        )
        origin = browser.origin().listen()
        names = _crowd(browser, origin, _SIX + 2)
        out = [browser.request(origin, name) for name in names[:_SIX]]
        browser.complete(out[0])
        browser.request(origin, names[_SIX]).connection.close()
        browser.complete(browser.request(origin, names[_SIX], 2))
        browser.complete(browser.request(origin, names[-1]))

        browser.step(
            "fetched 20 at once from an origin that closed right after each answer, unannounced.",
            Cause(
                "close_behind_response",
                "A close that comes together with the end of a response fails that fetch, or the "
                "next, which met a stale connection. One fetch may meet several of those in a row.",
            ),
        )
        origin = browser.origin().listen()
        origin.on_request = lambda each: each.connection.send(response(b"ok"), then_close=True)
        for name in _crowd(browser, origin, 20):
            browser.expect_body(name, b"ok")


@scenario("behaviour")
def network_dies(driver: Driver) -> None:
    """The network process is killed. Every fetch fails with `kNetworkDied`, and so does a later
    fetch. The renderer keeps running, and sleeps."""
    with browsing(driver) as browser:
        origin = browser.origin().listen()
        browser.step(
            "had fetches out, half read and queued, when the network process was killed.",
            Cause(
                "network_gone",
                "on_network_gone() does not fail every fetch that is out, and every later one.",
            ),
        )
        names = _crowd(browser, origin, _SIX + 2)
        browser.request(origin, names[0]).connection.send(_CHUNKED + chunk(b"some"))
        browser.expect_status(names[0])
        with suppress(ProcessLookupError):
            os.kill(browser.network_pid(), signal.SIGKILL)
        for name in names:
            browser.expect_failure(name, "network_died")
        browser.fetch("later", origin.url("/later"))
        browser.expect_failure("later", "network_died")
        if not browser.server.sleeps():
            raise Failure("The renderer spins, or keeps waking up.")


def _answer_by_name(request: Request) -> None:
    kind = request.path[1:].partition("-")[0]
    if kind == "cut":
        request.connection.send(head("Content-Length: 10"), then_close=True)
    else:
        request.connection.send(response(b"ok", *["Connection: close"] * (kind == "close")))


@scenario("scaling")
def flat_descriptors(driver: Driver) -> None:
    """The page makes 1,000 fetches, which succeed, are refused or are cut short. Afterwards, the
    only extra descriptors in the two processes are those of idle connections."""
    with browsing(driver) as browser:
        origin, refusing = browser.origin().listen(), browser.origin(_REFUSING)
        origin.on_request = _answer_by_name
        browser.settle()
        before = browser.server.descriptor_count()

        def spare() -> int:
            return browser.server.descriptor_count() - before - len(origin.open())

        table = Table("With nothing out", ("fetches", "idle connections", "other descriptors"))
        driver.tables.append(table)
        browser.step(
            "made 1,000 fetches, 50 at a time, which ended in every way.",
            Cause(
                "descriptor_leak",
                "Some path leaves a socket open: a dial that failed, the second descriptor of one "
                "that worked, or a connection that may not be used again.",
            ),
        )
        kinds = ("keep", "close", "keep", "cut", "refused")
        for done in range(50, 1001, 50):
            names = {f"{kinds[i % 5]}-{i}": kinds[i % 5] for i in range(done - 50, done)}
            for name, kind in names.items():
                browser.fetch(name, (refusing if kind == "refused" else origin).url(f"/{name}"))
            for name, kind in names.items():
                if kind in {"keep", "close"}:
                    browser.expect_body(name, b"ok")
                else:
                    browser.expect_failure(
                        name, "bad_response" if kind == "cut" else "cannot_connect"
                    )
            if done in {50, 200, 1000}:
                browser.settle()
                level = browser.comes_to(lambda: spare() <= 0 and len(origin.open()) <= _SIX)
                table.rows.append((done, len(origin.open()), before + spare()))
                if not level:
                    held = spare() + len(origin.open())
                    raise Failure(
                        f"After {done:,} they held {held:,} more descriptors than before."
                    )


@scenario("behaviour")
def browser_sanitizers(driver: Driver) -> None:
    """ASan and UBSan report nothing in `failures`, `keep_alive`, `aborts` or
    `stale_connections`."""
    with browsing(driver):
        pass
    scenarios = (failures, keep_alive, aborts, stale_connections)
    cut_short: dict[str, Diagnosis] = {}
    for each in scenarios:
        try:
            each(driver)
        except Diagnosed as failure:
            if failure.diagnosis.certain:
                raise
            cut_short[each.__name__] = failure.diagnosis
        if saw_too_little(len(cut_short), len(scenarios)):
            raise Diagnosed(with_too_little_seen(next(iter(cut_short.values())), list(cut_short)))
