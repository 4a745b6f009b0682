"""Lab 14's two processes, as a check sees them: commands go in, and the page's reports come out."""

import socket
import string
import tempfile
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from autograder.errors import Cause, Failure, Likely, causes_in
from autograder.model.results import Diagnosis
from autograder.rig import postmortem, stacks
from autograder.rig.diagnosis import come_to_rest
from autograder.rig.driver import Diagnosed, Driver
from autograder.rig.origin import Origin, Request, response
from autograder.rig.rig import DESCRIPTORS
from autograder.rig.server import Ended, Server
from autograder.system import machine, procfs
from autograder.system.process import Process
from autograder.system.trace import Trace

NEVER = 3_600_000  # ms; so no verdict depends on how long the grader waits for a CPU

_SHOWN_EVENTS = 7
_LONGEST_LINE = 200


class Browser:
    """A fetch is known by its name, which is also its path. Waiting keeps the origins going."""

    def __init__(self, server: Server, commands: socket.socket) -> None:
        self.server = server  # for patience, and for readings
        self.did = "started the browser."
        self.likely: Likely = ""
        self.looks_for_a_stall = False  # if this step fails, it is worth asking where threads are
        self.origins: list[Origin] = []
        self.events: deque[str] = deque(maxlen=_SHOWN_EVENTS)
        self.statuses: dict[str, str] = {}
        self.endings: dict[str, str] = {}
        self._commands = commands
        self._unsent = bytearray()
        self._unread = b""
        self._reports = 0
        server.process.stdout.listener = self._hear

    def step(self, did: str, likely: Likely, *, stall: bool = False) -> None:
        self.did, self.likely, self.looks_for_a_stall = did, likely, stall

    def origin(self, address: str = "127.0.0.1") -> Origin:
        name = string.ascii_uppercase[len(self.origins)]
        self.origins.append(Origin(name, self.events.append, address))
        return self.origins[-1]

    def close_origins(self) -> None:
        for origin in self.origins:
            origin.close()

    def network_pid(self) -> int:
        renderer = self.server.process.pid
        children = [pid for pid in procfs.children(renderer) if procfs.state_of(pid) != "Z"]
        if len(children) != 1:
            raise Failure("The network process is not running.")
        return children[0]

    # Commands

    def tell(self, line: str) -> None:
        self._unsent += f"{line}\n".encode()

    def fetch(self, name: str, url: str, *, timeout: int = NEVER, reads: bool = True) -> None:
        self.tell(f"{'fetch' if reads else 'hold'} {name} {url} {timeout}")

    def ask(self, origin: Origin, name: str, *, reads: bool = True) -> Request:
        """Fetches, and waits for the request."""
        self.fetch(name, origin.url(f"/{name}"), reads=reads)
        return self.request(origin, name)

    def round_trip(self, origin: Origin, name: str) -> Request:
        request = self.ask(origin, name)
        self.complete(request)
        return request

    def complete(self, request: Request) -> None:
        body = f"the body of {request.path}".encode()
        request.connection.send(response(body))
        self.expect_body(request.path[1:], body)

    # Waiting

    def comes_to(self, condition: Callable[[], bool]) -> bool:
        patience = self.server.patience()
        while not condition():
            if self.pump():
                patience.renew()
            elif not patience.wait():
                return condition()
        return True

    def wait_until(self, condition: Callable[[], bool], otherwise: str) -> None:
        if not self.comes_to(condition):
            raise Failure(otherwise)

    def settle(self) -> None:
        """Lets both processes do all that they are going to."""
        while True:
            self.pump()
            self.server.settle()
            if not self.pump():
                return

    def pump(self) -> int:
        before = self._reports
        self.server.process.stdout.drain()
        moved = self._reports - before + sum(each.pump() for each in self.origins)
        with suppress(BlockingIOError, ConnectionError):  # Patience finds that it has ended.
            if self._unsent:
                count = self._commands.send(self._unsent, socket.MSG_NOSIGNAL)
                del self._unsent[:count]
                moved += count
        return moved

    def request(self, origin: Origin, name: str, number: int = 1) -> Request:
        """Waits for the `number`th request for this name."""

        def found() -> list[Request]:
            return [each for each in origin.requests if each.path == f"/{name}"]

        self.comes_to(lambda: len(found()) >= number or name in self.endings)
        if len(found()) < number:
            ended = f", and the fetch {self._told(name)}" if name in self.endings else ""
            again = " again" * (number > 1)
            raise Failure(f"GET /{name} did not reach origin {origin.name}{again}{ended}.")
        return found()[number - 1]

    def expect_status(self, name: str, status: int = 200) -> None:
        self.comes_to(lambda: name in self.statuses or name in self.endings)
        if name not in self.statuses:
            raise Failure(f"`{name}` {self._told(name)}, where status {status} was due.")
        if self.statuses[name] != str(status):
            raise Failure(f"`{name}` had status {self.statuses[name]}, and not {status}.")

    def expect_body(self, name: str, body: bytes, status: int = 200) -> None:
        self.expect_status(name, status)
        self._expect_ending(name, f"done {len(body)} {zlib.crc32(body)}")

    def expect_failure(self, name: str, problem: str) -> None:
        self._expect_ending(name, f"failed {problem}")

    def _expect_ending(self, name: str, wanted: str) -> None:
        self.comes_to(lambda: name in self.endings)
        if self.endings.get(name) != wanted:
            got, due = self._told(name), _in_words(wanted)
            raise Failure(
                f"`{name}` {got}, but not the right ones."
                if got == due
                else f"`{name}` {got}. It should have {due}."
            )

    def _told(self, name: str) -> str:
        return _in_words(self.endings[name]) if name in self.endings else "was never settled"

    def _hear(self, data: bytes) -> None:
        *lines, rest = (self._unread + data).split(b"\n")
        self._unread = rest[:_LONGEST_LINE]
        for line in lines:
            name, _, report = line[:_LONGEST_LINE].decode(errors="replace").partition(" ")
            if report.startswith("status ") and name not in self.statuses:
                self.statuses[name] = report.removeprefix("status ")
            elif report.startswith(("done ", "failed ")) and name not in self.endings:
                self.endings[name] = report
                self.events.append(f"`{name}` {_in_words(report)}")
            else:
                continue  # The student's own printing.
            self._reports += 1


def _in_words(ending: str) -> str:
    kind, detail, *_ = ending.split(" ")
    return f"ended with {detail} bytes" if kind == "done" else f"failed with {detail}"


@contextmanager
def browsing(driver: Driver, *, idle_ms: int = NEVER, traced: bool = False) -> Iterator[Browser]:
    """Yields a browser that has fetched once, from origin A. A Failure leaves as a Diagnosed."""
    if traced:
        machine.require_tracing()
    machine.require_descriptors(DESCRIPTORS)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="lab-")))
        ours, theirs = map(stack.enter_context, socket.socketpair())
        ours.setblocking(False)
        trace = Trace(folder / "calls.log") if traced else None
        process = Process(
            [str(driver.program), "--commands", "--idle-ms", str(idle_ms)],
            folder,
            DESCRIPTORS,
            postmortem.ENVIRONMENT,
            under=trace.command() if trace else (),
            stdin=theirs.fileno(),
        )
        stack.callback(process.kill)
        browser = Browser(Server(process, trace, spins=False, arms=False), ours)
        stack.callback(browser.close_origins)
        try:
            browser.step(
                "fetched one small body.",
                Cause(
                    "unit_tests_first",
                    "A plain fetch does not work yet. Fix what the unit tests report first. If "
                    "they pass, follow this fetch through start(), dispatch(), on_dialled() and "
                    "on_data().",
                ),
                stall=True,
            )
            browser.round_trip(browser.origin().listen(), "first")
            yield browser
            browser.server.expect_alive()
            if postmortem.examine(process).conclusive:
                raise Failure("That worked, but the program reported a fault.")
        except Failure as failure:
            raise Diagnosed(_diagnose(browser, failure)) from failure


def _diagnose(browser: Browser, failure: Failure) -> Diagnosis:
    server, process = browser.server, browser.server.process
    resting = come_to_rest(server)
    seen = "The renderer ended." if isinstance(failure, Ended) else failure.seen
    story = f"{browser.did} {seen}"
    found = postmortem.examine(process)
    if found.conclusive:
        return found.diagnosis(story)
    events = "; ".join(browser.events) or "none"
    lines = [f"The latest events (B2 is origin B's second connection): {events}.", *found.lines]
    if "browser: " in process.stderr.text():  # main() caught an exception.
        lines += stacks.last_throw(process)
    elif process.status is None and not resting:
        lines += stacks.whereabouts(process, "It is running, and does not sleep")
    elif process.status is None and browser.looks_for_a_stall and not stacks.crash(process):
        lines += stacks.whereabouts(process, "Both processes are asleep")
    likely = failure.causes or browser.likely
    return Diagnosis(story, lines, causes_in((found.likely, likely)))
