"""Compares a kind's answers with those of the real mechanism.

The kind's module has `situation(random)`, `pose(situation)` and `KIND`. Set PROBLEM_SEEDS to
compare more problems than usual.
"""

import os
import pickle
import subprocess
import sys
from random import Random

from autograder.paths import ROOT

SEEDS = int(os.environ.get("PROBLEM_SEEDS", "40"))
_CHILD = """
import pickle, resource, sys
resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
play, situations = pickle.load(sys.stdin.buffer)
pickle.dump([play(each) for each in situations], sys.stdout.buffer)
"""


def drawn(module, seed):
    """The problem that the kind gives for this seed, and its situation."""
    problem, random = module.KIND.problem(Random(seed)), Random(seed)
    while (situation := module.situation(random)) is None or module.pose(situation) != problem:
        pass
    return situation, problem


def compare(module, play, *, in_child=False, share=1):
    """`play` gives a situation's real answers. A child has one thread and three descriptors."""
    situations, problems = zip(
        *(drawn(module, seed) for seed in range(int(SEEDS * share))), strict=True
    )
    results = _in_child(play, situations) if in_child else map(play, situations)
    expect_agreement(module.KIND, problems, results)


def expect_agreement(kind, problems, results):
    """The real mechanism gives each problem's answers, and refutes each wrong belief."""
    refuted = set()
    for problem, answers in zip(problems, results, strict=True):
        for blank, real in zip(problem.blanks, map(str, answers), strict=True):
            assert blank.is_right(real), f"{problem.text}\n{blank.ask}\n{blank.answer} != {real}"
            refuted |= {name for name, its in blank.mistakes.items() if not blank.agree(its, real)}
    assert refuted == set(kind.beliefs)


def _in_child(play, situations):
    done = subprocess.run(
        [sys.executable, "-c", _CHILD],
        input=pickle.dumps((play, situations)),
        cwd=ROOT,
        capture_output=True,
        timeout=600,
        check=False,
    )
    assert done.returncode == 0, done.stderr.decode()
    return pickle.loads(done.stdout)
