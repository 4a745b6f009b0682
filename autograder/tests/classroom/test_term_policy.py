"""One policy file for every lab of a term."""

from decimal import Decimal

import pytest

from autograder.classroom.rules.deadlines import due_date
from autograder.classroom.rules.policy_file import read_policy
from autograder.classroom.text import Source
from autograder.errors import UsageError
from autograder.tests.classroom.office import RULES, policy


def read(tmp_path, text, lab="05"):
    (tmp_path / "term.toml").write_text(text)
    return read_policy(Source(tmp_path / "term.toml", "policy")).for_lab(lab, 100)


def test_the_nearest_table_wins(tmp_path):
    text = policy(
        rest="[students.ann]\nextra_days = 1\n[students.ann.labs.5]\nextra_days = 3\n"
        'students."ann".labs.05.days_late = 2\nstudents.bob.labs.epoll_et.excused = true',
        lab05="late_percent_per_day = 25",
    )
    ours, other = read(tmp_path, text), read(tmp_path, text, "06")
    assert (ours.late_percent_per_day, other.late_percent_per_day) == (25, 10)
    assert (ours.deadline.month, other.deadline.month) == (10, 11)
    assert (ours.terms("ann").extra_days, other.terms("ann").extra_days) == (Decimal(3), 1)
    assert (ours.terms("ann").days_late, other.terms("ann").days_late) == (2, None)
    assert (ours.terms("bob").excused, other.terms("bob").excused) == (False, True)


def test_their_own_deadline_replaces_their_days_for_every_lab(tmp_path):
    text = policy(rest="[students.ann]\nextra_days = 2\nlabs.05.deadline = 2020-10-15")
    assert [due_date(read(tmp_path, text, n), "ann", None).day for n in ("05", "06")] == [15, 12]


def test_a_lab_keeps_only_its_column_of_times(tmp_path):
    text = policy(lab06='columns.submitted = "Sixth"\ncolumns.id = "Matric"')
    columns = [read(tmp_path, text, each).columns for each in ("05", "06")]
    assert [(each.id, each.submitted) for each in columns] == [("Matric", ""), ("Matric", "Sixth")]


@pytest.mark.parametrize(
    ("text", "says"),
    [
        (policy("deadline = 2020-10-10"), r"deadline is for one lab.*\[labs.05\]"),
        (policy(rest="[students.ann]\nscore = 1"), r'for one lab.*\[students."ann".labs.05\]'),
        (policy(rest="students.ann.extra_days = 1"), r"ann's extra_days is under \[labs.06\]"),
        (policy(rest="[labs.05.students.ann]\nextra_days = 1"), "For that lab alone"),
        (policy(rest="[students.ann.labs.05]\nextra_slip_days = 1"), "for the whole term"),
        (policy(rest="slip_days = 3"), r"\[labs.06\] slip_days is for the whole class"),
        (policy(rest="wieght = 3"), "wieght is unknown. The keys are .*weight"),
        (policy(rest="weight = -1"), "from 0 to"),
        (policy("slip_days = 1.5"), "whole number"),
        (policy(rest="[labs.55]"), "there is no lab '55'"),
        (policy(rest="[labs.5]\ndeadline = 2020-01-01"), "labs.05.deadline is given twice"),
        (policy(rest="students.ann.labs.07.excused = true"), r"no \[labs.07\]"),
        (policy(rest='[students.ann.labs.05]\nscore = 900\nreason = "x"'), "lab 05, .* 0 to 200"),
        (f"{RULES}[labs.04]", "lab 05 is not one"),
        (f"{RULES}[labs.05]", "for lab 05, a late penalty .* need a deadline"),
        ('labs = ["05"]', r"should be a table, such as \[labs.05\]"),
        (policy(rest="labs.05.closed = yes"), "not valid TOML.*line 13"),
        (policy(rest="labs.05.closed = true", lab05="closed = false"), "closed is given twice"),
        ("labs.05 = 2", "should be a table"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, says):
    with pytest.raises(UsageError, match=says):
        read(tmp_path, text)


@pytest.mark.parametrize("key", ["days_late", "lateness"])
def test_the_lines_of_a_hold_settle_that_lab_alone(office, key):
    held = office.grade("05", {"0070": (80, None), "0071": 90})
    assert held.status == 1
    office.settle(held, key)
    assert office.grade("05").status == 0
    assert office.grade("06", {"0070": (80, None), "0071": 90}).status == 1


def test_a_deadline_is_confirmed_for_its_own_lab(office):
    office.policy.write_text(policy().replace("2020-10-10", "2019-10-10"))
    office.settle(office.grade("05", {"0070": 80}), "confirm_deadline")
    assert office.grade("05").status == 0


def test_who_must_be_in_the_class(office):
    office.policy.write_text(policy(rest="[students.cy]\nextra_days = 1"))
    assert "no student 'cy'" in office.grade("05", {"0070": 80}).text
    assert office.grade("05", None, "--roster", "").status == 0
    office.policy.write_text(policy(rest="[students.cy]\nextra_days = 1\nwithdrawn = true"))
    assert office.grade("05").status == 0
