"""Lab 07: which signals are pending, with plain SIGIO, with F_SETSIG, and with a full queue."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from random import Random

from autograder.problems.posing import answered, is_fair, listed, numbered, question, table
from autograder.problems.problem import Difficulty, Form, Kind, Problem
from autograder.problems.socket_script import Act, Script, Step, interleaved

DESCRIPTORS, SIGIO = ("5", "6", "7"), "SIGIO"
PLENTY = 100  # room for signals
BELIEFS = {
    "sigio_queues": "You may be thinking that there is one `SIGIO` for each event. But a standard "
    "signal is either pending or not, so they all merge into one.",
    "one_per_socket": "You may be thinking that a socket is in the queue at most once, as it is on "
    "epoll's ready list. But the queue has one real-time signal for each event.",
    "arming_signals": "You may be thinking that arming a socket reports the bytes that it already "
    "holds, as epoll does. But no signal is sent for what arrived before.",
    "close_removes": "You may be thinking that closing a socket removes its signals, as it does "
    "with epoll's events. But they stay in the queue.",
    "silent_loss": "You may be thinking that a full queue loses signals in silence. But the kernel "
    "sends a plain `SIGIO` in place of the signal that did not fit.",
    "sigio_last": "You may be thinking that signals are always taken in the order sent. But the "
    "lowest signal number is taken first, and `SIGIO` is below every real-time signal.",
}


@dataclass(frozen=True)
class Situation:
    script: Script
    late: str  # the descriptor that is not armed at first
    room: int  # of the small queue


def situation(random: Random) -> Situation:
    late, closed, other = random.sample(DESCRIPTORS, 3)

    def sends(fd: str, most: int) -> list[Step]:
        return [Step(Act.SEND, fd, 1)] * random.randint(1, most)

    stories = (
        [*sends(late, 1), Step(Act.ARM, late), *sends(late, 2)],
        [*sends(closed, 2), Step(Act.CLOSE, closed)],
        sends(other, 3),
    )
    steps = list(interleaved(random, stories))
    steps.insert(random.randint(2, len(steps) - 1), Step(Act.WAIT))
    return Situation(tuple(steps), late, random.choice([2, 3, 4]))


def _pending(drawn: Situation, room: int, belief: str = "") -> Iterator[list[str]]:
    """After each step, in the order that they would be taken. No room is plain SIGIO."""
    pending, armed = list[str](), set(DESCRIPTORS) - {drawn.late}
    for step in drawn.script:
        if step.act is Act.WAIT:
            pending = pending[1:]
        elif step.act is Act.CLOSE:
            pending = [each for each in pending if each != step.who or belief != "close_removes"]
        elif step.who in armed or (step.act is Act.ARM and belief == "arming_signals"):
            pending = _after_event(pending, step.who, room, belief)
        if step.act is Act.ARM:
            armed.add(step.who)
        yield pending


def _after_event(pending: list[str], fd: str, room: int, belief: str) -> list[str]:
    if belief == "one_per_socket" and fd in pending:
        return pending
    if sum(each != SIGIO for each in pending) < room:
        return [*pending, fd]
    if (SIGIO in pending and belief != "sigio_queues") or (room and belief == "silent_loss"):
        return pending
    return [*pending, SIGIO] if belief == "sigio_last" else [SIGIO, *pending]


def rises(counts: Sequence[int]) -> list[int]:
    """The steps after which the count is higher than it was before."""
    return [n for n, (old, new) in enumerate(pairwise([0, *counts]), 1) if new > old]


def _answers(drawn: Situation, belief: str) -> list[str]:
    plain, *queued = (list(_pending(drawn, room, belief)) for room in (0, PLENTY, drawn.room))
    return [listed(rises([len(each) for each in plain])), *(listed(each[-1]) for each in queued)]


def _line(step: Step) -> str:
    return {
        Act.SEND: f"A byte arrives on {step.who}.",
        Act.ARM: f"The server arms {step.who}.",
        Act.CLOSE: f"The server closes {step.who}.",
        Act.WAIT: "The server calls `sigtimedwait` once.",
    }[step.act]


def pose(drawn: Situation) -> Problem | None:
    plain, roomy, small = (list(_pending(drawn, room)) for room in (0, PLENTY, drawn.room))
    if len(rises([len(each) for each in plain])) == 1:
        return None  # The call must take a signal, and another must come after it.
    if not is_fair(lambda belief: _answers(drawn, belief), BELIEFS):
        return None
    armed = " and ".join(fd for fd in DESCRIPTORS if fd != drawn.late)
    text = f"""\
A Linux server has blocked `SIGIO` and `SIGRTMIN`, and no signal is pending. Its sockets {armed} are
armed, but {drawn.late} is not yet. Each byte arrives in a packet of its own. The server reads
nothing, and its `sigtimedwait` accepts both signals.

{numbered(map(_line, drawn.script))}

When you list pending signals, put them in the order in which the server would take them. Write a
real-time signal as its descriptor."""
    words = (*DESCRIPTORS, SIGIO)
    queued = "Arming uses `F_SETSIG`, and the queue has {}. Which are pending at the end?"
    questions = [
        question(
            "Arming does not use `F_SETSIG`. In which steps does the number of pending signals "
            "go up?",
            Form.SET,
        ),
        question(queued.format("plenty of room"), Form.SEQUENCE, words),
        question(queued.format(f"room for {drawn.room} real-time signals"), Form.SEQUENCE, words),
    ]
    rows = (
        (n, *map(listed, each)) for n, each in enumerate(zip(plain, roomy, small, strict=True), 1)
    )
    working = f"""\
Each byte on an armed socket sends a signal. Arming and closing change nothing that is pending.
`SIGIO` is pending at most once, and is taken first.

{table(["After step", "Plain", "Plenty of room", f"Room for {drawn.room}"], rows)}"""
    blanks = answered(questions, lambda belief: _answers(drawn, belief), BELIEFS)
    return Problem(text, blanks, working, steps=len(drawn.script))


KIND = Kind(
    name="pending_signals",
    title="Pending signals",
    labs=("07",),
    difficulty=Difficulty(steps=9, blanks=3, traps=6),
    beliefs=BELIEFS,
    tested_against="the kernel's signals, on TCP connections",
    draw=lambda random: pose(situation(random)),
)
KINDS = [KIND]
