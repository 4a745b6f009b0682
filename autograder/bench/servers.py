"""The course's servers, and how many clients each can be given on this machine."""

import signal
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from autograder.bench import compiling
from autograder.bench.programs import (
    Command,
    Rounds,
    Server,
    Unwritten,
    last_cores,
    measuring,
    serving,
    take_turns,
)
from autograder.bench.running import Run, Steps
from autograder.course.labs import find_lab
from autograder.errors import UsageError
from autograder.model.io_models import MODELS
from autograder.model.lab import Lab
from autograder.system import limits, machine, probes

MAX_CLIENTS = 20_000
_SPARE_DESCRIPTORS = 100
_SELECT_CLIENTS = 1001
_CONNECTION_BYTES = 8000  # the kernel's, for both ends
_TASK_BYTES = {"thread": 100_000, "process": 400_000}  # with the kernel's share, and to spare

# Each one's lab, and its model there.
ECHO_SERVERS = {
    "process": ("01", "process"),
    "thread": ("01", "thread"),
    "nonblocking": ("02", "nonblocking"),
    "select": ("03", "select"),
    "poll": ("04", "poll"),
    "epoll LT": ("05", "epoll"),
    "epoll ET": ("06", "epoll"),
    "signals": ("07", "sigio"),
    "io_uring": ("08", "io_uring"),
    "multishot": ("08", "multishot"),
}


@dataclass(frozen=True)
class EchoServer:
    command: Command
    spins: bool = False
    has_workers: bool = False  # a thread or a process for each client
    most: int = MAX_CLIENTS + 1
    why_no_more: str = ""


def lab_numbered(number: str) -> Lab:
    try:
        return find_lab(number)
    except UsageError:
        raise Unwritten(f"lab {number} is not in this copy of the course.") from None


def most_clients() -> int:
    """For each server, with all of them up at once."""
    memory = limits.free_bytes() // 3 // len(ECHO_SERVERS) // _CONNECTION_BYTES // 100 * 100
    return max(min(machine.raise_descriptor_limit() - _SPARE_DESCRIPTORS, memory, MAX_CLIENTS), 100)


def echo_servers(run: Run, names: Iterable[str] = ECHO_SERVERS) -> dict[str, EchoServer]:
    return run.prepare({name: partial(_built, run, name) for name in names})


def _built(run: Run, name: str) -> EchoServer:
    number, model = ECHO_SERVERS[name][0], MODELS[ECHO_SERVERS[name][1]]
    build = compiling.of_optional_task if name == "multishot" else compiling.on_lab
    command: Command = [build(lab_numbered(number), run.source), *model.arguments]
    probes.require(need for need in model.needs if need != "socket_diag")
    if name == "select":
        return EchoServer(command, most=_SELECT_CLIENTS, why_no_more="An fd_set holds no more.")
    if name in _TASK_BYTES:
        why = "That would take over a third of this machine's process ids, or of its free memory."
        most = min(limits.most_tasks(), limits.free_bytes() // _TASK_BYTES[name]) // 3
        return EchoServer(command, has_workers=True, most=most, why_no_more=why)
    return EchoServer(command, spins=model.spins)


@contextmanager
def under_load(echo: EchoServer, load: Path, **flags: int) -> Iterator[tuple[Server, Rounds]]:
    """An echo costs several times as much across cores, so the two share one, and take turns.

    A server that never sleeps would not give up its turn. It gets another core, if there is one.
    """
    with (
        serving(echo.command, last_cores(2)[:1] if echo.spins else last_cores(1)) as server,
        measuring([load], last_cores(1), port=server.port, **flags) as clients,
    ):
        take_turns(server, clients)
        yield server, clients


def hand_over(echo: EchoServer, server: Server) -> Steps:
    """Ends a server's turn. One that spins is stopped meanwhile, or it would disturb the others."""
    if echo.spins:
        server.process.send_signal(signal.SIGSTOP)
    yield
    if echo.spins:
        server.process.send_signal(signal.SIGCONT)
