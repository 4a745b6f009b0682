"""Every check can fail, and says the right thing when it does."""

import re

import pytest

from autograder.course import all_labs
from autograder.proof.wrong import wrong_solutions

WRONG = [wrong for lab in all_labs() for wrong in wrong_solutions(lab)]


def test_every_edit_still_applies():
    assert len({wrong.id for wrong in WRONG}) == len(WRONG)
    for wrong in WRONG:
        assert wrong.files()


@pytest.mark.parametrize("lab", all_labs(), ids=lambda lab: lab.name)
def test_every_check_of_the_lab_is_failed_by_one_of_its_wrong_solutions(lab):
    wrongs = wrong_solutions(lab)
    assert len(wrongs) >= 8
    assert {name for each in wrongs for name in each.caught_by} == {each.id for each in lab.checks}


def expect_a_lesson(message):
    """It has all four parts, and a hang or a crash says where."""
    for label in ("The client|The test", "Your server|Your code", "Likely", "Next"):
        assert re.search(rf"^({label}) +\S", message, re.MULTILINE), message
    if re.search(r"It is now asleep|It is running|never returned|killed by|Sanitizer:", message):
        assert re.search(r"\sat\s+(labs|reference)/\S+:\d+", message), message


@pytest.mark.deep
@pytest.mark.parametrize("wrong", WRONG, ids=lambda wrong: wrong.id)
def test_wrong_solution_is_caught(workspace, wrong):
    gates = [check.id for check in wrong.lab.checks if check.gate]
    with workspace.changed(wrong.files()):
        graded = workspace.check(wrong.lab.name, "--reference", only=[*wrong.caught_by, *gates])
    assert "build error" not in graded.text, graded.text
    assert graded.having("failed") >= set(wrong.caught_by), graded.text
    for check, text in wrong.diagnoses.items():
        assert text in graded.says(check), graded.text
    for check in graded.having("failed"):
        expect_a_lesson(graded.checks[check]["message"])
    assert bool(graded.report["capped_by"]) == wrong.capped, graded.text
