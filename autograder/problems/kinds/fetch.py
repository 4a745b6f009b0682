"""Lab 14: how many connections the browser opens, and how long a fetch waits for one."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import groupby
from random import Random

from autograder.problems.posing import answered, is_fair, question, table
from autograder.problems.problem import Difficulty, Form, Kind, Problem

TAKES = 100  # ms, for each response
SHARDS = ("www.example.com", "img.example.com")  # two names of one server
CLOSER = "api.example.org"  # It closes a connection after each response.
HOSTS = (*SHARDS, CLOSER)
_LIMIT = 6

_BELIEFS = {
    "no_limit": "You may be thinking that a fetch opens a connection whenever none is idle. But a "
    "host gets at most six at a time, and further fetches wait in its queue.",
    "six_in_all": "You may be thinking that the limit of six is for the whole browser. But each "
    "host has its own six, and its own queue.",
    "by_address": "You may be thinking that two names of one server share their connections. But "
    "the browser goes by the name and the port, and not the address. That is why sharding works.",
    "no_reuse": "You may be thinking that each fetch needs a new connection. But a connection is "
    "kept alive, and the next fetch for that host uses it.",
    "idle_is_closed": "You may be thinking that a connection is closed when no fetch is waiting "
    "for it. But it stays open and idle, and a later fetch uses it before any new one is opened.",
    "always_reused": "You may be thinking that a host never gets more than six connections in all. "
    "But the limit is on those open at one time, and `Connection: close` ends each after one use.",
}


@dataclass(frozen=True)
class Burst:
    time: int
    host: str
    count: int


@dataclass(frozen=True)
class Situation:
    bursts: tuple[Burst, ...]  # in order of time
    asked: Burst  # the last for the shard that has a queue
    quiet: str  # the shard that never has six connections


@dataclass(frozen=True)
class _Sent:
    burst: Burst
    time: int
    is_new: bool  # its connection


def _run(bursts: tuple[Burst, ...], belief: str) -> list[_Sent]:
    """Each fetch, oldest first. All take equally long, so a queue's also end in that order."""
    limit = sum(each.count for each in bursts) if belief == "no_limit" else _LIMIT
    ends: dict[str, list[int]] = defaultdict(list)  # by queue, of each fetch
    kept: dict[str, list[int]] = defaultdict(list)  # by host, when each connection becomes idle
    sent = []
    for burst in bursts:
        host = SHARDS[0] if belief == "by_address" and burst.host in SHARDS else burst.host
        earlier = ends["" if belief == "six_in_all" else host]
        is_kept = belief == "always_reused" or (host != CLOSER and belief != "no_reuse")
        for _ in range(burst.count):
            time = max(burst.time, earlier[-limit] if len(earlier) >= limit else 0)
            if belief == "idle_is_closed":
                kept[host] = [each for each in kept[host] if each >= time]
            is_new = not kept[host] or kept[host][0] > time
            kept[host] = kept[host][0 if is_new else 1 :] + [time + TAKES] * is_kept
            earlier.append(time + TAKES)
            sent.append(_Sent(burst, time, is_new))
    return sent


def situation(random: Random) -> Situation | None:
    busy, quiet = random.sample(SHARDS, 2)
    hosts = random.sample([busy, busy, quiet, quiet, quiet, CLOSER], 6)
    counts = {busy: (3, 11), quiet: (1, random.choice([2, 2, 3, 4])), CLOSER: (7, 10)}
    times = [0, *sorted(random.sample(range(10, 300, 10), len(hosts) - 1))]
    bursts = tuple(
        Burst(time, host, random.randint(*counts[host]))
        for time, host in zip(times, hosts, strict=True)
    )
    sent = _run(bursts, "")
    ends = {(each.burst.host, each.time + TAKES) for each in sent}
    if any((each.host, each.time) in ends for each in bursts):
        return None  # A fetch would race with a response.
    asked = [each for each in bursts if each.host == busy][-1]
    has_to_wait = any(each.burst == asked and each.time > asked.time for each in sent)
    opened = sum(each.is_new for each in sent if each.burst.host == quiet)
    sizes = [each.count for each in bursts if each.host == quiet]
    needs_tracking = max(sizes) < opened < min(sum(sizes), _LIMIT)
    return Situation(bursts, asked, quiet) if has_to_wait and needs_tracking else None


def _text(drawn: Situation) -> str:
    rows = [[each.time, each.count, f"`{each.host}`"] for each in drawn.bursts]
    return (
        "The browser of lab 14 speaks HTTP/1.1, and has the usual limit of six connections. It "
        "starts with none open. A page makes these fetches, each for a different URL on port 80."
        f"\n\n{table(['Time (ms)', 'Fetches', 'Host'], rows)}\n\n"
        f"`{SHARDS[0]}` and `{SHARDS[1]}` are two names of one server, with one IP address. That "
        f"server never closes a connection. `{CLOSER}` is another server, and each of its "
        "responses says `Connection: close`: it is the last on its connection.\n\n"
        f"A response is complete {TAKES} ms after its request is sent, and the page reads it at "
        "once. Nothing else takes any time, not even connecting. No timeout is reached."
    )


def pose(drawn: Situation) -> Problem | None:
    waves = [(key, len(list(same))) for key, same in groupby(_run(drawn.bursts, ""))]
    if len(waves) != KIND.difficulty.steps:
        return None
    asks = [
        question(f"How many connections does the browser open to `{e}`, in all?", Form.NUMBER)
        for e in (drawn.quiet, CLOSER)
    ]
    asks += [
        question(
            f"How many fetches for `{drawn.asked.host}` have to wait for a connection, in all?",
            Form.NUMBER,
        ),
        question(
            f"At what time, in ms, is the last of the fetches made at {drawn.asked.time} complete?",
            Form.NUMBER,
        ),
    ]

    def solve(belief: str) -> list[int]:
        sent = _run(drawn.bursts, belief)
        opened = Counter(each.burst.host for each in sent if each.is_new)
        last = max(each.time for each in sent if each.burst == drawn.asked)
        waited = sum(e.time > e.burst.time for e in sent if e.burst.host == drawn.asked.host)
        return [opened[drawn.quiet], opened[CLOSER], waited, last + TAKES]

    if not is_fair(solve, _BELIEFS):
        return None
    rows = [
        [
            f"`{sent.burst.host}`",
            sent.burst.time,
            f"{count} {'**new**' if sent.is_new else 'reused'}",
            sent.time,
            sent.time + TAKES,
        ]
        for sent, count in sorted(waves, key=lambda wave: HOSTS.index(wave[0].burst.host))
    ]
    working = table(["Host", "Made at", "Connections", "Sent at", "Complete at"], rows)
    return Problem(_text(drawn), answered(asks, solve, _BELIEFS), working, len(waves))


KIND = Kind(
    "browser_connections",
    "How many connections does the browser open?",
    ("14",),
    Difficulty(steps=10, blanks=4, traps=6),
    _BELIEFS,
    "the reference solution's browser, and Chromium",
    lambda random: pose(drawn) if (drawn := situation(random)) else None,
)
KINDS = [KIND]
