"""Times from a roster: when they are needed, and when the deadline is not to be believed."""

import pytest

from autograder.tests.classroom.desk import PENALTY, packed


def graded(desk, *times, heading="submitted", policy=PENALTY, points=100):
    rows = "".join(f'{n},"{each}"\n' for n, each in enumerate(times))
    download = {f"{n}.zip": packed(points) for n in range(len(times))}
    return desk.grade(download, roster=f"id,{heading}\n{rows}", policy=policy)


@pytest.mark.parametrize(
    ("when", "score"),
    [
        ("", "held"),
        ("last Tuesday", "held"),
        ("2026-10-01", "100"),
        ("2026-10-02", "100"),
        ("2026-10-04", "80"),
        ("2026-10-07 10:00 CST", "held"),
        ("07-Oct-26 10:00", "50"),
        ("Oct 3, 2026 at 9pm", "90"),
        ("2026年 10月 7日(三) 10:00", "50"),
        ("Παρασκευή, 2 Οκτωβρίου 2026, 9:15 μμ", "100"),
    ],
)
def test_only_a_known_time_is_used(desk, when, score):
    assert graded(desk, when).scores == {"0": score}


def test_a_day_alone_is_held_if_the_hour_matters(desk):
    assert graded(desk, "2026-10-02", policy=PENALTY.replace("23:59:59", "17:00:00")).status == 1


@pytest.mark.parametrize(
    "how", [{"policy": 'timezone = "UTC"\ndeadline = 2026-10-02'}, {"points": 0}]
)
def test_a_time_that_could_cost_nothing_is_not_needed(desk, how):
    assert graded(desk, "", **how).status == 0


def test_a_column_with_a_usual_heading(desk):
    assert graded(desk, "2026-10-07 10:00", heading="Timestamp").scores == {"0": "50"}


@pytest.mark.parametrize(
    ("cell", "score"), [("2026-10-08 23:59", "100"), ("3 days", "held"), ("no", "50"), ("", "50")]
)
def test_a_rosters_extension_is_not_passed_over(desk, cell, score):
    roster = f"id,submitted,extension\na,2026-10-07 10:00,{cell}\n"
    assert desk.grade({"a.zip": packed()}, roster=roster, policy=PENALTY).scores == {"a": score}


def test_a_column_of_yes_and_no_is_not_the_time(desk):
    roster = "id,Submitted,Timestamp\na,Yes,2026-10-07 10:00\n"
    assert desk.grade({"a.zip": packed()}, roster=roster, policy=PENALTY).scores == {"a": "50"}


def test_a_column_with_another_is_offered(desk):
    assert graded(desk, "2026-10-07 10:00", heading="Arrived").scores == {"0": "held"}
    assert desk.settle("0", "submitted").scores == {"0": "50"}
    assert "no heading in" in graded(desk, "", policy='columns.submitted = "Arived"').text


def test_the_order_of_day_and_month_is_asked_for(desk):
    grades = graded(desk, "10/3/2026 21:15")
    assert grades.status == 2 and 'date_order = "month-day"' in grades.text
    assert graded(desk, "10/3/2026 21:15", policy=f'{PENALTY}date_order = "month-day"').scores == {
        "0": "90"
    }


@pytest.mark.parametrize("dates", [("10/3/2026", "9/23/2026"), ("3/10/26", "23/9/26")])
def test_one_date_settles_the_order(desk, dates):
    assert graded(desk, *(f"{each} 9:15 PM" for each in dates)).scores == {"0": "90", "1": "100"}


def test_a_time_with_no_zone_is_refused_before_grading(desk):
    grades = graded(desk, "2026-10-02 12:00", policy="deadline = 2026-10-02T00:00:00Z")
    assert (grades.status, grades.rows) == (2, {}) and "has no time zone" in grades.text


@pytest.mark.parametrize(
    ("deadline", "size"),
    [("2025-10-02", 1), ("2026-09-02", 4), ("2026-09-28", 10), ("2027-10-02", 2)],
)
def test_a_deadline_that_fits_nobody_stops_the_run(desk, deadline, size):
    policy = PENALTY.replace("2026-10-02", deadline)
    grades = graded(desk, *["2026-10-02 12:00"] * size, policy=policy)
    assert (grades.status, grades.rows) == (
        2,
        {},
    ) and f"confirm_deadline = {deadline}" in grades.text
    assert (
        graded(desk, "2026-10-02 12:00", policy=f"{policy}confirm_deadline = {deadline}").status
        == 0
    )


def test_a_few_who_are_very_late_do_not(desk):
    grades = graded(desk, "2026-10-02 12:00", "2026-10-02 12:00", "2027-01-02 12:00")
    assert (grades.status, grades.scores["2"]) == (0, "0")
