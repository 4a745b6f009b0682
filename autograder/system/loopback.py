"""What it takes to open thousands of connections over loopback, again and again."""

import socket
import struct

_SOURCE_ADDRESSES = 32
_IP_BIND_ADDRESS_NO_PORT = 24


def client_socket(*, narrow: bool) -> socket.socket:
    """A `narrow` one has small buffers and small segments. The kernel sizes the server's send
    buffer by the segment, so a few hundred KiB fill the path instead of many MiB."""
    made = socket.socket(socket.AF_INET, socket.SOCK_STREAM | socket.SOCK_NONBLOCK)
    made.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if narrow:
        made.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 1400)
        made.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 16 * 1024)
        made.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 64 * 1024)
    made.setsockopt(socket.IPPROTO_IP, _IP_BIND_ADDRESS_NO_PORT, 1)
    return made


def source_address(number: int) -> str:
    """Finding a free port is slow when thousands are taken, and each address has its own."""
    return f"127.0.0.{2 + number % _SOURCE_ADDRESSES}"


def reset_on_close(connection: socket.socket) -> None:
    """Its peer then gets a reset in place of the end of the stream, and no port is left waiting."""
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
