"""What the kernel knows of a server that has left a client waiting."""

import os
import select
from collections import Counter
from dataclasses import dataclass, field

from autograder.errors import Cause, Likely
from autograder.model.syscalls import ACCEPTS, EPOLL_WAITS, RING_WAITS
from autograder.rig.call_text import IO, SHOWN_CALLS, recount
from autograder.rig.client import Client
from autograder.rig.server import Server
from autograder.system import procfs
from autograder.system.trace import Call

_EPOLL_FLAGS = ("EPOLLIN", "EPOLLOUT", "EPOLLET", "EPOLLONESHOT")
_OPERATIONS = {13: "accept", 26: "send", 27: "receive"}  # by IORING_OP_
_UNARMED = Cause("not_armed", "A socket raises no signal until it has been given to arm().")


@dataclass
class FarEnd:
    lines: list[str] = field(default_factory=list)
    unaccepted: bool = False
    unwatched: bool = False  # it has unread bytes, and nothing shows that a wait would report them
    likely: Likely = ""  # where this leaves no doubt


def describe(server: Server, client: Client, calls: list[Call]) -> FarEnd:
    """The state of the server's end of one client's connection."""
    if client.ended or not (end := procfs.far_end(server.port, client.socket.getsockname()[1])):
        return FarEnd()
    inode, unread = end
    if not inode:
        return _in_the_queue(server, calls)
    for pid in server.pids():
        for fd in (fd for fd, each in procfs.sockets(pid).items() if each == inode):
            line = f"This client is its descriptor {fd}, with {unread:,} of its bytes unread"
            found = FarEnd(unwatched=unread > 0)
            if epolls := {call.fd for call in calls if call.name in EPOLL_WAITS and call.fd}:
                entries = [each for epoll in epolls for each in procfs.registrations(pid, epoll)]
                masks = [entry.events for entry in entries if entry.inode == inode]
                line += f", watched for {_flags(masks[0])}" if masks else ", not watched by epoll"
                found.unwatched &= not any(mask & select.EPOLLIN for mask in masks)
            elif server.arms:
                armed = procfs.has_flag(pid, fd, os.O_ASYNC)
                line += ", and is armed" if armed else ", and is not armed"
                found.likely = "" if armed else _UNARMED
            found.lines.append(f"{line}.")
            own = [call for call in calls if call.fd == fd and call.name in IO]
            if own and not any(call is own[-1] for call in calls[-SHOWN_CALLS:]):
                found.lines.append(f"Earlier, on that descriptor: {recount(own[-3:])}")
            return found
    return FarEnd()


def _in_the_queue(server: Server, calls: list[Call]) -> FarEnd:
    found = FarEnd(["It has not accepted this client, which is still in the listen queue."], True)
    flags = (procfs.has_flag(server.process.pid, fd, os.O_ASYNC) for fd in server.own_descriptors())
    if server.arms and not any(flags):
        found.lines.append("The listener is not armed.")
        found.likely = _UNARMED
    elif server.arms and not any(call.name in ACCEPTS for call in calls):
        found.lines.append("The listener is armed, but it has never called accept.")
    return found


def in_flight(unfinished: list[Call]) -> Counter[str] | None:
    """What the ring that it is asleep on is waiting to do, if there is one."""
    rings = [(call.tid, call.fd) for call in unfinished if call.name in RING_WAITS and call.fd]
    if not rings or (waiting := procfs.ring_operations(*rings[0])) is None:
        return None
    return Counter(_OPERATIONS.get(each, "other operation") for each in waiting)


def add_ring(found: FarEnd, unfinished: list[Call], *, has_echoed: bool) -> None:
    if (counts := in_flight(unfinished)) is None:
        return
    listed = ", ".join(f"{n:,} {name}{'s' * (n > 1)}" for name, n in sorted(counts.items()))
    if found.lines and not has_echoed and set(counts) <= {"accept"}:
        needs = "an accept" if found.unaccepted else "a receive or a send"
        found.likely = Cause(
            "nothing_in_flight",
            f"The kernel does only what it has been asked to, and this client needs {needs}. See "
            "that run() asks for the first accept, that each session is started, and that every "
            "completion is handed on.",
        )
    found.lines.append(f"In flight: {listed or 'nothing'}.")


def _flags(mask: int) -> str:
    return "|".join(name for name in _EPOLL_FLAGS if mask & getattr(select, name)) or "nothing"
