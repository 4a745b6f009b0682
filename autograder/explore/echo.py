"""The model of an echo server, seen from outside: labs/README.md's contract, for any clients."""

import resource
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from autograder.errors import Failure
from autograder.explore.player import Found
from autograder.explore.steps import Grammar, Place, Step, Steps, Verb, parse, walk
from autograder.model.lab import ECHO_MODEL, Check
from autograder.model.results import Diagnosis
from autograder.rig import postmortem
from autograder.rig.client import CHUNK, Client
from autograder.rig.diagnosis import diagnose
from autograder.rig.patience import PATIENCE
from autograder.rig.recording import Event
from autograder.rig.rig import Rig
from autograder.rig.server import SPINS
from autograder.system import machine
from autograder.system.pauser import Pauser

_WHO = "a|b|c|d"
_CALLS = "server_makes_calls"
_NO_SIGNALS = "no_room_for_signals"
_QUICK_SECONDS = 0.15
_MOST_UNREAD = 2**21  # well past all that the kernel holds for a narrow client

# A client connects when a step first names it, and again after it has left.
_GRAMMAR = Grammar(
    (
        Verb.of("many_clients", Place.ANYWHERE, 4, f"send {_WHO} 0..300000"),
        Verb.of("many_clients", Place.OUTSIDE, 2, f"read_all {_WHO}"),
        Verb.of("many_clients", Place.OUTSIDE, 1, f"read_all_and_close {_WHO}"),
        Verb.of("turnover", Place.OUTSIDE, 3, "together ..."),
        Verb.of("turnover", Place.INSIDE, 1, f"{_CALLS} 1..40"),
        Verb.of("full_signal_queue", Place.FIRST, 3, _NO_SIGNALS),
        Verb.of("slow_reader", Place.OUTSIDE, 2, f"back_up {_WHO}"),
        Verb.of("slow_reader", Place.ANYWHERE, 2, f"read {_WHO} 1..300000"),
        Verb.of("half_close", Place.ANYWHERE, 3, f"half_close {_WHO}"),
        Verb.of("resets", Place.ANYWHERE, 2, f"reset {_WHO}"),
        Verb.of("resets", Place.ANYWHERE, 1, f"close {_WHO}"),
    ),
    sequences=2,
    longest=60,
)

# What happens while the server is at work on client c, and then what shows whether it coped.
_MEANWHILE = {
    "turnover": [("send d 1", "read_all_and_close d"), ("send c 1", "read_all c")],
    "half_close": [("half_close c", "read_all c")],
    "resets": [("reset c", "send d 1")],
    "full_signal_queue": [("send d 1", "read_all d")],
}
_MOMENTS = 26  # more calls than two turns take, with a buffer of 16 KiB


class EchoPlayer:
    model = ECHO_MODEL
    tries = 60

    def __init__(self, checks: Sequence[Check], program: Path, seed: int) -> None:
        """Each verb belongs to a scenario, and so to whichever of `checks` has that."""
        self._program, self._io_model, self._seed = program, checks[0].models[0], seed
        self._owners = owners = {
            each.name: check.id for check in checks for each in check.scenarios
        }
        verbs = (replace(e, part=owners[e.part]) for e in _GRAMMAR.verbs if e.part in owners)
        # Under Wine, the system calls that the pauser would count are not the server's own.
        self._can_pause = not self._io_model.windows
        kept = (each for each in verbs if self._can_pause or each.name != _CALLS)
        self.grammar = replace(_GRAMMAR, verbs=tuple(kept))

    def sweeps(self, parts: Sequence[str]) -> list[Steps]:
        """Each event, after each of the server's first system calls on a large message."""
        sequences: list[Steps] = []
        if not self._can_pause:
            return sequences
        for scenario in (name for name in _MEANWHILE if self._owners.get(name) == parts[-1]):
            for event, afterwards in _MEANWHILE[scenario] * (self._owners.get("turnover") in parts):
                lines = [_NO_SIGNALS] * (scenario == "full_signal_queue")
                for calls in range(1, _MOMENTS + 1):
                    lines += ["together", " send c 140000", f" {_CALLS} {calls}", f" {event}"]
                    lines += [afterwards, "read_all_and_close c"]
                sequences.append(parse(lines, self.grammar))
        return sequences

    def first_failure(
        self, sequences: Sequence[Steps], parts: Sequence[str], *, quickly: bool = False
    ) -> Found | None:
        for index, steps in enumerate(sequences):
            with Rig(self._program, self._io_model, self._seed) as rig:
                try:
                    # A server has one tracer: strace, to explain a failure, or else the pauser.
                    pauses = any(each.verb == _CALLS for each in walk(steps))
                    rig.start(traced=not pauses)
                    seconds = _QUICK_SECONDS if quickly else PATIENCE
                    _Clients(rig, seconds, pauses=pauses and machine.can_trace()).play(steps)
                except Failure as failure:
                    if quickly:
                        return Found(index, Diagnosis(failure.seen, [], ""))
                    return Found(index, diagnose(rig, failure))
        return None


class _Clients:
    def __init__(self, rig: Rig, seconds: float, *, pauses: bool) -> None:
        self._rig, self._seconds, self._pauses = rig, seconds, pauses
        self._server = rig.server
        self._recording = rig.server.recording
        self._waker = rig.first_client()
        self._waker.name = "A client that had only sent single bytes"
        self._named: dict[str, Client] = {}
        self._half_closed: set[Client] = set()

    def play(self, steps: Steps) -> None:
        self._rig.step("took the steps below, and then read all that was owed.", "")
        for step in steps:
            self._take(step)
            self._catch_up()
        for client in self._named.values():
            self._read_all(client)
        staying = sum(not each.ended for each in self._named.values())
        if not self._server.comes_to(
            lambda: len(self._server.client_sockets()) <= staying + 1, self._seconds
        ):
            held = Failure("The server still holds the socket of a client that has left.")
            raise self._recording.shown_by(held, Event("server_holds", data=staying + 1))
        self._waker.push(1)
        self._read_all(self._waker)
        self._server.expect_alive()
        if postmortem.examine(self._server.process).conclusive:
            raise Failure("They were served, but the server reported a fault.")

    def _take(self, step: Step) -> None:
        if step.verb == _NO_SIGNALS:
            self._recording.leave_out(f"the step `{_NO_SIGNALS}`")
            with suppress(ProcessLookupError):
                resource.prlimit(self._server.process.pid, resource.RLIMIT_SIGPENDING, (0, 0))
        elif step.verb == "together" and self._pauses:
            pauser = Pauser(self._server.process.pid, self._server.patience().wait)
            self._recording.leave_out(f"the step `{_CALLS}`")
            with pauser, self._server.unpaced(), self._recording.paused():
                for inner in step.body:
                    if inner.verb == _CALLS:
                        pauser.let_it_make(int(inner.words[0]))
                    self._take(inner)
        elif step.verb == "together":
            with self._server.held(lambda: self._waker.push(1)):
                for inner in step.body:
                    self._take(inner)
        elif step.verb != _CALLS:
            self._take_for_a_client(step)

    def _take_for_a_client(self, step: Step) -> None:
        name = step.words[0]
        if name not in self._named:
            self._named[name] = self._rig.connect(narrow=name in "ab")
            self._named[name].name = f"Client {name}"
            self._recording.names[self._named[name].number] = name
        client = self._named[name]
        may_send = client not in self._half_closed
        match step.verb:
            case "send" if may_send:
                goal = client.sent + int(step.words[1])
                while client.sent < goal and client.push(goal - client.sent):
                    pass
            case "back_up" if may_send:
                while client.owed < _MOST_UNREAD and client.push(CHUNK):
                    client.acknowledge()
                    self._catch_up()
            case "read":
                client.pull(int(step.words[1]))
            case "read_all":
                self._read_all(client)
            case "half_close" if may_send:
                client.half_close()
                self._half_closed.add(client)
            case "read_all_and_close":
                self._read_all(client)
                self._named.pop(name).close()
            case "reset":
                self._named.pop(name).reset()
            case "close":
                # With bytes unsent, the kernel would go on sending them, for as long as it likes.
                self._named.pop(name)
                (client.close if client.delivered() >= client.sent else client.reset)()

    def _catch_up(self) -> None:
        if self._rig.model.spins:
            with self._recording.quietly(if_it_fails=[Event("echo", self._waker.number, 1)]):
                self._waker.push(1)
                self._read_all(self._waker)
        elif not self._server.rests():
            raise Failure(SPINS)

    def _read_all(self, client: Client) -> None:
        patience = self._server.patience(self._seconds)
        client.note("read_all")
        with self._recording.quietly():
            while client.owed:
                client.expect_progress(patience, client.pull())
        if client not in self._half_closed:
            if not client.pull() and client.ended:
                raise client.shortfall()
        elif not self._server.comes_to(
            lambda: not client.pull() and bool(client.ended), self._seconds
        ):
            seen = f"{client.name} got everything back, but was never closed."
            raise client.shown_by(Failure(seen))
