"""Lab 16: which operations queue a packet on a completion port, and what it says."""

from random import Random

from autograder.problems.posing import answered, is_fair, numbered, question
from autograder.problems.problem import NONE, Difficulty, Form, Kind, Problem
from autograder.problems.socket_script import Act, Script, Step, interleaved

CLIENTS = "ABCD"
ERROR = "error"
RESULTS = ("0", "100", "200", "300", ERROR, NONE)
BELIEFS = {
    "success_is_silent": "You may be thinking that a receive which succeeds at once has no packet. "
    "But every operation that begins gets one.",
    "failure_has_a_packet": "You may be thinking that every error comes in a packet, as it does "
    "with io_uring. But a call that fails at once never began, and has none.",
    "close_is_silent": "You may be thinking that closing a socket makes its receive go away. But a "
    "cancelled receive still gets a packet, and only then is its buffer yours again.",
    "cancel_wins": "You may be thinking that a cancel or a close always makes the packet an error. "
    "But a receive that has completed keeps its result.",
    "keeps_filling": "You may be thinking that a receive goes on collecting bytes until you take "
    "its packet. But it completes once, with the bytes that are there at that moment.",
}

# What happens to one connection. The server receives (r), sends (w), cancels (c) or closes (k). The
# client sends (s), half-closes (h) or resets (x).
_ACTS = {
    "r": Act.RECV,
    "w": Act.REPLY,
    "c": Act.CANCEL,
    "k": Act.CLOSE,
    "s": Act.SEND,
    "h": Act.HALF_CLOSE,
    "x": Act.RESET,
}
_STORIES = (
    ("sr", "srs", "hr", "src", "srk"),  # a success at once
    ("xw", "xwc", "xwk"),  # a failure at once; for a receive, Wine and Windows would differ
    ("rk", "rck", "rks"),  # closed in flight
    ("rssc", "rsck", "rssk", "rscs", "rsc", "rhc", "rhk"),  # ended too late
)


def situation(random: Random) -> Script:
    def step(letter: str, who: str) -> Step:
        sizes = {"s": [100, 200], "r": [300], "w": [100]}
        return Step(_ACTS[letter], who, random.choice(sizes.get(letter, [0])))

    stories = zip(random.sample(CLIENTS, len(CLIENTS)), map(random.choice, _STORIES), strict=True)
    return tuple(interleaved(random, [[step(e, who) for e in story] for who, story in stories]))


class _Operation:
    """The one operation on a connection. It is a send only after a reset."""

    def __init__(self, belief: str) -> None:
        self.belief = belief
        self.arrived = ""  # what a receive would find
        self.is_in_flight = False
        self.packet = NONE
        self.story: list[str] = []

    def take(self, number: int, step: Step) -> None:
        if step.is_by_client:
            self._arrive(number, step)
        elif step.act in {Act.RECV, Act.REPLY}:
            self._start(number)
        elif self.is_in_flight:
            self.is_in_flight = False
            is_silent = step.act is Act.CLOSE and self.belief == "close_is_silent"
            self.packet = NONE if is_silent else ERROR
            self.story.append(f"Step {number} cancels it, so its packet has an error.")
        elif self.packet not in {NONE, ERROR}:
            self.packet = ERROR if self.belief == "cancel_wins" else self.packet
            self.story.append(f"Step {number} is too late to change that.")

    def _arrive(self, number: int, step: Step) -> None:
        self.arrived = ERROR if step.act is Act.RESET else str(step.size)
        if self.is_in_flight:
            self.is_in_flight, self.packet = False, self.arrived
            self.story.append(f"It completes in step {number}, with {self.packet} bytes.")
        elif self.belief == "keeps_filling" and self.packet.isdecimal():
            self.packet = str(min(int(self.packet) + step.size, 300))

    def _start(self, number: int) -> None:
        if not self.arrived:
            self.is_in_flight = True
            self.story.append(f"It begins in step {number}, and finds nothing yet.")
        elif self.arrived == ERROR:
            self.packet = ERROR if self.belief == "failure_has_a_packet" else NONE
            self.story.append(f"It fails at once in step {number}, so it has no packet.")
        else:
            self.packet = NONE if self.belief == "success_is_silent" else self.arrived
            self.story.append(
                f"It succeeds at once in step {number}, with {self.arrived} bytes, and still "
                "queues a packet."
            )


def _operations(script: Script, belief: str = "") -> list[_Operation]:
    operations = {who: _Operation(belief) for who in CLIENTS}
    for number, step in enumerate(script, 1):
        operations[step.who].take(number, step)
    return list(operations.values())


def _answers(script: Script, belief: str) -> list[str]:
    return [each.packet for each in _operations(script, belief)]


def _line(step: Step) -> str:
    if step.is_by_client:
        return f"{step.who} {step.deed()}."
    return {
        Act.RECV: f"The server calls `WSARecv` for up to {step.size} bytes from {step.who}.",
        Act.REPLY: f"The server calls `WSASend` with {step.size} bytes for {step.who}.",
        Act.CANCEL: f"The server calls `CancelIoEx` on its socket for {step.who}.",
        Act.CLOSE: f"The server calls `closesocket` on its socket for {step.who}.",
    }[step.act]


def pose(script: Script) -> Problem | None:
    if len(script) != KIND.difficulty.steps:
        return None
    if not is_fair(lambda belief: _answers(script, belief), BELIEFS):
        return None
    text = f"""\
A Windows server has a socket for each of the clients A to D. All four are attached to one
completion port, with no special modes. Each operation has an `OVERLAPPED` of its own. Nothing is
unread at first. After each step, the kernel has time to do all that it can.

{numbered(map(_line, script))}

Now the server takes packets from the port for the first time. For each operation, give the number
of bytes in its packet, or {ERROR} if the packet has an error, or {NONE} if it has no packet."""
    questions = [question(f"The operation for {who}:", Form.CHOICE, RESULTS) for who in CLIENTS]
    blanks = answered(questions, lambda belief: _answers(script, belief), BELIEFS)
    stories = zip(CLIENTS, _operations(script), strict=True)
    working = "\n".join(f"- The operation for {who}: {' '.join(e.story)}" for who, e in stories)
    return Problem(text, blanks, working, steps=len(script))


KIND = Kind(
    name="packets",
    title="Packets on a completion port",
    labs=("16",),
    difficulty=Difficulty(steps=12, blanks=4, traps=5),
    beliefs=BELIEFS,
    tested_against="Wine's completion ports, on TCP connections",
    draw=lambda random: pose(situation(random)),
)
KINDS = [KIND]
