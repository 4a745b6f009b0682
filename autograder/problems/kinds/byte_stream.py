"""Lab 00: what each call returns, on a stream of bytes that ends."""

from collections.abc import Iterator
from random import Random

from autograder.problems.posing import answered, numbered, question, table
from autograder.problems.problem import Difficulty, Form, Kind, Problem
from autograder.problems.socket_model import EAGAIN, ECONNRESET, EPIPE, Socket, socket_beliefs
from autograder.problems.socket_script import Act, Script, Step, interleaved

WAITS = "waits"
RESULTS = ("0", "100", "200", "300", "400", ECONNRESET, EPIPE, WAITS)
BELIEFS = socket_beliefs(
    "messages",
    "fills",
    "discards",
    "end_first",
    "zero_is_empty",
    "closes_both",
    "reset_is_end",
    "error_stays",
)

# The client sends (s), half-closes (h) or resets (x). The server receives (r) or writes (w).
# Only what lab 00 shows is here: a reset finds no unread bytes, and a `recv` meets it first.
_ACTS = {"s": Act.SEND, "h": Act.HALF_CLOSE, "x": Act.RESET, "r": Act.RECV, "w": Act.REPLY}
_LONG = ("ssrhrr", "sshrrr", "ssrhrw", "sshrwr", "srsshrr", "ssrsrr", "ssrrsr")
_SHORT = ("xrr", "xrw", "srxr", "ssrr", "shrw", "shrr")


def situation(random: Random) -> Script:
    def step(letter: str, who: str) -> Step:
        sizes = {"s": [100, 200, 300], "r": [200, 300, 400], "w": [100, 200]}
        return Step(_ACTS[letter], who, random.choice(sizes.get(letter, [0])))

    stories = zip(random.sample("AB", 2), map(random.choice, (_LONG, _SHORT)), strict=True)
    return interleaved(random, ([step(each, who) for each in story] for who, story in stories))


def _calls(script: Script, belief: str = "") -> Iterator[tuple[int, str, str]]:
    """Each call's step number, what its socket held, and its result."""
    sockets = {who: Socket(belief) for who in "AB"}
    for number, step in enumerate(script, 1):
        socket = sockets[step.who]
        if step.is_by_client:
            socket.arrive(step)
            continue
        held = socket.state()
        result = socket.recv(step.size) if step.act is Act.RECV else socket.send(step.size)
        yield number, held, WAITS if result == EAGAIN else result


def _call(step: Step) -> str:
    if step.act is Act.RECV:
        return f"`recv({step.who.lower()}, buffer, {step.size}, 0)`"
    return f"`send({step.who.lower()}, buffer, {step.size}, MSG_NOSIGNAL)`"


def _leaves_bytes_at_a_reset(script: Script) -> bool:
    return any(
        held.startswith("a reset") and result.isdecimal() and result != "0"
        for _, held, result in _calls(script)
    )


def pose(script: Script) -> Problem | None:
    calls = list(_calls(script))
    if any(result == WAITS for _, _, result in calls[:-1]) or _leaves_bytes_at_a_reset(script):
        return None
    lines = (
        f"{step.who} {step.deed()}." if step.is_by_client else f"The server calls {_call(step)}."
        for step in script
    )
    text = f"""\
A Linux server has accepted clients A and B. Its sockets for them, `a` and `b`, are blocking, and
have plenty of room to send. Whatever a client does arrives before the next step. Nothing else
happens. For each call, give the number that it returns, or its error, or say that it waits.

{numbered(lines)}"""
    questions = [
        question(f"What is the result of step {number}?", Form.CHOICE, RESULTS)
        for number, _, _ in calls
    ]
    rows = ((number, _call(script[number - 1]), held, result) for number, held, result in calls)
    working = table(["Step", "Call", "The socket holds", "Result"], rows)
    blanks = answered(questions, lambda belief: [c[-1] for c in _calls(script, belief)], BELIEFS)
    return Problem(text, blanks, working, steps=len(script))


KIND = Kind(
    name="byte_stream",
    title="A stream of bytes",
    labs=("00",),
    difficulty=Difficulty(steps=10, blanks=5, traps=5),
    beliefs=BELIEFS,
    tested_against="the kernel, on TCP connections",
    draw=lambda random: pose(situation(random)),
)
KINDS = [KIND]
