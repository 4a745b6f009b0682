"""Lab 12: which requests reach the backend, with a cache, with coalescing, and with both."""

from dataclasses import dataclass
from random import Random

from autograder.problems.posing import answered, is_fair, listed, question, table
from autograder.problems.problem import Difficulty, Form, Kind, Problem

_NAMES = tuple("ABCDEFG")

_BELIEFS = {
    "cache_is_enough": "You may be thinking that a cache alone lets only the first miss through. "
    "But the cache is empty until an answer arrives, so every request before that is a miss too.",
    "coalescer_stores": "You may be thinking that a coalescer remembers its answers. But it shares "
    "only a load that is in progress. When the flight has ended, the next request begins another.",
    "one_flight": "You may be thinking that a request joins any load that is in progress, as with "
    "one status flag. But each key has a flight of its own.",
    "errors_are_stored": "You may be thinking that the cache stores an error as it stores a value. "
    "But it stores only values, so the next request after a failure sends a new query.",
    "waiters_retry": "You may be thinking that when a load fails, those who joined it try again. "
    "But every waiter of a flight gets the same answer, even if that is an error.",
    "hit_renews": "You may be thinking that a hit keeps a value for longer. But a value's time "
    "counts from when it arrived, however often it is used.",
}


@dataclass(frozen=True)
class Request:
    name: str
    time: int
    key: str


@dataclass(frozen=True)
class Situation:
    requests: tuple[Request, ...]
    takes: int  # It ends with a 5, so no answer or expiry is at the time of a request.
    keep_for: int
    failing: range  # the times at which a query that is sent will fail


@dataclass(frozen=True)
class _Design:
    name: str
    caches: bool
    coalesces: bool


_DESIGNS = (
    _Design("Cache alone", caches=True, coalesces=False),
    _Design("Coalescing alone", caches=False, coalesces=True),
    _Design("Both", caches=True, coalesces=True),
)


@dataclass
class _Query:
    sender: Request
    ends: int
    fails: bool
    expires: int


@dataclass(frozen=True)
class _Served:
    how: str  # query, join or hit
    query: _Query


def _run(drawn: Situation, design: _Design, belief: str) -> dict[Request, _Served]:
    caches = design.caches or belief == "coalescer_stores"
    coalesces = design.coalesces or belief == "cache_is_enough"
    queries: list[_Query] = []
    served = {}
    for request in drawn.requests:
        now = request.time
        own = [each for each in queries if each.sender.key == request.key]
        stored = [e for e in own if e.ends < now < e.expires]
        stored = [e for e in stored if not e.fails or belief == "errors_are_stored"]
        flying = [e for e in (queries if belief == "one_flight" else own) if now < e.ends]
        if caches and stored:
            served[request] = _Served("hit", stored[-1])
            if belief == "hit_renews":
                stored[-1].expires = now + drawn.keep_for + 1
            continue
        if coalesces and flying:
            if not (belief == "waiters_retry" and flying[0].fails):
                served[request] = _Served("join", flying[0])
                continue
            now = flying[0].ends
        ends = now + drawn.takes
        queries.append(_Query(request, ends, now in drawn.failing, ends + drawn.keep_for))
        served[request] = _Served("query", queries[-1])
    return served


def situation(random: Random) -> Situation | None:
    """One key has a failure that is shared, and a value that is used and expires, in any order."""
    takes, keep_for = random.choice([25, 35]), random.choice([30, 40, 50])

    def between(low: int, high: int) -> int:
        return random.randrange(low // 10 * 10 + 10, high + 1, 10)

    def failure(start: int) -> list[int]:
        ends = start + takes
        return [between(start, ends), between(ends, ends + keep_for)]

    def value(start: int) -> list[int]:
        expires = start + takes + keep_for
        hit = between(start + takes + 10, expires)
        return [hit, between(expires, hit + keep_for)]

    times, fails_at = [random.choice([0, 10])], 0
    for story in random.sample([failure, value], 2):
        fails_at = times[-1] if story is failure else fails_at
        times += story(times[-1])
    main, other = random.sample("xy", 2)
    keys = dict.fromkeys(times, main)
    free = [time for time in range(0, times[-1] + 20, 10) if time not in keys]
    keys |= zip(random.sample(free, 2), [other, random.choice("xy")], strict=True)
    if 0 not in keys:
        return None
    requests = (Request(e, time, keys[time]) for e, time in zip(_NAMES, sorted(keys), strict=True))
    return Situation(tuple(requests), takes, keep_for, range(max(fails_at - 5, 0), fails_at + 5))


def _text(drawn: Situation) -> str:
    rows: list[list[object]] = [
        ["Time (ms)", *(each.time for each in drawn.requests)],
        ["Key", *(each.key for each in drawn.requests)],
    ]
    return (
        "A server looks up keys in a backend. It starts with nothing stored, and gets these "
        f"requests.\n\n{table(['Request', *_NAMES], rows)}\n\n"
        f"The backend answers each query after {drawn.takes} ms. If the query was *sent* between "
        f"{drawn.failing.start} and {drawn.failing.stop} ms (inclusive), the answer is an error. "
        "Nothing else takes any time, no load times out, and no client asks again.\n\n"
        "The cache and the coalescing follow the rules of lab 12. Each value that arrives is "
        f"stored in the cache, if there is one, in place of any older value. It expires "
        f"{drawn.keep_for} ms later."
    )


def _cell(served: _Served, design: _Design) -> str:
    query = served.query
    if served.how == "hit":
        return "hit"
    if served.how == "join":
        return f"joins {query.sender.name}{': error' * query.fails}"
    if query.fails:
        return f"**query**: error at {query.ends}"
    if design.caches:
        return f"**query**: stored {query.ends} to {query.expires}"
    return f"**query**: value at {query.ends}"


def pose(drawn: Situation) -> Problem | None:
    def solve(belief: str) -> list[str]:
        runs = (_run(drawn, design, belief) for design in _DESIGNS)
        return [listed(e.name for e, its in run.items() if its.how == "query") for run in runs]

    if not is_fair(solve, _BELIEFS):
        return None
    asks = [
        question(f"With {design}, which requests send a query to the backend?", Form.SET, _NAMES)
        for design in (
            "a cache and no coalescing",
            "coalescing and no cache",
            "both, as in lab 12's `Cache`",
        )
    ]
    runs = {design: _run(drawn, design, "") for design in _DESIGNS}
    rows = [
        [f"{e.name}: {e.key} at {e.time}", *(_cell(run[e], design) for design, run in runs.items())]
        for e in drawn.requests
    ]
    return Problem(
        _text(drawn),
        answered(asks, solve, _BELIEFS),
        table(["Request", *(design.name for design in _DESIGNS)], rows),
        steps=sum(map(len, runs.values())),
    )


KIND = Kind(
    "stampede",
    "Which requests reach the backend?",
    ("12",),
    Difficulty(steps=21, blanks=3, traps=6),
    _BELIEFS,
    "the reference solution's coalescer and cache, on a virtual clock",
    lambda random: pose(drawn) if (drawn := situation(random)) else None,
)
KINDS = [KIND]
