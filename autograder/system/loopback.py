"""What it takes to open thousands of connections over loopback, again and again."""

import socket
import struct

_SOURCE_ADDRESSES = 32


def source_address(number: int) -> str:
    """Finding a free port is slow when thousands are taken, and each address has its own."""
    return f"127.0.0.{2 + number % _SOURCE_ADDRESSES}"


def reset_on_close(connection: socket.socket) -> None:
    """Its peer then gets a reset in place of the end of the stream, and no port is left waiting."""
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
