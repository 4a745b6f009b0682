"""A long lab is in parts. Each has its own score, which needs no code from a later part."""

import pytest

from autograder.cli import main
from autograder.course.labs import choose_checks, find_lab, ids_in_part
from autograder.errors import UsageError
from autograder.model.results import CheckResult, LabResult, Status
from autograder.report import footer
from autograder.report.wording import Wording
from autograder.tests.workspace import solved

LAB = find_lab("10")
POINTS = {1: 56, 2: 6, 3: 38}


def result_of(ids, **exceptions):
    """These checks were run, and every one passed but those named."""
    checks = choose_checks(LAB, ids, binary=False)
    return LabResult(LAB, [CheckResult(e, exceptions.get(e.id, Status.PASSED)) for e in checks])


def verdict(result):
    return " ".join(" ".join(footer.verdict(Wording(LAB), result)).split())


def solved_parts(numbers):
    """The other parts' files stay as the starter has them."""
    tasks = {task for part in LAB.parts if part.number in numbers for task in part.tasks}
    stems = {task.file.split(".")[0] for task in LAB.tasks if task.number in tasks}
    return {
        path: text
        for path, text in solved("10").items()
        if path.rpartition("/")[2].split(".")[0] in stems
    }


def test_each_check_is_in_one_part():
    chosen = [check for part in POINTS for check in result_of(ids_in_part(LAB, part)).checks]
    assert [each.check for each in chosen] == list(LAB.checks)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("check 10 --part 0", "lab 10 has parts 1 to 3, and no part 0."),
        ("check 10 --part 4", "lab 10 has parts 1 to 3, and no part 4."),
        ("check 05 --part 1", "lab 05 is not in parts."),
        ("watch 05 --part 1 --once", "lab 05 is not in parts."),
        ("check 10 --part 3 --binary lab", "give --part or --binary, not both."),
    ],
)
def test_a_part_that_cannot_be_checked_is_refused(arguments, message):
    options = main.parse(arguments.split())
    with pytest.raises(UsageError, match=message):
        options.command(options)


def test_a_failure_costs_only_its_own_part():
    told = verdict(result_of([], promises=Status.FAILED))
    assert "Part 1 56/56 The loop Part 2 0/6 Promises Part 3 38/38 The TCP stream" in told
    assert "good place to stop" not in told


def test_a_part_has_no_score_until_all_its_checks_have_run():
    assert "Part 1" not in verdict(result_of(ids_in_part(LAB, 1)[1:]))


@pytest.mark.parametrize(
    ("part", "exceptions", "may_stop"),
    [
        (1, {}, True),
        (2, {}, True),
        (3, {}, False),
        (1, {"closing": Status.FAILED}, False),
        (1, {"closing": Status.ERROR}, False),
    ],
)
def test_a_finished_part_points_to_the_next(part, exceptions, may_stop):
    told = verdict(result_of(ids_in_part(LAB, part), **exceptions))
    assert (f"Next: part {part + 1} of labs/10_event_loop/README.md" in told) == may_stop


@pytest.mark.rotated
@pytest.mark.parametrize(
    ("done", "next_task"), [([1], 6), ([1, 2], 7), ([1, 3], 6)], ids=["1", "1_and_2", "1_and_3"]
)
def test_finished_parts_get_all_their_points_and_the_others_none(workspace, done, next_task):
    with workspace.changed(solved_parts(done)):
        whole = workspace.check("10", "--on-reference")
    assert whole.report["parts"] == [
        {"part": part, "score": points * (part in done), "max_score": points}
        for part, points in POINTS.items()
    ], whole.text
    assert whole.report["score"] == sum(POINTS[part] for part in done)
    assert f"Next: write task {next_task} in labs/10_event_loop/" in whole.text


@pytest.mark.rotated
@pytest.mark.parametrize("part", [1, 2])
def test_a_finished_part_passes_when_it_is_checked_alone(workspace, part):
    with workspace.changed(solved_parts(range(1, part + 1))):
        alone = workspace.check("10", "--on-reference", "--part", part)
    points = POINTS[part]
    assert alone.report["parts"] == [{"part": part, "score": points, "max_score": points}]
    assert (alone.status, alone.report["max_score"]) == (0, points), alone.text
    assert f"Part {part} is done" in alone.text
    assert f"part {part}: {points}/{points}" in workspace.lab().stdout
