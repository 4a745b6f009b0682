"""Lab 04: what poll writes into its array."""

from random import Random

from autograder.problems.posing import answered, is_fair, listed, question, table
from autograder.problems.problem import Difficulty, Form, Kind, Problem
from autograder.problems.socket_model import socket_beliefs
from autograder.problems.socket_script import Act
from autograder.problems.socket_states import COLUMNS, Watched, watched

ENTRIES, ASKED = 6, 4  # The first few entries each have a blank.
_KEPT = {3: 1.0, 4: 0.3, 5: 0.35}  # the share of draws, by what poll returns
FLAGS = ("POLLIN", "POLLOUT", "POLLERR", "POLLHUP")
BELIEFS = {
    "only_asked": "You may be thinking that `poll` reports only what is in `events`. But it always "
    "reports `POLLERR` and `POLLHUP`, and a reset causes both.",
    "all_reported": "You may be thinking that `revents` shows all that is true of the socket. But "
    "`POLLIN` and `POLLOUT` are reported only if they are in `events`.",
    "half_is_hup": "You may be thinking that a half-close is a hang-up. But `POLLHUP` means that "
    "both directions are closed. A half-close only makes the socket readable.",
    "counts_flags": "You may be thinking that `poll` counts events. But it returns the number of "
    "entries whose `revents` is not 0.",
    **socket_beliefs("needs_bytes", "out_needs_sending", "always_writable"),
}

type Situation = tuple[Watched, ...]


def situation(random: Random) -> Situation | None:
    acts = random.sample([Act.RESET, Act.HALF_CLOSE, Act.SEND, None], ASKED)
    acts += random.choices([Act.SEND, None], k=ENTRIES - ASKED)
    numbers = random.sample([*range(4, 20), 1024, 1500, 2000], ENTRIES)
    usual = [("IN",), ("OUT",), ("IN", "OUT")]
    # Lab 04 does not say whether a socket that was reset is writable.
    entries = tuple(
        watched(random, fd, random.choice([(), ("IN",)] if act is Act.RESET else usual), act)
        for fd, act in zip(numbers, acts, strict=True)
    )
    # Left to chance, the count would mostly be the same. It is never that of all the entries.
    count = sum(bool(_revents(each)) for each in entries)
    return entries if random.random() < _KEPT.get(count, 0) else None


def _revents(entry: Watched, belief: str = "") -> list[str]:
    socket = entry.socket(belief)
    asked = ("IN", "OUT") if belief == "all_reported" else entry.events
    flags = [f"POLL{event}" for event in asked if socket.is_ready_for(event)]
    if socket.reset and belief != "only_asked":
        flags += ["POLLERR", "POLLHUP"]
    return flags + ["POLLHUP"] * (socket.half_closed and belief == "half_is_hup")


def _answers(entries: Situation, belief: str) -> list[str]:
    revents = [_revents(each, belief) for each in entries]
    returned = sum(len(each) if belief == "counts_flags" else bool(each) for each in revents)
    return [*map(listed, revents[:ASKED]), str(returned)]


def _events(entry: Watched) -> str:
    return ", ".join(f"POLL{event}" for event in entry.events) or "0"


def pose(entries: Situation) -> Problem | None:
    steps = sum(len(each.events) for each in entries)
    if steps != KIND.difficulty.steps:
        return None
    if not is_fair(lambda belief: _answers(entries, belief), BELIEFS):
        return None
    rows = ((each.fd, _events(each), *each.cells()) for each in entries)
    text = f"""\
A Linux server calls `poll` with this array of TCP sockets, and a timeout of 0. Each client's action
has arrived, and the server has made no call on the socket since.

{table(["`fd`", "`events`", *COLUMNS], rows)}"""
    questions = [
        *(
            question(f"Which flags are in `revents` for descriptor {each.fd}?", Form.SET, FLAGS)
            for each in entries[:ASKED]
        ),
        question("What does `poll` return?", Form.NUMBER),
    ]
    truths = (
        (each.fd, listed(_revents(each, "all_reported")), listed(_revents(each)))
        for each in entries
    )
    blanks = answered(questions, lambda belief: _answers(entries, belief), BELIEFS)
    working = f"""\
`POLLIN` and `POLLOUT` are reported only if they were asked for. `POLLERR` and `POLLHUP` always are.

{table(["`fd`", "True of the socket", "`revents`"], truths)}

`poll` returns the number of entries that have any flag, which is {blanks[-1].answer}."""
    return Problem(text, blanks, working, steps)


KIND = Kind(
    name="poll_array",
    title="The array of poll",
    labs=("04",),
    difficulty=Difficulty(steps=7, blanks=5, traps=7),
    beliefs=BELIEFS,
    tested_against="the kernel's poll, on TCP connections",
    draw=lambda random: pose(drawn) if (drawn := situation(random)) else None,
)
KINDS = [KIND]
