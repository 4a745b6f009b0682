"""What the kernel knows of a server that has left a client waiting."""

import os
import select
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field

from autograder.model.syscalls import ACCEPTS, EPOLL_WAITS, RING_WAITS
from autograder.rig.call_text import SHOWN_CALLS, recount
from autograder.rig.client import Client
from autograder.rig.history import History
from autograder.rig.server import Server
from autograder.system import procfs, sockets
from autograder.system.trace import Call

_EPOLL_FLAGS = ("EPOLLIN", "EPOLLOUT", "EPOLLET", "EPOLLONESHOT")
_OPERATIONS = {13: "accept", 26: "send", 27: "receive"}  # by IORING_OP_


@dataclass
class FarEnd:
    """The server's end of one client's connection; or its listener, if that is where it waits."""

    lines: list[str] = field(default_factory=list)
    unaccepted: bool = False
    fd: int | None = None  # once it has been accepted
    unread: int = 0
    owed: int | None = None  # read and not yet written, if the kernel can say
    has_room: bool = False  # the client has taken all that was written
    events: int = 0  # what epoll watches it for
    unarmed: bool = False
    history: History = field(default_factory=History)

    @property
    def is_unread(self) -> bool:
        return self.unaccepted or self.unread > 0

    @property
    def could_be_paid(self) -> bool:
        return bool(self.owed) and self.has_room

    def watched_for(self, flag: int) -> bool:
        return bool(self.events & flag)


def describe(
    server: Server, client: Client, finished: list[Call], unfinished: list[Call]
) -> FarEnd:
    if client.ended or not (end := procfs.far_end(server.port, client.socket.getsockname()[1])):
        return FarEnd()
    inode, unread = end
    calls = finished + unfinished
    if not inode:
        return _in_the_queue(server, calls)
    pids = server.pids()
    for pid in pids:
        for fd in (fd for fd, each in procfs.sockets(pid).items() if each == inode):
            its = [call for call in finished if len(pids) == 1 or call.tid == pid]
            found = FarEnd(fd=fd, unread=unread, history=History.of(fd, its))
            line = f"This client is its descriptor {fd}, with {unread:,} of its bytes unread"
            if (entries := _registrations(pid, calls)) is not None:
                masks = [entry.events for entry in entries if entry.inode == inode]
                line += f", watched for {_flags(masks[0])}" if masks else ", not watched by epoll"
                found.events = masks[0] if masks else 0
            elif server.arms:
                found.unarmed = not procfs.has_flag(pid, fd, os.O_ASYNC)
                line += ", and is not armed" if found.unarmed else ", and is armed"
            found.lines.append(f"{line}.")
            _add_debt(found, server, client)
            own = found.history.calls
            if own and not any(call is own[-1] for call in calls[-SHOWN_CALLS:]):
                found.lines.append(f"Earlier, on that descriptor: {recount(own[-3:])}")
            return found
    return FarEnd()


def _registrations(pid: int, calls: list[Call]) -> list[procfs.Registration] | None:
    """None unless it waits with epoll."""
    epolls = {call.fd for call in calls if call.name in EPOLL_WAITS and call.fd}
    return [each for fd in epolls for each in procfs.registrations(pid, fd)] if epolls else None


def _add_debt(found: FarEnd, server: Server, client: Client) -> None:
    with suppress(OSError):  # Only lab 08 requires a kernel that answers this.
        if totals := sockets.progress(("127.0.0.1", server.port), client.socket.getsockname()):
            found.owed = max(min(totals.read, client.sent) - totals.written, 0)
            found.has_room = client.received >= totals.written
    if found.owed:
        found.lines.append(f"Of those that it has read, {found.owed:,} are not written back.")


def _in_the_queue(server: Server, calls: list[Call]) -> FarEnd:
    found = FarEnd(["It has not accepted this client, which is still in the listen queue."], True)
    pid, listeners = server.process.pid, server.own_descriptors()
    entries = _registrations(pid, calls) or []
    found.events = next((entry.events for entry in entries if entry.fd in listeners), 0)
    if server.arms and not any(procfs.has_flag(pid, fd, os.O_ASYNC) for fd in listeners):
        found.lines.append("The listener is not armed.")
        found.unarmed = True
    elif server.arms and not any(call.name in ACCEPTS for call in calls):
        found.lines.append("The listener is armed, but it has never called accept.")
    return found


def in_flight(unfinished: list[Call]) -> Counter[str] | None:
    """What the ring that it is asleep on is waiting to do, if there is one."""
    rings = [(call.tid, call.fd) for call in unfinished if call.name in RING_WAITS and call.fd]
    if not rings or (waiting := procfs.ring_operations(*rings[0])) is None:
        return None
    return Counter(_OPERATIONS.get(each, "other operation") for each in waiting)


def ring_lines(counts: Counter[str] | None) -> list[str]:
    if counts is None:
        return []
    listed = ", ".join(f"{n:,} {name}{'s' * (n > 1)}" for name, n in sorted(counts.items()))
    return [f"In flight: {listed or 'nothing'}."]


def _flags(mask: int) -> str:
    return "|".join(name for name in _EPOLL_FLAGS if mask & getattr(select, name)) or "nothing"
