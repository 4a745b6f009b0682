"""What a scenario is given: the means to start a server, connect to it, and tell its story."""

import random
import string
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import TracebackType

from autograder.errors import Cause, Failure, Likely
from autograder.model.io_models import Model
from autograder.model.results import Table
from autograder.rig import postmortem
from autograder.rig.client import Client
from autograder.rig.server import Server
from autograder.rig.windows_server import WindowsServer
from autograder.system import machine
from autograder.system.process import Process
from autograder.system.trace import Trace

DESCRIPTORS = 1024  # a server's limit, unless the scenario sets another
_INJECTED = "the errors, delays or signals that the check injected into system calls"

# For a step that only prepares the ground, in a check that is about something else.
ELSEWHERE = Cause(
    "see_behaviour_checks",
    "The server failed before this check got to its own question. Fix the behaviour checks first.",
)


@dataclass(frozen=True)
class Launch:
    """How a scenario had the server started."""

    arguments: tuple[str, ...]  # besides its port and its model
    descriptors: int
    env: Mapping[str, str]


class Rig:
    """One scenario's world. Leaving it ends every process and closes every socket."""

    def __init__(self, program: Path, model: Model, seed: int, likely: Likely = "") -> None:
        """`likely` replaces the causes that a shared scenario gives, where those do not fit."""
        self._instead = likely
        self.program = program
        self.model = model
        self.did = ""
        self.likely: Likely = ""
        self.foresees_an_end = False
        self.has_echoed = False
        self.no_first_echo = False
        self.tables: list[Table] = []
        self.drew_lots = False
        self.launch = Launch((), DESCRIPTORS, {})
        self._lots = random.Random(seed)
        self._server: Server | None = None
        self._clients: list[Client] = []
        self._source = random.Random(seed)
        self._folder = tempfile.TemporaryDirectory(prefix="lab-", ignore_cleanup_errors=True)

    def __enter__(self) -> "Rig":
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        self._stop()
        self._folder.cleanup()

    @property
    def server(self) -> Server:
        assert self._server is not None, "the scenario has not started a server"
        return self._server

    @property
    def lots(self) -> random.Random:
        """For a scenario's choices. They may change how it fails, but never whether it does."""
        self.drew_lots = True
        return self._lots

    def word(self) -> str:
        """Seven letters that a server cannot know beforehand."""
        return "".join(self._source.choices(string.ascii_lowercase, k=7))

    def step(self, did: str, likely: Likely = ELSEWHERE, *, fatal: bool = False) -> None:
        """Says what the clients are about to do, and what is probably wrong if that fails.

        `fatal`: that fault is apt to end the server, so a crash needs no other explanation.
        """
        self.foresees_an_end = fatal
        self.did = did
        if self._server:
            self._server.recording.begin_part()
        replaced = self._instead and self.has_echoed and likely not in {"", ELSEWHERE}
        self.likely = self._instead if replaced else likely

    def start(
        self,
        *,
        port: int = 0,
        arguments: Sequence[str] = (),
        descriptors: int = DESCRIPTORS,
        traced: bool = True,
        strace: Sequence[str] = (),
        env: Mapping[str, str] | None = None,
        meanwhile: Callable[[], None] = lambda: None,
    ) -> Server:
        """Starts the server, in place of any earlier one. `strace` holds more options for it, and
        `meanwhile` is called before it is expected to announce its port.

        Where tracing is forbidden the server runs untraced, and only a scenario that gives options
        or reads the trace is unavailable.
        """
        self._stop()
        machine.require_descriptors(descriptors)
        if strace:
            machine.require_tracing()
        folder = Path(tempfile.mkdtemp(dir=self._folder.name))
        self.launch = Launch(tuple(arguments), descriptors, env or {})
        arguments = ["--port", str(port), *self.model.arguments, *arguments]
        self.step(f"started `server {' '.join(arguments)}`.", "")
        if self.model.windows:
            self._server = WindowsServer(self.program, arguments, folder, descriptors, env or {})
        else:
            trace = Trace(folder.with_suffix(".log")) if traced and machine.can_trace() else None
            process = Process(
                [str(self.program), *arguments],
                folder,
                descriptors,
                {**postmortem.ENVIRONMENT, **(env or {})},
                under=trace.command(strace) if trace else (),
            )
            self._server = Server(process, trace, spins=self.model.spins, arms=self.model.arms)
        if any(each.startswith("--inject") for each in strace):
            self._server.recording.leave_out(_INJECTED)
        try:
            meanwhile()
            self._server.await_announcement()
            self._server.keep_pace()
        except Failure as failure:
            failure.caps = False
            raise
        return self._server

    def try_connect(self, *, narrow: bool = False, seconds: float = 0.1) -> Client | None:
        """A new client, or None if the server's listen queue stays full.

        TCP would send an ignored SYN again after a second. A new socket does so at once.
        """
        patience = self.server.patience(seconds)
        while True:
            client = Client(self.server, self._source, narrow=narrow)
            self._clients.append(client)
            if client.connect():
                return client
            client.reset()
            if not patience.wait():
                return None

    def connect(self, *, narrow: bool = False) -> Client:
        if client := self.try_connect(narrow=narrow, seconds=2.0):
            return client
        raise Failure("The listen queue filled up, because the server had stopped accepting.")

    def served_client(self) -> Client:
        """A new client that has had one echo, and so has surely been accepted."""
        client = self.connect()
        client.echo()
        return client

    def first_client(self) -> Client:
        """A server that cannot do even this is unfinished or broken, not of the wrong model."""
        self.step(
            "connected, and sent 64 bytes.",
            Cause(
                "no_echo",
                "The server does not echo at all yet. Start it with `./lab run` and the arguments "
                f"`--strace -- {' '.join(['--port', '9000', *self.model.arguments])}`, and talk "
                "to it with `./lab client 9000`.",
            ),
        )
        try:
            client = self.served_client()
        except Failure as failure:
            failure.caps = False
            self.no_first_echo = True
            raise
        self.has_echoed = True
        return client

    def copes_with(self, control: Callable[[], object]) -> bool:
        """Tries the easy form of a hard case. If even that fails, the fault is another check's to
        charge, and the hard case is left out. A new server then takes the place of this one."""
        try:
            control()
        except Failure:
            self.start(traced=False)
            return False
        return True

    def expect_service(self) -> None:
        """Ends a scenario: whatever happened, the server must still take a new client."""
        self.did += " Then a new client sent 64 bytes."
        self.served_client().close()

    def _stop(self) -> None:
        if self._server:
            self._server.kill()
            self._server = None
        for client in self._clients:
            client.reset()
        self._clients.clear()
