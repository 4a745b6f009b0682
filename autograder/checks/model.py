"""Model: how the server really waits, judged from its system calls and from /proc."""

import os
import select
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise

from autograder.errors import Cause, Failure, Likely
from autograder.model.syscalls import (
    ACCEPTS,
    EPOLL_WAITS,
    POLLS,
    READS,
    SOCKET_CALLS,
    WAITS,
    WRITES,
)
from autograder.rig.backlog import Backlog, half_closed_and_owed
from autograder.rig.call_text import brief
from autograder.rig.client import ClientFailure
from autograder.rig.rig import Rig
from autograder.rig.server import SPINS
from autograder.scenarios import scenario
from autograder.system import procfs
from autograder.system.trace import Call

CLIENTS = 12
_OWN_DESCRIPTORS = 3  # that a server may poll instead of its clients: a signalfd, a pipe, a ring


@dataclass(frozen=True)
class Sample:
    """A server with a dozen clients, each of which has just had an echo, in turn."""

    calls: list[Call]  # from the first of those echoes on
    sockets: dict[tuple[int, int | None], int]  # (thread, descriptor) to the client socket's inode

    def on_clients(self, calls: list[Call], names: frozenset[str]) -> list[Call]:
        return [call for call in calls if call.name in names and self.inode(call)]

    def inode(self, call: Call) -> int | None:
        return self.sockets.get((call.tid, call.fd))

    @property
    def data_reads(self) -> list[Call]:
        return [call for call in self.on_clients(self.calls, READS) if call.succeeded]

    def leadups(self) -> Iterator[list[Call]]:
        """For each request, its thread's calls from reading the one before to reading this one."""
        reads = {id(call) for call in self.data_reads}
        at = [i for i, call in enumerate(self.calls) if id(call) in reads]
        for start, end in pairwise(at):
            last = self.calls[end]
            if self.inode(self.calls[start]) != self.inode(last):
                yield [call for call in self.calls[start : end + 1] if call.tid == last.tid]


def take_sample(rig: Rig) -> Sample:
    server = rig.start()
    trace = server.trace
    clients = [rig.first_client()]
    rig.step(
        "connected while another client was idle, and sent 64 bytes.",
        Cause("waits_on_one_client", "The server waits on one client instead of on all of them."),
    )
    try:
        while len(clients) < CLIENTS:
            clients.append(rig.served_client())
        rig.step(f"was one of {CLIENTS}, which took turns to send 64 bytes.")
        server.settle()
        mark = trace.mark()
        for client in clients:
            client.echo()
            _let_it_wait(rig)
    except Failure as failure:
        if rig.model.single_threaded:
            failure.caps = _waits_another_way(rig)
        else:  # Leaving a client in the queue is no mere bug: it is the iterative model.
            waiting = isinstance(failure, ClientFailure) and not failure.client.ended
            failure.caps = waiting and len(server.client_sockets()) == len(clients) < CLIENTS
        raise
    calls = trace.calls(mark)
    inodes = server.client_sockets()
    owners = {thread.tid: thread.pid for thread in server.threads()}
    sample = Sample(
        calls,
        {
            (tid, fd): inode
            for tid in {call.tid for call in calls}
            for fd, inode in procfs.sockets(owners.get(tid, server.process.pid)).items()
            if inode in inodes
        },
    )
    if len({sample.inode(call) for call in sample.data_reads}) < CLIENTS:
        raise Failure(
            "They were answered, but not by a server that read from their sockets.",
            likely=Cause(
                "server_does_not_copy",
                "The server does not read its clients' bytes itself. In this lab it must, with "
                "read, recv or readv.",
            ),
            caps=len(inodes) >= CLIENTS,  # Otherwise it has only closed some too soon.
        )
    return sample


def _waits_another_way(rig: Rig) -> bool:
    """For a server that echoed and then failed: whether that is its model, and not a mere bug."""
    trace, wanted = rig.server.trace, rig.model.waits_in
    if wanted & WAITS:
        return not any(call.name in wanted and _woke_it(call) for call in trace.calls())
    reads = ((call.tid, call.fd or 0) for call in trace.tail()[1] if call.name in READS)
    return any(
        procfs.socket_inode(*read)
        and not procfs.is_nonblocking(*read)
        and not procfs.has_flag(*read, os.O_ASYNC)
        for read in reads
    )


def _woke_it(wait: Call) -> bool:
    return wait.succeeded and wait.timeout != 0


def refuse_waits(wrong: Iterable[Call], likely: Likely = "") -> None:
    """`wrong` are readiness calls that the lab's model does not have."""
    if call := next(iter(wrong), None):
        name = brief(call).split()[0]
        raise Failure(f"The server asked for readiness with {name}.", likely=likely, caps=True)


def foreign_waits(rig: Rig, calls: Iterable[Call]) -> Iterator[Call]:
    """The readiness calls that the model does not have. One that has none may still use them to
    sleep on descriptors of its own."""
    waits = (call for call in calls if call.name in WAITS - rig.model.waits_in)
    return (call for call in waits if rig.model.waits_in & WAITS or _covers_clients(rig, call))


def _covers_clients(rig: Rig, wait: Call) -> bool:
    if wait.name in POLLS:
        return wait.descriptors_handed_in > _OWN_DESCRIPTORS
    clients = rig.server.client_sockets()
    if wait.name in EPOLL_WAITS:
        return any(each.inode in clients for each in procfs.registrations(wait.tid, wait.fd or 0))
    held = procfs.sockets(wait.tid)
    return any(fd < wait.descriptors_handed_in for fd, inode in held.items() if inode in clients)


def _let_it_wait(rig: Rig) -> None:
    """Keeps the next request out of this turn of the loop, even if a bug keeps the server awake."""
    server = rig.server
    server.settle()
    if server.spins and (waits := rig.model.waits_in):
        trace = server.trace.from_now_on()
        server.comes_to(lambda: any(call.name in WAITS | waits for call in trace.calls()), 0.1)


@scenario("model")
def waits_for_readiness(rig: Rig) -> None:
    """Sleeps only in the system call that this lab is about. After that call, it reads and writes
    only the sockets that the call reported."""
    sample = take_sample(rig)
    expect_one_thread(sample)
    wanted = rig.model.waits_in
    name = "epoll_wait" if wanted == EPOLL_WAITS else rig.model.name
    rig.likely = Cause(
        "wrong_wait",
        f"The server does not learn of its requests by sleeping in {name}, as it must in this lab.",
    )
    for calls in sample.leadups():
        waits = [call for call in calls if call.name in WAITS]
        refuse_waits(call for call in waits if call.name not in wanted)
        if not waits:
            raise Failure(f"The server read a request without having called {name}.")
        if not any(map(_woke_it, waits)):
            raise Failure(
                f"The server calls {name}, but that is not where it waits: the call had a timeout "
                "of 0, or reported nothing."
            )
    if rig.server.sleeps():
        tid = sample.data_reads[0].tid
        for call in rig.server.trace.tail()[1]:
            if call.tid == tid and call.name not in wanted:
                raise Failure(f"When they went quiet, the server slept in {brief(call)}.")
    for calls in sample.leadups():
        _expect_answer_used(rig, sample, calls, name)


def _expect_answer_used(rig: Rig, sample: Sample, calls: list[Call], name: str) -> None:
    active = {sample.inode(calls[0]), sample.inode(calls[-1])}
    reported = 0
    for is_wait, group in groupby(calls, lambda call: call.name in WAITS):
        run = list(group)
        if is_wait:
            reported = max(call.result or 0 for call in run)
            continue
        touched = {sample.inode(call) for call in sample.on_clients(run, SOCKET_CALLS)} - active
        if run[0] is not calls[0] and len(touched) > max(reported, 0):
            # If it sleeps until a client wakes it, the sweep is a bug. If not, the wait is a decoy.
            watches = any(_covers_clients(rig, call) for call in calls if call.name in WAITS)
            raise Failure(
                f"{name} reported {max(reported, 0)} ready, and the server then tried "
                f"{len(touched)} idle sockets.",
                likely=Cause(
                    "sweep_behind_wait",
                    f"That is lab 02's sweep with {name} in front. Use the answer: serve "
                    "only the descriptors that it names.",
                ),
                caps=not (watches and rig.server.rests()),
            )


def expect_one_thread(sample: Sample) -> None:
    threads = {call.tid for call in sample.on_clients(sample.calls, READS | WRITES)}
    if len(threads) > 1:
        raise Failure(
            f"{len(threads)} different threads or processes served them.",
            likely=Cause(
                "several_threads",
                "More than one thread serves clients. In this lab one thread must serve them all.",
            ),
        )


@scenario("model")
def one_thread_nonblocking(rig: Rig) -> None:
    """One thread serves every client. All sockets are nonblocking, including the listening
    socket."""
    sample = take_sample(rig)
    expect_one_thread(sample)
    for call in sample.on_clients(sample.calls, READS | WRITES):
        assert call.fd is not None
        if "MSG_DONTWAIT" not in call.arguments and not procfs.is_nonblocking(call.tid, call.fd):
            raise Failure(
                f"The server's descriptor {call.fd}, a client's socket, is blocking.",
                likely=Cause(
                    "blocking_client",
                    "Accepted sockets are left blocking. They do not inherit O_NONBLOCK; "
                    "accept4() can set it.",
                ),
                caps=False,
            )
    for call in rig.server.trace.calls():
        if call.name in ACCEPTS and call.fd and not procfs.is_nonblocking(call.tid, call.fd):
            raise Failure(
                f"The server's descriptor {call.fd}, the listener, is blocking.",
                likely=Cause(
                    "blocking_listener",
                    "The listener is left blocking. If a client is gone by the time accept() is "
                    "called, that stops the whole server.",
                ),
                caps=False,
            )


@scenario("model")
def level_triggered(rig: Rig) -> None:
    """Every client's socket is registered, without `EPOLLET`, in the epoll instance that the server
    waits on."""
    _expect_trigger(rig, edge=False)


@scenario("model")
def edge_triggered(rig: Rig) -> None:
    """Every client's socket is registered, with `EPOLLET`, in the epoll instance that the server
    waits on."""
    _expect_trigger(rig, edge=True)


def _expect_trigger(rig: Rig, *, edge: bool) -> None:
    sample = take_sample(rig)
    tid = sample.data_reads[0].tid
    epolls = {call.fd for call in sample.calls if call.name in EPOLL_WAITS and call.tid == tid}
    clients = set(sample.sockets.values())

    def entries() -> list[procfs.Registration]:
        found = [entry for fd in epolls if fd for entry in procfs.registrations(tid, fd)]
        return [entry for entry in found if entry.inode in clients]

    rig.server.wait_until(
        lambda: {entry.inode for entry in entries()} == clients,
        "Their sockets are not in an epoll instance that the server waits on.",
        likely=Cause(
            "not_added_to_epoll", "Clients are not kept in epoll. Add each one when it is accepted."
        ),
    )
    for entry in entries():
        if bool(entry.events & select.EPOLLET) != edge:
            raise Failure(
                f"Descriptor {entry.fd}, a client, is {'level' if edge else 'edge'}-triggered.",
                likely=Cause(
                    "epollet_lost",
                    "A client is registered without EPOLLET. Give it in every call: EPOLL_CTL_MOD "
                    "replaces all the flags.",
                )
                if edge
                else Cause(
                    "edge_triggered",
                    "Clients are registered with EPOLLET. That is for lab 06; this lab is "
                    "level-triggered.",
                ),
            )


@scenario("model")
def sleeps_when_idle(rig: Rig) -> None:
    """Sleeps whenever it has nothing to do: when a client is silent, has stopped reading, or has
    half-closed. The wait needs no timeout. If it has one, that must be 100 ms or more."""
    server = rig.start()
    other = rig.first_client()

    def expect_rest(likely: Likely) -> None:
        rig.step(rig.did, likely)
        if not server.rests():
            raise Failure(SPINS)

    rig.step("had an echo, and then stayed silent.")
    expect_rest(
        Cause(
            "wait_never_sleeps",
            "Either the wait has a timeout of 0, or it asks about something that is always true: "
            "an idle socket is always writable.",
        )
    )
    if not server.sleeps():
        raise Failure(
            "The server keeps waking up.",
            likely=Cause("needless_timeout", "The wait has a short timeout. It needs none."),
        )

    rig.step("sent without reading until the server was backed up.")
    backlog = Backlog(rig, other)
    backlog.fill()
    expect_rest(
        Cause(
            "reads_backed_up_client",
            "The wait still asks about reading from a backed-up client. A socket that is not "
            "being read stays readable, so the wait returns at once.",
        )
    )
    rig.step("backed the server up, then read everything and stayed silent.")
    backlog.release_at_once()
    backlog.client.collect()
    expect_rest(
        Cause(
            "writability_always_asked",
            "The wait still asks about writing when nothing is owed. An idle socket is always "
            "writable, so the wait returns at once.",
        )
    )
    rig.step("shut down its sending side while it was still owed bytes.")
    half_closed_and_owed(rig, other)
    expect_rest(
        Cause(
            "reads_after_end",
            "The wait still asks about reading after a read of 0. The end of a stream is readable "
            "for ever, so the wait returns at once.",
        )
    )
