"""Problems that ask what each blocking `recv` and `send` returns, on two connections."""

from collections.abc import Collection, Iterator
from random import Random

from autograder.problems.posing import answered, is_fair, numbered, question, table
from autograder.problems.problem import Form, Problem
from autograder.problems.socket_model import EAGAIN, ECONNRESET, EPIPE, Socket
from autograder.problems.socket_script import Act, Script, Step, interleaved

WAITS = "waits"
RESULTS = ("0", "100", "200", "300", "400", ECONNRESET, EPIPE, WAITS)

# The client sends (s), half-closes (h) or resets (x). The server receives (r) or writes (w).
_ACTS = {"s": Act.SEND, "h": Act.HALF_CLOSE, "x": Act.RESET, "r": Act.RECV, "w": Act.REPLY}
_SIZES = {"s": [100, 200, 300], "r": [200, 300, 400], "w": [100, 200, 300, 400]}


def script_of(random: Random, one: str, other: str) -> Script:
    """From two stories. The first starts two steps ahead, so that its calls are not mostly last."""
    ahead, behind = (
        [Step(_ACTS[each], who, random.choice(_SIZES.get(each, [0]))) for each in story]
        for who, story in zip(random.sample("AB", 2), (one, other), strict=True)
    )
    return (*ahead[:2], *interleaved(random, [ahead[2:], behind]))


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


def results(script: Script, belief: str = "") -> list[str]:
    return [result for _, _, result in _calls(script, belief)]


def _call(step: Step) -> str:
    if step.act is Act.RECV:
        return f"`recv({step.who.lower()}, buffer, {step.size}, 0)`"
    return f"`send({step.who.lower()}, buffer, {step.size}, MSG_NOSIGNAL)`"


def pose_calls(script: Script, beliefs: Collection[str]) -> Problem | None:
    if not is_fair(lambda belief: results(script, belief), beliefs):
        return None
    calls = list(_calls(script))
    lines = (
        f"{step.who} {step.deed()}." if step.is_by_client else f"The server calls {_call(step)}."
        for step in script
    )
    text = f"""\
A Linux server has accepted clients A and B. Its sockets for them, `a` and `b`, are blocking, and
have plenty of room to send. Whatever a client does arrives before the next step. Nothing else
happens. For each call, give the number that it returns. If it fails, give the name of its error,
and not -1. If it would wait, say so, and go on as if the server had not made that call.

{numbered(lines)}"""
    questions = [
        question(f"What is the result of step {number}?", Form.CHOICE, RESULTS)
        for number, _, _ in calls
    ]
    rows = ((number, _call(script[number - 1]), held, result) for number, held, result in calls)
    working = table(["Step", "Call", "The socket holds", "Result"], rows)
    blanks = answered(questions, lambda belief: results(script, belief), beliefs)
    return Problem(text, blanks, working, steps=len(script))
