"""Lab 01's own checks: who serves each client, and what that costs."""

from autograder.checks.faults import echo_through_eintr, reads_before_main
from autograder.checks.model import take_sample
from autograder.errors import Cause, Failure
from autograder.model.results import Table
from autograder.model.syscalls import ACCEPTS, READS, WRITES
from autograder.rig.client import Client
from autograder.rig.rig import Rig
from autograder.scenarios import scenario
from autograder.system import procfs
from autograder.system.trace import Call


@scenario("model")
def one_at_a_time(rig: Rig) -> None:
    """Sleeps in a read on its one client. Serves the next client only after that one has left."""
    server = rig.start()
    trace = server.trace
    first = rig.first_client()
    rig.step(
        "connected and sent 64 bytes, while an earlier client was connected and idle.",
        Cause(
            "not_iterative",
            "The server does not keep to one thread that serves one client to its end, as the "
            "iterative model must.",
        ),
    )
    try:
        second = rig.connect()
        second.push(64)
        first.echo()
    except Failure as failure:
        failure.caps = False
        raise
    server.sleeps()  # Time enough to answer the second, if it were going to.
    if second.pull() or second.ended:
        raise Failure("It was not kept waiting.")
    _expect_asleep_in_reads(rig, 1)
    rig.step("waited in the queue until the client before it had left.")
    first.close()
    try:
        second.collect()
    except Failure as failure:
        failure.caps = False
        failure.likely = Cause(
            "end_not_noticed", "The server does not go on to the next client when a read returns 0."
        )
        raise
    readers = {call.tid for call in trace.calls() if call.name in READS and call.result == 64}
    if len(readers) > 1:
        raise Failure("A different thread or process served it.")


@scenario("model")
def thread_per_client(rig: Rig) -> None:
    """Each client has its own thread, which sleeps in a read. All the threads are in one
    process."""
    _expect_worker_each(rig, processes=False)


@scenario("model")
def process_per_client(rig: Rig) -> None:
    """Each client has its own process, which sleeps in a read."""
    _expect_worker_each(rig, processes=True)


def _expect_worker_each(rig: Rig, *, processes: bool) -> None:
    sample = take_sample(rig)
    rig.likely = Cause(
        "no_worker_per_client",
        f"A client is not served by a new {rig.model.name}, as each must be with this model.",
    )
    clients = len(set(sample.sockets.values()))
    threads = {call.tid for call in sample.data_reads}
    owners = set(map(procfs.process_of, threads))
    if len(threads) != clients or len(owners) != (clients if processes else 1):
        raise Failure(f"They were served by {len(threads)} threads, in {len(owners)} processes.")
    _expect_asleep_in_reads(rig, clients)


def _expect_asleep_in_reads(rig: Rig, count: int) -> None:
    def reading() -> list[Call]:
        unfinished = rig.server.trace.tail()[1]
        return [
            call
            for call in unfinished
            if call.name in READS and call.fd and procfs.socket_inode(call.tid, call.fd)
        ]

    if not rig.server.comes_to(lambda: len(reading()) >= count) or not rig.server.rests():
        raise Failure(
            "The server does not wait for an idle client by sleeping in a read.",
            likely=Cause(
                "not_blocking",
                "The server does not simply block in its reads. This lab has no O_NONBLOCK, "
                "select, poll or epoll.",
            ),
        )


@scenario("scaling")
def cost_per_client(rig: Rig) -> None:
    """With 200 clients, the server has one extra thread or process for each. After they have left,
    it has none of those."""
    server = rig.start(traced=False)

    def living() -> list[procfs.Thread]:
        return [thread for thread in server.threads() if thread.state != "Z"]

    before = len(living())
    table = Table(
        f"What idle clients cost, with a {rig.model.name} each",
        ("clients", "processes", "threads", "written KiB", "address space MiB"),
    )
    rig.tables.append(table)
    clients = [rig.first_client()]
    for count in (1, 10, 200):
        rig.step(
            f"connected, had an echo and stayed, to make {count} in all.",
            Cause(
                "worker_missing",
                f"A client gets no {rig.model.name} of its own when it arrives.",
            ),
        )
        clients += [rig.served_client() for _ in range(count - len(clients))]
        threads = living()
        pids = {thread.pid for thread in threads}
        resident = sum(map(procfs.own_share_bytes, pids))
        mapped = sum(map(procfs.address_space_bytes, pids))
        table.rows.append((count, len(pids), len(threads), resident >> 10, mapped >> 20))
        if len(threads) < before + count:
            raise Failure(
                f"The server has started {len(threads) - before} for them since it began."
            )
    rig.step(
        "was one of 200 that all left.",
        Cause(
            "worker_outlives_client",
            f"A {rig.model.name} lives on after its client has gone. A child must exit, not "
            "return to the accept loop.",
        ),
    )
    for client in clients:
        client.close()
    if not server.comes_to(lambda: len(living()) <= before):
        raise Failure(f"{len(living()) - before} of those started for them are still there.")


@scenario("scaling")
def no_zombies(rig: Rig) -> None:
    """Leaves no zombie, even when 20 children exit at the same time and no new client connects
    afterwards."""
    rig.start()
    clients = [rig.first_client()]
    for count in (20, 70):
        _leave_together(rig, clients, count)
        clients = []
    rig.expect_service()

    rig.start(strace=["--inject=clone,clone3,fork:error=EAGAIN:when=2..3"])

    def meet_failed_forks() -> None:  # Whether it outlives those has its own check.
        clients.append(rig.first_client())
        for _ in range(2):
            clients.append(rig.connect())
            clients[-1].push(64)
            clients[-1].await_answer()
        clients.append(rig.served_client())

    if rig.copes_with(meet_failed_forks):
        _leave_together(rig, clients, 6, " Earlier, two forks had failed.")


def _leave_together(rig: Rig, clients: list[Client], count: int, note: str = "") -> None:
    server = rig.server
    rig.step(
        f"was one of {count} that left in the same instant.{note}",
        Cause(
            "zombies",
            "Children that have exited are not all waited for, so they stay as zombies. One "
            "SIGCHLD may stand for many.",
        ),
    )
    clients += [rig.served_client() for _ in range(count - len(clients))]
    acceptors = (call.tid for call in server.trace.calls() if call.name in ACCEPTS)
    parent = procfs.process_of(next(acceptors, server.process.pid)) or server.process.pid

    def children(states: str) -> int:
        pids = procfs.children(parent)
        return sum(thread.state in states for pid in pids for thread in procfs.threads(pid))

    if len(server.pids()) == 1:
        raise Failure(
            "The server has no child process, so it has none to wait for.",
            likely=Cause("no_worker_per_client", "Clients are not served by new processes."),
        )
    server.settle()
    with server.stopped(parent):
        for i, client in enumerate(clients):
            (client.reset if i % 4 == 3 else client.close)()
        server.comes_to(lambda: not children("RSDt"))
    if not server.comes_to(lambda: not children("Z")):
        raise Failure(f"The server has {children('Z')} zombie children.")


@scenario("behaviour")
def interrupted_calls(rig: Rig) -> None:
    """Keeps working when every second accept, read and write fails with `EINTR`."""
    early = reads_before_main(rig)
    first = rig.lots.randint(1, 2)
    others = ",".join(sorted((ACCEPTS | READS | WRITES) - {"read"}))
    inject = [
        "--trace-fds=!0,1,2",
        f"--inject=read:error=EINTR:when={early + first}+2",
        f"--inject={others}:error=EINTR:when={first}+2",
    ]
    echo_through_eintr(rig, inject, early + 4)


@scenario("behaviour")
def machine_runs_short(rig: Rig) -> None:
    """Keeps working when `accept` keeps failing with `ENFILE`, or when a thread or process cannot
    be started."""
    first = rig.lots.randint(2, 4)
    server = rig.start(
        strace=[
            f"--inject={','.join(sorted(ACCEPTS))}:error=ENFILE:when={first}..{first + 8}",
            f"--inject=clone,clone3,fork:error=EAGAIN:when={first + 1}..{first + 2}",
        ]
    )
    staying = rig.first_client()
    rig.step(
        "connected and sent 64 bytes, while the machine was short of files and of processes.",
        Cause(
            "shortage_is_fatal",
            f"The server does not carry on after ENFILE, or when a {rig.model.name} cannot be "
            "started. It should wait up to 100 ms after the first, and close that client after the "
            "second.",
        ),
        fatal=True,
    )
    for _ in range(first + 2):
        client = rig.connect()
        client.push(64)
        if not client.await_answer():
            raise client.shortfall()
        client.reset()
    staying.echo()
    server.expect_open_sockets(1)
    rig.expect_service()
    rig.step(
        "had an echo after a shortage, and then the server was sent SIGTERM.",
        Cause("sigterm_ignored", "SIGTERM is ignored, or a failure has left it blocked."),
    )
    if not server.terminate():
        raise Failure("The server went on running.")
