"""Real Node, on the real clock, prints the programs of labs 10 and 15 in the key's order."""

import re
from random import Random

import pytest

from autograder.problems.kinds import await_order, print_order
from autograder.tests.problems.comparing import SEEDS, expect_agreement
from reference.node_order import node

pytestmark = pytest.mark.deep

BUSY = """
function busy(ms) {
  for (const end = performance.now() + ms; performance.now() < end; );
}
"""
# What each kind's second blank says to do.
CHANGES = {
    "ticks_and_microtasks": lambda code: code.replace("process.nextTick", "queueMicrotask"),
    "loop_phases": lambda code: "\n".join(code.splitlines()[1:-1]),
    "await_order": lambda code: code.replace("await g();", "g();"),
}
KINDS = [*print_order.KINDS, *await_order.KINDS]


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.name)
def test_node_prints_the_answers(kind):
    def printed(problem):
        [code] = re.findall(r"```js\n(.*)\n```", problem.text, re.DOTALL)
        assert max(map(len, code.splitlines())) < 72
        return [" ".join(node.run(each + BUSY)) for each in (code, CHANGES[kind.name](code))]

    problems = [kind.problem(Random(seed)) for seed in range(SEEDS // 4)]
    expect_agreement(kind, problems, map(printed, problems))
