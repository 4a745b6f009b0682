"""Lab 00: what each `recv` returns, on a stream of bytes."""

from random import Random

from autograder.problems.problem import Difficulty, Kind, Problem
from autograder.problems.socket_model import socket_beliefs
from autograder.problems.socket_script import Script
from autograder.problems.stream_calls import pose_calls, results, script_of

BELIEFS = socket_beliefs("messages", "fills", "discards", "end_first", "zero_is_empty")


def situation(random: Random) -> Script:
    return script_of(random, "shrr", random.choice(["ssrrr", "rssrr"]))


def pose(script: Script) -> Problem | None:
    return pose_calls(script, BELIEFS) if "0" in results(script) else None


KIND = Kind(
    name="byte_stream",
    title="A stream of bytes",
    labs=("00",),
    difficulty=Difficulty(steps=9, blanks=5, traps=5),
    beliefs=BELIEFS,
    tested_against="the kernel, on TCP connections",
    draw=lambda random: pose(situation(random)),
)
KINDS = [KIND]
