"""Lab 00: which number each new descriptor gets, and where an old number leads."""

from collections.abc import Iterator
from itertools import count
from random import Random

from autograder.problems.posing import answered, is_fair, numbered, question, table
from autograder.problems.problem import Difficulty, Form, Kind, Problem
from autograder.problems.socket_script import Act, Script, Step

CLIENTS, FIRST_FREE, NOBODY = "ABCDEFGHJ", 4, "nobody"
AT_FIRST = 6  # clients
BELIEFS = {
    "counts_up": "You may be thinking that each descriptor gets a number that was never used "
    "before. But the kernel gives out the lowest number that is free now.",
    "last_freed": "You may be thinking that the number that was closed last is used first. But "
    "the kernel gives out the lowest free number.",
    "client_frees": "You may be thinking that a number is free once the client has closed its "
    "end. But the server's descriptor stays open until the server itself closes it.",
    "remembers": "You may be thinking that a closed descriptor's number stays invalid. But it is "
    "only a number. It leads to whichever socket has that number now, and the call succeeds.",
}


def situation(random: Random) -> Script:
    steps = [Step(Act.ACCEPT, who) for who in CLIENTS[:AT_FIRST]]
    here, coming = list(CLIENTS[:AT_FIRST]), iter(CLIENTS[AT_FIRST:])
    acts = [Act.ACCEPT, Act.ACCEPT, Act.CLOSE, Act.CLOSE, Act.LEAVE]
    acts.append(random.choice([Act.CLOSE, Act.LEAVE]))
    for act in [Act.CLOSE, *random.sample(acts, len(acts)), Act.ACCEPT]:
        if act is Act.ACCEPT:
            here.append(next(coming))
        steps.append(Step(act, here[-1] if act is Act.ACCEPT else _any_of(random, here)))
    tables, heir = list(_tables(tuple(steps))), random.choice(CLIENTS[AT_FIRST:])
    [fd] = {fd for owners in tables for fd, who in owners.items() if who == heir}
    return (*steps, Step(Act.REPLY, tables[AT_FIRST - 1].get(fd, heir)))


def _any_of(random: Random, clients: list[str]) -> str:
    return clients.pop(random.randrange(len(clients)))


def _tables(script: Script, belief: str = "") -> Iterator[dict[int, str]]:
    """Whose socket each open descriptor is, after each step."""
    owners, freed = dict[int, str](), list[int]()
    for step in script:
        if step.act is Act.ACCEPT:
            taken = [*owners, *freed] if belief == "counts_up" else owners
            lowest = next(fd for fd in count(FIRST_FREE) if fd not in taken)
            owners[freed.pop() if belief == "last_freed" and freed else lowest] = step.who
        elif step.act is Act.CLOSE or (step.act is Act.LEAVE and belief == "client_frees"):
            freed += [fd for fd, who in owners.items() if who == step.who]
            del owners[freed[-1]]
        yield dict(owners)


def _answers(script: Script, belief: str) -> list[str]:
    tables = list(_tables(script, belief))
    numbers = {who: fd for owners in tables for fd, who in owners.items()}
    reached = NOBODY if belief == "remembers" else tables[-1].get(numbers[script[-1].who], NOBODY)
    return [*(str(numbers[who]) for who in CLIENTS[AT_FIRST:]), reached]


def _line(step: Step) -> str:
    return {
        Act.ACCEPT: f"The server accepts a new client, {step.who}.",
        Act.CLOSE: f"The server closes its socket for {step.who}.",
        Act.LEAVE: f"Client {step.who} closes its own socket. The server makes no call.",
        Act.REPLY: f"By mistake, the server sends a byte on the number that {step.who} had.",
    }[step.act]


def pose(script: Script) -> Problem | None:
    if script[-1].who not in CLIENTS[:AT_FIRST]:
        return None  # Its number is not an old one.
    if Step(Act.LEAVE, _answers(script, "")[-1]) in script:
        return None  # The byte would be sent to a client that has gone.
    if not is_fair(lambda belief: _answers(script, belief), BELIEFS):
        return None
    text = f"""\
A server has one thread. Its descriptors 0, 1 and 2 are the terminal, and 3 is its listening socket.
It accepts clients A, B, C, D, E and F, in that order. Then these things happen. It opens and closes
nothing else.

{numbered(map(_line, script[AT_FIRST:]))}"""
    questions = [
        *(question(f"Which descriptor does {c} get?", Form.NUMBER) for c in CLIENTS[AT_FIRST:]),
        question("Which client gets the byte?", Form.CHOICE, [*CLIENTS, NOBODY]),
    ]
    tables = list(_tables(script))[AT_FIRST - 1 : -1]
    numbers = range(FIRST_FREE, max(map(max, filter(None, tables))) + 1)
    rows = (
        (at or "at first", *(owners.get(fd, "free") for fd in numbers))
        for at, owners in enumerate(tables)
    )
    [stale] = [fd for fd, who in tables[0].items() if who == script[-1].who]
    working = f"""\
Each `accept` takes the lowest free number. Only the server's own `close` frees one.

{table(["After step", *map(str, numbers)], rows)}

The byte is sent on descriptor {stale}, so {tables[-1].get(stale, NOBODY)} gets it."""
    blanks = answered(questions, lambda belief: _answers(script, belief), BELIEFS)
    return Problem(text, blanks, working, steps=len(script))


KIND = Kind(
    name="descriptor_numbers",
    title="Descriptor numbers",
    labs=("00",),
    difficulty=Difficulty(steps=15, blanks=4, traps=4),
    beliefs=BELIEFS,
    tested_against="the kernel, in a process that accepts TCP connections",
    draw=lambda random: pose(situation(random)),
)
KINDS = [KIND]
