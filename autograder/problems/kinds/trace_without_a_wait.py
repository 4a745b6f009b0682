"""Lab 02: from a trace, tell an iterative server, one with threads and a nonblocking one apart."""

from dataclasses import dataclass, replace
from random import Random

from autograder.problems.posing import all_differ, answered, numbered, question
from autograder.problems.problem import Difficulty, Form, Kind, Problem
from autograder.problems.server_traces import (
    ITERATIVE,
    SWEEP,
    THREADS,
    Trace,
    names,
    without_a_wait,
)
from autograder.problems.socket_script import Act, Script, Step, interleaved

MODELS = (ITERATIVE, THREADS, SWEEP)
CALLS = ("accept", "recv", "send", "close")
SHOWN = 5  # steps. The rest are asked about.
BELIEFS = {
    "one_thread": "You may be thinking that a server with one thread must be iterative. But with "
    "nonblocking sockets, one thread can have many clients at the same time.",
    "needs_threads": "You may be thinking that a server needs threads to have two clients at the "
    "same time. But here one thread makes every call, and does not sleep on any one socket.",
    "overlap_is_nonblocking": "You may be thinking that only a nonblocking server can have two "
    "clients at the same time. But here each client has its own thread, which can sleep alone.",
    "all_sleep": "You may be thinking that a blocking `recv` holds up the other clients. But it "
    "stops only the thread that called it.",
    "connect_is_accept": "You may be thinking that a client that has connected is being served. "
    "But it waits in the listen queue until the server calls `accept`.",
    "lost": "You may be thinking that bytes sent before `accept` are lost. But the kernel keeps "
    "them, and the first `recv` returns them.",
    "closes_itself": "You may be thinking that a socket goes away when its client leaves. But "
    "`recv` only returns 0. The server must still call `close`.",
}
# The model that a belief takes the server for, and the one whose calls it expects.
_MISTAKEN = {
    ("one_thread", SWEEP): (ITERATIVE, ITERATIVE),
    ("needs_threads", SWEEP): (THREADS, THREADS),
    ("overlap_is_nonblocking", THREADS): (SWEEP, SWEEP),
    ("all_sleep", THREADS): (THREADS, ITERATIVE),
    ("connect_is_accept", ITERATIVE): (SWEEP, SWEEP),
}
_EVIDENCE = {
    ITERATIVE: "{1} connects while {0} is being served, and is not accepted. So the server is "
    "iterative: it stays with one client until that client leaves.",
    THREADS: "One thread accepts, and another reads. So each client has a thread, and is served "
    "at once.",
    SWEEP: "One thread makes every call, yet it accepts {1} while {0} is still there. So it did "
    "not sleep in `recv`: it is nonblocking, and serves every client at once.",
}


@dataclass(frozen=True)
class Situation:
    model: str
    script: Script


def situation(random: Random) -> Situation:
    first, second, third = random.sample("ABC", 3)

    def send(who: str) -> Step:
        return Step(Act.SEND, who, random.randrange(10, 100, 10))

    stories = ([send(first)], [Step(Act.CONNECT, second), send(second)], [send(first)])
    shown = (Step(Act.CONNECT, first), *interleaved(random, stories))

    def ending(who: str) -> Step:
        last_words = replace(send(who), act=Act.SEND_AND_HALF_CLOSE)
        return random.choice([Step(Act.HALF_CLOSE, who), last_words])

    other = random.choice([send(second), Step(Act.CONNECT, third), ending(second)])
    asked = random.sample([ending(first), other], 2)
    return Situation(random.choice(MODELS), (*shown, *asked))


def _model_shown(trace: Trace) -> str:
    """For a trace in which two clients connect, and none leaves."""
    calls = [call for step in trace for call in step]
    if len({call.thread for call in calls}) > 1:
        return THREADS
    return SWEEP if sum(call.name == "accept" for call in calls) > 1 else ITERATIVE


def _answers(drawn: Situation, belief: str) -> list[str]:
    shown = _model_shown(list(without_a_wait(drawn.script[:SHOWN], drawn.model)))
    named, expected = _MISTAKEN.get((belief, shown), (shown, shown))
    return [named, *map(names, list(without_a_wait(drawn.script, expected, belief))[SHOWN:])]


def _listing(script: Script, trace: Trace) -> str:
    lines = []
    for step, calls in zip(script[:SHOWN], trace, strict=False):
        lines += [f"# {step.who} {step.deed()}", *(f"thread {e.thread}: {e}" for e in calls)]
    return "\n".join(["```", *lines, "```"])


def pose(drawn: Situation) -> Problem | None:
    asked = drawn.script[SHOWN:]
    if not all_differ(_answers(drawn, "")):
        return None
    trace = list(without_a_wait(drawn.script, drawn.model))
    text = f"""\
This is a trace of a correct echo server. It is iterative, or has a thread for each client, or is
nonblocking. The trace shows each `accept`, `recv`, `send` and `close` **when it returns**, but
leaves out those that fail with `EAGAIN`. A socket has its client's name. A `#` line is what a
client does, after the server has had time to do all that it can.

{_listing(drawn.script, trace)}

Then these two things happen. One `recv` can take all the bytes that are waiting, and one `send`
can send them back.

{numbered(f"{step.who} {step.deed()}." for step in asked)}"""
    ask = "Which calls does the trace show after {}? Give their names, or none."
    questions = [
        question("Which kind of server is it?", Form.CHOICE, MODELS),
        *(question(ask.format(f"event {n}"), Form.SEQUENCE, CALLS) for n in (1, 2)),
    ]
    clients = [step.who for step in drawn.script if step.act is Act.CONNECT]
    lines = (
        f"{step.who} {step.deed()}: "
        + (", ".join(f"`{e}`" for e in calls) or f"no call, as {step.who} is in the listen queue")
        for step, calls in zip(asked, trace[SHOWN:], strict=True)
    )
    working = f"{_EVIDENCE[drawn.model].format(*clients)}\n\n{numbered(lines)}"
    blanks = answered(questions, lambda belief: _answers(drawn, belief), BELIEFS)
    return Problem(text, blanks, working, steps=len(drawn.script))


KIND = Kind(
    name="trace_without_a_wait",
    title="Whose trace is this?",
    labs=("02",),
    difficulty=Difficulty(steps=7, blanks=3, traps=3),
    beliefs=BELIEFS,
    tested_against="traces of the reference solution's servers, under strace",
    draw=lambda random: pose(situation(random)),
)
KINDS = [KIND]
