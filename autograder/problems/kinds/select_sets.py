"""Lab 03: what goes into select, and what it leaves in the sets."""

from dataclasses import dataclass
from random import Random

from autograder.problems.posing import answered, is_fair, listed, question, table
from autograder.problems.problem import Difficulty, Form, Kind, Problem
from autograder.problems.socket_model import socket_beliefs
from autograder.problems.socket_script import Act, Step
from autograder.problems.socket_states import COLUMNS, Watched, watched

FD_SETSIZE = 1024
BELIEFS = {
    "counts": "You may be thinking that the first argument is how many descriptors you watch. But "
    "it is how many bits to examine: the highest descriptor, plus one.",
    "highest": "You may be thinking that the first argument is the highest descriptor. But "
    "`select` examines only the bits below that argument, so you must add one.",
    "any_number": "You may be thinking that a set holds any 1,024 descriptors. But it has one bit "
    "for each number from 0 to 1,023. A higher number does not fit, however few you watch.",
    "sets_stay": "You may be thinking that a set still holds your question after the call. But "
    "`select` overwrites it with the answer, so you must fill it again before each call.",
    **socket_beliefs("needs_bytes", "out_needs_sending", "always_writable"),
}


@dataclass(frozen=True)
class Situation:
    sockets: tuple[Watched, ...]
    drained: int  # Between the calls, the server reads all from this descriptor,
    arrival: Step  # and then this happens.


def situation(random: Random) -> Situation:
    highest = [
        random.choice([*[random.randrange(30, 60)] * 3, 1023]),
        random.choice([1024, 1024, 1030, 1500]),
    ]
    numbers = [*random.sample(range(4, 30), 4), *highest]
    acts = [Act.SEND, None, random.choice([Act.HALF_CLOSE, Act.RESET])]
    acts += random.choices([Act.SEND, Act.HALF_CLOSE, Act.RESET, None], k=2)
    asked = [("IN",), ("IN", "OUT")]
    sockets = [
        watched(random, fd, random.choice(asked + [("OUT",)] * (at > 1 and act != Act.RESET)), act)
        for at, (fd, act) in enumerate(zip(random.sample(numbers[:5], 5), acts, strict=True))
    ]
    sockets.append(watched(random, numbers[-1], random.choice(asked), Act.SEND))
    arrival = Step(Act.SEND, str(sockets[1].fd), 10)
    return Situation(tuple(sorted(sockets, key=lambda each: each.fd)), sockets[0].fd, arrival)


def _answers(drawn: Situation, belief: str) -> list[str]:
    fitting = [each for each in drawn.sockets if each.fd < FD_SETSIZE or belief == "any_number"]
    sockets = {each.fd: each.socket(belief) for each in fitting}
    nfds = len(fitting) if belief == "counts" else max(sockets) + (belief != "highest")
    asked = {event: [e.fd for e in fitting if event in e.events] for event in ("IN", "OUT")}
    reads, writes = ([fd for fd in fds if sockets[fd].is_ready_for(e)] for e, fds in asked.items())
    sockets[drawn.drained].pieces.clear()
    sockets[int(drawn.arrival.who)].arrive(drawn.arrival)
    again = [fd for fd in (asked["IN"] if belief == "sets_stay" else reads) if sockets[fd].readable]
    return [str(nfds), listed(reads), listed(writes), listed(again)]


def pose(drawn: Situation) -> Problem | None:
    if not is_fair(lambda belief: _answers(drawn, belief), BELIEFS):
        return None
    names = {"IN": "read", "OUT": "write"}
    rows = (
        (each.fd, ", ".join(names[e] for e in each.events), *each.cells()) for each in drawn.sockets
    )
    text = f"""\
A Linux server has these six sockets. Each client's action has arrived, and the server has not read
anything since. It puts each descriptor into the sets shown, but leaves out any that an `fd_set`
cannot hold. Then it calls `select` on those sets, with a timeout of 0.

{table(["Descriptor", "Sets", *COLUMNS], rows)}

Next, the server reads all the bytes on {drawn.drained}, and 10 bytes arrive on {drawn.arrival.who}.
The server then makes the same call again, with the same two `fd_set` variables. It has not touched
them since the first call."""
    questions = [
        question("What is the smallest first argument that covers the sets?", Form.NUMBER),
        question("Which descriptors are in the read set after the first call?", Form.SET),
        question("Which are in the write set after the first call?", Form.SET),
        question("Which are in the read set after the second call?", Form.SET),
    ]
    blanks = answered(questions, lambda belief: _answers(drawn, belief), BELIEFS)
    top = drawn.sockets[-1].fd
    working = f"""\
- A set has bits 0 to 1023, so {top} {"fits" if top < FD_SETSIZE else "is left out"}. The highest
  descriptor in the sets, plus one, is {blanks[0].answer}.
- Bytes, a half-close and a reset each make a socket readable. That leaves in the read set:
  {blanks[1].answer}.
- Room to send makes a socket writable. That leaves in the write set: {blanks[2].answer}.
- The first call cleared the bit for {drawn.arrival.who}, so the second does not ask about it.
  Descriptor {drawn.drained} is now empty. That leaves: {blanks[3].answer}."""
    return Problem(text, blanks, working, steps=sum(len(each.events) for each in drawn.sockets))


KIND = Kind(
    name="select_sets",
    title="The sets of select",
    labs=("03",),
    difficulty=Difficulty(steps=9, blanks=4, traps=7),
    beliefs=BELIEFS,
    tested_against="the kernel's select, on TCP connections",
    draw=lambda random: pose(situation(random)),
)
KINDS = [KIND]
