"""Lab 11's own checks. They hold its workers with FIFOs."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from autograder.errors import Cause, Failure
from autograder.model.results import Table
from autograder.model.syscalls import EPOLL_WAITS, READS, WAITS, WRITES
from autograder.rig.call_text import brief
from autograder.rig.caller import Caller
from autograder.rig.fifo import being_read
from autograder.rig.rig import Rig
from autograder.scenarios import scenario
from autograder.system import procfs

_OTHERS = 10
_ON_THE_LOOP = Cause(
    "blocks_the_loop",
    "The file is opened or read on the loop's thread. Both can block, so both belong in the job's "
    "work.",
)


def _start(rig: Rig, *arguments: str, traced: bool = True) -> Path:
    """Starts a server that has served one file, and returns its folder."""
    server = rig.start(arguments=arguments, traced=traced, env={"LAB_CALM": "1"})
    (server.process.folder / "small").write_text(rig.word())
    rig.step(
        "asked for a small file.",
        Cause(
            "unit_tests_first",
            "The server does not serve a file at all yet. Fix what the unit tests report first. "
            "If they pass, look at lab 10's TcpStream.",
        ),
    )
    _expect_small(rig, Caller(rig, "small"))
    return server.process.folder


def _expect_small(rig: Rig, caller: Caller) -> None:
    caller.expect_answer(b"OK " + (rig.server.process.folder / "small").read_bytes())


@contextmanager
def _slow_read(rig: Rig, fifo: Path) -> Iterator[None]:
    """Within the block, some thread of the server is reading `fifo` for a client."""
    os.mkfifo(fifo)
    content = rig.word().encode()
    caller = Caller(rig, fifo.name)
    with being_read(rig.server, fifo, content):
        yield
    caller.expect_answer(b"OK " + content)


@scenario("behaviour")
def serves_files(rig: Rig) -> None:
    """30 clients ask the file server at the same time, and each gets its own file or error. The
    server keeps running when a client leaves before its answer."""
    folder = _start(rig, traced=False)
    files = {f"file{i}": rig.lots.randbytes(i * i * 500) for i in range(29)}
    for name, content in files.items():
        (folder / name).write_bytes(content)
    rig.step(
        "was one of 30 that asked at once, each for a different file.",
        Cause(
            "request_state_shared",
            "Requests share their state, or it is gone before their done is called.",
        ),
    )
    Caller(rig, "file28").leave()
    callers = {name: Caller(rig, name) for name in [*files, "missing"]}
    for name, content in files.items():
        callers[name].expect_answer(b"OK " + content)
    callers["missing"].expect_answer(b"ERROR open: No such file or directory")


@scenario("model")
def slow_file_stalls_nobody(rig: Rig) -> None:
    """While 3 of its 4 workers are waiting for FIFOs, the server still serves other clients. The
    report also shows the result for `--model sync`, which has no workers."""
    table = Table(
        f"Of {_OTHERS} clients that ask for a small file during slow reads",
        ("workers", "slow reads", "answered"),
    )
    folder = _start(rig, traced=False)
    with ExitStack() as stack:
        rig.step("asked for a FIFO, as others had, and then more asked for a file.", _ON_THE_LOOP)
        os.mkfifo(folder / "unopened")  # Nobody opens its other end, so open() itself blocks.
        Caller(rig, "unopened")
        for i in range(2):
            stack.enter_context(_slow_read(rig, folder / f"slow{i}"))
        for caller in [Caller(rig, "small") for _ in range(_OTHERS)]:
            _expect_small(rig, caller)
    table.rows.append((4, 3, _OTHERS))

    folder = _start(rig, "--model", "sync", traced=False)
    with _slow_read(rig, folder / "slow"):
        callers = [Caller(rig, "small") for _ in range(_OTHERS)]
        rig.server.settle()
        table.rows.insert(0, (0, 1, sum(caller.has_heard() for caller in callers)))
    rig.tables.append(table)


@scenario("model")
def woken_by_eventfd(rig: Rig) -> None:
    """A worker reads the file, and writes to an eventfd. The loop's thread sends the answer."""
    folder = _start(rig)
    server = rig.server
    rig.step("asked for a FIFO, which ended when the loop had gone to sleep.", _ON_THE_LOOP)
    mark = server.trace.mark()
    with _slow_read(rig, folder / "slow"):
        server.settle()
    server.settle()
    loop = server.process.pid
    calls = [call for call in server.trace.calls(mark) if call.succeeded]
    readers = {call.tid for call in calls if call.name in READS and call.result == len(rig.word())}
    if loop in readers:
        raise Failure("The loop's own thread read it.")
    writes = [call for call in calls if call.name in WRITES and call.tid != loop]
    if any(call.result == len(f"OK {rig.word()}\n") and not call.is_logging for call in writes):
        raise Failure(
            "A worker sent the answer.",
            likely=Cause(
                "done_on_a_worker", "`done` is called on a worker. It is for the loop's thread."
            ),
        )
    epolls = {call.fd for call in calls if call.name in EPOLL_WAITS and call.fd}
    watched = {each.fd for fd in epolls for each in procfs.registrations(loop, fd)}
    if not any(call.fd in watched and procfs.is_eventfd(loop, call.fd) for call in writes):
        raise Failure(
            "No worker wrote to an eventfd that the loop is watching.",
            likely=Cause(
                "no_eventfd",
                "The workers do not wake the loop through an eventfd that it watches. It sleeps "
                "in its poller, so only a descriptor can wake it.",
            ),
        )


@scenario("model")
def no_polling(rig: Rig) -> None:
    """Every thread sleeps with no timeout, both while a job is waiting for a slow file and after it
    has finished."""
    folder = _start(rig)
    server = rig.server

    def expect_sleep() -> None:
        if not server.sleeps():
            raise Failure("Some thread spins, or keeps waking up.")
        for call in server.trace.tail()[1]:
            if "tv_sec" in call.arguments:
                raise Failure(f"A thread is asleep in {brief(call)}, with a timeout.")

    rig.step(
        "had its answer, and left.",
        Cause(
            "idle_pool_polls",
            "A worker wakes with nothing to do, or the eventfd is never read and so stays "
            "readable. Wait on a condition variable, with no timeout.",
        ),
    )
    expect_sleep()
    rig.step(
        "asked for a FIFO that did not end yet.",
        Cause(
            "busy_pool_polls",
            "The loop looks for results, or stays alive, with a timer, a hook or an immediate. A "
            "referenced watcher on the eventfd does both.",
        ),
    )
    with _slow_read(rig, folder / "slow"):
        expect_sleep()
        mark = server.trace.mark()
    for call in server.trace.calls(mark):
        if call.name in WAITS and call.timeout:
            raise Failure(f"The loop slept with a timeout of {call.timeout * 1000:,.0f} ms.")


@scenario("scaling")
def no_more_threads(rig: Rig) -> None:
    """With `--threads 2`, the server has 3 threads, even while 900 clients are waiting for the
    pool."""
    folder = _start(rig, "--threads", "2", traced=False)
    table = Table("With both workers held", ("clients waiting", "threads"))
    rig.tables.append(table)
    waiting: list[Caller] = []
    rig.step("asked for a FIFO, as one other had.", _ON_THE_LOOP)
    with _slow_read(rig, folder / "slow0"), _slow_read(rig, folder / "slow1"):
        for count in (0, 30, 900):
            rig.step(
                f"was one of {count + 2} that were waiting for files.",
                Cause(
                    "pool_grows",
                    "The pool starts more threads when it is busy. A job that finds every worker "
                    "busy must wait in the queue.",
                ),
            )
            waiting += [Caller(rig, "small") for _ in range(count - len(waiting))]
            rig.server.settle()
            table.rows.append((count, threads := len(rig.server.threads())))
            if threads != 3:
                raise Failure(f"The server has {threads:,} threads.")
    for caller in waiting:
        _expect_small(rig, caller)
