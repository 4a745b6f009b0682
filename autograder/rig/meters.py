"""Two ways to learn how much a server has read from its newest client, and written to it."""

from typing import Protocol

from autograder.model.syscalls import READS, WRITES
from autograder.rig.client import Client
from autograder.rig.server import Server
from autograder.system import procfs, sockets
from autograder.system.trace import Call


class Meter(Protocol):
    read: int
    written: int

    def update(self, client: Client) -> None: ...


class TraceMeter:
    """Adds up its system calls. Make it before the client connects."""

    def __init__(self, server: Server) -> None:
        self.read = 0
        self.written = 0
        self._server = server
        self._trace = server.trace.from_now_on()
        self._mark = 0
        self._socket: tuple[int, int] | None = None  # the server's process and descriptor

    def update(self, client: Client) -> None:
        calls = self._trace.calls(self._mark)
        self._mark += len(calls)
        for call in calls:
            if call.succeeded and call.name in READS | WRITES and "MSG_PEEK" not in call.arguments:
                self._count(call)

    def _count(self, call: Call) -> None:
        if call.fd is None or call.result is None:  # It began before this client came.
            return
        pid = procfs.process_of(call.tid) or self._server.process.pid
        # Any other client sends one byte at a time, so the first larger transfer is this one's.
        if self._socket is None and call.result > 1 and procfs.socket_inode(pid, call.fd):
            self._socket = (pid, call.fd)
        if (pid, call.fd) == self._socket:
            if call.name in READS:
                self.read += call.result
            else:
                self.written += call.result


class SocketMeter:
    """Asks the kernel about its end of the connection."""

    def __init__(self, server: Server) -> None:
        self.read = 0
        self.written = 0
        self._address = ("127.0.0.1", server.port)

    def update(self, client: Client) -> None:
        if found := sockets.progress(self._address, client.socket.getsockname()):
            self.read = min(found.read, client.sent)
            self.written = min(found.written, self.read)
