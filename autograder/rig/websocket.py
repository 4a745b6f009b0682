"""A client of lab 13's gateway. The protocol is the `websockets` package's; the I/O is here."""

import select
import socket
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from websockets.client import ClientProtocol
from websockets.frames import Frame, Opcode
from websockets.protocol import State
from websockets.uri import parse_uri

from autograder.errors import Failure
from autograder.rig.client import CHUNK
from autograder.rig.rig import Rig

type Message = str | bytes

_SHOWN = 30


class WebSocket:
    """Making one sends its request. It reads only in the methods that wait."""

    def __init__(self, rig: Rig, path: str, *, narrow: bool = False) -> None:
        self.name = "It"  # what a failure calls it
        self.pongs: list[bytes] = []
        self.pings = 0
        self.ended = False
        self.mute = False  # it sends nothing more, not even the answers that the protocol asks for
        self._server = rig.server
        self._client = rig.connect(narrow=narrow)
        self._unsent = bytearray()
        self._messages: deque[Message] = deque()
        self._fragments: list[Frame] = []
        address = parse_uri(f"ws://127.0.0.1:{rig.server.port}{path}")
        self.protocol = ClientProtocol(address, max_size=8 * 2**20)
        self.protocol.send_request(self.protocol.connect())
        self.flush()

    def await_open(self) -> "WebSocket":
        if not self._comes_to(lambda: self.protocol.state is not State.CONNECTING):
            raise Failure(f"{self.name} had no answer to its handshake{self._ending()}.")
        return self

    def send(self, message: Message) -> None:
        self._expect_open()
        if isinstance(message, str):
            self.protocol.send_text(message.encode())
        else:
            self.protocol.send_binary(message)
        self.flush()

    def await_sent(self) -> None:
        """Reads nothing meanwhile."""
        patience = self._server.patience()
        while self._unsent:
            if self.flush():
                patience.renew()
            elif not patience.wait():
                raise Failure("The server stopped reading in the middle of a message.")

    def has_bytes_to_read(self) -> bool:
        poller = select.poll()
        poller.register(self._client.socket, select.POLLIN)
        return bool(poller.poll(0))

    def expect(self, wanted: Message) -> None:
        if not self._comes_to(lambda: bool(self._messages)):
            raise Failure(f"{self.name} never got {_shown(wanted)}{self._ending()}.")
        if (got := self._messages.popleft()) != wanted:
            raise Failure(f"{self.name} got {_shown(got)} in place of {_shown(wanted)}.")

    def echo(self, message: Message) -> None:
        self.send(message)
        self.expect(message)

    def expect_close(self, code: int) -> None:
        """A Close frame with this code, and then the end of the stream."""
        if not self._comes_to(lambda: self.protocol.close_rcvd is not None):
            raise Failure(f"{self.name} got no Close frame{self._ending()}.")
        if (close := self.protocol.close_rcvd) and close.code != code:
            raise Failure(f"{self.name} was closed with code {close.code:d}, and not {code}.")
        self.expect_end()

    def expect_end(self) -> None:
        if not self._comes_to(lambda: self.ended):
            raise Failure(f"{self.name} never saw the end of the stream.")

    def leave(self) -> None:
        self._client.reset()

    def flush(self) -> int:
        """Sends what the socket will take of what the protocol has to say."""
        self._unsent += b"".join(self.protocol.data_to_send())
        with suppress(BlockingIOError, ConnectionError):  # Reading will find the end.
            if self._unsent and not self.mute:
                count = self._client.socket.send(self._unsent, socket.MSG_NOSIGNAL)
                del self._unsent[:count]
                return count
        return 0

    def _comes_to(self, condition: Callable[[], bool]) -> bool:
        patience = self._server.patience()
        while not condition():
            if self.flush() + self._receive():
                patience.renew()
            elif self.ended or not patience.wait():
                return condition()
        return True

    def _receive(self) -> int:
        try:
            data = b"" if self.ended else self._client.socket.recv(4 * CHUNK)
        except BlockingIOError:
            return 0
        except ConnectionError:
            data = b""
        if not data:
            self.ended = True
            return 0
        self.protocol.receive_data(data)
        if fault := self.protocol.handshake_exc or self.protocol.parser_exc:
            raise Failure(f"{self.name} gave up, and said: {fault}.")
        for event in self.protocol.events_received():
            if isinstance(event, Frame):
                self._take(event)
        return len(data)

    def _take(self, frame: Frame) -> None:
        if frame.opcode is Opcode.PING:
            self.pings += 1
        elif frame.opcode is Opcode.PONG:
            self.pongs.append(bytes(frame.data))
        elif frame.opcode is not Opcode.CLOSE:
            self._fragments.append(frame)
            if frame.fin:
                whole = b"".join(each.data for each in self._fragments)
                is_text = self._fragments[0].opcode is Opcode.TEXT
                self._messages.append(whole.decode(errors="replace") if is_text else whole)
                self._fragments.clear()

    def _expect_open(self) -> None:
        if self.protocol.state is not State.OPEN:
            raise Failure(f"{self.name} could not go on{self._ending()}.")

    def _ending(self) -> str:
        if close := self.protocol.close_rcvd:
            return f": the server closed it, with code {close.code:d}"
        return ": the server ended the connection" if self.ended else ""


def _shown(message: Message) -> str:
    kind = "text" if isinstance(message, str) else "binary message"
    more = f"... ({len(message):,} long)" if len(message) > _SHOWN else ""
    return f"the {kind} {repr(message[:_SHOWN]).removeprefix('b')}{more}"
