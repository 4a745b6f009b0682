"""Experiments 3 and 4: what a server costs while its clients say nothing."""

import time

from autograder.bench import compiling
from autograder.bench.findings import Experiment, Measure
from autograder.bench.programs import Server
from autograder.bench.running import Run, Steps
from autograder.bench.servers import EchoServer, echo_servers, hand_over, most_clients, under_load
from autograder.system import procfs

WRITTEN = Measure("written", "Memory", "KiB")
FIXED = Measure("fixed", "All its memory, with 10 connections", "KiB")
TABLES = Measure("page_tables", "Page tables", "KiB")
MAPPED = Measure("address_space", "Address space", "KiB")
TASKS = Measure("threads", "Threads")
CPU = Measure("cpu", "CPU", "% of a core")
WAKE_UPS = Measure("wake_ups", "Wake-ups a second")

_FIRST = 10  # connections, after which whatever is allocated only once has been


def _holdings(server: Server) -> dict[Measure, float]:
    pids = server.pids()
    return {
        WRITTEN: sum(map(procfs.own_share_bytes, pids)) / 1024,
        TABLES: sum(map(procfs.page_table_bytes, pids)) / 1024,
        MAPPED: sum(map(procfs.address_space_bytes, pids)) / 1024,
        TASKS: len(server.tasks()),
    }


def _memory(run: Run) -> None:
    load = compiling.generator("load")

    def trial(echo: EchoServer) -> Steps:
        wanted = 100 if run.quick else 2000
        if (size := min(wanted, most_clients(), echo.most)) < wanted:
            run.note(f"This machine has room for only {size:,} connections.")
        with under_load(echo, load) as (server, clients):
            clients.round(clients=_FIRST)
            before = _holdings(server)
            run.record(FIXED, "each", before[WRITTEN])
            # A second echo on each shows that the server really is holding them all.
            run.checked(clients.round(clients=size, active=size, count=size))
            for measure, after in _holdings(server).items():
                run.record(measure, "each", (after - before[measure]) / (size - _FIRST))
        yield

    servers = echo_servers(run, ["process", "thread", "epoll LT", "io_uring", "multishot"])
    for _ in run.repeats(5, until=0.7):
        run.interleave(servers, trial)


def _waiting(run: Run) -> None:
    load = compiling.generator("load")

    def trial(echo: EchoServer) -> Steps:
        with under_load(echo, load) as (server, clients):
            clients.round(clients=100)
            yield from hand_over(echo, server)
            for _ in run.repeats(5):
                woken, cpu, began = server.wake_ups(), server.cpu_ns(), time.monotonic_ns()
                time.sleep(0.05 if run.quick else 0.5)  # This is the time that is measured.
                cpu, elapsed = server.cpu_ns() - cpu, time.monotonic_ns() - began
                run.record(CPU, "idle", 100 * cpu / elapsed)
                run.record(WAKE_UPS, "idle", (server.wake_ups() - woken) / elapsed * 1e9)
                run.checked(clients.round(active=100, count=100))
                yield from hand_over(echo, server)

    run.interleave(echo_servers(run), trial)


MEMORY = Experiment(
    3,
    "memory",
    "What does one more idle connection take: as a process, as a thread, and in a loop?",
    "The growth from 10 connections to 2,000, for each. Memory is the pages written to, with one "
    "that processes share split between them. A pool of buffers counts as its pages are first "
    "used. It leaves out the kernel's own memory: for each socket, for a ring and its requests, "
    "and a stack of 16 KiB for each thread.",
    "connection",
    (WRITTEN, TABLES, MAPPED, TASKS, FIXED),
    _memory,
)
WAITING = Experiment(
    4,
    "waiting",
    "What does a server burn while nobody sends?",
    "100 clients connect, have an echo, and stay silent for half a second.",
    "clients",
    (CPU, WAKE_UPS),
    _waiting,
)
