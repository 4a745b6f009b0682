"""The term's one gradebook: it has each lab and the total, and erases nothing."""

import pytest

from autograder.tests.classroom.desk import work
from autograder.tests.classroom.making import SERVER, written
from autograder.tests.classroom.office import policy

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Lab 4 (4),Essay (9),Lab 5 (5),Lab total (7),Final Score
    Points Possible,,,,,10.00,5.00,20.00,50.00,(read only)
"Adams, Ann",1001,0070,aadams,A,8.00,4.00,14.40,,80
"Brown, Bob",1002,0071,bbrown,A,,4.00,3.00,,80
"Student, Test",1003,,test,A,1.00,,,,
"""
MOODLE = """\
First name,Last name,ID number,Email address,Assignment: Lab 5 (Real),\
Assignment: Lab 5 (Percentage),Course total (Real),Last downloaded from this course
Ann,Adams,,aa@example.edu,14.40,72.00 %,14.40,1790000000
Bob,Brown,,bb@example.edu,3.00,15.00 %,3.00,1790000000
"""
WORKSHEET = """\
Identifier,Full name,Email address,Status,Grade,Maximum Grade,Grade can be changed,\
Last modified (grade),Feedback comments
Participant 71,Ann Adams,aa@example.edu,No submission,,50.00,Yes,-,
Participant 70,Bob Brown,bb@example.edu,No submission,,50.00,Yes,-,
"""


@pytest.fixture
def fill(office):
    """Ann's labs come to 80 with her slip day. Bob's lab 05 is held."""
    office.policy.write_text(policy("slip_days = 1"))
    office.grade_all(ann=(80, (80, 1), 80), bob=(100, (100, None), 100))

    def run(export, *options):
        office.write({"export.csv": export})
        done = office.term("--gradebook", "export.csv", *options)
        lines = (office.out / "gradebook.csv").read_text().splitlines() if done.status < 2 else []
        return done, lines

    return run


def test_canvas(fill):
    done, lines = fill(CANVAS)
    assert lines == [
        "Student,ID,SIS User ID,SIS Login ID,Section,Lab 4 (4),Lab 5 (5),Lab total (7)",
        "    Points Possible,,,,,10.00,20.00,50.00",
        '"Adams, Ann",1001,0070,aadams,A,8,16,40',
        '"Brown, Bob",1002,0071,bbrown,A,10,3.00,',
    ]
    assert "will replace" not in done.text  # Ann's 14.40 is her score before the slip day.
    assert "with no total: 1003 (Student, Test)." in done.text
    assert "no column for lab 06" in done.text
    done, _ = fill(CANVAS.replace("14.40,", "19.00,33.00"))
    assert "in the policy first: 0070 in lab 05." in done.text
    assert "replace another total for: 0070." in done.text

    done, lines = fill(CANVAS.replace("3.00,,80", "3.00,45.00,80"))
    assert len(lines) == 3 and "keep the one that the LMS has: 0071." in done.text

    done, lines = fill(CANVAS.replace("3.00,,80", "EX,,80").replace("Lab total", "Exam"))
    assert lines[1].endswith(",20.00,100") and lines[3].endswith(",10,EX,100")
    assert done.status == 0 and "'Lab total' is a new column" in done.text

    continental = CANVAS.replace(",", ";").replace(".", ",").replace("50,00", "7,00")
    assert fill(continental)[1][2].endswith(";8;16;5,6")
    assert "say which column" in fill(CANVAS.replace("Essay", "Lab 5 quiz"))[0].text
    assert "is one lab's column" in fill(CANVAS, "--column", "Lab 5")[0].text


def test_moodles_gradebook(fill, office):
    assert "does not say what 'Assignment: Lab 5 (Real)' is out of" in fill(MOODLE)[0].text
    office.policy.write_text(policy("slip_days = 1\nout_of = 20"))
    assert fill(MOODLE)[1] == [
        "First name,Last name,ID number,Email address,Assignment: Lab 5 (Real),Lab total,"
        "Last downloaded from this course",
        "Ann,Adams,,aa@example.edu,16,80,1790000000",
    ]


def test_moodles_own_names_and_numbers(fill, office):
    office.policy.write_text(policy("out_of = 20"))
    export = MOODLE.replace("Assignment: Lab 5", "Lab 5: epoll").replace("Course", "Labs")
    _, (header, ann) = fill(export.replace(",", ";").replace("14.40", "14,40"))
    assert ";Lab 5: epoll (Real);Lab total;" in header and ";14,4;77.33;" in ann


def test_extra_credit_would_stop_moodles_import(fill, office):
    rest = '[students."0070".labs.05]\nadjustments = {points = 25, reason = "More."}'
    office.policy.write_text(policy("slip_days = 1\nout_of = 20", rest))
    office.grade("05")
    assert "These have one: 0070." in fill(MOODLE)[0].text


def test_moodles_worksheet(fill, office):
    fill(WORKSHEET)
    ann, bob = office.table("gradebook.csv")
    assert (ann["Grade"], bob["Grade"]) == ("40", "")
    assert "Total for the labs: 80/100" in ann["Feedback comments"]

    office.policy.write_text(policy("slip_days = 1", "[labs.07]\ndeadline = 2020-12-01"))
    earlier = WORKSHEET.replace("-,\n", f'-,"{ann["Feedback comments"]}"\n', 1)
    fill(earlier)
    assert "No total yet." in office.table("gradebook.csv")[0]["Feedback comments"]

    office.policy.write_text(policy("slip_days = 1"))
    assert "keeps your own comment" in fill(WORKSHEET.replace("-,\n", "-,Mine\n", 1))[0].text
    assert office.table("gradebook.csv")[0]["Feedback comments"] == "Mine"


def test_a_new_export_of_a_labs_worksheet_does_not_get_the_total(office):
    office.policy.write_text("[labs.05]")
    name = "Ann Adams_71_assignsubmission_file/server.cc"
    written(office.folder / "download-05", {name: work(80)[SERVER]})
    office.write({"old.csv": WORKSHEET, "new.csv": WORKSHEET})
    office.grade("05", None, "--times", "", "--gradebook", "old.csv")
    assert "is the worksheet of lab 05" in office.term("--gradebook", "new.csv").text


def test_lateness_that_is_left_to_canvas(office):
    office.policy.write_text('lateness = "lms"\n[labs.05]')
    names = ("adamsann_LATE_1001_11_server.cc", "brownbob_1002_12_server.cc")
    written(office.folder / "download-05", dict.fromkeys(names, work(80)[SERVER]))
    office.write({"export.csv": CANVAS})
    office.grade("05", None, "--times", "", "--gradebook", "export.csv")
    assert office.term().totals == {"0070": "held", "0071": "80"}
    assert office.term("--gradebook", "export.csv").totals == {"0070": "72", "0071": "80"}
    assert "Lab 5 (5)" not in office.table("gradebook.csv")[0]

    # Canvas gave that 0 while the work was missing.
    office.write({"export.csv": CANVAS.replace("14.40", "0.00")})
    done = office.term("--gradebook", "export.csv")
    assert done.totals["0070"] == "held"
    office.settle(done, "score")
    office.grade("05", None, "--times", "")
    assert office.term("--gradebook", "export.csv").totals["0070"] == "0"
