"""`./lab scenario`, and what a student is shown when the order is not Node's."""

import pytest

from autograder.order.javascript import as_javascript
from autograder.order.play import expect_nodes_order
from autograder.order.script import parse
from autograder.rig.driver import Driver
from reference.node_order.generate import fresh_seed
from reference.node_order.verdicts import fresh_graded

EXAMPLE = (
    "(timeout 1 5 (tick 2) (immediate 3)) (micro 4 (tick 5)) (tick 6) (io 7 (close 8)) (log 9)"
)
LOOP = "reference/10_event_loop/event_loop.cc"


def scenario(workspace, folder, *contents, options=("--reference",)):
    names = [f"scenario {number}.txt" for number in range(len(contents))]
    for name, content in zip(names, contents, strict=True):
        (folder / name).write_bytes(content.encode())
    return workspace.lab("scenario", *options, *names, cwd=folder)


@pytest.mark.deep
def test_one_line_for_each_file(workspace, tmp_path):
    windows = "\ufeff; saved in Notepad\r\n(micro a)\r\n(tick b)\r\n"
    done = scenario(workspace, tmp_path, EXAMPLE, "", windows)
    assert (done.returncode, done.stdout) == (0, "9 6 4 5 7 8 1 2 3\n\nb a\n"), done.stderr


def test_scenarios_at_the_limits(workspace, tmp_path):
    pipes = range(1500)  # More than one wait returns, and than a usual descriptor limit.
    cases = {
        "(tick t " * 200 + ")" * 200: "t " * 200,
        "(interval i 1 100000)": "i " * 100_000,
        "(timeout far 2147483647) (timeout near 2147483646)": "near far",
        "(immediate last)"
        + "".join(f"(io {n})" for n in pipes): f"{' '.join(map(str, pipes))} last",
    }
    done = scenario(workspace, tmp_path, *cases)
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines() == [trace.strip() for trace in cases.values()]


def test_malformed_file_is_refused_with_its_line_before_any_is_played(workspace, tmp_path):
    done = scenario(workspace, tmp_path, EXAMPLE, "(log 1)\n\n(timeout 2 soon)")
    assert (done.returncode, done.stdout) == (2, "")
    assert "scenario 1.txt:3: MS must be a whole number" in done.stderr


@pytest.mark.deep
def test_unwritten_loop_says_which_task(workspace, tmp_path):
    done = scenario(workspace, tmp_path, "(tick 1)", options=["--on-reference"])
    assert (done.returncode, done.stdout) == (1, "")
    assert "Task 2 of lab 10 is not written yet" in done.stderr


def test_as_javascript(workspace, tmp_path):
    done = scenario(workspace, tmp_path, EXAMPLE, options=["--js"])
    assert (done.returncode, done.stdout) == (0, as_javascript(parse(EXAMPLE)))


@pytest.mark.deep
def test_mismatch_shows_the_smallest_scenario_both_orders_and_the_javascript(workspace):
    wrong = (workspace.root / LOOP).read_bytes().replace(b"std::views::reverse(batch)", b"batch")
    with workspace.changed({LOOP: wrong}):
        graded = workspace.check("10", "--reference", only=["order_with_io"])
    smallest = parse("(close a) (close b) (close c)")
    says = graded.says("order_with_io")
    assert f"not Node's is: {smallest} " in says
    assert "Node's order: c b a Your order: a b c " in says
    assert "in place 1: Node ran c, and you ran a." in says
    assert "last in, first out" in says
    assert as_javascript(smallest).strip() in graded.checks["order_with_io"]["message"]


@pytest.mark.rotated
def test_reference_agrees_with_live_node_on_fresh_scenarios(workspace):
    fresh = fresh_graded(fresh_seed())
    assert len(fresh) >= 100
    expect_nodes_order(Driver(workspace.build("//reference/10_event_loop:driver")), fresh, "")


def test_scenario_may_be_given_as_text_or_by_name(workspace):
    done = workspace.lab("scenario", "--js", EXAMPLE, "ticks_before_microtasks")
    assert done.returncode == 0 and done.stdout.startswith(as_javascript(parse(EXAMPLE)))
    assert "in that scenario:" in workspace.lab("scenario", "(tick").stderr
