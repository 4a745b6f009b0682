"""The account of a failure under Wine, in Windows's calls. diagnosis.py has the same for Linux."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby

from autograder.errors import Failure
from autograder.model.results import Diagnosis
from autograder.rig import postmortem, stacks, windows_causes
from autograder.rig.call_text import SHOWN_CALLS
from autograder.rig.client import LISTENER_CLOSED, ClientFailure
from autograder.rig.journal import Entry, Journal
from autograder.rig.rig import Rig
from autograder.rig.server import ENDED
from autograder.rig.windows_server import WindowsServer

_ENTERING = {"wait", "peek", "enter", "readiness"}  # The next entry has the call's result.
_LATEST = 2000


def account(rig: Rig, server: WindowsServer, failure: Failure, resting: bool) -> Diagnosis:
    process, journal = server.process, server.journal.read()
    found = postmortem.examine(process)
    has_ended = process.status is not None
    is_a_clients = isinstance(failure, ClientFailure) or failure.likely is LISTENER_CLOSED
    story = f"{rig.did} {ENDED if has_ended and is_a_clients else failure.seen}"
    if found.conclusive:
        return found.diagnosis(story)

    if fault := next((each for each in journal.entries if each.event.startswith("fault:")), None):
        history, place = _calls_on(journal, fault.socket), _place(server, fault)
        if fault.event.endswith("_changed"):  # It is found at the packet, long after the change.
            place = ""
        said = [line for line in found.lines if line.startswith("stderr: ")]
        lines = [*_recount(history), fault.text, *said, *[f"That was at {place}."] * bool(place)]
        cause = windows_causes.of_a_fault(fault, history)
        # The loop frees a session, but it is the session that said that it had finished.
        file = "" if cause.id == "freed_in_flight" else stacks.first_file([place])
        return Diagnosis(story, lines, cause, certain=True, stopped_in=file)

    own = tuple(each for each in failure.causes if each.evidence)
    advice = failure.likely or rig.likely
    if has_ended:
        entries = list(journal.entries)
        while entries and entries[-1].event == "close":  # as destructors do, on the way out
            entries.pop()
        likely = windows_causes.of_an_end(entries, process.stderr.text()[-1000:]) or advice
        lines = [*_recount(entries), *found.lines]
        return Diagnosis(story, lines, likely, stopped_in=stacks.first_file(found.lines))

    socket = _socket_of(journal, failure)
    blocked = [e for e in {e.thread: e for e in journal.entries}.values() if e.event in _ENTERING]
    spin = None if resting else windows_causes.of_a_spin(journal.entries)
    lines = _recount(journal.entries if spin else _calls_on(journal, socket))
    if failure.doing:
        lines.append(failure.doing)
    else:
        lines += [*_whereabouts(server, blocked, resting=resting), *_flights(journal, socket)]
    seen = spin
    if resting:
        is_a_test = "--test" in rig.launch.arguments
        seen = windows_causes.of_a_sleeper(journal, socket, blocked, has_sessions=not is_a_test)
    return Diagnosis(story, lines + found.lines, own or seen or advice)


def _calls_on(journal: Journal, socket: int | None) -> list[Entry]:
    """With no socket, all of the calls."""
    return [each for each in journal.entries if not socket or each.socket == socket]


def _socket_of(journal: Journal, failure: Failure) -> int | None:
    with suppress(OSError):  # The client may have closed its end.
        if isinstance(failure, ClientFailure):
            return journal.socket_of(failure.client.socket.getsockname())
    return None


def _recount(entries: Sequence[Entry]) -> list[str]:
    """The last few calls, one on a line, with repeats run together."""
    shown = (
        each.text
        for each in entries[-_LATEST:]
        if each.text and each.event not in _ENTERING and not each.event.startswith("fault:")
    )
    runs = [(text, len(list(run))) for text, run in groupby(shown)][-SHOWN_CALLS:]
    return [f"{text} ({count} times)" if count > 1 else text for text, count in runs]


def _place(server: WindowsServer, entry: Entry) -> str:
    return stacks.look_up(server.process, entry.stack)


def _whereabouts(server: WindowsServer, blocked: Sequence[Entry], *, resting: bool) -> list[str]:
    def at(entry: Entry) -> str:
        return f", at {place}" if (place := _place(server, entry)) else ""

    if not resting:
        place = _place(server, server.journal.entries[-1])
        return [
            "It is running, and does not sleep." + f" Its last call was at {place}." * bool(place)
        ]
    places = list(dict.fromkeys(f"{each.text}{at(each)}" for each in blocked[:SHOWN_CALLS]))
    return [
        f"{'Another thread is' if i else 'It is now asleep'} in {place}."
        for i, place in enumerate(places[:3])
    ] or ["It sleeps, but not in a call on a port or a socket."]


def _flights(journal: Journal, socket: int | None) -> list[str]:
    if socket is None:
        return []
    if not socket:
        return [f"It has not accepted this client. Accepts in flight: {journal.accepts_in_flight}."]
    if socket not in journal.clients:
        return ["It has closed this client's socket."]
    kinds = [f"a {kind}" for kind in ("receive", "send") if journal.in_flight[socket, kind]]
    return [f"In flight for this client: {' and '.join(kinds) or 'nothing'}."]
