"""Asks the kernel how far a server has got with one connection, as `ss -ti` does.

It is for a server whose reads and writes are not system calls, and so are not in its trace.
"""

import socket
import struct
from dataclasses import dataclass

type Address = tuple[str, int]

_NETLINK_SOCK_DIAG, _BY_FAMILY, _REQUEST = 4, 20, 1
_TCP_INFO, _LISTENING = 2, 10
_HEADER = struct.Struct("=IHHII")  # nlmsghdr
_ANSWER = struct.Struct("=xB54xII8x")  # of inet_diag_msg: the state, and the two queues
_ATTRIBUTE = struct.Struct("=HH")
_TOTALS = struct.Struct("=120xQQ")  # of tcp_info: bytes_acked and bytes_received


@dataclass(frozen=True)
class Progress:
    """In bytes, with the end of a stream counting as one."""

    read: int
    written: int


def progress(server: Address, client: Address) -> Progress | None:
    """None once the connection has gone, or if this kernel cannot say."""
    with socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, _NETLINK_SOCK_DIAG) as kernel:
        # The queues and the totals are not read at one instant, so a packet can come between them.
        latest = _ask(kernel, server, client)
        while (again := _ask(kernel, server, client)) != latest:
            latest = again
        return latest


def _ask(kernel: socket.socket, local: Address, remote: Address) -> Progress | None:
    wanted, every_state, any_cookie = 1 << (_TCP_INFO - 1), 2**32 - 1, b"\xff" * 8
    request = struct.pack("=BBBxI", socket.AF_INET, socket.IPPROTO_TCP, wanted, every_state)
    hosts = (socket.inet_aton(local[0]), socket.inet_aton(remote[0]))
    request += struct.pack("!HH16s16s4x8s", local[1], remote[1], *hosts, any_cookie)
    kernel.send(_HEADER.pack(_HEADER.size + len(request), _BY_FAMILY, _REQUEST, 0, 0) + request)
    reply = kernel.recv(8192)
    if _HEADER.unpack_from(reply)[1] != _BY_FAMILY:
        return None
    state, unread, unacknowledged = _ANSWER.unpack_from(reply, _HEADER.size)
    at = _HEADER.size + _ANSWER.size
    while state != _LISTENING and at < len(reply):
        size, kind = _ATTRIBUTE.unpack_from(reply, at)
        if kind == _TCP_INFO and size >= _ATTRIBUTE.size + _TOTALS.size:
            acknowledged, received = _TOTALS.unpack_from(reply, at + _ATTRIBUTE.size)
            return Progress(received - unread, acknowledged + unacknowledged)
        at += (size + 3) // 4 * 4
    return None
