"""A lab's answers are found in any download, and change nothing about the code."""

import json

import pytest

from autograder.tests.classroom.desk import PENALTY, work
from autograder.tests.classroom.making import loose, taken_in, tarred, under, written, zipped
from autograder.tests.classroom.marker import (
    ANSWERS,
    POINTS,
    QUESTIONS,
    answered,
    mark,
    rows_of,
    with_answers,
)

OURS, TYPED = answered("ours"), b"1. ours"
EARLIER = {"labs/04_poll/answers.md": b"1. poll", "labs/04_poll/poll_set.cc": b""}
BLANK = work() | {ANSWERS: answered()}
FOUND = {
    "zip": {"ann.zip": zipped(work() | {ANSWERS: OURS} | EARLIER)},
    "tarball": {"ann.tar.gz": tarred(under("course", work() | {ANSWERS: OURS}))},
    "repository": under("ann", work() | {ANSWERS: OURS, "answers.md": b"1. top"} | EARLIER),
    "at the top": under("ann", BLANK | {"answers.md": OURS}),
    "renamed": under("ann", BLANK | {ANSWERS.replace("answers.md", "Answers.MD.txt"): TYPED}),
    "any name": under("ann", loose(work()) | {"write-up.md": OURS}),
    "loose": under("ann", loose(work()) | {"answers (1).md": TYPED, "lab4-answers.md": b"1. poll"}),
    "canvas": {
        "adamsann_1001_11_05.zip": zipped(BLANK),
        "adamsann_1001_12_answers-2.md": TYPED,
    },
    "moodle": {
        f"Ann Adams_21_assignsubmission_file_{name}": content
        for name, content in (loose(work()) | {"answers.md": TYPED}).items()
    },
    "gradescope": under("submission_1234567", loose(work()) | {"answers.md": TYPED})
    | {"submission_metadata.yml": b"submission_1234567:\n  :submitters:\n  - :sid: ann\n"},
}


def upload_of(tmp_path, files):
    [upload] = taken_in(written(tmp_path / "in", files))[0].values()
    return upload


@pytest.mark.parametrize("form", FOUND)
def test_they_are_found(tmp_path, form):
    upload = upload_of(tmp_path, FOUND[form])
    assert list(upload.answers.files.values()) in ([OURS], [TYPED]) and not upload.answers.doubt
    assert not any("nswers" in name for name in upload.files)


@pytest.mark.parametrize(
    "files",
    [
        BLANK | EARLIER,
        loose(work()) | {"answers.md": answered("poll", lab="04")},
        under("lab5", loose(work())) | {"lab4/answers.md": b"1. poll"},
    ],
)
def test_another_labs_are_not_taken(tmp_path, files):
    assert upload_of(tmp_path, under("ann", files)).answers.files == {}


@pytest.mark.parametrize(
    "files",
    [
        BLANK | {"answers.md": TYPED},
        loose(work()) | {"report.pdf": b"%PDF"},
        loose(work()) | {"IMG_0042.JPG": b"\xff\xd8"},
        under("course", BLANK | {"report.pdf": b"%PDF"}),
        work() | {ANSWERS: answered("ours", lab="04")},
    ],
)
def test_a_file_that_may_have_them_goes_to_the_marker(tmp_path, files):
    found = upload_of(tmp_path, under("ann", files)).answers
    assert found.files and found.doubt


@pytest.mark.parametrize(
    ("texts", "names"),
    [
        (["See my report."], {"answers.md", "graph.png", "report.pdf"}),
        (["![](graph.png)"] * len(QUESTIONS), {"answers.md", "graph.png"}),
        (["Yes."] * len(QUESTIONS), {"answers.md"}),
    ],
)
def test_another_file_is_taken_if_the_answers_may_go_on_in_it(tmp_path, texts, names):
    files = {"answers.md": answered(*texts), "report.pdf": b"%PDF", "graph.png": b"\x89PNG"}
    assert set(upload_of(tmp_path, under("ann", loose(work()) | files)).answers.files) == names


@pytest.mark.parametrize("separator", ["", "/"])
@pytest.mark.parametrize(
    ("typed", "texts"), [("<p>1. <b>a</b> &lt; b</p>", [b"1. a < b\n"]), ("<p>&nbsp;</p>", [])]
)
def test_moodles_text_box(tmp_path, separator, typed, texts):
    page = f'<!DOCTYPE html><html><head><meta charset="UTF-8"></head><body>{typed}</body></html>'
    files = {
        f"Ann Adams_21_assignsubmission_file_{separator}05.zip": zipped(BLANK),
        f"Ann Adams_21_assignsubmission_onlinetext_{separator}onlinetext.html": page.encode(),
    }
    assert list(upload_of(tmp_path, files).answers.files.values()) == texts


def test_the_same_code_without_its_answers_erases_none(desk):
    desk.grade(under("ann", with_answers("one")))
    desk.grade(under("ann", work(80)))
    desk.grade(policy=PENALTY + POINTS, times="student,submitted\nann,2026-10-01 12:00\n")
    assert desk.causes("ann") == ["unmarked"]
    mark(desk.out, {"one": "7"})
    assert desk.grade().scores == {"ann": "87"}


def test_new_answers_run_no_check_and_without_points_hold_nothing(desk):
    policy = '[students.ann]\nscore = 90\nreason = "Appeal."\n'
    first = desk.download(under("ann", with_answers("one")))
    desk.grade(first, policy=policy)
    grades = desk.grade(under("ann", with_answers("two")))
    assert "0 to grade" in grades.text and grades.scores == {"ann": "90"}
    desk.grade(first)
    assert [each["answer"] for each in rows_of(desk.out / "marks.csv")] == ["two"]


def test_with_points_new_answers_are_a_new_upload(desk):
    first = desk.download(under("ann", with_answers("one")))
    desk.grade(first, policy=PENALTY + POINTS, times="student,submitted\nann,2026-10-01 12:00\n")
    mark(desk.out, {"one": "10"})
    assert desk.grade().scores == {"ann": "90"}
    assert "0 to grade" in desk.grade(under("ann", with_answers("two"))).text
    assert desk.causes("ann") == ["unmarked", "stale_time"]
    mark(desk.out, {"two": "10"})
    assert desk.grade(times="student,submitted\nann,2026-10-03 12:00\n").scores == {"ann": "81"}
    assert desk.grade(first).scores == {"ann": "81"}


def test_an_upload_stored_without_answers_gets_them_and_keeps_its_id(desk, tmp_path):
    files = under("ann", with_answers("one"))
    name = upload_of(tmp_path, under("ann", work(80))).id
    ruling = f'[students.ann]\nadjustments = [{{points = 1, reason = "Neat."}}]\nupload = "{name}"'
    old = desk.download(files)
    desk.grade(old, policy=ruling)
    [path] = desk.out.glob(".grading/submissions/*.json")
    record = json.loads(path.read_text())
    del record["uploads"][0]["answers"], record["uploads"][0]["revision"]
    path.write_text(json.dumps(record))

    desk.grade(under("bob", work(50)), policy=POINTS + ruling)
    assert desk.causes("ann") == ["answers_not_read"]
    desk.grade(old)
    mark(desk.out, {"one": "4"})
    assert desk.grade().scores == {"ann": "85", "bob": "50"}
    assert len(json.loads(path.read_text())["uploads"]) == 1


def test_answers_and_code_in_different_uploads_are_not_a_zero(desk):
    desk.grade(under("ann", with_answers("one", "two")) | {"bob/answers.md": TYPED}, policy=POINTS)
    assert desk.causes("bob") == ["answers_alone"]
    mark(desk.out, {"one": "3", "two": "3"})
    desk.grade(under("ann", work(90)))
    assert desk.causes("ann") == ["unmarked"]
    assert "Answers came in another upload" in (desk.out / "answers.html").read_text()


def test_answers_handed_in_after_the_code_are_marked_with_it(desk):
    desk.grade({"adamsann_1001_11_05.zip": zipped(work(80))}, policy=POINTS)
    desk.grade({"adamsann_1001_12_answers.md": OURS})
    assert desk.causes("1001") == ["broken_reupload"]
    desk.grade(policy=f'{POINTS}students.1001.ignore = ["adamsann_1001_12_answers.md"]')
    mark(desk.out, {"ours": "6"})
    assert desk.grade().scores == {"1001": "86"}
