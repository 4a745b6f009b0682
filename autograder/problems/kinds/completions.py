"""Lab 08: which receives on a ring complete, and with what result."""

from collections import defaultdict
from random import Random

from autograder.problems.posing import answered, is_fair, numbered, question
from autograder.problems.problem import NONE, Difficulty, Form, Kind, Problem
from autograder.problems.socket_model import EAGAIN, Socket, socket_beliefs
from autograder.problems.socket_script import Act, Script, Step, interleaved

CLIENTS = "ABCD"
RESULTS = ("0", "100", "200", "300", "-EAGAIN", "-ECANCELED", "-ECONNRESET", NONE)
BELIEFS = {
    "eagain": "You may be thinking that a receive on an empty socket completes with `-EAGAIN`. But "
    "it stays in flight until there is something to report.",
    "starts_queued": "You may be thinking that a request starts as soon as it is queued. But the "
    "kernel does not look at it until it is submitted.",
    "close_cancels": "You may be thinking that `close` ends a receive that is in flight. But the "
    "ring has its own reference to the socket, so the receive goes on.",
    "cancel_wins": "You may be thinking that a cancel always makes the result `-ECANCELED`. But a "
    "receive that has completed keeps its result.",
    "cancel_silent": "You may be thinking that a cancelled receive just goes away. But it always "
    "completes, and only then is its buffer yours again.",
    "keeps_filling": "You may be thinking that a receive goes on collecting bytes until you look "
    "at it. But it completes once, with the bytes that are there at that moment.",
    **socket_beliefs("fills", "reset_is_end"),
}

# What happens to one connection before, between and after the two submits. The server queues a
# receive (r) or a cancel (c), or closes (k). The client sends (s), half-closes (h) or resets (x).
_ACTS = {
    "r": Act.RECV,
    "c": Act.CANCEL,
    "k": Act.CLOSE,
    "s": Act.SEND,
    "h": Act.HALF_CLOSE,
    "x": Act.RESET,
}
_STORIES = (
    ("r|c|s", "r|c|", "|rc|s", "|rc|", "r|c|h"),  # a cancel in time
    ("r|cs|s", "r|css|", "r|sc|s", "sr|c|s", "rs|cs|", "r||css"),  # one that is too late
    ("r|k|s", "r|ks|", "|r|ks", "r|k|", "|r|k", "r|k|h", "r|kh|"),
    ("r||x", "|xr|", "r|x|", "|rx|", "x|r|"),
)


def situation(random: Random) -> Script:
    def step(letter: str, who: str) -> Step:
        sizes = {"s": [100, 200], "r": [200, 300, 300]}
        return Step(_ACTS[letter], who, random.choice(sizes.get(letter, [0])))

    stories = zip(random.sample(CLIENTS, len(CLIENTS)), map(random.choice, _STORIES), strict=True)
    parts = [[[step(e, who) for e in part] for part in story.split("|")] for who, story in stories]
    first, second, third = (interleaved(random, each) for each in zip(*parts, strict=True))
    return (*first, Step(Act.SUBMIT), *second, Step(Act.SUBMIT), *third)


class _Receive:
    """The one receive on a connection."""

    def __init__(self, belief: str) -> None:
        self.belief, self.socket = belief, Socket(belief)
        self.queued: list[Step] = []
        self.size = 0  # once it is submitted
        self.result = ""
        self.story: list[str] = []

    def take(self, number: int, step: Step) -> None:
        if step.is_by_client:
            self.socket.arrive(step)
            if self.belief == "keeps_filling" and self.result.isdecimal():
                self.result = str(min(int(self.result) + step.size, self.size))
            self._try(number)
        elif step.act is Act.CLOSE:
            if self.belief == "close_cancels":
                self.result = self.result or "-ECANCELED"
            self.story.append(f"The close in step {number} does not end it.")
        elif step.act is not Act.SUBMIT:
            self.queued.append(step)
        while self.queued and (step.act is Act.SUBMIT or self.belief == "starts_queued"):
            self._submit(number, self.queued.pop(0))

    def _submit(self, number: int, request: Step) -> None:
        if request.act is Act.RECV:
            self.size = request.size
            self.story.append(f"Step {number} submits it.")
            self._try(number)
        elif self.result and self.belief != "cancel_wins":
            self.story.append(f"The cancel is submitted in step {number}, which is too late.")
        else:
            self.result = NONE if self.belief == "cancel_silent" else "-ECANCELED"
            self.story.append(f"Step {number} submits the cancel, which ends it.")

    def _try(self, number: int) -> None:
        if not self.size or self.result:
            return
        found, result = self.socket.state(), self.socket.recv(self.size)
        if result != EAGAIN or self.belief == "eagain":
            self.result = result if result.isdecimal() else f"-{result}"
            self.story.append(f"In step {number} it finds {found}, and completes.")

    def told(self) -> str:
        if not self.size:
            return "It is never submitted, so it has no completion."
        ending = f"`res` is {self.result}." if self.result else "It is still in flight."
        return " ".join([*self.story, ending])


def _receives(script: Script, belief: str = "") -> list[_Receive]:
    receives = defaultdict[str, _Receive](lambda: _Receive(belief))
    for number, step in enumerate(script, 1):
        for who in step.who or CLIENTS:
            receives[who].take(number, step)
    return [receives[who] for who in CLIENTS]


def _answers(script: Script, belief: str) -> list[str]:
    return [each.result or NONE for each in _receives(script, belief)]


def _line(step: Step) -> str:
    if step.is_by_client:
        return f"{step.who} {step.deed()}."
    return {
        Act.RECV: f"The server queues a receive of up to {step.size} bytes from {step.who}.",
        Act.CANCEL: f"The server queues a cancel of the receive from {step.who}.",
        Act.CLOSE: f"The server calls `close` on its socket for {step.who}.",
        Act.SUBMIT: "The server calls **`io_uring_submit`**.",
    }[step.act]


def pose(script: Script) -> Problem | None:
    if len(script) != KIND.difficulty.steps:
        return None
    if not is_fair(lambda belief: _answers(script, belief), BELIEFS):
        return None
    text = f"""\
A server has a ring, which it made with no flags, and a blocking socket for each of the clients A to
D. Nothing is unread at first. After each step, the kernel has time to do all that it can.

{numbered(map(_line, script))}

Now the server looks at the completion queue for the first time, and submits nothing more. Give the
`res` of each receive's completion, or {NONE} if it has no completion."""
    questions = [question(f"The receive from {who}:", Form.CHOICE, RESULTS) for who in CLIENTS]
    blanks = answered(questions, lambda belief: _answers(script, belief), BELIEFS)
    stories = zip(CLIENTS, _receives(script), strict=True)
    working = "\n".join(f"- The receive from {who}: {each.told()}" for who, each in stories)
    return Problem(text, blanks, working, steps=len(script))


KIND = Kind(
    name="completions",
    title="Completions on a ring",
    labs=("08",),
    difficulty=Difficulty(steps=13, blanks=4, traps=8),
    beliefs=BELIEFS,
    tested_against="the kernel's io_uring, on TCP connections",
    draw=lambda random: pose(situation(random)),
)
KINDS = [KIND]
