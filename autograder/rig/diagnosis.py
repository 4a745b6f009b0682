"""Turns a failure into an account of it, while the server is still there to look at."""

import re
import select
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import groupby, takewhile

from autograder.errors import Failure
from autograder.observe import procfs
from autograder.observe.trace import ACCEPTS, EPOLL_WAITS, READS, WAITS, WRITES, Call
from autograder.results import Diagnosis
from autograder.rig import postmortem, stacks
from autograder.rig.client import Client, ClientFailure
from autograder.rig.rig import Rig
from autograder.rig.server import ENDED, Server

_IO = READS | WRITES | ACCEPTS
_SHOWN = _IO | WAITS | {"epoll_ctl", "close", "shutdown", "clock_nanosleep", "wait4", "openat"}
_SHOWN_CALLS = 6
_RETRIES = 50
_LIBRARY_NAMES = {"recvfrom": "recv", "sendto": "send", "pselect6": "select", "openat": "open"}
_EPOLL_FLAGS = ("EPOLLIN", "EPOLLOUT", "EPOLLET", "EPOLLONESHOT")

_UNPROMPTED = (
    "A server must not end by itself. Look for an exception (its message is on stderr), a return "
    "or an exit on this path, and see whether a sanitizers check names a line."
)
_UNACCEPTED = "It has not accepted this client, which is still in the listen queue."
_DEAF = (
    "The listener is readable, yet the server sleeps. See that its wait includes the listener; "
    "select's first argument must be one more than the highest descriptor."
)
_RETRYING = (
    "A full socket is being retried on the spot, so nobody else is served. At EAGAIN, keep what is "
    "owed and leave the loop."
)
_FATAL_ERRORS = {
    "EBADF": "A descriptor was used after it had been closed. Which Fd owns it, and when is that "
    "destroyed?",
    "EINTR": "EINTR means only that a signal arrived. Nothing is wrong: carry on.",
    "EAGAIN": "EAGAIN means 'not now', and is the usual answer from a nonblocking socket.",
    "EMFILE": "Running out of descriptors must not end a server that has clients to serve.",
    "ECONNABORTED": "ECONNABORTED is about one client that has gone. Accept the next.",
    "ECONNRESET": "An error on one client's socket should end that connection, not the server.",
    "EPIPE": "An error on one client's socket should end that connection, not the server.",
}


def diagnose(rig: Rig, failure: Failure) -> Diagnosis:
    server = rig.server
    at_the_time = _latest_calls(rig)[0]
    resting = False
    with suppress(Failure):  # It may be in the middle of dying, or of writing a sanitizer's report.
        resting = server.rests()
        if postmortem.examine(server.process).conclusive:
            resting = server.rests() or server.comes_to(lambda: False)
    found = postmortem.examine(server.process)
    # It is chance whether its end, or the reset that comes with it, is noticed first.
    ended = isinstance(failure, ClientFailure) and server.process.status is not None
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
    lines = [_recount(finished)] if finished else []
    likely = found.likely
    if failure.doing:
        lines.append(failure.doing)
    elif server.process.status is None:
        far_end = []
        if isinstance(failure, ClientFailure):
            far_end = _far_end(server, failure.client, finished + unfinished)
        if resting and rig.model.single_threaded:
            likely = _blocked(unfinished)
            waiting = any(call.name in WAITS for call in unfinished)
            tried = rig.has_echoed or any(call.name in ACCEPTS for call in finished)
            if far_end == [_UNACCEPTED] and waiting and not tried:
                likely = _DEAF
        elif not resting and _retries_a_write(server):
            likely = _RETRYING
        if any(call.error == "EBADF" for call in finished[-_SHOWN_CALLS:]):
            likely = _FATAL_ERRORS["EBADF"]
        lines += [*stacks.whereabouts(server.process, _doing(resting, unfinished)), *far_end]
    else:
        if not likely and server.port:
            likely = _FATAL_ERRORS.get(finished[-1].error if finished else "", _UNPROMPTED)
        if failure.foreseen:
            likely = f"{failure.likely} {likely}"
    likely = likely or failure.likely or rig.likely
    return Diagnosis(story, lines + found.lines, likely, stopped_in=stopped_in)


def _latest_calls(rig: Rig) -> tuple[list[Call], list[Call]]:
    """The calls worth showing that the server has finished, and those that it is in."""
    if not rig.server.traced or not rig.server.port:
        return [], []
    finished, unfinished = rig.server.trace.tail()
    serving = list(takewhile(lambda call: call.name != "listen", reversed(finished)))[::-1]

    def matters(call: Call) -> bool:
        logging = call.name in WRITES and call.fd in {1, 2}
        empty_handed = call.name in READS | ACCEPTS and call.error == "EAGAIN"
        # A sweep is nearly all empty-handed calls, unless it has just died of one.
        sweeping = rig.model.spins and empty_handed and rig.server.process.status is None
        return call.name in _SHOWN and not logging and not sweeping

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


def brief(call: Call) -> str:
    """A call as a student would write it: `recv(7) → 4096`."""
    name = _LIBRARY_NAMES.get(call.name, call.name)
    if change := re.search(r"EPOLL_CTL_(\w+), (\d+)(?:, \{events=([\w|]+))?", call.arguments):
        shown = change.groups()[: 2 if change[1] == "DEL" else 3]
        name += f"({', '.join(filter(None, shown))})"
    elif call.name in _IO | {"close", "shutdown"} and call.fd is not None:
        name += f"({call.fd})"
    if call.error.startswith("ERESTART"):  # The kernel's own word, which no program sees.
        return f"{name} → interrupted"
    if call.error:
        return f"{name} → {call.error}" + " (injected)" * call.injected
    if call.result is None or call.name not in _IO | WAITS | {"openat"}:
        return name
    return f"{name} → {call.result}" + (" ready" if call.name in WAITS else "")


def _recount(calls: list[Call]) -> str:
    runs = [(text, len(list(run))) for text, run in groupby(map(brief, calls))]
    shown = [f"{text} ({n} times)" if n > 1 else text for text, n in runs[-_SHOWN_CALLS:]]
    return "; ".join(shown)


def _doing(resting: bool, unfinished: list[Call]) -> str:
    if not resting:
        return "It is running, and does not sleep"
    places = list(dict.fromkeys(map(brief, unfinished)))
    return f"It is now asleep in {', '.join(places[:3])}" if places else "It is now asleep"


def _blocked(unfinished: list[Call]) -> str:
    if len(unfinished) != 1 or unfinished[0].name not in _IO:
        return ""
    return (
        f"The only thread is asleep in {brief(unfinished[0])}, so that socket is blocking and "
        "nobody else can be served. Every socket needs O_NONBLOCK; an accepted one does not "
        "inherit it."
    )


def _retries_a_write(server: Server) -> bool:
    """Whether it has lately made no other call than one write, which keeps meeting EAGAIN."""
    latest = server.trace.tail()[0][-_RETRIES:] if server.traced else []
    calls = {(call.name in WRITES, call.fd, call.error) for call in latest}
    return len(latest) == _RETRIES and calls == {(True, latest[0].fd, "EAGAIN")}


def _far_end(server: Server, client: Client, calls: list[Call]) -> list[str]:
    """The state of the server's end of one client's connection."""
    if client.ended or not (end := procfs.far_end(server.port, client.socket.getsockname()[1])):
        return []
    inode, unread = end
    if not inode:
        return [_UNACCEPTED]
    for pid in server.pids():
        for fd in (fd for fd, each in procfs.sockets(pid).items() if each == inode):
            line = f"This client is its descriptor {fd}, with {unread:,} of its bytes unread"
            if epolls := {call.fd for call in calls if call.name in EPOLL_WAITS and call.fd}:
                entries = [each for epoll in epolls for each in procfs.registrations(pid, epoll)]
                masks = [entry.events for entry in entries if entry.inode == inode]
                line += f", watched for {_flags(masks[0])}" if masks else ", not watched by epoll"
            own = [call for call in calls if call.fd == fd and call.name in _IO]
            if own and not any(call is own[-1] for call in calls[-_SHOWN_CALLS:]):
                return [f"{line}.", f"Earlier, on that descriptor: {_recount(own[-3:])}"]
            return [f"{line}."]
    return []


def _flags(mask: int) -> str:
    return "|".join(name for name in _EPOLL_FLAGS if mask & getattr(select, name)) or "nothing"
