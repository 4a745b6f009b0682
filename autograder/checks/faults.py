"""Behaviour: calls that fail though nothing is wrong. strace injects the failures.

The seed chooses when a burst of failures comes and how long it is. A burst is at least two calls
long and the clients go on well past it, so that every seed meets the case that matters.
"""

from collections.abc import Callable, Iterable, Sequence

from autograder.errors import Cause, Failure
from autograder.model.syscalls import ACCEPTS, READS, WAITS
from autograder.rig.client import Client, exchange
from autograder.rig.rig import Rig
from autograder.scenarios import scenario

_LATEST, _LONGEST = 5, 4
_PAST_A_BURST = _LATEST + _LONGEST + 2


def _burst(rig: Rig, calls: Iterable[str], error: str, after: int = 0) -> str:
    first = after + rig.lots.randint(1, _LATEST)
    last = first + rig.lots.randint(2, _LONGEST) - 1
    return f"--inject={','.join(sorted(calls))}:error={error}:when={first}..{last}"


def _expect_failures_met(rig: Rig, names: str) -> None:
    if not any(call.injected for call in rig.server.trace.calls()):
        raise Failure(
            f"It was served, but the server does not call {names} for each request.",
            likely=Cause(
                "fault_never_met",
                "The server does not make the calls that this check makes fail, so there was "
                "nothing to judge. Fix the model checks first.",
            ),
        )


def reads_before_main(rig: Rig) -> int:
    """The loader reads files, and cannot cope with failures. They must begin after its last."""
    return sum(call.name == "read" for call in rig.start().trace.calls())


@scenario("behaviour")
def eintr(rig: Rig) -> None:
    """Keeps working when every second call to wait fails with `EINTR`, and when several calls in a
    row do."""
    waits = WAITS | rig.model.waits_in
    every_second = f"--inject={','.join(sorted(waits))}:error=EINTR:when=2+2"
    for option in (every_second, _burst(rig, waits, "EINTR")):
        echo_through_eintr(rig, [option], _PAST_A_BURST)
        if rig.model.waits_in & WAITS:  # A read of a signalfd is a wait too, and is not failed.
            _expect_failures_met(rig, "select, poll or epoll_wait")


def echo_through_eintr(rig: Rig, options: Sequence[str], rounds: int) -> None:
    server = rig.start(strace=options)
    rig.step(
        "sent 64 bytes, while the server's blocking calls were being interrupted.",
        Cause(
            "eintr_not_retried",
            "A call that fails with EINTR is treated as a real failure. EINTR means only that a "
            "signal arrived: make the call again.",
        ),
    )
    for _ in range(3):
        client = rig.connect()
        for _ in range(rounds):
            client.echo()
            server.settle()
        if not rig.model.arms:  # where an interrupted batch would leave a stale signal
            client.close()


@scenario("behaviour")
def failed_accepts(rig: Rig) -> None:
    """Serves every client, even when several calls of `accept` in a row fail with
    `ECONNABORTED`."""
    # A server that polls makes its first accepts before any client comes, so its failures recur.
    recurring = f"--inject={','.join(sorted(ACCEPTS))}:error=ECONNABORTED:when=2+7"
    for option in [_burst(rig, ACCEPTS, "ECONNABORTED"), *[recurring] * rig.model.spins]:
        _connect_through_aborts(rig, option)


def _connect_through_aborts(rig: Rig, option: str) -> None:
    server = rig.start(strace=[option])
    rig.step(
        "connected and sent 64 bytes, behind others that had given up in the queue.",
        Cause(
            "aborted_not_retried",
            "The server stops accepting when accept fails with ECONNABORTED. That is about one "
            "client that has gone: accept the next.",
        ),
    )
    for i in range(_PAST_A_BURST):
        client = rig.served_client()
        if i % 2 or not rig.model.concurrent:  # So some failures come with others connected.
            client.close()
        server.settle()


@scenario("behaviour")
def spurious_readiness(rig: Rig) -> None:
    """Keeps working when a socket is reported as ready, but the read or accept then fails with
    `EAGAIN`."""
    likely = Cause(
        "eagain_after_readiness",
        "EAGAIN from a socket that was reported ready is treated as an error, or as the end of "
        "the stream. Readiness is only a hint: go back to the wait.",
    )
    # Each failure hides something that is really there, as if it had come a moment later. It would
    # then have made an edge, so the clients make one: they go on sending, and connecting.
    bursts = [
        _burst(rig, {"read"}, "EAGAIN", reads_before_main(rig)),
        _burst(rig, READS - {"read"}, "EAGAIN"),
    ]
    rig.start(strace=bursts)
    rig.step("sent a few bytes at a time. Some of the server's reads found nothing.", likely)
    client = rig.connect()
    _prompt(rig, READS, lambda: client.push(8))
    client.echo()
    _expect_failures_met(rig, "read or recv")

    server = rig.start(strace=[_burst(rig, ACCEPTS, "EAGAIN")])
    rig.step("was one of several that connected. Some of the accepts found nobody.", likely)
    clients: list[Client] = []
    _prompt(rig, ACCEPTS, lambda: clients.append(rig.connect()))
    exchange(server, dict.fromkeys(clients, 64))


def _prompt(rig: Rig, calls: frozenset[str], act: Callable[[], object]) -> None:
    """Acts again and again, each time once the server has answered with one of `calls`."""
    server = rig.server

    def prompts() -> bool:
        mark = server.trace.mark()
        act()
        return server.comes_to(lambda: any(c.name in calls for c in server.trace.calls(mark)))

    for _ in range(_PAST_A_BURST):
        if not prompts():
            return
        server.settle()
