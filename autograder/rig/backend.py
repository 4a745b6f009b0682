"""A database for a server to query. It counts the queries, and answers only when it is told to."""

import socket
from contextlib import suppress
from types import TracebackType

from autograder.system import loopback


class Backend:
    """Each query is a connection that sends a key and a newline, and gets the value or nothing."""

    def __init__(self) -> None:
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=4096)
        self._listener.setblocking(False)
        self.port: int = self._listener.getsockname()[1]
        self._unread: list[socket.socket] = []
        self._waiting: dict[str, list[socket.socket]] = {}
        self._counts: dict[str, int] = {}

    def __enter__(self) -> "Backend":
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        self._listener.close()
        for query in self._unread + [each for key in self._waiting.values() for each in key]:
            loopback.reset_on_close(query)
            query.close()

    def queries(self, key: str) -> int:
        """How many there have been for `key`, answered or not."""
        with suppress(BlockingIOError):
            while True:
                self._unread.append(self._listener.accept()[0])
        self._unread = [query for query in self._unread if not self._read(query)]
        return self._counts.get(key, 0)

    def answer(self, key: str, value: str) -> None:
        """Answers the queries for `key` that have been counted. An empty value is an error."""
        for query in self._waiting.pop(key, []):
            with query, suppress(ConnectionError):
                query.sendall(value.encode())

    def _read(self, query: socket.socket) -> bool:
        try:
            key = query.recv(1024, socket.MSG_DONTWAIT).decode(errors="replace").removesuffix("\n")
        except (BlockingIOError, ConnectionError):
            return False
        self._counts[key] = self._counts.get(key, 0) + 1
        self._waiting.setdefault(key, []).append(query)
        return True
