"""The program that a student is shown is short, and runs on plain Node."""

import re

import pytest

from autograder.order.corpus import recorded
from autograder.order.javascript import as_javascript
from autograder.order.script import MAX_MS, MAX_NESTING, parse
from reference.node_order import node


def test_lines_fit_a_terminal():
    for each in recorded():
        assert max(map(len, as_javascript(each.script).splitlines())) <= 76, each.name


@pytest.mark.parametrize(
    ("text", "helpers"),
    [
        ("(tick a) (immediate b) (clear nothing)", set()),
        ("(timeout a 5)", {"ms"}),
        ("(busy 5)", {"busy"}),
        ("(interval a 5 2) (clear a)", {"ms", "repeat", "newest"}),
        ("(io a)", {"fs", "pipes", "io"}),
        ("(close a)", {"fs", "pipes", "close"}),
        ("(immediate a) (timeout a 5) (clear a)", {"ms", "newest", "clear"}),
    ],
)
def test_only_the_helpers_used_are_included(text, helpers):
    defined = re.findall(r"^(?:const|function) (\w+)", as_javascript(parse(text)), re.MULTILINE)
    assert set(defined) == {"seen", "log"} | helpers


def test_longest_delay_is_not_stretched_past_nodes_limit():
    assert "Math.max(n, 1) * 1;" in as_javascript(parse(f"(timeout a {MAX_MS})"))


# However slow the machine, each of these has only one possible order.
@pytest.mark.deep
@pytest.mark.parametrize(
    ("text", "trace"),
    [
        ("", ""),
        ("(close a) (close b) (immediate c) (io d (micro e) (tick f)) (log 01)", "01 d f e c b a"),
        ("(timeout a 0 (busy 1) (interval b 1 2 (io c)))", "a b c b c"),
        ("(immediate x) (io x) (clear x) (io y) (timeout y 1) (clear y)", "y x"),
        ("(io x) (immediate x) (clear x) (log end)", "end x"),
        ("(clear __proto__) (io __proto__) (clear __proto__) (log end)", "end"),
        ("(tick t " * MAX_NESTING + ")" * MAX_NESTING, "t " * MAX_NESTING),
    ],
    ids=["empty", "phases", "timers", "newest id", "newest immediate", "odd id", "deepest"],
)
def test_plain_node_runs_it(text, trace):
    assert node.run(as_javascript(parse(text))) == tuple(trace.split())
