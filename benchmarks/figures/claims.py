"""What the slides and docs/costs.md say about the run in words, and what makes each one true."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from autograder.bench.coroutines import ASIO, CALLBACKS, OURS
from autograder.bench.peers import MEAN, TIMER_STEPS
from benchmarks.figures.stored import RATIO, TO_LIBUV, StoredRun

_COSTS = "docs/costs.md"


@dataclass(frozen=True)
class Claim:
    page: str  # a pattern for its path
    words: str  # as the page has them, but for line breaks
    holds: bool


def claims_about(run: StoredRun) -> list[Claim]:
    parts = (_of_echo_servers, _of_timers, _of_the_runtime, _of_coroutines)
    return [claim for part in parts for claim in part(run)]


def _deck(number: int) -> str:
    return f"slides/{number:02}_*.md"


def _are_level(*values: float) -> bool:
    return max(values) <= 1.25 * min(values)


def _of_echo_servers(run: StoredRun) -> Iterator[Claim]:
    idle, busy = partial(run.at, "idle", "cpu"), partial(run.at, "busy", "cpu")
    memory, triggers = partial(run.at, "memory", "written"), partial(run.at, "triggers")

    def climbs(server: str) -> bool:
        return idle(server, "1,000") > 8 * idle(server, "10")

    def is_flat(server: str) -> bool:
        return idle(server, "10,000") < 2 * idle(server, "10")

    process, thread, epoll = map(memory, ("process", "thread", "epoll LT"))
    yield Claim(_deck(1), "tens of KiB for a process, and less", 100 > process > max(20, thread))
    yield Claim(_deck(1), "about a hundredth of a thread's", 50 < thread / epoll < 200)

    waiting = {each: run.at("waiting", "cpu", each) for each in run.rows("waiting", "cpu")}
    burns = waiting.pop("nonblocking") > 90 and max(waiting.values()) < 0.1
    yield Claim(_deck(2), "asking burns a core", burns)
    yield Claim(_COSTS, "uses over 90% of a core. Each of the other servers uses none", burns)
    grows = climbs("nonblocking") and is_flat("thread")
    yield Claim(_deck(2), "the cost grows with the connections. With threads, it does not", grows)

    yield Claim(_deck(3), "the CPU still climbs", climbs("select"))
    polling = idle("select", "1,000") / idle("nonblocking", "1,000")
    yield Claim(_deck(3), "an echo costs about what polling did", 0.5 < polling < 2)

    follows = _are_level(idle("poll", "1,000"), idle("select", "1,000"))
    yield Claim(_deck(4), "`poll` follows `select`'s line", follows)
    for deck in (4, 5):
        yield Claim(_deck(deck), "one echo takes milliseconds", idle("poll", "10,000") > 2000)
    shared = 50 * busy("poll", "5,000") < idle("poll", "10,000")
    yield Claim(_deck(4), "the waste is in the entries that are *not* ready", shared)

    yield Claim(_deck(5), "poll climbs, and epoll is flat", climbs("poll") and is_flat("epoll LT"))
    gap = idle("poll", "10,000") / idle("epoll LT", "10,000")
    yield Claim(_deck(5), "At 10,000 the gap is about a thousandfold", 500 < gap < 2000)
    gap = idle("poll", "1,000") / idle("epoll LT", "1,000")
    yield Claim(_deck(5), "epoll is tens of times cheaper", 20 < gap < 100)
    level = all(_are_level(busy("poll", n), busy("epoll LT", n)) for n in ("100", "500", "5,000"))
    yield Claim(_deck(5), "poll and epoll are level up to thousands of clients", level)
    yield Claim(_COSTS, "`poll` is level with it up to thousands of connections", level)
    switching = min(busy("thread", "500"), busy("process", "500")) > 1.5 * busy("epoll LT", "500")
    yield Claim(_COSTS, "Threads and processes now cost more", switching)
    cheapest = idle("thread", "10,000") < 1.1 * idle("epoll LT", "10,000")
    yield Claim(_COSTS, "the threaded server is as cheap as epoll", cheapest)

    slow = "8 MiB, read slowly"
    saved = triggers("epoll_ctl", "epoll LT", slow) - triggers("epoll_ctl", "epoll ET", slow)
    added = triggers("calls", "epoll ET", "64 bytes") - triggers("calls", "epoll LT", "64 bytes")
    yield Claim(_deck(6), "It saves a few calls, and adds one", 0 < saved < 20 and added == 1)
    yield Claim(_COSTS, "saves the `epoll_ctl` calls, but those are few", 0 < saved < 20)
    yield Claim(_deck(6), "among more than a thousand", triggers("calls", "epoll LT", slow) > 1000)

    yield Claim(_deck(7), "signals are flat too", is_flat("signals"))

    buffers = round(memory("io_uring")) == 4 and round(epoll, 1) == 0.1
    yield Claim(_deck(8), "about 4 KiB, against epoll's 0.1", buffers)
    ring, plain = (run.at("busy", "calls", each, "500") for each in ("io_uring", "epoll LT"))
    for page in (_deck(8), _COSTS):
        yield Claim(page, "under a hundredth of epoll's system calls", ring < plain / 100)
        saves = busy("io_uring", "500") < 0.95 * busy("epoll LT", "500")
        yield Claim(page, "takes no less CPU than epoll", not saves)
        yield Claim(page, "under 256 bytes", memory("multishot") < 0.25)
        shots = busy("multishot", "500")
        gains = shots < 0.95 * busy("io_uring", "500")
        yield Claim(page, "less CPU than the plain io_uring server", gains)
        yield Claim(page, "a little less than epoll", 0.75 < shots / busy("epoll LT", "500") < 1)


def _of_timers(run: StoredRun) -> Iterator[Claim]:
    peers, equal = partial(run.at, "peers"), ("timers_few_equal", "timers_many_equal")
    hundreds = all(100 <= peers(equal[1], "this loop", step) < 1000 for step in TIMER_STEPS)
    yield Claim(_deck(9), "Among a million timers, each takes hundreds of nanoseconds", hundreds)
    ahead = all(peers(each, TO_LIBUV, step) < 1 for each in equal for step in TIMER_STEPS)
    yield Claim(_deck(9), "Given the same work, libuv is slower at all three", ahead)
    yield Claim(_COSTS, "each step costs less than libuv's", ahead)
    lowest = all(peers(each, RATIO, MEAN) < 1 for each in equal)
    yield Claim(_COSTS, "the geometric mean is the lowest of the four", lowest)
    slowed = all(
        peers(equal[1], each, "arm") > 2 * peers("timers_many", each, "arm")
        for each in ("libuv", "libevent")
    )
    yield Claim(_COSTS, "a free list more than doubles their own cost of arming", slowed)


def _of_the_runtime(run: StoredRun) -> Iterator[Claim]:
    peers, gateway = partial(run.at, "peers"), partial(run.at, "gateway")
    ours, libuv, node = (peers("cpu", e, "100 busy") for e in ("this loop", "libuv", "Node"))
    few = [peers("timers_few_equal", "this loop", step) for step in TIMER_STEPS]
    yield Claim(_deck(9), "each operation costs under a tenth of an echo", max(few) < 100 * ours)

    level = _are_level(ours, libuv)
    yield Claim(_deck(10), "level with libuv, and well under Node", level and 1.5 * ours < node)
    streams, watchers = (
        run.row("peers", each, RATIO).values() for each in ("cpu_streams", "cpu_watchers")
    )
    level = all(0.8 < each <= 1.03 for each in streams)
    yield Claim(_COSTS, "level with libuv's stream, or a little cheaper", level)
    close = all(0.92 < each < 1.08 for each in watchers)
    yield Claim(_COSTS, "the three loops are within a few percent", close)
    smaller = peers("memory", RATIO, "as a stream") < 1
    for page in (_deck(10), _COSTS):
        yield Claim(page, "idle stream takes a little less memory than libuv's", smaller)

    loop, pool = (run.at("files", "median", e, "100") for e in ("on the loop", "in the pool"))
    yield Claim(_deck(11), "a slow file delays nobody else", pool < 1)
    yield Claim(_deck(11), "waits about half as long as the file takes", 35 < loop < 65)

    queries = [run.at("stampede", "queries", each, "1,000") for each in ("direct", "coalesced")]
    yield Claim(_deck(12), "A thousand clients cause one query", queries == [1000, 1])

    is_idle = gateway("idle", "this gateway", "with one every 55 s") < 1
    is_small = gateway("memory", RATIO) < 0.12
    yield Claim(_deck(13), "under 1% of a core, and a tenth of `ws`'s memory", is_idle and is_small)
    yield Claim(_deck(13), "a few hundred bytes of ours", gateway("memory", "this gateway") < 1000)
    yield Claim(_deck(13), "takes over 100 ms", gateway("broadcast", "this gateway") > 100)
    ws, _, sends, submission = run.broadcast_times().values()
    for page in (_deck(13), _COSTS):
        level = _are_level(sends, submission)
        yield Claim(page, "costs about the same as a `send` for each member", level)
    yield Claim(_COSTS, "still more than half of `ws`'s time", submission > ws / 2)


def _of_coroutines(run: StoredRun) -> Iterator[Claim]:
    to_callbacks, to_asio = (
        run.row("coroutines", "cpu", f"{RATIO} to {each}").values() for each in (CALLBACKS, ASIO)
    )
    ours, callbacks, thread = (
        run.at("coroutines", "memory", e) for e in (OURS, CALLBACKS, "thread")
    )
    is_close = all(0.95 < each < 1.08 for each in to_callbacks)
    yield Claim(_deck(15), "close to the callbacks' CPU, and under 1 KiB", is_close and ours < 1024)
    yield Claim(_COSTS, "within a few percent of the callbacks", is_close)
    yield Claim(_COSTS, "less CPU time than Asio's", max(to_asio) < 1)
    yield Claim(_COSTS, "adds about half a KiB", 400 < ours - callbacks < 650)
    yield Claim(_COSTS, "more than ten times as much", thread > 10 * ours)
