"""Lab 12's own checks: what each call costs, and what the backend sees."""

from autograder.checks.growth import expect_level_memory, expect_logarithmic
from autograder.errors import Cause, Failure
from autograder.model.results import Table
from autograder.rig.backend import Backend
from autograder.rig.caller import Caller
from autograder.rig.driver import Driver
from autograder.rig.rig import DESCRIPTORS, Rig
from autograder.scenarios import scenario

_CROWD = 5000
_BATCH = 100  # fewer than the shortest listen queue, so that the backend never turns a query away
_SIZES = (100, 2000, 30_000)
_UNIT_TESTS_FIRST = Cause(
    "unit_tests_first",
    "The server does not answer a simple request yet. Fix what the unit tests report first. If "
    "they pass, look at lab 10's TcpStream.",
)


@scenario("scaling")
def emitter_cost(driver: Driver) -> None:
    """Counts the instructions to add, remove or call one listener. Let N be the count for the
    slowest of these with 100 listeners; N must be at most 50,000. With up to 30,000 listeners, each
    may take at most 5 * N + 1,000."""
    expect_logarithmic(
        driver,
        "emitter",
        _SIZES,
        "listeners",
        Cause(
            "linear_listeners",
            "A call goes through all the listeners, as searching a vector or erasing from one "
            "does. For an emit to n once-listeners, that is O(n²).",
        ),
    )


@scenario("scaling")
def emitter_memory(driver: Driver) -> None:
    """100,000 events gain listeners and lose them again. Memory grows by less than 1 MiB."""
    expect_level_memory(
        driver,
        (1000, 100_000),
        "events used once",
        Cause(
            "empty_events_kept",
            "An event is kept after its last listener has gone, or is made by looking it up with "
            "[].",
        ),
    )


@scenario("scaling")
def cache_cost(driver: Driver) -> None:
    """The limits of `emitter_cost` apply to the cache's calls too, with up to 30,000 values,
    flights and waiters."""
    expect_logarithmic(
        driver,
        "cache",
        _SIZES,
        "of each",
        Cause(
            "linear_cache",
            "Some call goes through all the values, all the flights, or all of one flight's "
            "waiters.",
        ),
    )


def _start(rig: Rig, backend: Backend, model: str, descriptors: int = DESCRIPTORS) -> None:
    arguments = ["--backend", str(backend.port), "--model", model]
    rig.start(arguments=arguments, descriptors=descriptors, traced=False)


def _await_query(rig: Rig, backend: Backend, key: str, count: int = 1) -> None:
    rig.server.wait_until(
        lambda: backend.queries(key) >= count, f"No query for `{key}` reached the backend."
    )


def _round_trip(rig: Rig, backend: Backend, key: str) -> None:
    """Also shows that the server has dealt with every client that came earlier."""
    caller = Caller(rig, key)
    _await_query(rig, backend, key)
    backend.answer(key, value := rig.word())
    caller.expect_answer(f"OK {value}".encode())
    rig.server.settle()


def _expect_queries(backend: Backend, key: str, count: int) -> None:
    if (seen := backend.queries(key)) != count:
        raise Failure(f"The backend has counted {seen:,} queries for `{key}`, and not {count}.")


def _stampede(rig: Rig, backend: Backend, model: str) -> list[Caller]:
    # Without coalescing, each client costs the server a second descriptor, and the grader too.
    _start(rig, backend, model, 2 * _CROWD + 200)
    rig.step("asked for a key, and the backend answered.", _UNIT_TESTS_FIRST)
    _round_trip(rig, backend, "warm-up")
    rig.step(
        f"was one of {_CROWD:,} that asked a cold server for `hot`, before the backend answered.",
        Cause(
            "loads_not_shared",
            "A request does not join the load that is out for its key, or a waiter is never "
            "answered.",
        ),
    )
    callers = []
    for batch in range(0, _CROWD, _BATCH):
        callers += [Caller(rig, "hot") for _ in range(_BATCH)]
        _round_trip(rig, backend, f"after-{batch}")
    return callers


@scenario("scaling")
def one_query_for_5000(rig: Rig) -> None:
    """5,000 clients ask for the same key while the cache is empty. All get the answer, and the
    database gets exactly one query. The report also shows the count for `--model direct`."""
    with Backend() as backend:
        callers = _stampede(rig, backend, "cache")
        _expect_queries(backend, "hot", 1)
        backend.answer("hot", value := rig.word())
        for caller in callers:
            caller.expect_answer(f"OK {value}".encode())
        _expect_queries(backend, "hot", 1)
        coalesced = backend.queries("hot")
    with Backend() as backend:
        _stampede(rig, backend, "direct")
        columns = ("clients", "without coalescing", "with yours")
        rows: list[tuple[int, ...]] = [(_CROWD, backend.queries("hot"), coalesced)]
        rig.tables.append(Table("Queries at the backend", columns, rows))


@scenario("behaviour")
def server_recovers(rig: Rig) -> None:
    """While the query for one key is slow, the server answers another key. When the slow query
    fails, every client that is still waiting gets the error. The next client causes a new query,
    and the client after that causes none."""
    with Backend() as backend:
        _start(rig, backend, "cache")
        rig.step("asked for a key, and the backend answered.", _UNIT_TESTS_FIRST)
        _round_trip(rig, backend, "warm-up")
        rig.step(
            "asked for `quick` while the query for `slow` was out.",
            Cause(
                "keys_share_a_flight", "Different keys share a flight, or wait for each other's."
            ),
        )
        leaver, *stayers = [Caller(rig, "slow") for _ in range(10)]
        _await_query(rig, backend, "slow")
        leaver.leave()
        _round_trip(rig, backend, "quick")
        rig.step(
            "was one of ten waiting for `slow` when its query failed. Then two more asked in turn.",
            Cause("error_handling", "An error misses a waiter or is kept, or a value is not kept."),
        )
        backend.answer("slow", "")
        for caller in stayers:
            caller.expect_answer(b"ERROR the query failed")
        caller = Caller(rig, "slow")
        _await_query(rig, backend, "slow", 2)
        backend.answer("slow", value := rig.word())
        caller.expect_answer(f"OK {value}".encode())
        Caller(rig, "slow").expect_answer(f"OK {value}".encode())
        _expect_queries(backend, "slow", 2)
