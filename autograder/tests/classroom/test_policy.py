"""Deadlines, penalties, extensions and overrides."""

from decimal import Decimal

import pytest

from autograder.classroom.dates import times
from autograder.classroom.marking.mark import Mark
from autograder.classroom.records import Outcome, Student, Submission, Timing, Upload
from autograder.classroom.rules.grades import grade_of
from autograder.classroom.rules.policy_file import TEMPLATE, read_policy
from autograder.classroom.text import Source
from autograder.errors import UsageError

# Toronto's clocks go back on 1 November.
POLICY = """
timezone = "America/Toronto"
deadline = 2026-10-30
late_percent_per_day = 12.5
late_percent_at_most = 50
"""
ANN = "[students.ann]\n"


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "policy.toml").write_bytes(text.encode(encoding))
    return read_policy(Source(tmp_path / "policy.toml", "policy")).for_lab("05", 100)


def graded(policy, when=None, outcome=Outcome.GRADED):
    upload = Upload(timing=Timing(submitted=when and times.parse(when)))
    return grade_of(Submission(Student("ann"), upload), Mark(outcome, {"score": 85}), policy, 100)


@pytest.mark.parametrize(
    ("more", "when", "days", "score"),
    [
        ("", "2026-10-30 23:59:59.9", 0, "85"),
        ("", "2026-10-31 03:59:59Z", 0, "85"),
        ("", "2026-10-31 00:00", 1, "74.37"),
        ("", "2026-10-31 23:59:59", 1, "74.37"),
        ("", "2026-11-01 00:00", 2, "63.75"),
        ("", "2026-11-01 23:30", 2, "63.75"),
        ("", "2026-11-01 23:30 -05:00", 2, "63.75"),
        ("", "2026-12-01 12:00", 32, "42.5"),
        ("grace_minutes = 5", "2026-10-31 00:04", 0, "85"),
        ("grace_minutes = 5", "2026-10-31 00:06", 1, "74.37"),
        (f"{ANN}extra_days = 2", "2026-11-01 23:30", 0, "85"),
        (f"{ANN}extra_days = 2", "2026-11-02 00:30", 1, "74.37"),
        (f'{ANN}deadline = "2026-11-05 12:00"', "2026-11-05 12:00", 0, "85"),
        (f'{ANN}deadline = "2026-11-05"', "2026-11-05 23:59", 0, "85"),
        (f'{ANN}deadline = "2026-11-05"', "2026-11-06 00:00", 1, "74.37"),
        (f"{ANN}submitted = 2026-10-30 12:00:00", "2026-12-01 12:00", 0, "85"),
        (f'{ANN}score = 90.5\nreason = "Appeal"', "2026-12-01 12:00", 0, "90.5"),
        (f"{ANN}days_late = 1", None, 1, "74.37"),
        ("[students.bob]\nstudents.ann.days_late = 1", None, 1, "74.37"),
    ],
)
def test_lateness(tmp_path, more, when, days, score):
    grade = graded(read(tmp_path, POLICY + more), when)
    assert (grade.earned, grade.days_late, grade.score) == (85, days, Decimal(score))


@pytest.mark.parametrize("outcome", [Outcome.GRADER_ERROR, Outcome.MISSING, Outcome.UNREADABLE])
def test_only_an_override_fills_a_blank(tmp_path, outcome):
    assert graded(read(tmp_path, POLICY), "2026-12-01 12:00", outcome).score is None
    override = read(tmp_path, f'{ANN}score = 0\nreason = "Nothing came"')
    assert graded(override, outcome=outcome).score == 0


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_as_notepad_saves_it(tmp_path, encoding):
    text = f'{POLICY}[students."Zoë"]\nextra_days = 1\n'
    assert read(tmp_path, text.replace("\n", "\r\n"), encoding) == read(tmp_path, text)


def test_the_template_does_nothing_until_it_is_uncommented(tmp_path):
    assert read(tmp_path, TEMPLATE).deadline is None
    body = TEMPLATE.partition("\n")[2].replace("# ", "")
    assert read(tmp_path, body).students["another"].score == 90


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("deadline = 2026-10-02 23:59:00", "has no time zone"),
        ("deadline = 2026-10-02 23:59", "a time has seconds"),
        ('deadline = "01/02/2026 10:00"', "either the day or the month"),
        ('timezone = "Toronto"', "is not a time zone"),
        ("late_percent_per_day = 10", "need a deadline"),
        (f'{POLICY}grace_minutes = "5"', "must be a number"),
        (f"{POLICY}grace_minutes = nan", "must be a number"),
        ("dedline = 1", "dedline is unknown. The keys are"),
        (
            f"{ANN}late_percent_per_day = 1",
            r'\[students."ann"\] late_percent_per_day is for the whole',
        ),
        (f"{ANN}days = 1", r'\[students."ann"\] days is unknown'),
        (f"{ANN}days_late = 1.5", "whole number"),
        (f"{ANN}days_late = 1\nstudents.ann.days_late = 2", "given twice"),
        ('lateness = "canvas"', "lateness: .*'lms' or 'policy'"),
        (f'{POLICY}{ANN}submitted = "YYYY-MM-DD HH:MM"', "is not a date and time"),
        (f"{ANN}score = 90", "needs a reason"),
        (f'{ANN}score = 900\nreason = "x"', "from 0 to 200"),
        (f"{POLICY}{ANN}submitted = 2026-10-30", "is not a date and time"),
        ("students = [1]", "should be a table"),
        ('timezone = "UTC"\ndeadline = 9999-12-31', "not from 1970 to 2199"),
        ("format = 2", "later release"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, says):
    with pytest.raises(UsageError, match=says):
        read(tmp_path, text)
