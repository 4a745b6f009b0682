"""Lab 00: what each call returns after a half-close, and after a reset."""

from random import Random

from autograder.problems.problem import Difficulty, Kind, Problem
from autograder.problems.socket_model import socket_beliefs
from autograder.problems.socket_script import Script
from autograder.problems.stream_calls import pose_calls, script_of

BELIEFS = socket_beliefs("end_first", "closes_both", "reset_is_end", "error_stays")


def situation(random: Random) -> Script:
    """Only what lab 00 shows is here: a reset finds no unread bytes, and `recv` meets it first."""
    return script_of(random, random.choice(["shrw", "shwr"]), random.choice(["xrrw", "xrwr"]))


def pose(script: Script) -> Problem | None:
    return pose_calls(script, BELIEFS)


KIND = Kind(
    name="stream_endings",
    title="A half-close and a reset",
    labs=("00",),
    difficulty=Difficulty(steps=8, blanks=5, traps=4),
    beliefs=BELIEFS,
    tested_against="the kernel, on TCP connections",
    draw=lambda random: pose(situation(random)),
)
KINDS = [KIND]
