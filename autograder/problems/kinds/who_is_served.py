"""Lab 01: who gets an echo from an iterative server, and from one with threads."""

from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

from autograder.problems.posing import answered, is_fair, listed, numbered, question, table
from autograder.problems.problem import Difficulty, Form, Kind, Problem
from autograder.problems.socket_script import Act, Script, Step, interleaved

CLIENTS = "ABCDE"
EARLY = 8  # The first questions are about the moment after this step.
BELIEFS = {
    "lost": "You may be thinking that bytes sent before `accept` are lost. But the kernel keeps "
    "them in the socket's buffer, and the server reads them when that client's turn comes.",
    "one_echo": "You may be thinking that an iterative server goes on to the next client after "
    "one echo. But it calls `recv` again, and stays with that client until the client leaves.",
    "skips_idle": "You may be thinking that the server passes over a client that has sent nothing. "
    "But `accept` takes that client all the same, and `recv` then sleeps on its socket.",
    "newest_first": "You may be thinking that `accept` takes the newest connection. But the "
    "listen queue is first in, first out.",
    "all_sleep": "You may be thinking that a blocking `recv` stops the whole server. But it stops "
    "only the thread that called it. Each of the other clients has its own thread.",
}


@dataclass(frozen=True)
class Moment:
    present: tuple[str, ...]  # in the order in which the iterative server serves them
    echoed: tuple[str, ...]


def situation(random: Random) -> Script:
    acts = {"c": Act.CONNECT, "s": Act.SEND, "l": Act.LEAVE}
    stories = ("csl", "csl", "cs", "cs", random.choice(["c", "cl", "cs"]))
    named = zip(random.sample(CLIENTS, len(CLIENTS)), stories, strict=True)
    return interleaved(
        random, ([Step(acts[each], who, int(each == "s")) for each in its] for who, its in named)
    )


def _moments(script: Script, *, threads: bool, belief: str = "") -> Iterator[Moment]:
    present, unread, echoed = list[str](), set[str](), set[str]()
    for step in script:
        if step.act is Act.CONNECT:
            present.insert(1 if belief == "newest_first" else len(present), step.who)
        elif step.act is Act.LEAVE:
            present.remove(step.who)
        elif threads or belief != "lost" or step.who == present[0]:
            unread.add(step.who)
        if threads and belief != "all_sleep":
            echoed |= unread
        for who in present:
            if who in unread:
                echoed.add(who)
            if belief != ("one_echo" if who in echoed else "skips_idle"):
                break
        yield Moment(tuple(present), tuple(sorted(echoed)))


def _answers(script: Script, belief: str) -> list[str]:
    iterative = list(_moments(script, threads=False, belief=belief))
    threads = list(_moments(script, threads=True, belief=belief))
    return [listed(e.echoed) for e in (iterative[EARLY - 1], iterative[-1], threads[EARLY - 1])]


def _line(step: Step) -> str:
    return f"{step.who} {'sends a line' if step.act is Act.SEND else step.deed()}"


def _queue(so_far: Script, moment: Moment) -> str:
    """A client that closes its socket stays in the queue until the server accepts it."""
    arrived = [step.who for step in so_far if step.act is Act.CONNECT]
    behind = arrived[arrived.index(moment.present[0]) + 1 :] if moment.present else []
    return listed(who if who in moment.present else f"{who} (closed)" for who in behind)


def pose(script: Script) -> Problem | None:
    moments = list(_moments(script, threads=False))
    for at, step in enumerate(script):
        has_sent = Step(Act.SEND, step.who, 1) in script
        if step.act is Act.LEAVE and has_sent and step.who not in moments[at].echoed:
            return None  # Its echo would be sent after it had gone.
    if not is_fair(lambda belief: _answers(script, belief), BELIEFS):
        return None
    text = f"""\
Five clients use an echo server whose sockets are blocking. Its listen queue has room for all of
them. After each step, the server has time to do all that it can. Nothing else happens.

{numbered(f"{_line(step)}." for step in script)}

In your answers, count a client that had its echo and then left."""
    asks = (
        f"The server is iterative. Who has had an echo after step {EARLY}?",
        f"The server is iterative. Who has had an echo after step {len(script)}?",
        f"The server has a thread for each client. Who has had an echo after step {EARLY}?",
    )
    rows = (
        (f"{n}. {_line(step)}", listed(e.present[:1]), _queue(script[:n], e), listed(e.echoed))
        for n, (step, e) in enumerate(zip(script, moments, strict=True), 1)
    )
    working = f"""\
The iterative server stays with one client until that client leaves:

{table(["After step", "Serving", "Listen queue", "Have had an echo"], rows)}

With a thread for each client, a client has its echo as soon as it has sent its line."""
    questions = [question(ask, Form.SET, CLIENTS) for ask in asks]
    blanks = answered(questions, lambda belief: _answers(script, belief), BELIEFS)
    return Problem(text, blanks, working, steps=len(script))


KIND = Kind(
    name="who_is_served",
    title="Who gets an echo?",
    labs=("01",),
    difficulty=Difficulty(steps=12, blanks=3, traps=5),
    beliefs=BELIEFS,
    tested_against="the reference solution's iterative server, and its server with threads",
    draw=lambda random: pose(situation(random)),
)
KINDS = [KIND]
