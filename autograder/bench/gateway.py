"""Experiment 9: lab 13's gateway beside Node's `ws`."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from autograder.bench import compiling
from autograder.bench.findings import Experiment, Measure
from autograder.bench.programs import Command, Rounds, Server
from autograder.bench.running import Run, Steps
from autograder.bench.servers import EchoServer, lab_numbered, most_clients, under_load
from autograder.paths import ROOT
from autograder.system import extras, probes, procfs

MEMORY = Measure("memory", "Memory for an idle WebSocket", "bytes")
ECHO = Measure("echo", "Server's CPU for an echo", "µs")
BROADCAST = Measure("broadcast", "Server's CPU for a broadcast", "ms")
FLOOR = Measure("floor", "A bare sender's CPU for a broadcast", "ms")
IDLE = Measure("idle", "CPU while nobody sends", "% of a core")

_OURS = "this gateway"
_BARE_SENDERS = {"send() each": "send", "one submission": "ring"}  # bare_sender.cc's models
_ECHOERS = 100
_ECHO_CASES = (("1 busy", 1, 2000), ("100 busy", _ECHOERS, 4000))  # with clients, and echoes
_NEVER_MS, _HURRIED_MS, _USUAL_MS = 3_600_000, 2000, 55_000  # between heartbeats


def _size(run: Run) -> int:
    return 300 if run.quick else most_clients()


@contextmanager
def _serving(command: Command, load: Path, heartbeat_ms: int) -> Iterator[tuple[Server, Rounds]]:
    with under_load(EchoServer([*command, "--heartbeat-ms", str(heartbeat_ms)]), load) as both:
        yield both


def _cpu_ns(run: Run, server: Server, clients: Rounds, **flags: int) -> int:
    before = server.cpu_ns()
    run.checked(clients.round(**{"echoes": 0, "broadcasts": 0} | flags))
    return server.cpu_ns() - before


def _bare_traffic(run: Run, load: Path, command: Command) -> Steps:
    """It cannot echo. It passes those turns, so as to broadcast in the same turn as the others."""
    members = _size(run) - _ECHOERS
    with _serving(command, load, _NEVER_MS) as (server, clients):
        _cpu_ns(run, server, clients, members=members, broadcasts=2)  # a warm-up
        yield
        for _ in run.repeats(9, until=0.5):
            yield from (None for _ in _ECHO_CASES)
            run.record(FLOOR, f"to {members:,}", _cpu_ns(run, server, clients, broadcasts=1) / 1e6)
            yield


def _traffic(run: Run, load: Path, command: Command) -> Steps:
    size = _size(run)
    with _serving(command, load, _NEVER_MS) as (server, clients):
        cpu_ns = partial(_cpu_ns, run, server, clients)
        clients.round()
        before = procfs.exact_resident_bytes(server.process.pid)
        clients.round(echoers=_ECHOERS, members=size - _ECHOERS)
        grown = procfs.exact_resident_bytes(server.process.pid) - before
        run.record(MEMORY, f"of {size:,}", grown / size)
        cpu_ns(active=_ECHOERS, echoes=100 if run.quick else 30_000, broadcasts=2)  # a warm-up
        yield
        for _ in run.repeats(9, until=0.5):
            for case, active, count in _ECHO_CASES:
                run.record(ECHO, case, cpu_ns(active=active, echoes=count) / count / 1000)
                yield
            run.record(BROADCAST, f"to {size - _ECHOERS:,}", cpu_ns(broadcasts=1) / 1e6)
            yield
        for _ in run.repeats(3, until=0.5):
            before, began = server.cpu_ns(), time.monotonic_ns()
            time.sleep(0.05 if run.quick else 0.5)  # This is the time that is measured.
            share = (server.cpu_ns() - before) / (time.monotonic_ns() - began)
            run.record(IDLE, "between heartbeats", 100 * share)
            yield


def _heartbeats(run: Run, load: Path, command: Command) -> Steps:
    """It keeps its turn throughout, since a client that waited for another would miss its pings."""
    with _serving(command, load, _HURRIED_MS) as (server, clients):
        clients.round(members=_size(run) - 1, pings=1)
        for _ in range(1 if run.quick else 3):
            before = server.cpu_ns()
            clients.round()
            share = (server.cpu_ns() - before) / (_USUAL_MS * 1e6)
            run.record(IDLE, "with one every 55 s", 100 * share)
    yield


def _node() -> Command:
    script = ROOT / compiling.NATIVE / "peers/ws_gateway.js"
    return [*extras.node_with("peers"), script]


def _bare(model: str) -> Command:
    probes.require(["io_uring"] * (model == "ring"))
    return [compiling.on_liburing("bare_sender"), "--model", model]


def _gateway(run: Run) -> None:
    if not (sides := run.prepare({_OURS: lambda: _ours(run)})):
        return
    sides |= run.prepare({"Node ws": _node})
    load = compiling.generator("ws_load")
    bare = run.prepare({name: partial(_bare, model) for name, model in _BARE_SENDERS.items()})
    trials = {name: partial(_traffic, run, load, command) for name, command in sides.items()}
    trials |= {name: partial(_bare_traffic, run, load, command) for name, command in bare.items()}
    run.interleave(trials, lambda trial: trial())
    run.interleave(sides, partial(_heartbeats, run, load))


def _ours(run: Run) -> Command:
    return [compiling.on_lab(lab_numbered("13"), run.source)]


GATEWAY = Experiment(
    9,
    "gateway",
    "What do 20,000 WebSockets cost, beside Node's ws?",
    "100 WebSockets are on /echo, and the rest on one topic. A message is 64 bytes of text. Memory "
    "is the growth in pages written to, and leaves out the kernel's. A bare sender does nothing "
    "but hand each member's frame to the kernel. For the last figure, "
    "heartbeats come every 2 s, and the CPU of one, pongs included, is spread over the usual 55 s.",
    "",
    (MEMORY, ECHO, BROADCAST, FLOOR, IDLE),
    _gateway,
    compared=_OURS,
)
