"""`./lab crowd`: fills a running server with idle clients, and times an echo beside them."""

import socket
import sys
import time
from contextlib import ExitStack
from statistics import median

from autograder.errors import UsageError
from autograder.system import loopback, machine

_WAIT_SECONDS = 3.0
_ECHOES = 200


def _echo(client: socket.socket) -> float:
    start = time.perf_counter()
    client.sendall(b"x")
    if not client.recv(1):
        raise ConnectionResetError
    return time.perf_counter() - start


def _connect(port: int, number: int, sockets: ExitStack) -> socket.socket:
    source = (loopback.source_address(number), 0)
    client = socket.create_connection(("127.0.0.1", port), _WAIT_SECONDS, source)
    loopback.reset_on_close(client)
    return sockets.enter_context(client)


def gather(port: int, count: int) -> int:
    most = machine.raise_descriptor_limit() - 100
    if not 0 < port < 2**16 or not 0 < count <= most:
        raise UsageError(f"crowd takes a port from 1 to 65535, and 1 to {most:,} clients.")
    with ExitStack() as sockets:
        served: list[socket.socket] = []
        try:
            while len(served) < count:
                client = _connect(port, len(served), sockets)
                _echo(client)
                served.append(client)
        except ConnectionRefusedError:
            raise UsageError(f"nothing listens on port {port}. Start a server first.") from None
        except TimeoutError:
            print(f"Client {len(served) + 1:,} had no answer in {_WAIT_SECONDS:.0f} s.")
        except ConnectionError:
            print(f"Client {len(served) + 1:,} was turned away.")
        print(f"{len(served):,} of {count:,} clients were served.")
        try:
            if served:
                typical = median(_echo(served[0]) for _ in range(_ECHOES))
                print(f"An echo now takes {typical * 1e6:,.0f} µs (median of {_ECHOES}).")
        except OSError:
            print("The first client is no longer being served.")
            return 1
        if sys.stdin.isatty():
            print("Press Enter to disconnect them.")
            sys.stdin.readline()
    return 0 if len(served) == count else 1
