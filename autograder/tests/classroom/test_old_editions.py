"""Grading says when work was written in an old edition, and grades it all the same."""

import io
import zipfile
from datetime import UTC, datetime

import pytest

from autograder.course import released
from autograder.course.edition_record import RECORD, SUBMIT_MARK, Edition, Stamp
from autograder.course.given import text_digest
from autograder.tests.classroom.desk import Desk, packed, work
from autograder.tests.classroom.making import taken_in, tarred, under, written, zipped


def edition(day, content, files=()):
    name, when = f"day{day}", datetime(2026, 9, day, tzinfo=UTC)
    labs = {"05_epoll_lt": Stamp(name, when, content)}
    digests = {path: text_digest(files[path]) for path in files}
    return Edition(name=name, released=when, version="2", labs=labs, files=digests)


def recorded(day, content):
    return work(90) | {RECORD: edition(day, content).as_json()}


@pytest.fixture
def desk(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(released, "LIST", tmp_path / "editions.json")
    released.add(edition(1, "a"))
    return Desk(tmp_path, monkeypatch, capsys)


def test_only_an_edition_in_which_the_lab_differs_is_noted(desk):
    released.add(edition(2, "b"))
    released.add(edition(3, "b"))
    first = io.BytesIO(packed(90))
    with zipfile.ZipFile(first, "a") as archive:
        archive.comment = SUBMIT_MARK
    grades = desk.grade(
        {
            "old.zip": zipped(recorded(1, "a")),
            **under("whole/my labs", recorded(1, "a")),
            "first.zip": first.getvalue(),
            **under("first-whole", work(90) | {"autograder/course.py": b""}),
            "alike.zip": zipped(recorded(2, "b")),
            "latest.zip": zipped(recorded(3, "b")),
            "later.zip": zipped(recorded(4, "c")),
            "none.zip": packed(90),
            "damaged.zip": zipped(work(90) | {RECORD: b"<<<<<<< HEAD"}),
        }
    )
    assert grades.status == 0 and set(grades.scores.values()) == {"90"}
    told = {name for name in grades.rows if "changed in edition day3" in grades.feedback(name)}
    marked = {name for name, row in grades.rows.items() if "Old edition" in str(row)}
    assert told == marked == {"old", "whole", "first", "first-whole"}
    assert "4 submissions are from an edition older than day3, which changed" in grades.text
    assert "1 submission is from an edition older than day3, in which this lab is" in grades.text
    assert "To look at" not in grades.text
    assert "does not list, such as day4" in grades.text


def test_new_edition_grades_nothing_again_and_reaches_earlier_downloads(desk):
    assert "edition" not in desk.grade({"ann.zip": zipped(recorded(1, "a"))}).feedback("ann")
    released.add(edition(2, "b"))
    for _ in range(2):
        grades = desk.grade({"bob.zip": packed(90)})
        assert "0 to grade" in grades.text
        assert grades.feedback("ann").count("You worked in edition day1") == 1


@pytest.mark.parametrize("files", [work(), {"notes.txt": b""}], ids=["work", "none"])
def test_record_is_no_part_of_an_uploads_id(tmp_path, files):
    ids = set()
    for record in ({}, {RECORD: edition(1, "a").as_json()}, {RECORD: edition(22, "b").as_json()}):
        uploads, _ = taken_in(written(tmp_path, {"ann.zip": zipped(files | record)}))
        ids.add(uploads["ann"].id)
    assert len(ids) == 1


def test_edition_that_was_left_in_their_folder_is_no_second_copy(desk):
    starter = dict.fromkeys(work(), b"// as another edition has it\n")
    other = under("event-loop-labs-day2", starter | {RECORD: edition(2, "b", starter).as_json()})
    theirs = recorded(1, "a") | other | {"new.tar.gz": tarred(other)}
    grades = desk.grade(under("ann", theirs) | under("bob", other))
    assert grades.scores == {"ann": "90", "bob": "0"} and "edition" not in grades.feedback("ann")
