"""Lab 06: from a trace, tell a level-triggered server from an edge-triggered one."""

from dataclasses import dataclass
from random import Random

from autograder.problems.posing import answered, numbered, question
from autograder.problems.problem import Difficulty, Form, Kind, Problem
from autograder.problems.server_traces import CHUNK, EDGE, LEVEL, Trace, names, with_epoll
from autograder.problems.socket_script import Act, Script, Step

CALLS = ("epoll_wait", "recv", "send", "close")
SHOWN = slice(1, 3)  # of the steps. One comes before the trace, and the rest are asked about.
BELIEFS = {
    "eagain_is_edge": "You may be thinking that only an edge-triggered server repeats a call until "
    "`EAGAIN`. But any server may. Look at what the waits report when nothing new has happened.",
    "must_drain": "You may be thinking that every epoll server must read until `EAGAIN`. But a "
    "level-triggered wait reports what is left, so it is safe to wait after one read.",
    "reports_once": "You may be thinking that a socket that is reported twice must be "
    "level-triggered. But here the second report is for new bytes, which make a new edge.",
    "short_read": "You may be thinking that a short read shows that nothing is left. But the end "
    "of the stream may have come with the same edge, and only another `recv` would find it.",
}
_MISTAKEN = {("eagain_is_edge", LEVEL): EDGE, ("reports_once", EDGE): LEVEL}
_EVIDENCE = {
    LEVEL: "The last wait reports {0} again, though nothing new has arrived. So the socket is "
    "level-triggered. The server can wait after each read, since the wait reports what is left.",
    EDGE: "{0} is reported as writable, and stays so, yet the next wait sleeps until bytes arrive. "
    "So the socket is edge-triggered. The server must read until `EAGAIN`, or until it gets 0.",
}


@dataclass(frozen=True)
class Situation:
    model: str
    script: Script


def situation(random: Random) -> Situation:
    old, new = random.sample("AB", 2)
    large = [CHUNK + 100 * random.randint(1, 9) for _ in range(2)]
    sizes = random.sample([large[1], 100 * random.randint(1, 9)], 2)
    asked = (
        Step(random.choice([Act.SEND, Act.SEND_AND_HALF_CLOSE]), who, size)
        for who, size in zip(random.sample("AB", 2), sizes, strict=True)
    )
    before = (Step(Act.CONNECT, old), Step(Act.CONNECT, new), Step(Act.SEND, new, large[0]))
    return Situation(random.choice([LEVEL, EDGE]), (*before, *asked))


def _model_shown(trace: Trace) -> str:
    """Only a level-triggered wait reports the same arrival twice."""
    return LEVEL if sum(call.name == "epoll_wait" for call in trace[SHOWN][-1]) > 1 else EDGE


def _answers(drawn: Situation, belief: str) -> list[str]:
    shown = _model_shown(list(with_epoll(drawn.script, drawn.model)))
    named = _MISTAKEN.get((belief, shown), shown)
    return [named, *map(names, list(with_epoll(drawn.script, named, belief))[SHOWN.stop :])]


def _listing(script: Script, trace: Trace) -> str:
    lines = []
    for step, calls in zip(script[SHOWN], trace[SHOWN], strict=True):
        lines += [f"# {step.who} {step.deed()}", *map(str, calls)]
    return "\n".join(["```", *lines, "```"])


def pose(drawn: Situation) -> Problem | None:
    script, trace = drawn.script, list(with_epoll(drawn.script, drawn.model))
    asked = script[SHOWN.stop :]
    if all(step.act is Act.SEND for step in asked):
        return None  # Both answers could be copied from the trace.
    text = f"""\
This is a trace of a correct echo server on epoll. It shows each call **when it returns**, and hides
the flags of `epoll_ctl`. A socket has its client's name, and {script[0].who} is already connected.
A `#` line is what a client does while the server sleeps. All its bytes arrive together.

{_listing(script, trace)}

Each `recv` has room for {CHUNK:,} bytes, and one `send` sends them back. After that `send`, the
server goes back to `epoll_wait` if it is sure to miss nothing that way. If not, it calls `recv`
again. It does not use `EPOLLRDHUP`, and its waits have no time limit. Next, two things happen.

{numbered(f"{step.who} {step.deed()}." for step in asked)}"""
    ask = "Which calls return after event {}, until the server sleeps? Leave out `epoll_ctl`."
    questions = [
        question("Are the clients' sockets level- or edge-triggered?", Form.CHOICE, (LEVEL, EDGE)),
        *(question(ask.format(number), Form.SEQUENCE, CALLS) for number in (1, 2)),
    ]
    lines = (", ".join(f"`{call}`" for call in calls) for calls in trace[SHOWN.stop :])
    working = f"{_EVIDENCE[drawn.model].format(script[1].who)}\n\n{numbered(lines)}"
    blanks = answered(questions, lambda belief: _answers(drawn, belief), BELIEFS)
    echoes = sum(call.name == "send" for calls in trace for call in calls)
    return Problem(text, blanks, working, steps=len(script) + echoes)


KIND = Kind(
    name="trace_of_epoll",
    title="Level or edge: whose trace is this?",
    labs=("06",),
    difficulty=Difficulty(steps=10, blanks=3, traps=2),
    beliefs=BELIEFS,
    tested_against="traces of the reference solution's servers, under strace",
    draw=lambda random: pose(situation(random)),
)
KINDS = [KIND]
