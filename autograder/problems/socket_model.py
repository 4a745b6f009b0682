"""A model of the server's end of one TCP connection on Linux."""

from dataclasses import dataclass, field

from autograder.problems.socket_script import Act, Step

EAGAIN, ECONNRESET, EPIPE = "EAGAIN", "ECONNRESET", "EPIPE"

_BELIEFS = {
    "messages": "You may be thinking that each `recv` returns the bytes of one `send`. But TCP "
    "does not remember where a `send` ended. A `recv` takes all that has arrived, if it fits.",
    "fills": "You may be thinking that a receive needs enough bytes to fill its buffer. But it "
    "returns as soon as there is one byte. The size is only a limit.",
    "discards": "You may be thinking that bytes that do not fit in the buffer are lost. But they "
    "stay in the socket, for the next `recv`.",
    "end_first": "You may be thinking that `recv` returns 0 as soon as the client has half-closed. "
    "But the end of the stream comes after all the bytes that were sent before it.",
    "zero_is_empty": "You may be thinking that `recv` returns 0 when there is no data yet. But 0 "
    "always means the end of the stream.",
    "closes_both": "You may be thinking that a half-close ends the connection. But it ends only "
    "the client's sending. The server can still send.",
    "reset_is_end": "You may be thinking that a reset looks like the end of the stream. But the "
    "first receive after a reset fails with `ECONNRESET`.",
    "error_stays": "You may be thinking that every call after a reset fails with `ECONNRESET`. But "
    "Linux reports it once. After that, `recv` returns 0 and `send` fails with `EPIPE`.",
    "needs_bytes": "You may be thinking that a socket is readable only when it holds bytes. But "
    "readable means that `recv` would not wait. That is also so after a half-close or a reset.",
    "out_needs_sending": "You may be thinking that a socket is writable only when there is "
    "something to send. But writable means that it has room, and an idle socket has room.",
    "always_writable": "You may be thinking that a socket is always writable. But when its send "
    "buffer is full, `send` would have to wait, so it is not.",
}


def socket_beliefs(*names: str) -> dict[str, str]:
    """The wrong beliefs that a Socket can act on."""
    return {name: _BELIEFS[name] for name in names}


@dataclass
class Socket:
    belief: str = ""
    full: bool = False  # There is no room to send.
    pieces: list[int] = field(default_factory=list)  # the unread bytes of each send
    half_closed: bool = False
    reset: bool = False
    error: bool = False  # No call has reported the reset yet.

    def arrive(self, step: Step) -> None:
        """Takes in what the client did."""
        if step.size:
            self.pieces.append(step.size)
        if step.act in {Act.HALF_CLOSE, Act.SEND_AND_HALF_CLOSE, Act.LEAVE}:
            self.half_closed = True
        if step.act is Act.RESET:
            self.reset = self.error = True

    @property
    def unread(self) -> int:
        return sum(self.pieces)

    @property
    def ended(self) -> bool:
        return self.half_closed or self.reset

    @property
    def readable(self) -> bool:
        return bool(self.pieces) or (self.ended and self.belief != "needs_bytes")

    @property
    def writable(self) -> bool:
        if self.belief == "out_needs_sending":
            return False
        if self.belief == "closes_both" and self.half_closed:
            return False
        return self.reset or not self.full or self.belief == "always_writable"

    def is_ready_for(self, event: str) -> bool:
        return self.readable if event == "IN" else self.writable

    def recv(self, size: int) -> str:
        """The result of a nonblocking call: a number, or the name of an error."""
        if self.belief == "end_first" and self.half_closed:
            return "0"
        if self.belief == "fills" and self.unread < size and not self.ended:
            return EAGAIN
        if self.pieces:
            held = self.pieces[0] if self.belief == "messages" else self.unread
            rest = self.pieces[1:] if self.belief == "messages" else []
            self.pieces = [held - size] * (held > size and self.belief != "discards") + rest
            return str(min(held, size))
        if self._take_error() and self.belief != "reset_is_end":
            return ECONNRESET
        return "0" if self.ended or self.belief == "zero_is_empty" else EAGAIN

    def send(self, size: int) -> str:
        if self._take_error():
            return ECONNRESET
        if self.reset or (self.half_closed and self.belief == "closes_both"):
            return EPIPE
        return EAGAIN if self.full else str(size)

    def _take_error(self) -> bool:
        had, self.error = self.error, self.error and self.belief == "error_stays"
        return had

    def state(self) -> str:
        """What a receive would find, for the working."""
        if self.reset:
            return "a reset" if self.error else "a reset, already reported"
        parts = [f"{self.unread:,} bytes"] * bool(self.pieces)
        return ", then ".join(parts + ["the end of the stream"] * self.half_closed) or "nothing"
