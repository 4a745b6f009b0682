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
        (f'{LAB}parts = [{{ title = "One", tasks = [1, 2] }}]\n{CHECK}', "parts"),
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
