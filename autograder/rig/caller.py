"""A client of a server that speaks in lines, as those of labs 09, 11 and 12 do."""

from autograder.errors import Failure
from autograder.rig.client import CHUNK
from autograder.rig.rig import Rig

_SHOWN_BYTES = 60


class Caller:
    def __init__(self, rig: Rig, line: str | None = None) -> None:
        self._server = rig.server
        self._client = rig.connect()
        self._heard = bytearray()
        self._ended = False
        if line is not None:
            self.say(line)

    def say(self, *lines: str) -> None:
        unsent = bytearray("".join(f"{line}\n" for line in lines).encode())

        def has_sent() -> bool:
            del unsent[: self._client.push(bytes(unsent))]
            return not unsent or bool(self._client.ended)

        self._client.note("send", bytes(unsent))
        with self._server.recording.quietly():
            self._server.wait_until(has_sent, "The server stopped reading.")

    def has_heard(self) -> bool:
        """Takes in what has arrived, without waiting."""
        while not self._ended:
            try:
                data = self._client.socket.recv(CHUNK)
            except BlockingIOError:
                break
            except ConnectionError:
                data = b""
            self._heard += data
            self._ended = not data
            if len(self._heard) > 64 * CHUNK:
                raise Failure("The server sent over 4 MiB, far more than was asked for.")
        return bool(self._heard)

    def next_line(self) -> str:
        self._client.note("read_line")
        self._server.comes_to(lambda: (self.has_heard() and b"\n" in self._heard) or self._ended)
        if b"\n" not in self._heard:
            seen = "The server closed the connection." if self._ended else "No more came."
            raise self._client.shown_by(Failure(seen), "read_line")
        line, _, self._heard = self._heard.partition(b"\n")
        return line.decode(errors="replace")

    def until_the_end(self) -> bytes:
        """Waits for the end of the stream, hangs up, and returns all that came."""

        def has_ended() -> bool:
            self.has_heard()
            return self._ended

        self._client.note("read_to_end")
        if not self._server.comes_to(has_ended):
            got = f"{_shown(self._heard)}, but no end of stream" if self._heard else "no answer"
            raise self._client.shown_by(Failure(f"It got {got}."), "read_to_end")
        self.leave()
        return bytes(self._heard)

    def expect_answer(self, wanted: bytes) -> None:
        """The stream must end after just this line."""
        if (got := self.until_the_end()) != wanted + b"\n":
            raise Failure(f"It got {_shown(got)} in place of {_shown(wanted + b'\n')}.")

    def leave(self) -> None:
        self._client.reset()


def _shown(data: bytes | bytearray) -> str:
    more = f"... ({len(data):,} bytes)" if len(data) > _SHOWN_BYTES else ""
    return repr(bytes(data[:_SHOWN_BYTES])).removeprefix("b") + more
