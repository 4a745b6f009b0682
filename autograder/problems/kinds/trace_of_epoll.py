"""Lab 06: from a trace, tell a level-triggered server from an edge-triggered one."""

from dataclasses import dataclass
from random import Random

from autograder.problems.posing import answered, question
from autograder.problems.problem import Difficulty, Form, Kind, Problem
from autograder.problems.server_traces import CHUNK, EDGE, LEVEL, Call, Trace, names, with_epoll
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
    "level-triggered.",
    EDGE: "{0} is reported as writable, and stays so, yet the next wait sleeps until bytes arrive. "
    "So the socket is edge-triggered.",
}
_RULE = {
    LEVEL: "A level-triggered server can wait after each read, as the wait reports what is left.",
    EDGE: "An edge-triggered server must read until `EAGAIN`, or until it gets 0.",
}


@dataclass(frozen=True)
class Situation:
    model: str
    script: Script
    supposed: tuple[str, ...]  # the model to answer for, in each step that is asked about


def situation(random: Random) -> Situation:
    old, new = random.sample("AB", 2)
    large = [CHUNK + 100 * random.randint(1, 9) for _ in range(2)]
    sizes = random.sample([large[1], 100 * random.randint(1, 9)], 2)
    asked = (
        Step(random.choice([Act.SEND, Act.SEND_AND_HALF_CLOSE]), who, size)
        for who, size in zip(random.sample("AB", 2), sizes, strict=True)
    )
    before = (Step(Act.CONNECT, old), Step(Act.CONNECT, new), Step(Act.SEND, new, large[0]))
    models = [LEVEL, EDGE]
    return Situation(random.choice(models), (*before, *asked), tuple(random.sample(models, 2)))


def _model_shown(trace: Trace) -> str:
    """Only a level-triggered wait reports the same arrival twice."""
    return LEVEL if sum(call.name == "epoll_wait" for call in trace[SHOWN][-1]) > 1 else EDGE


def _asked_calls(drawn: Situation, belief: str = "") -> list[list[Call]]:
    return [
        list(with_epoll(drawn.script, model, belief))[at]
        for at, model in enumerate(drawn.supposed, SHOWN.stop)
    ]


def _answers(drawn: Situation, belief: str) -> list[str]:
    shown = _model_shown(list(with_epoll(drawn.script, drawn.model)))
    return [_MISTAKEN.get((belief, shown), shown), *map(names, _asked_calls(drawn, belief))]


def _listing(script: Script, trace: Trace) -> str:
    lines = []
    for step, calls in zip(script[SHOWN], trace[SHOWN], strict=True):
        lines += [f"# {step.who} {step.deed()}", *map(str, calls)]
    return "\n".join(["```", *lines, "```"])


def pose(drawn: Situation) -> Problem | None:
    script, trace = drawn.script, list(with_epoll(drawn.script, drawn.model))
    asked = script[SHOWN.stop :]
    if names(trace[SHOWN][-1]) in _answers(drawn, ""):
        return None  # That answer could be copied from the trace.
    text = f"""\
This is a trace of a correct echo server on epoll. It shows each call **when it returns**, and hides
the flags of `epoll_ctl`. A socket has its client's name, and {script[0].who} is already connected.
A `#` line is what a client does while the server sleeps. All its bytes arrive together.

{_listing(script, trace)}

Now think of two such servers, one level-triggered and one edge-triggered. Each `recv` has room for
{CHUNK:,} bytes, and one `send` sends them back. After that `send`, a server goes back to
`epoll_wait` if it is sure to miss nothing that way. If not, it calls `recv` again. Neither uses
`EPOLLRDHUP`, and their waits have no time limit. Each is asleep, with A and B connected and nothing
unread. Give the **names** of the calls that return, even with an error, in order, until the server
sleeps again. Leave out `epoll_ctl`."""
    events = [
        f"On the {model}-triggered server, {step.who} {step.deed()}."
        for model, step in zip(drawn.supposed, asked, strict=True)
    ]
    questions = [
        question(
            "In the trace, are the clients' sockets level- or edge-triggered?",
            Form.CHOICE,
            (LEVEL, EDGE),
        ),
        *(question(f"{event} Which calls return?", Form.SEQUENCE, CALLS) for event in events),
    ]
    lines = (
        f"- {_RULE[model]} So: {', '.join(f'`{call}`' for call in calls)}"
        for model, calls in zip(drawn.supposed, _asked_calls(drawn), strict=True)
    )
    working = "\n".join([_EVIDENCE[drawn.model].format(script[1].who), "", *lines])
    blanks = answered(questions, lambda belief: _answers(drawn, belief), BELIEFS)
    echoes = sum(call.name == "send" for calls in trace for call in calls)
    return Problem(text, blanks, working, steps=len(script) + echoes)


KIND = Kind(
    name="trace_of_epoll",
    title="Level or edge: whose trace is this?",
    labs=("06",),
    difficulty=Difficulty(steps=10, blanks=3, traps=3),
    beliefs=BELIEFS,
    tested_against="traces of the reference solution's servers, under strace",
    draw=lambda random: pose(situation(random)),
)
KINDS = [KIND]
