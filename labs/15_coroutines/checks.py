"""Lab 15's own checks: Node's order for async functions, a million awaits, and the server."""

from autograder.checks.faults import reads_before_main
from autograder.errors import Cause, Failure
from autograder.model.results import Diagnosis
from autograder.model.syscalls import READS
from autograder.order import async_programs
from autograder.order.play import expect_nodes_awaits
from autograder.rig.driver import Diagnosed, Driver
from autograder.rig.rig import Rig
from autograder.scenarios import scenario

_SECONDS = 20.0
_MAX_HEAP = 2**20
_RUNS = (
    ("promises", 1_000_000, "settled promises, in a loop"),
    ("tasks", 1_000_000, "coroutines that end at once, in a loop"),
    ("chain", 100_000, "coroutines in a chain, each waiting for the one before"),
)
_RECURSES = Cause(
    "stack_grows",
    "resume() is called from inside a coroutine, or from await_suspend(), so no call returns until "
    "the last await is over. Call it only from a microtask, which the loop calls.",
)
_LEAKS = Cause(
    "heap_grows",
    "Something is kept for each co_await or each coroutine, and is never freed. If this check "
    "passes with --on-reference, it is your lab 10 that keeps the microtasks that it has run.",
)
_ENDS_EARLY = Cause(
    "coroutine_ends_early",
    "If the server closes the socket without reading it, the Socket was destroyed when "
    "serve_tcp's callback returned. A Task that is neither kept nor detached cancels its "
    "coroutine. And the coroutine must own its Socket, and not only refer to it.",
)
_ANY_ERROR = Cause(
    "error_ends_the_server",
    "read() and write() throw when a connection fails. If that leaves a detached coroutine, the "
    "loop's run() throws it. Catch every std::system_error, whatever its code is.",
)


def _expect_order(driver: Driver, stage: str, likely: Cause) -> None:
    programs = (e for e in async_programs.recorded() if async_programs.stage_of(e.script) == stage)
    expect_nodes_awaits(driver, list(programs), likely)


@scenario("behaviour")
def order_of_awaits(driver: Driver) -> None:
    """Gives the same order as Node, in programs that await values, promises and other async
    functions. They also throw, and use `then`, ticks, microtasks, immediates and timers."""
    said = "A coroutine resumes too early or too late. See the three rules in the handout."
    _expect_order(driver, "await", Cause("order_of_awaits", said))


@scenario("behaviour")
def order_with_sleep(driver: Driver) -> None:
    """Gives Node's order in programs that also sleep."""
    said = "sleep_for() must set one timer at once, and end before any other callback runs."
    _expect_order(driver, "sleep", Cause("order_with_sleep", said))


@scenario("behaviour")
def order_with_when_all(driver: Driver) -> None:
    """Gives Node's order in programs that also use `Promise.all`."""
    said = "when_all() must end inside one of the continuations that it adds to its tasks."
    _expect_order(driver, "all", Cause("order_with_when_all", said))


@scenario("behaviour")
def first_echo(rig: Rig) -> None:
    """A client's coroutine is still there when the client's bytes arrive."""
    rig.start()
    try:
        rig.first_client()
    except Failure:
        rig.likely = _ENDS_EARLY
        raise


@scenario("behaviour")
def lost_connections(rig: Rig) -> None:
    """Goes on when one client's read or write fails, whatever the error is."""
    first_read = reads_before_main(rig) + 1
    reads = {name: first_read if name == "read" else 1 for name in sorted(READS)}
    sends = {"sendmsg": 1, "sendto": 1}
    for error, calls in (("ECONNRESET", reads), ("ETIMEDOUT", reads), ("EHOSTUNREACH", sends)):
        options = [f"--inject={name}:error={error}:when={when}" for name, when in calls.items()]
        server = rig.start(strace=options)
        did = f"sent 64 bytes, but its connection failed with {error}. Then a new client came."
        rig.step(did, _ANY_ERROR, fatal=True)
        lost = rig.connect()
        lost.push(64)
        lost.await_answer()
        server.settle()
        rig.served_client()


@scenario("scaling")
def million_awaits(driver: Driver) -> None:
    """One coroutine awaits 1,000,000 things that are ready at once. Then 100,000 coroutines each
    wait for the one before. The stack grows by at most 256 KiB, and under 1 MiB stays allocated."""
    for kind, count, what in _RUNS:
        did = f"awaited {count:,} {what}."
        run = driver.run([kind, count], _SECONDS)
        if run.fault:
            raise Diagnosed(run.fault.diagnosis(did, _RECURSES if run.status else ""))
        where, size, awaits = run.results[0].split() if run.results else ("", "0", "0")
        kib, passed = max(int(size), 0) // 1024, int(awaits)
        if where == "stack":
            seen = f"After {passed:,} awaits, the stack had grown by {kib:,} KiB."
            raise Diagnosed(Diagnosis(did, [seen], _RECURSES))
        if passed != count:
            seen = "Some of those awaits never ended, or gave a wrong value."
            cause = Cause("unit_tests_first", "Fix what the unit tests of task 2 report first.")
            raise Diagnosed(Diagnosis(did, [seen], cause))
        if int(size) >= _MAX_HEAP:
            raise Diagnosed(Diagnosis(did, [f"{kib:,} KiB were still allocated."], _LEAKS))
