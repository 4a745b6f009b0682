"""A mistake in a lab.toml is refused, with the file and the key."""

import pytest

from autograder.course.labs import lab_names
from autograder.course.manifest import read_lab
from autograder.errors import UsageError

LAB = """\
title = "Mine"
models = ["epoll"]
files = ["server.cc"]
tasks = [{ title = "All of it", file = "server.cc" }]
"""
CHECK = '[[checks]]\nid = "binary_data"\ntask = 1\npoints = 100\n'


def read(text):
    return read_lab("15_mine", text.encode("utf-8-sig"), [], lab_names())


def test_a_check_takes_its_defaults_from_its_scenario():
    [check] = read(LAB + CHECK).checks
    assert (check.kind, check.program, check.gate) == ("behaviour", "server", False)
    assert check.grades == check.scenarios[0].grades and check.models[0].name == "epoll"


@pytest.mark.parametrize(
    ("text", "key"),
    [
        (f'{LAB}{CHECK}kind = "nonsense"', "checks[1].kind"),
        (f'{LAB}{CHECK}gate = "false"', "checks[1].gate"),
        (f"{LAB}{CHECK}weight = 2", "checks[1].weight"),
        (f'{LAB}{CHECK}program = "driver"', "checks[1].program"),
        (f'{LAB}{CHECK}models = ["kqueue"]', "checks[1].models"),
        (f'{LAB}{CHECK}scenarios = ["nothing"]', "checks[1].scenarios"),
        (f'{LAB}{CHECK}program = "unit_test"', "checks[1].grades"),
        (LAB + CHECK.replace("100", "-1"), "checks[1].points"),
        (LAB + CHECK.replace("100", "1.5"), "checks[1].points"),
        (LAB + CHECK.replace("task = 1", "task = 2"), "checks[1].task"),
        (LAB + CHECK + CHECK, "checks[2].id"),
        (f'{LAB}uses = ["15_mine"]\n{CHECK}', "uses"),
        (f'{LAB}usse = ["01_blocking"]\n{CHECK}', "usse"),
        (LAB.replace('["server.cc"]', '"server.cc"') + CHECK, "files"),
    ],
)
def test_a_mistake_is_named(text, key):
    with pytest.raises(UsageError) as caught:
        read(text)
    assert str(caught.value).startswith(f"labs/15_mine/lab.toml is not valid: {key}: ")


def in_parts(parts, checked=(1, 2, 3)):
    """A lab of three tasks with these `[[parts]]`, and with a check for each task in `checked`."""
    task = '{ title = "All of it", file = "server.cc" }'
    ids = ["binary_data", "fragments", "many_clients"]
    checks = [
        f'[[checks]]\nid = "{name}"\ntask = {number}\npoints = 1\n'
        for name, number in zip(ids, checked, strict=False)
    ]
    tables = [f"[[parts]]\n{each}\n" for each in parts]
    return "".join([LAB.replace(task, ", ".join([task] * 3)), *tables, *checks])


def titled(*tasks):
    return [f'title = "Some"\ntasks = {each}' for each in tasks]


def test_parts_are_numbered_from_1_and_hold_the_checks_of_their_tasks():
    lab = read(in_parts(titled([1, 2], [3]), checked=(2, 1, 3)))
    held = {part.number: [each.id for each in lab.checks if part.has(each)] for part in lab.parts}
    assert held == {1: ["binary_data", "fragments"], 2: ["many_clients"]}
    assert read(in_parts([])).parts == ()


@pytest.mark.parametrize(
    ("text", "key"),
    [
        pytest.param(in_parts(titled([1], [2])), "parts", id="task_left_out"),
        pytest.param(in_parts(titled([1, 2], [2, 3])), "parts", id="task_twice"),
        pytest.param(in_parts(titled([1, 2], [3, 4])), "parts", id="unknown_task"),
        pytest.param(in_parts(titled([3], [1, 2])), "parts", id="out_of_order"),
        pytest.param(in_parts(titled([1, 2, 3], [])), "parts[2].tasks", id="empty"),
        pytest.param(in_parts(titled([1, "2", 3])), "parts[1].tasks[2]", id="not_a_number"),
        pytest.param(in_parts(["tasks = [1, 2, 3]"]), "parts[1].title", id="no_title"),
        pytest.param(
            in_parts([titled([1, 2, 3])[0] + "\npoints = 3"]), "parts[1].points", id="unknown_key"
        ),
        pytest.param(in_parts(titled([1, 2], [3]), (1, 2)), "parts[2]", id="no_check"),
        pytest.param(in_parts(titled([1, 2], [3]), (1, 3, 2)), "checks[3].task", id="mixed_checks"),
    ],
)
def test_a_mistake_in_the_parts_is_named(text, key):
    with pytest.raises(UsageError) as caught:
        read(text)
    assert str(caught.value).startswith(f"labs/15_mine/lab.toml is not valid: {key}: ")
