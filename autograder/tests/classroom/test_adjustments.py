"""Points added or taken by hand, and each student's due date."""

import csv
import json
from datetime import datetime

import pytest

from autograder.classroom.marking.mark import Mark
from autograder.classroom.records import Outcome, Student, Submission, Timing
from autograder.classroom.rules.grades import figure, grade_of
from autograder.classroom.rules.policy import Policy
from autograder.errors import UsageError
from autograder.tests.classroom.desk import PENALTY, packed
from autograder.tests.classroom.test_policy import ANN, POLICY, graded, read


def adjusting(*points):
    tables = (f'{{points = {each}, reason = "Reason {n}."}}' for n, each in enumerate(points, 1))
    return f"{ANN}adjustments = [{', '.join(tables)}]\n"


@pytest.mark.parametrize(
    ("more", "when", "score", "note"),
    [
        (adjusting(-10, 5), "2026-10-30 12:00", "80", ""),
        (adjusting(-10, 5), "2026-10-31 12:00", "70", ""),
        (adjusting(-90, 2.5), "2026-10-31 12:00", "0", ""),
        (adjusting(-90, 10), "2026-10-30 12:00", "5", ""),
        (adjusting(-85), None, "0", ""),
        (adjusting(20), "2026-10-30 12:00", "105", "above 100"),
        (adjusting(5) + 'score = 50\nreason = "x"', "2026-10-31 12:00", "50", "replaces"),
        (f'{ANN}adjustments = {{points = 1, reason = "x"}}', "2026-10-30 12:00", "86", ""),
        (
            '[[students.ann.adjustments]]\npoints = -5\nreason = "x"\nstudents.ann.days_late = 1',
            None,
            "70",
            "",
        ),
    ],
)
def test_the_score(tmp_path, more, when, score, note):
    grade = graded(read(tmp_path, POLICY + more), when)
    assert figure(grade.score) == score
    assert [note in each for each in grade.notes] == [True] * bool(note)


@pytest.mark.parametrize("outcome", [Outcome.MISSING, Outcome.UNREADABLE])
def test_with_no_work_it_is_held(tmp_path, outcome):
    grade = graded(read(tmp_path, adjusting(5)), outcome=outcome)
    assert (grade.score, [each.cause for each in grade.holds]) == (None, ["nothing_to_adjust"])


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("adjustments = -5", "should be like"),
        ('adjustments = [{reason = "x"}]', "should be like"),
        ("adjustments = [{points = 5}]", "needs a reason"),
        ('adjustments = [{points = -500, reason = "x"}]', "from -100 to 100"),
        ('adjustments = [{points = 5, why = "x"}]', "The keys are points, reason"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, says):
    with pytest.raises(UsageError, match=says):
        read(tmp_path, ANN + text)


def test_every_file_shows_them(desk):
    desk.grade({"ann.zip": packed(85)}, policy=f"{PENALTY}{adjusting(-10, 5)}days_late = 1")
    assert (
        "The checks gave 85. Your instructor adjusted that:\n-10: Reason 1.\n+5: Reason 2.\n"
        "That makes 80. 8 was taken off for being 1 day late.\n"
    ) in (desk.out / "feedback/ann.txt").read_text()
    (row,) = csv.DictReader((desk.out / "grades.csv").read_text().splitlines())
    assert (row["score"], row["earned"], row["adjustment"]) == ("72", "85", "-5")
    assert row["adjustment_reasons"] == "Reason 1. (-10); Reason 2. (+5)"
    (ann,) = json.loads((desk.out / "grades.json").read_text())["students"]
    assert ann["adjustments"][0] == {"points": -10, "reason": "Reason 1."}


def test_a_new_upload_is_held_until_the_adjustment_is_confirmed(desk):
    desk.grade({"ann.zip": packed(85)}, policy=adjusting(-10))
    desk.grade({"ann.zip": packed(95)})
    assert desk.causes("ann") == ["stale_policy"]
    assert desk.settle("ann", "upload").scores == {"ann": "85"}


@pytest.mark.parametrize(
    ("more", "in_the_lms", "due", "extension"),
    [
        ("", None, "10-30 23:59", ""),
        ("", "2026-10-30 23:59", "10-30 23:59", ""),
        ("", "2026-11-03 12:00", "11-03 12:00", "until 2026-11-03 12:00"),
        ("extra_days = 2", "2026-10-30 23:59", "11-01 23:59", "2 extra days"),
        ("extra_days = 1", "2026-11-03 12:00", "11-03 12:00", "until 2026-11-03 12:00"),
        ("deadline = 2026-11-02", "2026-11-03 12:00", "11-02 23:59", "until 2026-11-02 23:59"),
    ],
)
def test_the_due_date_of_someone_who_has_not_handed_in(tmp_path, more, in_the_lms, due, extension):
    timing = Timing(due=in_the_lms and datetime.fromisoformat(in_the_lms))
    submission, mark = Submission(Student("ann", timing=timing)), Mark(Outcome.MISSING)
    grade = grade_of(submission, mark, read(tmp_path, POLICY + ANN + more), 100)
    assert (f"{grade.due:%m-%d %H:%M}", grade.extension) == (due, extension)
    assert grade_of(submission, mark, Policy(), 100).due is None
