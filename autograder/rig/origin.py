"""A web server for lab 14 to fetch from. It answers only when it is told to, and never blocks."""

import socket
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from autograder.errors import Cause, Failure
from autograder.system import loopback

_LONGEST_HEAD = 16 * 1024
_MAX_OPEN = 200
_CHUNK = 256 * 1024


def response(body: bytes, *fields: str, status: str = "200 OK") -> bytes:
    return head(f"Content-Length: {len(body)}", *fields, status=status) + body


def head(*fields: str, status: str = "200 OK") -> bytes:
    return "\r\n".join([f"HTTP/1.1 {status}", *fields, "", ""]).encode()


def chunk(data: bytes) -> bytes:
    """An empty one ends the body."""
    return b"%x\r\n%s\r\n" % (len(data), data)


@dataclass(eq=False)
class Connection:
    socket: socket.socket
    number: int
    inbox: bytearray = field(default_factory=bytearray)
    outbox: bytearray = field(default_factory=bytearray)
    is_open: bool = True
    closing: bool = False  # once its outbox is empty

    def send(self, data: bytes, *, then_close: bool = False) -> None:
        self.outbox += data
        self.closing = then_close

    def close(self, *, reset: bool = False) -> None:
        if self.is_open and reset:
            loopback.reset_on_close(self.socket)
        self.socket.close()
        self.is_open = False


@dataclass(frozen=True)
class Request:
    path: str
    host: str
    connection: Connection


class Origin:
    def __init__(self, name: str, log: Callable[[str], None], address: str = "127.0.0.1") -> None:
        """Until listen(), it refuses connections."""
        self.name = name
        self.address = address
        self.requests: list[Request] = []  # as they came
        self.connections: list[Connection] = []  # the closed ones too
        self.on_request: Callable[[Request], None] = lambda _: None
        self._log = log
        self._accepts = False
        self._fillers: list[socket.socket] = []
        self._listener = socket.socket(socket.AF_INET, socket.SOCK_STREAM | socket.SOCK_NONBLOCK)
        self._listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._listener.bind((address, 0))
        self.port: int = self._listener.getsockname()[1]

    def url(self, path: str, host: str = "") -> str:
        return f"http://{host or self.address}:{self.port}{path}"

    def listen(self) -> "Origin":
        self._listener.listen(_MAX_OPEN)
        self._accepts = True
        return self

    def go_deaf(self) -> "Origin":
        """With its listen queue full, the kernel ignores each SYN, as a distant firewall would."""
        self._listener.listen(0)
        self._fillers.append(socket.create_connection((self.address, self.port)))
        return self

    def open(self) -> list[Connection]:
        return [each for each in self.connections if each.is_open]

    def pump(self) -> int:
        """Does all that can be done without waiting. Returns 0 if that is nothing."""
        moved = sum(map(self._serve, self.open()))
        with suppress(BlockingIOError, ConnectionAbortedError):
            while self._accepts:
                accepted = self._listener.accept()[0]
                accepted.setblocking(False)
                self.connections.append(Connection(accepted, len(self.connections) + 1))
                self._note(self.connections[-1], "opened")
                moved += 1
                if len(self.open()) > _MAX_OPEN:
                    raise Failure(f"Origin {self.name} has over {_MAX_OPEN} connections open.")
        return moved

    def close(self) -> None:
        for each in (self._listener, *self._fillers):
            each.close()
        for connection in self.open():
            connection.close(reset=True)

    def _serve(self, connection: Connection) -> int:
        moved = 0
        try:
            with suppress(BlockingIOError):
                if not (data := connection.socket.recv(_LONGEST_HEAD)):
                    raise ConnectionResetError
                moved += len(data)
                self._take(connection, data)
            with suppress(BlockingIOError):
                if connection.outbox and connection.is_open:
                    sent = connection.socket.send(connection.outbox[:_CHUNK], socket.MSG_NOSIGNAL)
                    del connection.outbox[:sent]
                    moved += sent
        except ConnectionError:
            self._note(connection, "was closed by your side")
            connection.close()
            return 1
        if connection.closing and not connection.outbox:
            connection.close()
        return moved

    def _take(self, connection: Connection, data: bytes) -> None:
        connection.inbox += data
        *heads, connection.inbox = connection.inbox.split(b"\r\n\r\n")
        if len(connection.inbox) > _LONGEST_HEAD:
            raise Failure(f"Origin {self.name} got a request that does not end.")
        for first, *fields in (each.decode(errors="replace").split("\r\n") for each in heads):
            path = first.removeprefix("GET ").removesuffix(" HTTP/1.1")
            hosts = [each[5:].strip() for each in fields if each.lower().startswith("host:")]
            if first != f"GET {path} HTTP/1.1" or len(hosts) != 1:
                raise Failure(
                    f"Origin {self.name} got {first[:60]!r}, which is no GET with a Host.",
                    likely=Cause(
                        "wrong_request", "The request is not the bytes that Url::request() gives."
                    ),
                )
            self.requests.append(Request(path, hosts[0], connection))
            self._note(connection, f"got GET {path[:40]}")
            self.on_request(self.requests[-1])

    def _note(self, connection: Connection, event: str) -> None:
        self._log(f"{self.name}{connection.number} {event}")
