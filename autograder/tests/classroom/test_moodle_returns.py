"""feedback.zip and the worksheet's comments, as Moodle would hand them out."""

import pytest

from autograder.classroom.marking.mark import Mark
from autograder.classroom.output.returns.feedback import Feedback
from autograder.classroom.records import Outcome, Student, Upload
from autograder.classroom.rules.grades import Grade
from autograder.classroom.sheets import comments
from autograder.tests.classroom.desk import PENALTY, ROSTER, packed
from autograder.tests.classroom.importers import (
    Page,
    moodle_comments,
    moodle_zip,
    unzipped,
    without_tags,
)
from autograder.tests.classroom.making import snapshot
from autograder.tests.classroom.test_moodle import (
    ENGLISH,
    LANGUAGES,
    NAMES,
    TEAMS,
    WEDNESDAY,
    folders,
    row,
    sheet,
    teams,
)

HOSTILE = "=1+1 vector<int> &amp; <script>alert(\"\\\")</script> 'x' é\n  [Automatic feedback] \\"
PRIVATE = '[students.22]\nscore = 95\nreason = "In hospital"\n'
BY_GROUP = {
    "Team Red_7_assignsubmission_file/05.zip": packed(90),
    "Team Blue_8_assignsubmission_file/05.zip": packed(40),
}
GROUPS = {"7": ["22", "23"], "8": ["21"]}


def seen(desk, version="4.5", groups=None):
    return moodle_zip((desk.out / "feedback.zip").read_bytes(), NAMES, version, groups)


def own(desk, student):
    return (desk.out / "feedback" / f"{student}.txt").read_text()


def cells(desk):
    return moodle_comments(desk.gradebook())


def commented(**cells):
    """The keywords are like `n21`."""
    return sheet(ENGLISH, [[*row(name[1:])[:-1], cell] for name, cell in cells.items()])


@pytest.mark.parametrize(
    ("ending", "version"), [("_/05.zip", "3.9"), ("_05.zip", "3.9"), ("/05.zip", "4.5")]
)
def test_each_student_gets_their_own(desk, ending, version):
    download = {f"{NAMES[n]}_{n}_assignsubmission_file{ending}": packed(n) for n in ("21", "22")}
    grades = desk.grade(download, gradebook=sheet(ENGLISH, [row("21"), row("22")]))
    assert seen(desk, version) == {"21": own(desk, "21"), "22": own(desk, "22")}
    assert all(own(desk, n) in Page(cell).text for n, cell in cells(desk).items())
    assert "Import gradebook.csv first" in grades.text


@pytest.mark.parametrize(("files", "student"), [({}, "21"), ({"roster": ROSTER}, "0070")])
def test_the_download_alone_gives_the_names(desk, files, student):
    desk.grade(folders("21"), **files)
    assert unzipped((desk.out / "feedback.zip").read_bytes()) == {
        "Ann Adams_21_assignsubmission_file_/feedback.txt": own(desk, student).encode()
    }


@pytest.mark.parametrize("name", ["José García", "陈伟", "../a_22_b/c", ""])
def test_the_worksheet_alone_gives_the_names(desk, name):
    book = sheet(ENGLISH, [row("21"), row("22", "No submission", "-")])
    book = book.replace(b"Ann Adams", name.encode())
    desk.grade({"21@example.edu.zip": packed()}, gradebook=book)
    assert seen(desk, "3.9") == seen(desk) == {"21": own(desk, "21")}
    assert all(e.count("/") == 1 for e in unzipped((desk.out / "feedback.zip").read_bytes()))


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_column_is_found_in_any_language_or_is_not_there(desk, language):
    header, word, submitted, *_, early, _ = LANGUAGES[language]
    line = row("21", submitted, early, word=word)
    desk.grade(folders("21"), gradebook=sheet(header, [line]))
    cell = moodle_comments(desk.gradebook(), header.rpartition("|")[2])["21"]
    assert own(desk, "21") in Page(cell).text
    desk.grade(gradebook=sheet(header.rpartition("|")[0], [line[:-1]]))
    assert "checks said" not in desk.gradebook() and seen(desk).keys() == {"21"}


def test_only_what_is_settled_goes_out(desk):
    rows = [row("21"), row("22", "No submission", "-"), row("23", "Draft (not submitted)")]
    rows.append(["No" if each == "Yes" else each for each in row("24")])
    desk.grade(folders("21", "23", "24"), gradebook=sheet(ENGLISH, rows))
    assert seen(desk).keys() == {n for n, cell in cells(desk).items() if cell} == {"21"}
    desk.grade(policy=PRIVATE)
    assert "In hospital" in seen(desk)["22"] and "In hospital" in cells(desk)["22"]


def test_a_grader_error_does_not_go_out():
    grade = Grade(Student("21"), "05.zip", Outcome.GRADER_ERROR, 100, None, None, ())
    assert not Feedback(snapshot().lab, grade, Mark(grade.status), Upload(("05.zip",))).is_due


def test_notes_for_staff_stay_out(desk):
    desk.grade(folders("21"), gradebook=sheet(ENGLISH, [row("21", when=WEDNESDAY)]))
    grades = desk.grade(folders("21", points=40), gradebook=sheet(ENGLISH, [row("21")]))
    assert "older work" in grades.rows["21"]["notes"]
    assert "older work" not in seen(desk)["21"] + desk.gradebook()


def test_a_team_since_4_1_shares_a_file_but_not_a_comment(desk):
    desk.grade(BY_GROUP, gradebook=teams(), policy=PRIVATE)
    files = seen(desk, groups=GROUPS)
    assert "40/100" in files["21"] and "90/100" in files["22"] and "hospital" not in files["23"]
    assert [n for n, cell in cells(desk).items() if "hospital" in cell] == ["22"]


def test_a_team_before_4_1_has_a_file_each(desk):
    desk.grade(TEAMS["before_4_1"], gradebook=teams(), policy=PRIVATE)
    assert seen(desk, "3.9", GROUPS) == {n: own(desk, n) for n in ("21", "22", "23")}


@pytest.mark.parametrize("is_blind", [False, True])
def test_a_groups_number_that_is_also_a_strangers_is_not_used(desk, is_blind):
    desk.grade(TEAMS["since_4_1"], gradebook=teams(blind=is_blind))
    groups = {"21": ["22", "23"], "8": ["21"]}
    assert seen(desk, "4.1", groups) == {} and seen(desk, "4.5", groups).keys() == {"21"}
    assert own(desk, "22") in Page(cells(desk)["22"]).text


def test_a_participants_number_is_not_used_where_it_would_mean_a_group(desk):
    download = {"Team Blue_23_assignsubmission_file/05.zip": packed(40)}
    book = teams().replace(b"Participant 23", b"Participant 24")
    desk.grade(download, gradebook=book, policy=PRIVATE)
    assert seen(desk, groups={"23": ["21"], "22": ["24"]}).keys() == {"21"}


def test_a_team_that_moodle_does_not_know_gets_a_file_each(desk):
    book = sheet(ENGLISH, [row("21"), row("22", "No submission", "-")])
    desk.grade(folders("21"), gradebook=book, roster="name,team\nAnn Adams,A\nBob Brown,A\n")
    assert seen(desk) == {"21": own(desk, "Ann Adams"), "22": own(desk, "Bob Brown")}
    assert "yourself: Bob Brown." in desk.grade(None, "--gradebook", "").text
    assert seen(desk) == {"21": own(desk, "Ann Adams")}


def test_blind_marking(desk):
    header = ENGLISH.replace("Full name|Email address|", "")
    book = sheet(header, [[line[0], *line[3:]] for line in (row("21"), row("22"))])
    download = {f"Participant_{n}_assignsubmission_file/05.zip": packed(n) for n in ("21", "22")}
    desk.grade(download, gradebook=book)
    assert seen(desk) == {"21": own(desk, "21"), "22": own(desk, "22")}


def test_the_instructors_comment_is_kept(desk):
    book = commented(n21="- See me, <b>soon</b>", n22="<p><br></p>", n23='<p><img src="a"></p>')
    grades = desk.grade(folders("21", "22", "23"), gradebook=book)
    assert cells(desk)["21"] == "- See me, <b>soon</b>" and "100/100" in cells(desk)["22"]
    assert "your own comment for: 21, 23." in grades.text and len(seen(desk)) == 3


@pytest.mark.parametrize("exported", [str, without_tags])
def test_our_comment_is_refreshed_and_what_was_added_to_it_stays(desk, exported):
    desk.grade(folders("21", "22", "23"), gradebook=commented(n21="", n22="", n23=""))
    old = cells(desk)
    book = commented(
        n21=exported(old["21"]),
        n22=exported(f"<p>Well done.</p>{old['22']}<p>See me.</p>"),
        n23=exported(old["23"].replace("checks said", "checks, and I, said")),
    )
    policy = "".join(PRIVATE.replace("22", n) for n in old)
    assert "your own comment for: 23." in desk.grade(gradebook=book, policy=policy).text
    ann, bob, wei = (Page(cell).text for cell in cells(desk).values())
    assert own(desk, "21") in ann and own(desk, "22") in bob and "100/100" not in ann + bob
    assert bob.startswith("Well done.") and bob.rstrip().endswith("See me.") and "and I," in wei


def test_our_comment_is_withdrawn_when_the_grade_is_held(desk):
    desk.grade(folders("21"), gradebook=commented(n21=""))
    book = commented(n21=cells(desk)["21"]).replace(b"Submitted for grading", b"Draft")
    desk.grade(gradebook=book)
    assert "no grade yet" in cells(desk)["21"] and "100/100" not in cells(desk)["21"]
    assert not (desk.out / "feedback.zip").exists()


def test_a_comment_counts_as_grading_for_a_second_import(desk):
    download = folders("21") | {"Bob Brown_22_assignsubmission_file_/05.zip": b"PK"}
    desk.grade(download, gradebook=sheet(ENGLISH, [row("21"), row("22", when=WEDNESDAY)]))
    assert "same export for: 22." in desk.grade(policy=PENALTY + PRIVATE).text


def test_an_unchanged_run_gives_the_same_bytes(desk):
    desk.grade(folders("21", "22"), gradebook=commented(n21="", n22=""))
    desk.grade(gradebook=commented(n21=cells(desk)["21"], n22=cells(desk)["22"]))
    assert not (desk.out / "history").exists()


@pytest.mark.parametrize("exported", [str, without_tags])
def test_a_students_text_stays_text(exported):
    cell = comments.with_feedback("", HOSTILE)
    assert HOSTILE in Page(cell).text and not {'"', "\\"} & set(cell)
    assert comments.with_feedback(exported(cell), HOSTILE) == cell
    edited = exported(cell.replace("é", "è"))
    assert comments.with_feedback(edited, "New") is None
    for each in (cell, comments.as_html(edited)):
        assert Page(each).tags <= {"pre", "br"} and "vector<int> &amp;" in Page(each).text


def test_a_long_comment_fits_a_spreadsheets_cell():
    cell = comments.with_feedback("", "Grade: 1\n" + "<é>\n" * 20_000)
    assert len(cell) < 32_767 and "Grade: 1" in cell and "cut short" in cell
    assert "New" in comments.with_feedback(cell, "New")
