"""Turns a failure into an account of it, while the server is still there to look at."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile

from autograder.errors import Failure
from autograder.model.results import Diagnosis
from autograder.model.syscalls import ACCEPTS, READS, RING_WAITS, SIGNAL_WAITS, WAITS
from autograder.rig import far_end, postmortem, reproduction, stacks, windows_diagnosis
from autograder.rig.call_text import IO, brief, recount
from autograder.rig.causes import Evidence, choose
from autograder.rig.client import LISTENER_CLOSED, ClientFailure
from autograder.rig.rig import Rig
from autograder.rig.server import ENDED, Server
from autograder.rig.windows_server import WindowsServer
from autograder.system.trace import Call

_SHOWN = IO | WAITS | SIGNAL_WAITS | RING_WAITS
_SHOWN |= {"epoll_ctl", "close", "shutdown", "clock_nanosleep", "wait4", "openat"}


def come_to_rest(server: Server) -> bool:
    """It may be in the middle of dying, or of writing a sanitizer's report. Is it now asleep?"""
    try:
        resting = server.rests()
        if postmortem.examine(server.process).conclusive:
            resting = server.rests() or server.comes_to(lambda: False)
    except Failure:  # It has ended, or is over one of its limits.
        return server.is_asleep()
    return resting


def diagnose(rig: Rig, failure: Failure) -> Diagnosis:
    """If a script for `./lab client` is wanted, trying it takes the place of the rig's server."""
    if isinstance(rig.server, WindowsServer):
        return windows_diagnosis.account(rig, rig.server, failure, come_to_rest(rig.server))
    at_the_time = _latest_calls(rig)[0]
    resting = come_to_rest(rig.server)
    status = rig.server.process.status
    diagnosis = _account(rig, failure, at_the_time, resting)
    if reproduction.is_wanted.get() and not diagnosis.gap:
        with suppress(Exception):  # The verdict is settled, and must not become an error.
            return replace(diagnosis, reproduction=reproduction.reproduce(rig, failure, status))
    return diagnosis


def _account(rig: Rig, failure: Failure, at_the_time: list[Call], resting: bool) -> Diagnosis:
    server = rig.server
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
        while finished and _tidies_up(finished[-1]):
            finished.pop()
    elif not isinstance(failure, ClientFailure):
        finished = at_the_time  # What it did once the clients had stopped is beside the point.
    lines = [recount(finished)] if finished else []
    end, in_flight = far_end.FarEnd(), None
    if server.process.status is None and not failure.doing:
        if isinstance(failure, ClientFailure):
            end = far_end.describe(server, failure.client, finished, unfinished)
        in_flight = far_end.in_flight(unfinished) if resting else None
    # Before the server is asked where it is, which leaves it stuck.
    likely = choose(
        Evidence(rig, failure, finished, unfinished, resting, end, in_flight, found.likely)
    )
    if failure.doing:
        lines.append(failure.doing)
    elif server.process.status is None:
        lines += stacks.whereabouts(server.process, _doing(resting, unfinished))
        lines += end.lines + far_end.ring_lines(in_flight)
    elif rig.foresees_an_end and server.port:
        stopped_in = ""
    return Diagnosis(story, lines + found.lines, likely, stopped_in=stopped_in)


def _tidies_up(call: Call) -> bool:
    """As destructors do, on the way out."""
    return call.name == "close" or ("EPOLL_CTL_DEL" in call.arguments and not call.error)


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
