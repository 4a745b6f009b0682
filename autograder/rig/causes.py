"""Chooses the likely cause of a server's failure: the first rule that the evidence meets.

A rule's cause must be true of every server that meets it. Only if none does is the step's own cause
shown, as general advice.
"""

import errno
import os
import select
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from autograder.errors import Cause, Failure, Likely, causes_in, finding
from autograder.model.syscalls import ACCEPTS, READS, WAITS, WRITES
from autograder.rig.call_text import IO, SHOWN_CALLS, brief, name_of
from autograder.rig.client import ClientFailure, WrongBytes
from autograder.rig.far_end import FarEnd
from autograder.rig.history import History, last_closed
from autograder.rig.rig import Rig
from autograder.system import procfs
from autograder.system.trace import Call

_RETRIES = 50


@dataclass(frozen=True)
class Evidence:
    """What was seen of a server just after it failed."""

    rig: Rig
    failure: Failure
    finished: list[Call]  # its latest calls that are worth showing
    unfinished: list[Call]
    resting: bool
    end: FarEnd  # of the client that was left waiting, if one was
    in_flight: Counter[str] | None  # in the ring that it is asleep on
    of_its_death: Likely  # what the signal that killed it means

    @property
    def waits(self) -> bool:
        """Its only thread is asleep in select, poll or epoll_wait."""
        in_a_wait = any(call.name in WAITS for call in self.unfinished)
        return self.resting and self.rig.model.single_threaded and in_a_wait

    @property
    def suspects(self) -> list[History]:
        """Of the client that was left waiting; or, if the failure names none, of every client."""
        server = self.rig.server
        if isinstance(self.failure, ClientFailure):
            return [self.end.history]
        if not self.rig.has_echoed or len(server.pids()) > 1:
            return []
        clients, held = server.client_sockets(), procfs.sockets(server.process.pid)
        return [History.of(fd, self.finished) for fd, inode in held.items() if inode in clients]

    def has_called(self, names: frozenset[str]) -> bool:
        return self.rig.has_echoed or any(call.name in names for call in self.finished)


type Rule = Callable[[Evidence], Likely | None]


def choose(seen: Evidence) -> Likely:
    rules = _OF_THE_LIVING if seen.rig.server.process.status is None else _OF_THE_DEAD
    for rule in rules:
        if likely := rule(seen):
            return likely
    return _fitting_advice(seen) or _ANOTHER_FAULT


# The scenario's causes

_RULED_OUT: dict[str, Callable[[Evidence], bool]] = {
    "unbounded_turn": lambda seen: seen.resting and isinstance(seen.failure, ClientFailure),
    "waits_for_more": lambda seen: seen.end.is_unread or seen.end.history.answered_last_read,
    "data_as_text": lambda seen: seen.end.is_unread,
    "closes_with_bytes_owed": lambda seen: seen.end.fd is not None,
    "end_with_data_missed": lambda seen: seen.end.history.saw_the_end,
    "burst_not_accepted": lambda seen: seen.end.fd is not None,
    "unsent_bytes_dropped": lambda seen: seen.end.owed == 0,
}
_ANOTHER_FAULT = Cause(
    "another_fault",
    "The fault is not the one that this check looks for. Go by the calls above, and fix any "
    "earlier check first.",
)


def _fitting_advice(seen: Evidence) -> Likely:
    """The step's cause, unless the evidence speaks against it."""
    causes = causes_in(seen.failure.likely or seen.rig.likely)
    return tuple(e for e in causes if e.id not in _RULED_OUT or not _RULED_OUT[e.id](seen))


def _its_own(seen: Evidence) -> Likely | None:
    """The code that saw the symptom read the cause from it."""
    own = tuple(each for each in seen.failure.causes if each.evidence)
    if isinstance(seen.failure, WrongBytes) and seen.rig.model.asynchronous:
        advice = "A buffer changed while it was in flight. If buffer_lifetime fails, start there."
        return own, Cause("buffer_changed_in_flight", advice)
    return own


# A server that has ended

_ONE_CLIENTS = "An error on one client's socket should end only that connection."
_REMEDIES = {
    "EINTR": "That means only that a signal arrived: make the call again.",
    "EAGAIN": "That means 'not now', and is the usual answer from a nonblocking socket.",
    "EMFILE": "It must go on serving the clients that it has.",
    "ECONNABORTED": "That is about one client that has gone. Accept the next.",
    "ECONNRESET": _ONE_CLIENTS,
    "EPIPE": _ONE_CLIENTS,
}
_USED_AFTER_CLOSE = finding(
    "fatal_ebadf",
    "A descriptor is used after it has been closed. Which Fd owns it, and when is that destroyed?",
)


def _foreseen_end(seen: Evidence) -> Likely | None:
    if seen.rig.foresees_an_end and seen.rig.server.port:
        return seen.of_its_death, seen.rig.likely
    if seen.failure.foreseen:
        return _died_of_an_error(seen) or seen.of_its_death, seen.failure.likely
    return None


def _died_of_an_error(seen: Evidence) -> Likely | None:
    """Its last words name a call's error, or it did nothing after that call but end."""
    said = seen.rig.server.process.stderr.text()[-1000:]
    failed = [call for call in seen.finished[-SHOWN_CALLS:] if hasattr(errno, call.error)]
    fatal = [call for call in failed if os.strerror(getattr(errno, call.error)) in said]
    if seen.of_its_death and "terminate called after throwing" not in said:
        return None
    # A healthy server meets EAGAIN all the time, so that one may be last by chance.
    if not fatal and failed and failed[-1] is seen.finished[-1]:
        fatal = [call for call in failed[-1:] if call.injected or call.error != "EAGAIN"]
    if not fatal:
        return None
    error = fatal[-1].error
    if error == "EBADF":
        return _USED_AFTER_CLOSE
    text = f"The server ends when {name_of(fatal[-1])} fails with {error}."
    return finding(f"fatal_{error.lower()}", f"{text} {_REMEDIES.get(error, '')}".strip())


def _killed(seen: Evidence) -> Likely | None:
    return seen.of_its_death


def _ended_by_itself(seen: Evidence) -> Likely | None:
    if not seen.rig.server.port:
        return None
    return finding(
        "ends_by_itself",
        "The server ends by itself. Look for an exception (its message is on stderr), a return or "
        "an exit on this path, and see whether a sanitizers check names a line.",
    )


# A server that is stuck, whatever the check saw


def _bad_descriptor(seen: Evidence) -> Likely | None:
    used = any(call.error == "EBADF" for call in seen.finished[-SHOWN_CALLS:])
    return _USED_AFTER_CLOSE if used else None


def _blocked(seen: Evidence) -> Likely | None:
    if not (seen.resting and seen.rig.model.single_threaded) or len(seen.unfinished) != 1:
        return None
    [call] = seen.unfinished
    if call.name not in IO or not procfs.socket_inode(call.tid, call.fd or 0):
        return None
    return finding(
        "blocking_socket",
        f"The only thread is asleep in {brief(call)}, so that socket is blocking and nobody else "
        "can be served. Every socket needs O_NONBLOCK; an accepted one does not inherit it.",
    )


def _retries_a_write(seen: Evidence) -> Likely | None:
    """It has lately made no other call than one write, which keeps meeting EAGAIN."""
    server = seen.rig.server
    latest = server.trace.tail()[0][-_RETRIES:] if server.traced and not seen.resting else []
    calls = {(call.name in WRITES, call.fd, call.error) for call in latest}
    if len(latest) < _RETRIES or calls != {(True, latest[0].fd, "EAGAIN")}:
        return None
    return finding(
        "write_retried",
        "A full socket is being retried on the spot, so nobody else is served. At EAGAIN, keep "
        "what is owed and leave the loop.",
    )


def _spins(seen: Evidence) -> Likely | None:
    latest = seen.finished[-_RETRIES:]
    if seen.resting or "spins" not in seen.failure.seen or len(latest) < _RETRIES:
        return None
    if sum(call.error == "EMFILE" for call in latest) > 2:
        return finding(
            "emfile_spin",
            "accept fails with EMFILE, and is tried again without pause. The client stays in the "
            "queue, so each try fails at once.",
        )
    if all(call.name in WAITS and call.result == 0 for call in latest):
        return finding(
            "wait_never_sleeps", "The wait returns with nothing ready, so its timeout is 0."
        )
    if sum(call.name in READS and call.result == 0 for call in latest) > 2:
        return finding(
            "reads_after_end",
            "The server goes on reading after a read of 0. The end of a stream is readable for "
            "ever, so the wait returns at once.",
        )
    return None


def _ignores_the_wait(seen: Evidence) -> Likely | None:
    latest = seen.finished[-_RETRIES:]
    if seen.resting or sum(call.name in WAITS and call.succeeded for call in latest) < _RETRIES:
        return None
    text = "The wait keeps reporting a descriptor that the server does not read, write or close."
    return finding("readiness_ignored", text), _fitting_advice(seen)


# A client that was left in the queue


def _unarmed(seen: Evidence) -> Likely | None:
    if not (seen.resting and seen.end.unarmed):
        return None
    return finding("not_armed", "That socket was not given to arm(), so it raises no signal.")


def _nothing_in_flight(seen: Evidence) -> Likely | None:
    if seen.in_flight is None or not seen.end.lines or seen.rig.has_echoed:
        return None
    if set(seen.in_flight) - {"accept"}:
        return None
    needs = "accept" if seen.end.unaccepted else "receive or send"
    return finding(
        "nothing_in_flight",
        f"No {needs} is in flight for this client. See that run() asks for the first accept, that "
        "each session is started, and that every completion is handed on.",
    )


def _listener_unwatched(seen: Evidence) -> Likely | None:
    if not (seen.end.unaccepted and seen.waits) or seen.has_called(ACCEPTS):
        return None
    return finding(
        "listener_unwatched",
        "The listener is readable, yet the server sleeps, so its wait leaves the listener out. "
        "select's first argument must be one more than the highest descriptor.",
    )


def _stopped_accepting(seen: Evidence) -> Likely | None:
    accepts = [call for call in seen.finished if call.name in ACCEPTS]
    if not (seen.end.unaccepted and seen.resting and accepts):
        return None
    if accepts[-1].error == "ECONNABORTED":
        return finding(
            "aborted_not_retried",
            "The server stops accepting when accept fails with ECONNABORTED. That is about one "
            "client that has gone: accept the next.",
        )
    if accepts[-1].succeeded and seen.waits and seen.end.watched_for(select.EPOLLET):
        return finding(
            "burst_not_accepted",
            "The server stops accepting before EAGAIN, and its listener has EPOLLET. The clients "
            "that are left in the queue are not reported again.",
        )
    return None


# A client that was left without its bytes


def _client_unwatched(seen: Evidence) -> Likely | None:
    end = seen.end
    if not (seen.waits and end.unread) or end.watched_for(select.EPOLLIN) or seen.rig.model.arms:
        return None
    asleep = "This client's socket is readable, yet the server sleeps, so it is not watched for"
    if not seen.has_called(READS):
        return finding(
            "client_unwatched",
            f"{asleep} reading. Is each new client watched, and under its own number? An `Fd` "
            "that has been moved from gives -1.",
        )
    if end.owed == 0:
        cause = finding("client_unwatched", f"{asleep} reading, though it is owed nothing.")
        return cause, _fitting_advice(seen)
    return None


def _dropped(seen: Evidence) -> Likely | None:
    if not any(each.drops_bytes for each in seen.suspects):
        return None
    return finding(
        "unsent_bytes_dropped",
        "Bytes that a write did not take are dropped: after EAGAIN or a short write, the next "
        "write has only newer bytes. Keep the rest, and send it first when there is room.",
    )


def _no_write_interest(seen: Evidence) -> Likely | None:
    end = seen.end
    if not (seen.waits and end.could_be_paid and end.history.last_write_fell_short):
        return None
    if end.watched_for(select.EPOLLOUT) or seen.rig.model.arms:
        return None
    return finding(
        "no_write_interest",
        "A write left bytes unsent, and the server sleeps without asking when that socket has "
        "room. Keep those bytes, and watch for writing until they have gone.",
    )


def _edge_not_drained(seen: Evidence) -> Likely | None:
    end, history = seen.end, seen.end.history
    if not (seen.waits and end.unread and end.watched_for(select.EPOLLET)):
        return None
    if not history.last_read_got_bytes or history.last_write_fell_short:
        return None
    return finding(
        "edge_not_drained",
        "The server stops reading before EAGAIN, and sleeps. With EPOLLET, unread bytes are not "
        "reported again: it must come back to them by itself.",
    )


def _owed_and_idle(seen: Evidence) -> Likely | None:
    """This shows where the bytes are, but not why, so the step's advice follows it."""
    if not (seen.end.could_be_paid and (seen.resting or seen.rig.model.spins)):
        return None
    text = "The server has read bytes that it does not send, though the socket has room for them."
    return finding("owed_not_sent", text), _fitting_advice(seen)


# A connection that was closed too soon, or never


def _closed_too_soon(seen: Evidence) -> Likely | None:
    if not (isinstance(seen.failure, ClientFailure) and seen.failure.client.ended):
        return None
    history = last_closed(seen.finished)
    if not history.calls or history.saw_it_break or len(seen.rig.server.pids()) > 1:
        return None
    last = history.calls[-1]
    if last.injected and last.error in {"EINTR", "EAGAIN"}:
        return finding(
            "eintr_not_retried" if last.error == "EINTR" else "eagain_after_readiness",
            f"The server closes a connection when {name_of(last)} fails with {last.error}. "
            f"{_REMEDIES[last.error]}",
        )
    if history.last_write_fell_short and history.saw_the_end:
        return finding(
            "closes_with_bytes_owed",
            "The server closes after a read of 0, with bytes still unsent. That client has "
            "finished sending, but not reading.",
        )
    if last.name in WRITES and history.last_write_fell_short:
        return finding(
            "closes_when_full",
            "The server closes a connection whose socket is full. That is no error: keep the "
            "rest, and send it when there is room.",
        )
    return None


def _never_closed(seen: Evidence) -> Likely | None:
    if isinstance(seen.failure, ClientFailure) or not seen.resting:
        return None
    histories = seen.suspects
    if any(each.saw_it_break for each in histories):
        return finding(
            "reset_not_handled",
            "A read or a write failed, and the server keeps that socket open. Close it.",
        )
    if any(each.saw_the_end and not each.last_write_fell_short for each in histories):
        return finding(
            "end_read_not_closed",
            "A read returned 0, and the server keeps that socket open with nothing left to send. "
            "Look at what decides that a connection is finished, and at what then closes it.",
        )
    return None


_OF_THE_DEAD: tuple[Rule, ...] = (
    _foreseen_end,
    _died_of_an_error,
    _killed,
    _ended_by_itself,
    _its_own,
)
_OF_THE_LIVING: tuple[Rule, ...] = (
    _bad_descriptor,
    _blocked,
    _retries_a_write,
    _its_own,
    _spins,
    _unarmed,
    _nothing_in_flight,
    _listener_unwatched,
    _stopped_accepting,
    _dropped,
    _no_write_interest,
    _edge_not_drained,
    _client_unwatched,
    _owed_and_idle,
    _closed_too_soon,
    _never_closed,
    _ignores_the_wait,
)
