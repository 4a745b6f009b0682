import pytest

from autograder.authoring.repeatability import Run, report
from autograder.authoring.wrong import wrong_solutions
from autograder.course.labs import all_labs


def runs(*statuses):
    return [
        Run("05-reference", seed, 100, {"flood": status, "the cap": "none"}, {"flood": "its story"})
        for seed, status in enumerate(statuses)
    ]


def test_changed_verdict_is_reported_with_its_seed_and_story(capsys):
    assert report(runs("passed", "failed", "passed")) == 1
    text = capsys.readouterr().out
    assert "flood: failed with seed 1, usually passed\nits story" in text
    assert "1 changed and 0 not judged, of 3 verdicts in 3 runs" in text


def test_checks_that_never_ran_are_not_called_steady():
    assert report(runs("passed", "passed")) == 0
    assert report(runs("unavailable", "unavailable")) == 3


def test_two_wrong_solutions_of_each_lab_are_repeated():
    assert {sum(each.repeated for each in wrong_solutions(lab)) for lab in all_labs()} == {2}


@pytest.mark.rotated
def test_command_grades_three_solutions_both_ways(workspace):
    done = workspace.lab("repeatability", "09", "--runs", "2")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    assert "One at a time: 3 runs" in done.stdout and "Under load: 3 runs" in done.stdout
    assert done.stdout.count("2 runs, scoring") == 3
    assert done.stdout.count("scoring 100\n") == 1
