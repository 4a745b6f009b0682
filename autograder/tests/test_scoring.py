import pytest

from autograder.course.labs import find_lab
from autograder.model.results import CheckResult, LabResult, Listener, NotBuilt, Status
from autograder.model.text import printable
from autograder.report.footer import verdict
from autograder.report.wording import Wording
from autograder.runner import one_check
from autograder.runner.session import run_checks

LAB = find_lab("05")


def result_with(**exceptions):
    """Every check passes but those named."""
    results = [CheckResult(each, exceptions.get(each.id, Status.PASSED)) for each in LAB.checks]
    return LabResult(LAB, results)


@pytest.mark.parametrize(
    ("exceptions", "score", "unjudged", "exit_status"),
    [
        ({}, 100, 0, 0),
        ({"flood": Status.FAILED}, 98, 0, 1),
        ({"flood": Status.UNAVAILABLE}, 98, 2, 3),
        ({"flood": Status.ERROR}, 98, 2, 3),
        ({"flood": Status.FAILED, "eintr": Status.UNAVAILABLE}, 95, 3, 1),
    ],
)
def test_score_and_exit_status(exceptions, score, unjudged, exit_status):
    result = result_with(**exceptions)
    assert (result.score, result.unjudged, result.exit_status) == (score, unjudged, exit_status)
    assert ("not a final grade" in verdict(Wording(LAB), result)[0]) == bool(unjudged)


def test_bug_in_the_grader_is_an_error_and_the_other_checks_still_run(monkeypatch):
    def run(check, programs, seed):
        if check.id == "flood":
            raise ZeroDivisionError("oops")
        return CheckResult(check, Status.PASSED)

    monkeypatch.setattr(one_check, "_run", run)
    programs = dict.fromkeys(LAB.programs_for(LAB.checks), NotBuilt("so nothing is explored"))
    result = run_checks(LAB, LAB.checks, programs, 0, Listener())
    [broken] = [each for each in result.checks if each.status is not Status.PASSED]
    assert (broken.check.id, broken.status) == ("flood", Status.ERROR)
    assert "not your fault" in broken.remark
    assert (result.score, result.exit_status) == (98, 3)


def test_control_characters_are_shown_not_obeyed():
    assert printable("a\x1b[2J\r\x07\u202eé\n") == "a\\x1b[2J\\r\\x07\\u202eé\n"
