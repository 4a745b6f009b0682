"""Experiment 10: lab 15's coroutines beside threads, callbacks and Boost.Asio's coroutines."""

from functools import partial
from pathlib import Path

from autograder.bench import compiling
from autograder.bench.echoes import CPU, count_for_a_round
from autograder.bench.findings import Experiment, Measure
from autograder.bench.running import Run, Steps
from autograder.bench.servers import (
    EchoServer,
    echo_servers,
    lab_numbered,
    most_clients,
    under_load,
)
from autograder.system import procfs

MEMORY = Measure("memory", "Memory for an idle connection", "bytes")
OURS, CALLBACKS, ASIO = "coroutines", "callbacks", "Asio"

_FIRST = 10  # connections, after which whatever is allocated only once has been


def _echoes(run: Run, load: Path, echo: EchoServer) -> Steps:
    with under_load(echo, load) as (server, clients):
        for case, total, active in (("100 busy", 100, 100), ("1 of 1,000", 1000, 1)):
            clients.round(clients=min(total, most_clients(), echo.most), count=0)
            count = count_for_a_round(run, clients, active)
            yield
            for _ in run.repeats(11):
                before = server.cpu_ns()
                run.checked(clients.round(count=count))
                run.record(CPU, case, (server.cpu_ns() - before) / count / 1000)
                yield


def _memory(run: Run, load: Path, echo: EchoServer) -> Steps:
    size = min(200 if run.quick else 2000, most_clients(), echo.most)
    with under_load(echo, load) as (server, clients):
        clients.round(clients=_FIRST)
        before = procfs.own_share_bytes(server.process.pid)
        run.checked(clients.round(clients=size, active=size, count=size))
        grown = procfs.own_share_bytes(server.process.pid) - before
        run.record(MEMORY, "each", grown / (size - _FIRST))
    yield


def _coroutines(run: Run) -> None:
    def on_lab_15(main: str = "") -> EchoServer:
        return EchoServer([compiling.on_lab(lab_numbered("15"), run.source, main)])

    servers = run.prepare({OURS: on_lab_15})
    if not servers:
        return
    # So both are on the same loop, even if that is the reference's.
    servers |= run.prepare({CALLBACKS: partial(on_lab_15, "labs/10_event_loop/given/server.cc")})
    servers |= run.prepare({ASIO: lambda: EchoServer([compiling.on_boost("asio_server")])})
    servers |= echo_servers(run, ["thread"])
    load = compiling.generator("load")
    for _ in run.repeats(3, until=0.1):
        run.interleave(servers, partial(_memory, run, load))
    # A process keeps its luck in memory layout for life, so each is started afresh several times.
    for _ in run.repeats(20, until=0.95):
        run.interleave(servers, partial(_echoes, run, load))


COROUTINES = Experiment(
    10,
    "coroutines",
    "What do coroutines cost, beside threads, callbacks and Boost.Asio?",
    "The coroutines are lab 15's server, the callbacks lab 10's, and the threads lab 01's. Asio's "
    "server has a coroutine for each client too, with an array of 1 KiB to read into. An echo is "
    "as in experiments 1 and 2, and memory as in experiment 3.",
    "",
    (CPU, MEMORY),
    _coroutines,
    compared=OURS,
    baselines=(CALLBACKS, ASIO),
)
