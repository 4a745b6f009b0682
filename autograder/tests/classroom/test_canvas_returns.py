"""feedback.zip, as Canvas's "Re-Upload Submissions" would hand it out."""

import io
import tarfile

import pytest

from autograder.tests.classroom.desk import CANVAS, PENALTY, ROSTER, packed, work
from autograder.tests.classroom.importers import canvas_reupload, unzipped
from autograder.tests.classroom.making import SERVER, tarred
from autograder.tests.classroom.test_canvas import ANONYMOUS, GROUPS, LATE

EACH = {"1001": {"5001": "05.zip"}, "1002": {"5002": "05.zip"}}
SHARED = {"1001": {"9001": "05.zip"}, "1002": {"9001": "05.zip"}}
TEAM = {"Team 1": ["1001", "1002"]}
PRIVATE = '[students.1001]\nscore = 95\nreason = "In hospital"\n'


def opened(name, data):
    """A student's computer goes by the name that Canvas shows."""
    if name.endswith(".zip"):
        return unzipped(data)["feedback.txt"].decode()
    if ".t" in name:
        mode = {"gz": "r:gz", "z2": "r:bz2", "xz": "r:xz", "ar": "r:"}[name[-2:]]
        with tarfile.open(fileobj=io.BytesIO(data), mode=mode) as archive:
            return archive.extractfile("feedback.txt").read().decode()
    return data.decode()


def seen(desk, submissions, groups=None, codes=None):
    found = canvas_reupload((desk.out / "feedback.zip").read_bytes(), submissions, groups, codes)
    assert all(len(each) == 1 for each in found.values())
    return {user: opened(*files[0]) for user, files in found.items()}


def own(desk, student):
    return (desk.out / "feedback" / f"{student}.txt").read_text()


@pytest.mark.parametrize(
    ("files", "ids"),
    [
        ({}, ("1001", "1002")),
        ({"gradebook": CANVAS}, ("1001", "1002")),
        ({"roster": ROSTER}, ("0070", "0071")),
        ({"roster": ROSTER, "gradebook": CANVAS}, ("0070", "0071")),
    ],
)
def test_each_student_gets_their_own(desk, files, ids):
    assert "Re-Upload Submissions" in desk.grade(LATE, **files).text
    assert seen(desk, EACH) == {"1001": own(desk, ids[0]), "1002": own(desk, ids[1])}
    assert unzipped((desk.out / "feedback.zip").read_bytes()).keys() == LATE.keys()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("05-1.tar.gz", tarred(work())),
        ("05.tar.xz", tarred(work(), mode="w:xz")),
        ("05.tbz2", tarred(work(), mode="w:bz2")),
        ("05.tar", tarred(work(), mode="w")),
        ("server.cc", work()[SERVER]),
        ("my_linked.zip", packed()),
        ("2026_10_02.zip", packed()),
        ("作业" * 35 + ".zip", packed()),
    ],
    ids=range(8),
)
def test_it_opens_under_the_name_of_the_students_file(desk, name, content):
    desk.grade({f"adamsann_1001_5001_{name}": content}, gradebook=CANVAS)
    assert seen(desk, {"1001": {"5001": name}}) == {"1001": own(desk, "1001")}


@pytest.mark.parametrize(
    ("name", "sender"),
    [
        ("García, José", "garcíajosé"),
        ("García, José", "garcajos"),
        ("陈, 伟", "陈伟"),
        ("Anon", "anon"),
    ],
)
def test_names(desk, name, sender):
    book = CANVAS.replace("Adams, Ann", name)
    desk.grade({f"{sender}_1001_5001_05.zip": packed()}, gradebook=book)
    assert seen(desk, EACH) == {"1001": own(desk, "1001")}


def test_a_held_grade_waits(desk):
    grades = desk.grade(LATE, gradebook=CANVAS, policy=PENALTY)
    assert seen(desk, EACH).keys() == {"1001"} and "1 student with no grade yet" in grades.text
    desk.settle("1002", "submitted")
    assert "2 days late" in seen(desk, EACH)["1002"]


def test_the_excused_are_not_told_a_grade(desk):
    desk.grade(LATE, gradebook=CANVAS.replace("bbrown,A,", "bbrown,A,EX"))
    assert seen(desk, EACH).keys() == {"1001"}


def test_a_student_is_told_why_an_upload_could_not_be_read(desk):
    desk.grade({"adamsann_1001_5001_05.zip": b"PK"}, gradebook=CANVAS)
    assert "could not be used" in seen(desk, EACH)["1001"]


def test_with_no_file_there_is_no_address(desk):
    grades = desk.grade(LATE, gradebook=CANVAS, policy=PRIVATE.replace("1001", "1003"))
    assert seen(desk, EACH).keys() == {"1001", "1002"} and "yourself: 1003." in grades.text


def test_the_newest_upload_of_any_download_is_the_address(desk):
    desk.grade(LATE, gradebook=CANVAS)
    desk.grade({"brownbob_LATE_1002_7002_05-1.zip": packed(40)})
    now = seen(desk, EACH | {"1002": {"7002": "05-1.zip"}})
    assert "40/100" in now["1002"] and now["1001"] == own(desk, "1001")


def test_an_unchanged_run_gives_the_same_bytes(desk):
    desk.grade(LATE | {"chenwei_1003_5003_05.tgz": tarred(work())}, gradebook=CANVAS)
    first = (desk.out / "feedback.zip").read_bytes()
    desk.grade()
    assert (desk.out / "feedback.zip").read_bytes() == first
    assert unzipped(first)["chenwei_1003_5003_05.tgz"][4:8] == bytes(4)  # gzip's date
    assert first[10:14] == b"\0\0\x21\0"  # the zip's: the start of 1980


@pytest.mark.parametrize("name", ["team_1", "team1"])
def test_a_group_gets_one_comment(desk, name):
    desk.grade({f"{name}_1001_9001_05.zip": packed(90)}, gradebook=CANVAS, groups=GROUPS)
    ann, bob = seen(desk, SHARED, TEAM).values()
    assert ann == bob and "Grade for lab 05: 90/100" in ann and "Adams" not in ann


@pytest.mark.parametrize(
    ("senders", "files"),
    [
        (["team1_1001"], {"groups": GROUPS}),
        (["team1_1001"], {}),
        (["7_1001"], {}),
        (["annadamsandfriends_1001"], {}),
        (["adamsann_1001", "brownbob_1002"], {}),  # graded one by one
        (["adamsann_1001", "brownbob_1002"], {"groups": GROUPS}),
    ],
)
def test_a_group_is_not_told_one_members_affairs(desk, senders, files):
    download = {f"{each}_9001_05.zip": packed(90) for each in senders}
    desk.grade(download, gradebook=CANVAS, policy=PRIVATE, **files)
    text = seen(desk, SHARED, TEAM)["1002"]
    assert "90/100" in text and "What the checks said" in text
    assert not any(each in text for each in ("hospital", "95", "Adams", "1001"))


def test_a_group_waits_for_a_member_who_is_held(desk):
    download = {"adamsann_1001_9001_05.zip": packed(), "brownbob_LATE_1002_9001_05.zip": packed()}
    desk.grade(download, gradebook=CANVAS)
    grades = desk.grade(policy=PENALTY)
    assert not (desk.out / "feedback.zip").exists() and "teammates: 1001." in grades.text


def test_a_team_that_canvas_does_not_know_is_reached_only_by_its_own_files(desk):
    grades = desk.grade({"brownbob_1002_5002_05.zip": packed()}, gradebook=CANVAS, groups=GROUPS)
    assert seen(desk, EACH).keys() == {"1002"} and "yourself: 1001." in grades.text


def test_work_that_the_policy_gives_to_another_is_not_answered_to_its_sender(desk):
    policy = '[students.1003]\nentry = "brownbob_LATE_1002_5002_05.zip"'
    grades = desk.grade(LATE, gradebook=CANVAS, policy=policy)
    assert seen(desk, EACH).keys() == {"1001"} and "yourself: 1003." in grades.text


def test_anonymous_grading(desk):
    desk.grade(ANONYMOUS)
    submissions = {"1001": {"9002": "05.zip"}, "1002": {"9003": "05.zip"}}
    assert seen(desk, submissions, codes={"Qr7Tk": "1001", "12345": "1002"}) == {
        "1001": own(desk, "anon_Qr7Tk"),
        "1002": own(desk, "anon_12345"),
    }


def test_other_downloads_have_no_zip(desk):
    assert "feedback.zip" not in desk.grade({"ann_2026_100_lab.zip": packed()}, "--plain").text
    grades = desk.grade({"0070.zip": packed()}, "--drop-absent", gradebook=CANVAS)
    assert "There is no feedback.zip" in grades.text and not (desk.out / "feedback.zip").exists()
