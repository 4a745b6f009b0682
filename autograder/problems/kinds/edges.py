"""Lab 06: which waits report a socket, level-triggered and edge-triggered."""

from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

from autograder.problems.posing import answered, is_fair, listed, question, table
from autograder.problems.problem import Difficulty, Form, Kind, Problem
from autograder.problems.socket_model import Socket, socket_beliefs
from autograder.problems.socket_script import Act, Script, Step

WAITS = 8
BELIEFS = {
    "from_empty": "You may be thinking that there is an edge only when an empty socket gets data. "
    "But every arrival is an edge, even while older bytes are unread.",
    "edge_repeats": "You may be thinking that edge-triggered epoll reports the bytes that a read "
    "left behind. But it reports only something new. That is why you must read until `EAGAIN`.",
    "edges_queue": "You may be thinking that two arrivals make two reports. But a socket is on the "
    "ready list at most once, so one report covers both.",
    "level_forgets": "You may be thinking that a level-triggered wait needs something new to "
    "report. But it reports a socket for as long as the socket is readable.",
    **socket_beliefs("needs_bytes"),
}


@dataclass(frozen=True)
class Wait:
    state: str
    level: bool
    edge: bool


def situation(random: Random) -> Script:
    """A read never comes between an arrival and the wait: lab 06 does not say what that does."""
    steps, socket = [], Socket()
    ends_at = random.choice(range(WAITS - 3, WAITS))
    for number in range(WAITS):
        if socket.unread and random.random() < 0.75:
            steps.append(Step(Act.RECV, size=random.choice([100, 200, 300, 400])))
            socket.recv(steps[-1].size)
        sends = random.choice([0, 0, 0, 1, 1, 2] if number else [0, 1, 2]) * (number < ends_at)
        arrivals = [Step(Act.SEND, size=random.choice([100, 200, 300])) for _ in range(sends)]
        for step in arrivals + [Step(Act.HALF_CLOSE)] * (number == ends_at):
            steps.append(step)
            socket.arrive(step)
        steps.append(Step(Act.WAIT))
    return tuple(steps)


def _waits(script: Script, belief: str = "") -> Iterator[Wait]:
    socket, edges = Socket(belief), 0
    for step in script:
        if step.act is Act.RECV:
            socket.recv(step.size)
        elif step.act is Act.WAIT:
            edge = socket.readable and (edges > 0 or belief == "edge_repeats")
            level = edge if belief == "level_forgets" else socket.readable
            yield Wait(socket.state(), level, edge)
            edges = max(edges - 1, 0) if belief == "edges_queue" else 0
        else:
            edges += not (belief == "from_empty" and socket.readable)
            socket.arrive(step)


def _answers(script: Script, belief: str) -> list[str]:
    waits = list(enumerate(_waits(script, belief), 1))
    return [listed(n for n, w in waits if w.level), listed(n for n, w in waits if w.edge)]


def _rounds(script: Script) -> Iterator[tuple[str, str]]:
    read, deeds = "", list[str]()
    for step in script:
        if step.act is Act.RECV:
            read = f"`recv(fd, buffer, {step.size})`"
        elif step.act is Act.WAIT:
            yield read or "does nothing", ", then ".join(deeds) or "does nothing"
            read, deeds = "", []
        else:
            deeds.append(step.deed())


def pose(script: Script) -> Problem | None:
    if len(script) != KIND.difficulty.steps or all(each.level for each in _waits(script)):
        return None
    if not is_fair(lambda belief: _answers(script, belief), BELIEFS):
        return None
    rounds = ((n, *each) for n, each in enumerate(_rounds(script), 1))
    text = f"""\
A server watches one nonblocking socket with epoll, for `EPOLLIN` only. The socket is empty at
first. In each round below, the server acts first, and then the client. Whatever the client sends
arrives at once. **Each round ends with one `epoll_wait`**, which has a timeout of 0. The server
makes exactly these calls, whatever the waits report.

{table(["Round", "First the server", "Then the client"], rounds)}"""
    questions = [
        question(f"The socket is {mode}. In which rounds does the wait report it?", Form.SET)
        for mode in ("level-triggered", "edge-triggered (`EPOLLET`)")
    ]
    said = {True: "yes", False: "no"}
    rows = (
        (n, each.state, said[each.level], said[each.edge])
        for n, each in enumerate(_waits(script), 1)
    )
    working = f"""\
A level-triggered wait reports the socket if `recv` would not have to wait. An edge-triggered wait
reports it only if something has arrived since the wait before.

{table(["Round", "Unread at the wait", "Level", "Edge"], rows)}"""
    blanks = answered(questions, lambda belief: _answers(script, belief), BELIEFS)
    return Problem(text, blanks, working, steps=len(script))


KIND = Kind(
    name="edges",
    title="Level and edge",
    labs=("06",),
    difficulty=Difficulty(steps=15, blanks=2, traps=5),
    beliefs=BELIEFS,
    tested_against="the kernel's epoll, on a TCP connection",
    draw=lambda random: pose(situation(random)),
)
KINDS = [KIND]
