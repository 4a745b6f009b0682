"""Canvas's lateness, groups and anonymous grading."""

import json

import pytest

from autograder.tests.classroom.desk import CANVAS, PENALTY, ROSTER, packed

LATE = {"adamsann_1001_5001_05.zip": packed(), "brownbob_LATE_1002_5002_05.zip": packed()}
REPORT = (
    "Student Name, Student ID, Course Name, Course ID, Section Name, Assignment Name, "
    "Points Possible, Due Date, Submitted Date, Graded Date, Posted Date\n"
    'Bob Brown,1002,CS,1,A,Lab 4,100,"Sep 2, 2026","Sep 3, 2026, 1:00:00 AM EDT",,\n'
    'Bob Brown,1002,CS,1,A,Lab 5,100,"{}","Oct 7, 2026, 10:00:00 AM EDT",,\n'
)
GROUPS = (
    "name,canvas_user_id,user_id,login_id,sections,group_name,canvas_group_id\n"
    '"Adams, Ann",1001,0070,aadams,A,Team 1,31\n"Brown, Bob",1002,0071,bbrown,A,Team 1,31\n'
    '"Chen, Wei",1003,0072,wchen,A,Team 2,32\n'
)


def submissions(**changes):
    bob = {
        "user_id": 1002,
        "assignment_id": 9005,
        "submitted_at": "2026-10-07T14:00:00Z",
        "cached_due_date": "2026-10-03T03:59:59Z",
        "attachments": [{"id": 5002}],
    }
    return json.dumps([bob | changes, {"user_id": 1003, "submitted_at": None}])


def test_a_clean_class_needs_no_attention(desk):
    grades = desk.grade({"adamsann_1001_5001_05.zip": packed()}, gradebook=CANVAS, policy=PENALTY)
    assert (grades.status, grades.scores["1001"]) == (0, "100")
    assert "ready to import" in grades.text and not any(e["notes"] for e in grades.rows.values())


@pytest.mark.parametrize("more", ["", "[students.1002]\nextra_days = 1"])
def test_late_has_no_time_so_it_is_held(desk, more):
    grades = desk.grade(LATE, gradebook=CANVAS, policy=PENALTY + more)
    assert (grades.status, grades.scores) == (1, {"1001": "100", "1002": "held", "1003": "missing"})
    assert desk.causes("1002") == ["late_without_time"] and "1002" not in desk.gradebook()
    assert "ready to import" not in grades.text and 'students."1002".submitted =' in grades.text
    assert "not a zero" in grades.feedback("1002") and "checks" not in grades.feedback("1002")


@pytest.mark.parametrize(
    ("key", "score"), [("submitted", "80"), ("days_late", "100"), ("lateness", "100")]
)
def test_each_line_settles_it(desk, key, score):
    desk.grade(LATE, gradebook=CANVAS, policy=f"{PENALTY}[students.1001]\nextra_days = 1")
    grades = desk.settle("1002", key)
    assert (grades.status, grades.scores["1002"]) == (0, score)


def test_with_no_penalty_late_costs_nothing(desk):
    grades = desk.grade(LATE, gradebook=CANVAS)
    assert (grades.status, grades.scores["1002"]) == (0, "100")


@pytest.mark.parametrize(
    ("times", "score"),
    [
        (REPORT.format("Oct 2, 2026, 11:59:59 PM EDT"), "50"),
        (REPORT.format("Oct 2, 2026"), "50"),
        (REPORT.format("Oct 5, 2026, 11:59:59 PM EDT"), "80"),
        (REPORT.format("Oct 5, 2026"), "held"),
        (submissions(), "50"),
        ("while(1);" + submissions(), "50"),
        (f'{{"id": 9005, "submissions": {submissions()}}}', "50"),
        (submissions(cached_due_date="2026-10-06T03:59:59Z"), "80"),
        (submissions(late_policy_status="none"), "100"),
        (submissions(attachments=[{"id": 4000}]), "held"),
        (submissions(attachments=[{"id": 6000}]), "held"),
        ("id,submitted\n0071,2026-10-03 10:00\n0071,2026-10-07 10:00\n", "50"),
    ],
)
def test_a_file_of_times(desk, times, score):
    grades = desk.grade(LATE, gradebook=CANVAS, policy=PENALTY, times=times)
    assert grades.scores == {"1001": "100", "1002": score, "1003": "missing"}


@pytest.mark.parametrize(
    ("times", "says"),
    [
        (submissions(assignment_id=9004), "another assignment"),
        (submissions(submitted_at="soon"), "not Canvas's list of submissions (0.submitted_at"),
        ("id,Arrived\n1002,2026-10-07 10:00\n", 'columns.submitted = "Arrived"'),
        ("id,submitted\n9,2026-10-07 10:00\n", "the time of nobody"),
    ],
)
def test_times_that_cannot_be_used(desk, times, says):
    grades = desk.grade(LATE, gradebook=CANVAS, policy=PENALTY, times=times)
    assert grades.status == 2 and says in grades.text


@pytest.mark.parametrize(("nth", "score"), [(0, "100"), (1, "50")])
def test_nobody_is_charged_twice(desk, nth, score):
    desk.grade(LATE, gradebook=CANVAS, policy=PENALTY, times=submissions(points_deducted=25))
    assert desk.causes("1002") == ["charged_twice"]
    assert desk.settle("1002", "lateness", nth=nth).scores["1002"] == score


def test_an_extension_in_canvas_is_not_charged_here(desk):
    times = "id,submitted\n1001,2026-10-07 10:00\n1002,2026-10-03 10:00\n"
    desk.grade(LATE, gradebook=CANVAS, policy=PENALTY, times=times)
    assert desk.causes("1001") == ["lateness_disputed"]
    assert desk.settle("1001", "days_late").scores["1001"] == "100"


def test_a_time_before_the_deadline_does_not_cancel_late(desk):
    desk.grade(LATE, gradebook=CANVAS, policy=PENALTY, times="id,submitted\n1002,2026-10-01 10:00")
    assert desk.causes("1002") == ["lateness_disputed"]
    assert desk.settle("1002", "lateness").scores["1002"] == "100"


def test_grace_is_no_dispute(desk):
    times = "id,submitted\n1002,2026-10-03 00:10"
    assert desk.grade(LATE, policy=f"{PENALTY}grace_minutes = 15", times=times).status == 0


@pytest.mark.parametrize(("key", "score"), [("submitted", "80"), ("days_late", "100")])
def test_a_line_for_one_upload_is_not_applied_to_the_next(desk, key, score):
    desk.grade(LATE, gradebook=CANVAS, policy=PENALTY)
    desk.settle("1002", key)
    for download in ({"brownbob_LATE_1002_7002_05.zip": packed()}, None):
        desk.grade(download)
        assert desk.causes("1002") == ["stale_policy"]
    assert desk.settle("1002", "upload").scores["1002"] == score


def test_a_broken_reupload_can_be_set_aside_though_canvas_lists_it(desk):
    desk.grade({"brownbob_1002_5001_05.zip": packed(90)}, gradebook=CANVAS, policy=PENALTY)
    desk.grade({"brownbob_LATE_1002_5002_05.zip": b"PK"}, times=submissions())
    assert desk.settle("1002", "ignore").scores["1002"] == "90"


def test_an_extension_here_is_not_left_to_canvas(desk):
    desk.grade(LATE, policy=f'lateness = "lms"\n{PENALTY}[students.1002]\nextra_days = 9')
    assert desk.causes("1002") == ["lateness_disputed"]


@pytest.mark.parametrize("name", ["team_1_1001_9001_05.zip", "team1_1001_9001_05.zip"])
def test_a_group_is_held_until_its_members_are_known(desk, name):
    grades = desk.grade({name: packed(90)}, gradebook=CANVAS)
    assert (grades.status, grades.scores) == (1, {"1001": "90", "1002": "held", "1003": "held"})
    assert "--groups" in grades.text
    assert desk.settle("1002", "group").scores == {"1001": "90", "1002": "90", "1003": "missing"}


@pytest.mark.parametrize("name", ["team_1_1002_9001_05.zip", "brownbob_1002_9001_05.zip"])
def test_every_member_gets_the_groups_grade(desk, name):
    grades = desk.grade({name: packed(90)}, gradebook=CANVAS, groups=GROUPS)
    assert (grades.status, grades.scores) == (0, {"1001": "90", "1002": "90", "1003": "missing"})
    assert "What the checks said" in grades.feedback("1001")


def test_a_group_that_is_named_for_the_lab(desk):
    groups = GROUPS.replace("Team 1", "Lab 5 1")
    grades = desk.grade({"lab_5_1_1001_9001_05.zip": packed()}, gradebook=CANVAS, groups=groups)
    assert grades.scores == {"1001": "100", "1002": "100", "1003": "missing"}


def test_groups_that_may_be_another_assignments_share_nothing(desk):
    grades = desk.grade({"pollers_1002_9001_05.zip": packed(90)}, gradebook=CANVAS, groups=GROUPS)
    assert grades.scores == {"1001": "held", "1002": "90", "1003": "missing"}
    assert desk.settle("1001", "entry").scores == {"1001": "90", "1002": "90", "1003": "missing"}


@pytest.mark.parametrize(
    ("name", "bob"), [("annadamsandbobbrown", "held"), ("adamsnancy", "missing")]
)
def test_a_name_that_is_not_quite_the_students(desk, name, bob):
    grades = desk.grade({f"{name}_1001_9001_05.zip": packed()}, gradebook=CANVAS)
    assert grades.scores == {"1001": "100", "1002": bob, "1003": "missing"}


def test_a_member_is_late_by_their_own_due_date(desk):
    download = {"team1_1001_5002_05.zip": packed()}
    grades = desk.grade(
        download, gradebook=CANVAS, groups=GROUPS, times=submissions(), policy=PENALTY
    )
    assert grades.scores == {"1001": "100", "1002": "50", "1003": "missing"}


def test_a_doubt_outlasts_its_download(desk):
    desk.grade({"team_1_1001_9001_05.zip": packed()}, gradebook=CANVAS)
    grades = desk.grade({"chenwei_1003_9002_05.zip": packed()})
    assert grades.scores == {"1001": "100", "1002": "held", "1003": "100"}


def test_a_tutorial_group_does_not_share_work(desk):
    roster = ROSTER.replace("email", "group").replace("aa@example.edu", "T1")
    grades = desk.grade({"0070.zip": packed()}, roster=roster.replace("bb@example.edu", "T1"))
    assert grades.scores == {"0070": "100", "0071": "missing"}


ANONYMOUS = {"LATE_anon_Qr7Tk_9002_05.zip": packed(), "anon_12345_9003_05.zip": packed()}


def test_anonymous_grading_is_named_as_the_cause(desk):
    grades = desk.grade(ANONYMOUS, gradebook=CANVAS)
    assert grades.status == 1 and set(grades.scores.values()) == {"held"}
    assert "anonymous grading" in grades.text


def test_the_hold_ends_with_the_anonymity(desk):
    desk.grade(ANONYMOUS, gradebook=CANVAS)
    grades = desk.grade(LATE)
    assert (grades.status, grades.scores["1003"]) == (0, "missing")


def test_anonymous_work_is_graded_by_its_code(desk):
    grades = desk.grade(ANONYMOUS, policy=PENALTY)
    assert grades.scores == {"anon_Qr7Tk": "held", "anon_12345": "100"}
