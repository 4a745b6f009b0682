"""A short run of an echo server, as rows of a timeline with a lane for each thread.

Tracing distorts time, so the timeline has order and not durations. Each thing that the clients do
waits until the server is at rest, which is how a sleep and what ended it are known.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from autograder.errors import Failure
from autograder.model.results import Diagnosis
from autograder.model.syscalls import READS, RING_WAITS, SIGNAL_WAITS, WAITS, WRITES
from autograder.rig.call_text import IO, brief
from autograder.rig.client import Client
from autograder.rig.diagnosis import diagnose
from autograder.rig.rig import Rig
from autograder.system import procfs
from autograder.system.trace import Call

type Kind = Literal["client", "sleep", "wake", "copy", "call", "empty"]

MAX_ROWS = 25  # for one thing that the clients do
MAX_LANES = 6

_LIFE = {"clone", "clone3", "fork", "vfork", "exit", "exit_group"}
_SHOWN = IO | WAITS | SIGNAL_WAITS | RING_WAITS | _LIFE | {"epoll_ctl", "close", "shutdown"}


@dataclass
class Row:
    kind: Kind
    lane: int | None  # None is the clients'
    text: str
    says: str
    asleep: set[int] = field(default_factory=set)  # the lanes that are, meanwhile


class Timeline:
    def __init__(self, rig: Rig) -> None:
        self.rows: list[Row] = []
        self.lanes: list[str] = []
        self.fault: Diagnosis | None = None
        self._rig = rig
        self._names: dict[int, str] = {}  # of threads, in the order first seen
        self._asleep: set[int] = set()  # threads
        self._clients: dict[str, Client] = {}
        try:
            rig.start()
            self._rest()
            for did, act in self._story():
                self._play(did, act)
        except Failure as failure:
            self.fault = diagnose(rig, failure)

    def _story(self) -> Iterator[tuple[str, Callable[[], object]]]:
        clients, connect = self._clients, self._rig.connect
        yield "A connects", lambda: clients.update(A=connect())
        yield "B connects", lambda: clients.update(B=connect())
        yield "B sends 64 bytes", lambda: clients["B"].push(64)
        yield "A sends 20,000 bytes", lambda: clients["A"].push(20_000)
        yield "A closes", lambda: clients.pop("A").close()
        yield "B closes", lambda: clients.pop("B").close()

    def _play(self, did: str, act: Callable[[], object]) -> None:
        server, model = self._rig.server, self._rig.model
        self._rig.step(f"was traced as far as: {did}.", "`./lab check` will say more.")
        self._add("client", None, did, f"{did}.")
        trace = server.trace.from_now_on() if server.spins else server.trace
        mark = trace.mark()
        received = {name: client.received for name, client in self._clients.items()}
        act()
        if model.concurrent:
            for client in self._clients.values():
                client.await_answer()
        if server.spins:  # It has no rest to wait for.
            server.comes_to(lambda: len(server.client_sockets()) == len(self._clients))
        server.settle()
        calls = list(self._worth_showing(trace.calls(mark)))
        for call in calls[:MAX_ROWS]:
            self._add_call(call, did)
        if more := calls[MAX_ROWS:]:
            text = f"{len(more):,} more calls"
            whose = ", ".join(dict.fromkeys(self._name(call.tid) for call in more))
            self._add("empty", more[0].tid, text, f"{whose}: {text} are left out.")
        for name, client in self._clients.items():
            client.pull()
            if got := client.received - received.get(name, 0):
                text = f"{name} has {got:,} bytes back"
                unseen = not any(call.name in WRITES and call.succeeded for call in calls)
                why = " No read or write call moved them: the kernel did." * unseen
                self._add("copy" if unseen else "client", None, text, f"{text}.{why}")
        self._rest()

    def _rest(self) -> None:
        server = self._rig.server
        server.settle()
        if server.spins:
            name = self._name(server.process.pid)
            says = f"{name} never sleeps. Its calls that find nothing are too many to show."
            self._add("empty", server.process.pid, "tries again, and again …", says)
            return
        alive = {each.tid for each in server.threads() if each.state != "Z"}
        self._asleep &= alive
        for call in server.trace.tail()[1]:
            if call.tid in alive and call.tid not in self._asleep:
                self._asleep.add(call.tid)
                says = f"{self._name(call.tid)} goes to sleep in {brief(call)}, and uses no CPU."
                self._add("sleep", call.tid, f"asleep in {brief(call)}", says)

    def _add_call(self, call: Call, did: str) -> None:
        tid, name, text = call.tid, self._name(call.tid), brief(call)
        woken = tid in self._asleep
        self._asleep.discard(tid)
        says = f"{name} wakes, because {did}: {text}." if woken else f"{name} calls {text}."
        text = f"wakes: {text}" if woken else text
        if call.succeeded and call.name in READS | WRITES:
            way = "out of the kernel" if call.name in READS else "into the kernel"
            self._add("copy", tid, text, f"{says} It copies {call.result:,} bytes {way}.")
        elif call.error == "EAGAIN":
            self._add("empty", tid, text, f"{says} There is nothing yet, and it does not wait.")
        else:
            self._add("wake" if woken else "call", tid, text, says)

    def _worth_showing(self, calls: list[Call]) -> Iterator[Call]:
        """Any call that a thread was asleep in is."""
        sleepers = set(self._asleep)
        for call in calls:
            if (call.name in _SHOWN and not call.is_logging) or call.tid in sleepers:
                yield call
            sleepers.discard(call.tid)

    def _name(self, tid: int) -> str:
        """The first time, it also gives the thread a lane, or a share of the last."""
        if tid not in self._names:
            main = self._rig.server.process.pid
            kind = "Process" if procfs.process_of(tid) == tid else "Thread"
            name = f"{kind} {len(self._names.keys() - {main}) + 2}"
            self._names[tid] = "Main thread" if tid == main else name
            if len(self.lanes) < MAX_LANES:
                self.lanes.append(self._names[tid])
            else:
                self.lanes[-1] = "Other threads"
        return self._names[tid]

    def _lane(self, tid: int) -> int:
        self._name(tid)
        return min(list(self._names).index(tid), MAX_LANES - 1)

    def _add(self, kind: Kind, tid: int | None, text: str, says: str) -> None:
        lane = None if tid is None else self._lane(tid)
        asleep = {self._lane(each) for each in self._asleep}
        if kind != "sleep" and lane is not None:
            asleep.discard(lane)  # Its lane may be shared with a thread that is asleep.
        self.rows.append(Row(kind, lane, text, says, asleep))
