"""Lab 05: what each level-triggered wait reports, as the interest list changes."""

from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

from autograder.problems.posing import answered, is_fair, listed, numbered, question, table
from autograder.problems.problem import Difficulty, Form, Kind, Problem
from autograder.problems.socket_model import Socket, socket_beliefs
from autograder.problems.socket_script import Act, Script, Step

DESCRIPTORS, WAITS = ("5", "6", "7"), 4
_INTERESTS = [("IN",), ("IN",), ("OUT",), ("IN", "OUT")]
BELIEFS = {
    "mod_adds": "You may be thinking that `EPOLL_CTL_MOD` adds to the events that are watched. But "
    "it replaces them.",
    "reports_once": "You may be thinking that epoll reports each event once. But level-triggered "
    "epoll reports a socket in every wait, for as long as it is ready.",
    "misses_earlier": "You may be thinking that epoll misses bytes that arrived before it was "
    "asked to watch for them. But `epoll_ctl` looks at the socket's state at once.",
    "stays_listed": "You may be thinking that a socket is reported if it was ready at any time "
    "since the last wait. But it must still be watched, and still be ready, at the wait.",
    **socket_beliefs("out_needs_sending", "always_writable"),
}


@dataclass(frozen=True)
class Situation:
    full: str  # the descriptor that has no room to send
    script: Script


def situation(random: Random) -> Situation:
    interest, unread = dict[str, tuple[str, ...]](), dict.fromkeys(DESCRIPTORS, 0)

    def control(fd: str) -> Step:
        if fd in interest and random.random() < 0.25:
            del interest[fd]
            return Step(Act.DEL, fd)
        act = Act.MOD if fd in interest else Act.ADD
        interest[fd] = random.choice([each for each in _INTERESTS if each != interest.get(fd)])
        return Step(act, fd, events=interest[fd])

    def transfer(fd: str) -> Step:
        act, size = Act.RECV if unread[fd] else Act.SEND, random.choice([100, 200])
        unread[fd] = max(unread[fd] - size, 0) if unread[fd] else size
        return Step(act, fd, size)

    first, second, third = random.sample(DESCRIPTORS, 3)
    steps = [transfer(random.choice(DESCRIPTORS)), control(first), control(second), Step(Act.WAIT)]
    for number in range(1, WAITS):
        for make in random.sample([control, transfer, transfer][: 2 + (number == 2)], 2):
            steps.append(make(random.choice(DESCRIPTORS)))
        if third not in interest and number == 1:
            steps.append(control(third))
        steps.append(Step(Act.WAIT))
    return Situation(random.choice(DESCRIPTORS), tuple(steps))


def _waits(drawn: Situation, belief: str = "") -> Iterator[dict[str, tuple[str, bool]]]:
    """For each watched descriptor: its state in words, and whether this wait reports it."""
    sockets = {fd: Socket(belief, full=fd == drawn.full) for fd in DESCRIPTORS}
    interest, changed, was_ready = dict[str, tuple[str, ...]](), set[str](), set[str]()
    for step in drawn.script:
        before = interest.get(step.who, ())
        if step.act is Act.SEND:
            if belief != "misses_earlier" or "IN" in before:
                sockets[step.who].arrive(step)
        elif step.act is Act.RECV:
            sockets[step.who].recv(step.size)
        elif step.act is Act.DEL:
            del interest[step.who]
        elif step.act is not Act.WAIT:
            interest[step.who] = step.events + before * (belief == "mod_adds")
        if step.act is not Act.RECV:
            changed.add(step.who)
        ready = {
            fd for fd, events in interest.items() if any(map(sockets[fd].is_ready_for, events))
        }
        was_ready |= ready
        if step.act is Act.WAIT:
            wrong = {"reports_once": ready & changed, "stays_listed": was_ready}
            told = wrong.get(belief, ready)
            yield {fd: (_state(interest.get(fd), sockets[fd]), fd in told) for fd in DESCRIPTORS}
            changed, was_ready = set(), ready


def _state(events: tuple[str, ...] | None, socket: Socket) -> str:
    return f"{'+'.join(events)}, {socket.unread} unread" if events else "not watched"


def _answers(drawn: Situation, belief: str) -> list[str]:
    return [listed(fd for fd, its in wait.items() if its[1]) for wait in _waits(drawn, belief)]


def _line(step: Step) -> str:
    events = " | ".join(f"EPOLL{event}" for event in step.events)
    return {
        Act.SEND: f"{step.size} bytes arrive on {step.who}.",
        Act.RECV: f"`recv({step.who}, buffer, {step.size})`",
        Act.WAIT: "**`epoll_wait`**",
        Act.DEL: f"`EPOLL_CTL_DEL` on {step.who}",
    }.get(step.act, f"`EPOLL_CTL_{step.act.name}` on {step.who}, with `{events}`")


def pose(drawn: Situation) -> Problem | None:
    if len(drawn.script) != KIND.difficulty.steps:
        return None
    if not is_fair(lambda belief: _answers(drawn, belief), BELIEFS):
        return None
    text = f"""\
A server has a new, level-triggered epoll instance, and the sockets 5, 6 and 7. None has unread
bytes at first. Socket {drawn.full} has **no room to send** at any time, and the other two always
have room. The server makes the calls below. Each wait has a timeout of 0, and room for all events.

{numbered(map(_line, drawn.script))}"""
    at = [number for number, step in enumerate(drawn.script, 1) if step.act is Act.WAIT]
    questions = [
        question(f"Which descriptors does step {number} report?", Form.SET) for number in at
    ]
    blanks = answered(questions, lambda belief: _answers(drawn, belief), BELIEFS)
    rows = (
        (number, *(state for state, _ in wait.values()), blank.answer)
        for number, wait, blank in zip(at, _waits(drawn), blanks, strict=True)
    )
    working = f"""\
A socket is reported if it is watched for IN and has unread bytes, or if it is watched for OUT and
has room. Socket {drawn.full} never has room.

{table(["Step", *DESCRIPTORS, "Reported"], rows)}"""
    return Problem(text, blanks, working, steps=len(drawn.script))


KIND = Kind(
    name="interest_list",
    title="The interest list",
    labs=("05",),
    difficulty=Difficulty(steps=14, blanks=4, traps=6),
    beliefs=BELIEFS,
    tested_against="the kernel's epoll, on TCP connections",
    draw=lambda random: pose(situation(random)),
)
KINDS = [KIND]
