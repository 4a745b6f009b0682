"""Lab 00's own checks: the grader plays a server, and runs the student's client against it."""

import os
import random

from autograder.errors import Cause, Failure, Likely, finding
from autograder.rig.driver import Diagnosed, Driver, Run
from autograder.rig.patience import PATIENCE
from autograder.rig.postmortem import Postmortem
from autograder.rig.scripted_server import Script, ScriptedServer, Steps
from autograder.scenarios import scenario

# Under WSL2's mirrored networking, a closed port of 127.0.0.1 hangs where it should refuse.
_REFUSING = "127.0.0.2"
_EVERY_VALUE = bytes(range(256))
_MORE_THAN_BUFFERS_HOLD = 16_000  # thousands of bytes

_NO_HALF_CLOSE = finding(
    "no_half_close",
    "The client does not half-close, so the server is still waiting for the end of the request, "
    "while the client waits for the reply. Call shutdown() with SHUT_WR after the last byte.",
)
_FIX_UNITS_FIRST = "If a check of tasks 1 to 3 fails, fix that first."


def _converse(
    driver: Driver,
    did: str,
    script: Script | None,
    *,
    request: bytes = b"hello",
    times: int = 1,
    ending: str,
    reply: bytes = b"",
    likely: Cause,
) -> None:
    """The client sends `request`, `times` over. With no `script`, nothing listens."""
    with ScriptedServer(script, "127.0.0.1" if script else _REFUSING) as server:
        text = "".join(f"\\x{byte:02x}" for byte in request)
        arguments = [server.host, server.port, text, times]
        run = driver.run(arguments, PATIENCE, meanwhile=server.advance)
        try:
            _expect_return(run, server, request * times)
            if server.request_ended:
                _expect_request(bytes(server.received), request * times)
            _expect_reply(run, server, ending, reply)
        except Failure as failure:
            fault = run.fault or Postmortem()
            if not fault.conclusive:
                fault.lines = [failure.seen, *fault.lines]
            if failure.causes and run.status is None:
                fault.likely = ""  # That only says that it never returned.
            advice: Likely = () if fault.conclusive else failure.causes or likely
            raise Diagnosed(fault.diagnosis(did, advice)) from failure


def _expect_return(run: Run, server: ScriptedServer, request: bytes) -> None:
    if run.results and not run.fault:
        return
    if run.status is None and server.awaits_the_end:
        raise Failure(
            f"The server has {len(server.received):,} of the request's {len(request):,} bytes, and "
            "is waiting for the end of the stream.",
            likely=_NO_HALF_CLOSE if server.received == request else "",
        )
    if run.results:
        raise Failure("ask() returned, but the program then failed.")
    raise Failure("ask() did not return.")


def _expect_request(arrived: bytes, request: bytes) -> None:
    if arrived != request:
        raise Failure(
            f"The server received {_difference(arrived, request)}",
            likely=Cause(
                "request_altered",
                "The request is not sent as it was given. It may have any size, and may contain "
                "'\\0', so pass on the whole string_view, and send all of it.",
            ),
        )


def _expect_reply(run: Run, server: ScriptedServer, ending: str, reply: bytes) -> None:
    reported, _, digits = run.results[0].partition(" ")
    arrived = bytes.fromhex(digits)
    if not server.has_accepted and server.has_a_client_waiting:
        raise Failure(f"ask() connected, but returned {reported} without waiting for the server.")
    if server.listens and not server.has_accepted:
        raise Failure(
            f"ask() returned {reported}, but it never connected to {server.host}:{server.port}.",
            likely=Cause("never_connected", f"ask() does not reach the server. {_FIX_UNITS_FIRST}"),
        )
    if arrived != reply:
        raise Failure(f"ask() returned {reported}, with {_difference(arrived, reply)}")
    if reported != ending:
        raise Failure(f"ask() returned {reported}. It should have returned {ending}.")
    if server.awaits_the_end:
        raise Failure("ask() returned before the server had the whole request.")


def _difference(got: bytes, due: bytes) -> str:
    same = len(os.path.commonprefix([got, due]))
    size = f"{len(got):,} bytes" + f" in place of {len(due):,}" * (len(got) != len(due))
    if same == min(len(got), len(due)):
        return f"{size}."
    return f"{size}. At offset {same:,} there is 0x{got[same]:02x} in place of 0x{due[same]:02x}."


def _answering(*pieces: bytes, then_reset: bool = False) -> Script:
    """Reads the whole request. Then it sends each piece once the one before has been read."""

    def script(server: ScriptedServer) -> Steps:
        yield from server.read_to_end()
        for piece in pieces:
            yield from server.send(piece)
            yield from server.until_read()
        server.hang_up(reset=then_reset)

    return script


@scenario("behaviour")
def one_request(driver: Driver) -> None:
    """The server answers only after the client's half-close. The request or the reply may be
    empty."""
    likely = Cause("conversation_fails", f"A plain conversation does not work. {_FIX_UNITS_FIRST}")
    for request, reply in ((b"hello", b"HELLO\n"), (b"", b"nothing?"), (b"hello", b"")):
        _converse(
            driver,
            f"played a server that reads a request of {len(request)} bytes to its end, sends "
            f"{len(reply)} bytes, and closes.",
            _answering(reply),
            request=request,
            ending="kClean",
            reply=reply,
            likely=likely,
        )


@scenario("behaviour")
def reply_in_pieces(driver: Driver) -> None:
    """The server sends its reply in pieces, each one after the client has read the one before."""
    pieces = (b"one ", b"line\n", b"x" * 4096, b"\r\n\r\n", b"y", b"and the last piece")
    _converse(
        driver,
        f"played a server that sends its reply in {len(pieces)} pieces, of "
        f"{', '.join(str(len(each)) for each in pieces)} bytes, and then closes.",
        _answering(*pieces),
        ending="kClean",
        reply=b"".join(pieces),
        likely=Cause(
            "stops_early",
            "The client stops before the end of the stream, or does not keep each piece exactly. "
            "Append the bytes of every recv(), and go on until it returns 0 or -1.",
        ),
    )


@scenario("behaviour")
def large_and_binary(driver: Driver) -> None:
    """The request and the reply are each over 1 MB, and have bytes of every value."""
    noise = random.Random(driver.seed).randbytes
    reply = _EVERY_VALUE + noise(1_100_000)
    _converse(
        driver,
        "played a server that reads a request of over 1 MB, sends a reply of over 1 MB, and "
        "closes. Both have bytes of every value, and begin with '\\0'.",
        _answering(reply),
        request=_EVERY_VALUE + noise(753),
        times=1100,
        ending="kClean",
        reply=reply,
        likely=Cause(
            "large_or_binary",
            "The reply is treated as a C string, which ends at the first '\\0', or its size is "
            "limited. Append exactly the bytes that each recv() returns.",
        ),
    )


@scenario("behaviour")
def server_refuses(driver: Driver) -> None:
    """Nothing listens on the port, and the client reports a refusal."""
    _converse(
        driver,
        "gave the client a port on which nothing listens.",
        None,
        ending="kRefused",
        likely=Cause(
            "refusal_missed",
            "When connect() fails with ECONNREFUSED, open_connection() must return an empty Fd, "
            "and ask() must then return kRefused.",
        ),
    )


@scenario("behaviour")
def server_resets(driver: Driver) -> None:
    """The server resets the connection: before its reply, in the middle of its reply, and while
    the client is still sending."""
    part = _EVERY_VALUE + random.Random(driver.seed).randbytes(100_000)
    for sent in (b"", part):
        _converse(
            driver,
            f"played a server that reads the request, sends {len(sent):,} bytes, and then resets "
            "the connection.",
            _answering(sent, then_reset=True),
            ending="kReset",
            reply=sent,
            likely=Cause(
                "reset_while_reading",
                "When recv() returns -1, the ending is kReset, and the reply must hold exactly the "
                "bytes that arrived before.",
            ),
        )

    def impatient(server: ScriptedServer) -> Steps:
        yield from server.read_some()
        server.hang_up(reset=True)

    _converse(
        driver,
        "played a server that resets the connection while the client is still sending 16 MB.",
        impatient,
        request=b"x" * 1000,
        times=_MORE_THAN_BUFFERS_HOLD,
        ending="kReset",
        likely=Cause(
            "reset_while_sending",
            "When send() fails, send_request() must return false, and ask() must return kReset. "
            "The kernel reports a reset only once, so a recv() after that returns 0.",
        ),
    )
