"""Lab 02: what nonblocking calls return in a sweep, and when a connection has finished."""

from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

from autograder.problems.posing import answered, is_fair, listed, question, table
from autograder.problems.problem import Difficulty, Form, Kind, Problem
from autograder.problems.socket_model import EAGAIN, ECONNRESET, Socket, socket_beliefs
from autograder.problems.socket_script import Act, Script, Step

CLIENTS, SWEEPS, ROOM = "ABC", 3, 200
RESULTS = ("0", "100", "200", EAGAIN, ECONNRESET)
BELIEFS = {
    **socket_beliefs("zero_is_empty", "fills", "end_first", "reset_is_end"),
    "close_at_zero": "You may be thinking that a connection has finished when `recv` returns 0. "
    "But the client may still be reading, so the unsent bytes must be sent first.",
    "send_continues": "You may be thinking that the kernel sends the bytes later, after `send` has "
    "failed with `EAGAIN`. But it took none of them, and nothing is in progress.",
    "flush_first": "You may be thinking that a connection must always send its unsent bytes before "
    "it closes. But after an error such as `ECONNRESET`, they can never be sent.",
}


@dataclass(frozen=True)
class Situation:
    full: str  # the clients whose sockets have no room to send
    before: tuple[Script, ...]  # what the clients do before each sweep


@dataclass(frozen=True)
class Turn:
    result: str
    unsent: int
    finished: bool


def situation(random: Random) -> Situation:
    before: list[list[Step]] = [[] for _ in range(SWEEPS)]
    first, second, roomy = random.sample(CLIENTS, len(CLIENTS))
    ends = {first: Act.HALF_CLOSE, second: Act.RESET, roomy: random.choice([Act.HALF_CLOSE, None])}
    for who, end in ends.items():
        last = random.choice([1, 2]) if end is Act.HALF_CLOSE else SWEEPS - 1
        for at in range(last + (end is not Act.RESET)):
            if random.random() < 0.5:
                before[at].append(Step(Act.SEND, who, random.choice([100, 100, 200, 300])))
        if end:
            before[last].append(Step(end, who))
    return Situation("".join(sorted([first, second])), tuple(map(tuple, before)))


def _turns(drawn: Situation, who: str, belief: str = "") -> Iterator[Turn]:
    socket, unsent = Socket(belief, full=who in drawn.full), 0
    for steps in drawn.before:
        for step in steps:
            if step.who == who:
                socket.arrive(step)
        result = socket.recv(ROOM)
        unsent += int(result) if result.isdecimal() else 0
        if not socket.full or belief == "send_continues":
            unsent = 0
        if result == ECONNRESET:
            finished = not unsent or belief != "flush_first"
        else:
            finished = result == "0" and (not unsent or belief == "close_at_zero")
        yield Turn(result, unsent, finished)


def _answers(drawn: Situation, belief: str) -> list[str]:
    turns = {who: list(_turns(drawn, who, belief)) for who in CLIENTS}
    results = [listed(turn.result for turn in turns[who]) for who in CLIENTS]
    return [*results, listed(who for who in CLIENTS if turns[who][-1].finished)]


def pose(drawn: Situation) -> Problem | None:
    steps = sum(map(len, drawn.before)) + SWEEPS * len(CLIENTS)
    if steps != KIND.difficulty.steps:
        return None
    turns = {who: list(_turns(drawn, who)) for who in CLIENTS}
    for who, its in turns.items():
        if Step(Act.RESET, who) in drawn.before[-1] and its[-1].result != ECONNRESET:
            return None  # The labs do not say what a reset does to unread bytes.
        if any(turn.result == "0" for turn in its[:-1]):
            return None  # A server would not read again.
    if not is_fair(lambda belief: _answers(drawn, belief), BELIEFS):
        return None

    def deeds(steps: Script, who: str) -> str:
        return ", then ".join(step.deed() for step in steps if step.who == who) or "nothing"

    rows = ((n, *(deeds(steps, who) for who in CLIENTS)) for n, steps in enumerate(drawn.before, 1))
    text = f"""\
An echo server has a nonblocking socket for each of the clients A, B and C. In a sweep, it calls
`recv` once on each socket, with room for {ROOM} bytes. If it then has unsent bytes for that client,
it calls `send`.

At first, nothing is unread and the server has no unsent bytes. But the sockets for
{" and ".join(drawn.full)} have **no room to send**, and get none, because those clients are not
reading just now. The other socket has plenty. What a client does arrives before the sweep begins.

{table(["Before sweep", *CLIENTS], rows)}

The result of a call is the number that it returns. If it fails, give the name of its error, and
not -1."""
    ask = "What is the result of `recv` for {} in sweeps 1, 2 and 3?"
    questions = [
        *(question(ask.format(who), Form.SEQUENCE, RESULTS) for who in CLIENTS),
        question(
            "From the results of its calls, which connections should the server close after "
            "sweep 3?",
            Form.SET,
            CLIENTS,
        ),
    ]
    results = (
        (who, *(turn.result for turn in its), its[-1].unsent, "yes" if its[-1].finished else "no")
        for who, its in turns.items()
    )
    working = f"""\
{table(["Client", "Sweep 1", "Sweep 2", "Sweep 3", "Unsent bytes", "Close?"], results)}

Each `send` to {" or ".join(drawn.full)} takes nothing, so those bytes stay unsent. A connection has
finished when it has failed, or when `recv` has returned 0 and no bytes are unsent."""
    blanks = answered(questions, lambda belief: _answers(drawn, belief), BELIEFS)
    return Problem(text, blanks, working, steps)


KIND = Kind(
    name="sweeps",
    title="Three sweeps",
    labs=("02",),
    difficulty=Difficulty(steps=15, blanks=4, traps=7),
    beliefs=BELIEFS,
    tested_against="the kernel, on nonblocking TCP sockets",
    draw=lambda random: pose(situation(random)),
)
KINDS = [KIND]
