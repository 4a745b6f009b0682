"""Turns a failure into an account of it, while the server is still there to look at."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile

from autograder.errors import Cause, Failure, Likely
from autograder.model.results import Diagnosis
from autograder.model.syscalls import ACCEPTS, READS, RING_WAITS, SIGNAL_WAITS, WAITS, WRITES
from autograder.rig import far_end, postmortem, stacks
from autograder.rig.call_text import IO, SHOWN_CALLS, brief, recount
from autograder.rig.client import LISTENER_CLOSED, ClientFailure, WrongBytes
from autograder.rig.rig import Rig
from autograder.rig.server import ENDED, Server
from autograder.system import procfs
from autograder.system.trace import Call

_SHOWN = IO | WAITS | SIGNAL_WAITS | RING_WAITS
_SHOWN |= {"epoll_ctl", "close", "shutdown", "clock_nanosleep", "wait4", "openat"}
_RETRIES = 50

_UNPROMPTED = Cause(
    "ends_by_itself",
    "A server must not end by itself. Look for an exception (its message is on stderr), a return "
    "or an exit on this path, and see whether a sanitizers check names a line.",
)
_DEAF = Cause(
    "listener_unwatched",
    "The listener is readable, yet the server sleeps. See that its wait includes the listener; "
    "select's first argument must be one more than the highest descriptor.",
)
_UNWATCHED = Cause(
    "client_unwatched",
    "This client's socket is readable, yet the server sleeps, so it is not watched for reading. Is "
    "each new client watched, and under its own number? An `Fd` that has been moved from gives -1.",
)
_RETRYING = Cause(
    "write_retried",
    "A full socket is being retried on the spot, so nobody else is served. At EAGAIN, keep what is "
    "owed and leave the loop.",
)
_IN_FLIGHT = Cause(
    "buffer_changed_in_flight",
    "If buffer_lifetime fails, mend that first: a buffer changed while it was in flight.",
)
_ONE_CLIENTS = "An error on one client's socket should end that connection, not the server."
_FATAL_ERRORS = {
    error: Cause(f"fatal_{error.lower()}", text)
    for error, text in {
        "EBADF": "A descriptor was used after it had been closed. Which Fd owns it, and when is "
        "that destroyed?",
        "EINTR": "EINTR means only that a signal arrived. Nothing is wrong: carry on.",
        "EAGAIN": "EAGAIN means 'not now', and is the usual answer from a nonblocking socket.",
        "EMFILE": "Running out of descriptors must not end a server that has clients to serve.",
        "ECONNABORTED": "ECONNABORTED is about one client that has gone. Accept the next.",
        "ECONNRESET": _ONE_CLIENTS,
        "EPIPE": _ONE_CLIENTS,
    }.items()
}


def come_to_rest(server: Server) -> bool:
    """It may be in the middle of dying, or of writing a sanitizer's report. Is it now asleep?"""
    resting = False
    with suppress(Failure):
        resting = server.rests()
        if postmortem.examine(server.process).conclusive:
            resting = server.rests() or server.comes_to(lambda: False)
    return resting


def diagnose(rig: Rig, failure: Failure) -> Diagnosis:
    server = rig.server
    at_the_time = _latest_calls(rig)[0]
    resting = come_to_rest(server)
    found = postmortem.examine(server.process)
    # It is chance whether its end, or the reset or refusal that comes with it, is noticed first.
    is_a_clients = isinstance(failure, ClientFailure) or failure.likely is LISTENER_CLOSED
    ended = is_a_clients and server.process.status is not None
    story = f"{rig.did} {ENDED if ended else failure.seen}"
    stopped_in = stacks.first_file(found.lines)
    if found.conclusive:
        return replace(found.diagnosis(story), stopped_in=stopped_in)

    finished, unfinished = _latest_calls(rig)
    if server.process.status is not None:
        while finished and finished[-1].name == "close":  # Destructors, on the way out.
            finished.pop()
    elif not isinstance(failure, ClientFailure):
        finished = at_the_time  # What it did once the clients had stopped is beside the point.
    lines = [recount(finished)] if finished else []
    likely = found.likely
    if failure.doing:
        lines.append(failure.doing)
    elif server.process.status is None:
        state = far_end.FarEnd()
        if isinstance(failure, ClientFailure):
            state = far_end.describe(server, failure.client, finished + unfinished)
        if resting:
            far_end.add_ring(state, unfinished, has_echoed=rig.has_echoed)
        if resting and rig.model.single_threaded:
            likely = _blocked(unfinished) or state.likely
            waiting = any(call.name in WAITS for call in unfinished)
            tried = rig.has_echoed or any(call.name in ACCEPTS for call in finished)
            if state.unaccepted and waiting and not tried:
                likely = _DEAF
            has_read = rig.has_echoed or any(call.name in READS for call in finished)
            if state.unwatched and waiting and not (likely or has_read or server.arms):
                likely = _UNWATCHED
        elif not resting and _retries_a_write(server):
            likely = _RETRYING
        if any(call.error == "EBADF" for call in finished[-SHOWN_CALLS:]):
            likely = _FATAL_ERRORS["EBADF"]
        lines += [*stacks.whereabouts(server.process, _doing(resting, unfinished)), *state.lines]
    elif rig.foresees_an_end and server.port:
        likely, stopped_in = (rig.likely, likely), ""
    else:
        if not likely and server.port:
            likely = _FATAL_ERRORS.get(finished[-1].error if finished else "", _UNPROMPTED)
        if failure.foreseen:
            likely = (failure.likely, likely)
    if isinstance(failure, WrongBytes) and rig.model.asynchronous:
        likely = (_IN_FLIGHT, failure.likely)
    likely = likely or failure.likely or rig.likely
    return Diagnosis(story, lines + found.lines, likely, stopped_in=stopped_in)


def _latest_calls(rig: Rig) -> tuple[list[Call], list[Call]]:
    """The calls worth showing that the server has finished, and those that it is in."""
    if not rig.server.traced or not rig.server.port:
        return [], []
    finished, unfinished = rig.server.trace.tail()
    serving = list(takewhile(lambda call: call.name != "listen", reversed(finished)))[::-1]

    def matters(call: Call) -> bool:
        empty_handed = call.name in READS | ACCEPTS and call.error == "EAGAIN"
        # A sweep is nearly all empty-handed calls, unless it has just died of one.
        sweeping = rig.model.spins and empty_handed and rig.server.process.status is None
        drained = call.name in SIGNAL_WAITS and call.error == "EAGAIN"  # as every batch ends
        return call.name in _SHOWN and not call.is_logging and not sweeping and not drained

    return list(filter(matters, _without_procfs(serving))), list(filter(matters, unfinished))


def _without_procfs(calls: list[Call]) -> Iterator[Call]:
    """Given code looks at its threads in /proc, which is none of the student's doing."""
    opened: set[int | None] = set()
    for call in calls:
        if call.name == "openat" and '"/proc/self/task' in call.arguments:
            opened.add(call.result)
        elif call.fd is None or call.fd not in opened:
            yield call
        elif call.name == "close":
            opened.remove(call.fd)


def _doing(resting: bool, unfinished: list[Call]) -> str:
    if not resting:
        return "It is running, and does not sleep"
    places = list(dict.fromkeys(map(brief, unfinished)))
    return f"It is now asleep in {', '.join(places[:3])}" if places else "It is now asleep"


def _blocked(unfinished: list[Call]) -> Likely:
    if len(unfinished) != 1 or unfinished[0].name not in IO:
        return ""
    if not procfs.socket_inode(unfinished[0].tid, unfinished[0].fd or 0):
        return ""
    return Cause(
        "blocking_socket",
        f"The only thread is asleep in {brief(unfinished[0])}, so that socket is blocking and "
        "nobody else can be served. Every socket needs O_NONBLOCK; an accepted one does not "
        "inherit it.",
    )


def _retries_a_write(server: Server) -> bool:
    """Whether it has lately made no other call than one write, which keeps meeting EAGAIN."""
    latest = server.trace.tail()[0][-_RETRIES:] if server.traced else []
    calls = {(call.name in WRITES, call.fd, call.error) for call in latest}
    return len(latest) == _RETRIES and calls == {(True, latest[0].fd, "EAGAIN")}
