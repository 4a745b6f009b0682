"""What the kernel knows of a server that has left a client waiting."""

import os
import select
from collections import Counter

from autograder.observe import procfs
from autograder.observe.trace import ACCEPTS, EPOLL_WAITS, RING_WAITS, Call
from autograder.rig.client import Client
from autograder.rig.recounting import IO, SHOWN_CALLS, recount
from autograder.rig.server import Server

UNACCEPTED = "It has not accepted this client, which is still in the listen queue."

_EPOLL_FLAGS = ("EPOLLIN", "EPOLLOUT", "EPOLLET", "EPOLLONESHOT")
_OPERATIONS = {13: "accept", 26: "send", 27: "receive"}  # by IORING_OP_


def describe(server: Server, client: Client, calls: list[Call]) -> list[str]:
    """The state of the server's end of one client's connection."""
    if client.ended or not (end := procfs.far_end(server.port, client.socket.getsockname()[1])):
        return []
    inode, unread = end
    if not inode:
        return [UNACCEPTED, *_listener(server, calls)]
    for pid in server.pids():
        for fd in (fd for fd, each in procfs.sockets(pid).items() if each == inode):
            line = f"This client is its descriptor {fd}, with {unread:,} of its bytes unread"
            if epolls := {call.fd for call in calls if call.name in EPOLL_WAITS and call.fd}:
                entries = [each for epoll in epolls for each in procfs.registrations(pid, epoll)]
                masks = [entry.events for entry in entries if entry.inode == inode]
                line += f", watched for {_flags(masks[0])}" if masks else ", not watched by epoll"
            elif server.arms:
                line += ", and is armed" if procfs.has_flag(pid, fd, os.O_ASYNC) else ", not armed"
            own = [call for call in calls if call.fd == fd and call.name in IO]
            if own and not any(call is own[-1] for call in calls[-SHOWN_CALLS:]):
                return [f"{line}.", f"Earlier, on that descriptor: {recount(own[-3:])}"]
            return [f"{line}."]
    return []


def in_flight(unfinished: list[Call]) -> list[str]:
    """What the ring that it is asleep on is waiting to do."""
    rings = [(call.tid, call.fd) for call in unfinished if call.name in RING_WAITS and call.fd]
    if not rings or (waiting := procfs.ring_operations(*rings[0])) is None:
        return []
    counts = Counter(_OPERATIONS.get(each, "other operation") for each in waiting)
    listed = ", ".join(f"{n:,} {name}{'s' * (n > 1)}" for name, n in sorted(counts.items()))
    return [f"In flight: {listed or 'nothing'}."]


def _listener(server: Server, calls: list[Call]) -> list[str]:
    pid = server.process.pid
    flags = (procfs.has_flag(pid, fd, os.O_ASYNC) for fd in server.own_descriptors())
    if server.arms and not any(flags):
        return ["The listener is not armed."]
    if server.arms and not any(call.name in ACCEPTS for call in calls):
        return ["The listener is armed, but it has never called accept."]
    return []


def _flags(mask: int) -> str:
    return "|".join(name for name in _EPOLL_FLAGS if mask & getattr(select, name)) or "nothing"
