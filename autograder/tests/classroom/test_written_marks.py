"""Marks for written answers go from the sheets into the grade, and none is lost."""

import json
import zipfile
from datetime import UTC, datetime

import openpyxl
import pytest

from autograder.course import released
from autograder.course.answers import template
from autograder.course.edition_record import Edition
from autograder.course.labs import find_lab
from autograder.tests.classroom.desk import CANVAS, PENALTY, work
from autograder.tests.classroom.making import under, zipped
from autograder.tests.classroom.marker import (
    ANSWERS,
    POINTS,
    QUESTIONS,
    mark,
    rows_of,
    save,
    with_answers,
)

CLASS = under("ann", with_answers("a1", "a2")) | under("bob", with_answers("b1", points=60))
MARKS = {"a1": ("7.5", "Say when."), "a2": "10", "b1": "0"}
MARKED = {"ann": "97.5", "bob": "60"}


@pytest.fixture
def sheet(desk):
    desk.grade(CLASS, policy=POINTS)
    return desk.out / "marks.csv"


def test_with_no_points_only_the_feedback_changes(desk):
    def exported():
        return [(desk.out / name).read_bytes() for name in ("grades.csv", "grades.json")]

    desk.grade(under("ann", work(80)) | under("bob", work(60)))
    before = exported()
    assert not {"marks.csv", "answers.html"} & {each.name for each in desk.out.iterdir()}
    assert desk.grade(CLASS).status == 0
    mark(desk.out, {"a1": ("", "-1 is an error.")})
    grades = desk.grade()
    assert exported() == before and "Question 1: -1 is an error." in grades.feedback("ann")
    assert "Written" not in grades.feedback("bob")


def test_an_unmarked_answer_holds_the_grade_and_a_blank_is_zero(desk, sheet):
    mark(desk.out, {"a1": "7.5", "b1": "4"})
    grades = desk.grade()
    assert (grades.status, grades.scores) == (1, {"ann": "held", "bob": "64"})
    assert "1 to question 2" in grades.text and "Question 1" not in grades.feedback("ann")
    assert "Question 2: 0/10. No answer was found." in grades.feedback("bob")
    mark(desk.out, MARKS)
    grades = desk.grade()
    assert (grades.status, grades.scores) == (0, MARKED)
    assert "question 1 of bob, 4 → 0" in grades.text
    assert (grades.rows["ann"]["max_score"], grades.rows["ann"]["written"]) == ("120", "17.5")
    said = grades.feedback("ann")
    assert "97.5/120" in said and "Question 1: 7.5/10. Say when." in said
    key = [" ".join(each.split()) for each in (QUESTIONS[0].rubric[0], QUESTIONS[0].answer)]
    assert not any(each in said for each in key)
    said = desk.grade(policy=f"{POINTS}show_rubric = true\nshow_model_answers = true").feedback(
        "ann"
    )
    assert all(each in said for each in key)


def test_the_policy_and_the_gradebook_take_the_sum(desk):
    rest = """
        students.1001 = { days_late = 1, adjustments = [{ points = 5, reason = "Neat." }] }
        students.1002 = { score = 30, reason = "Copied." }
    """
    files = {"adamsann_LATE_1001_11_05.zip": "a1", "brownbob_1002_12_05.zip": "b1"}
    files = {name: zipped(with_answers(text)) for name, text in files.items()}
    desk.grade(files, policy=PENALTY + POINTS + rest, gradebook=CANVAS)
    mark(desk.out, {"a1": ("5", "Half.")})
    grades = desk.grade()
    assert grades.scores == {"1001": "81", "1002": "30", "1003": "missing"}
    assert "aadams,A,67.5" in desk.gradebook() and "bbrown,A,25" in desk.gradebook()
    assert "answers 5, which makes 85. Your" in grades.feedback("1001")
    with zipfile.ZipFile(desk.out / "feedback.zip") as archive:
        inner = zipfile.ZipFile(archive.open(archive.namelist()[0]))
        assert b"Half." in inner.read("feedback.txt")


def test_a_team_is_marked_once(desk):
    desk.grade(under("ann", with_answers("a1")), policy=POINTS, roster="id,team\nann,t\nbob,t\n")
    assert [each["student"] for each in rows_of(desk.out / "marks.csv")] == ["ann / bob"]
    mark(desk.out, {"a1": "6"})
    assert desk.grade().scores == {"ann": "86", "bob": "86"}


def test_a_mark_belongs_to_the_answer_that_was_read(desk, sheet):
    mark(desk.out, MARKS)
    desk.grade(under("ann", with_answers("  a1\r\n", "new", points=90)))
    assert desk.causes("ann") == ["unmarked"]
    assert "The earlier one had 10." in (desk.out / "answers.html").read_text()
    mark(desk.out, {"new": "1"})
    assert desk.grade().scores["ann"] == "98.5"


def test_the_sheet_as_a_spreadsheet_saves_it(desk, sheet):
    mark(desk.out, MARKS | {"a1": ("7,50", "Très bien; but say when.")})
    rows = [each | {"student": "7E+1", "by": "Jo"} for each in reversed(rows_of(sheet))]
    save(sheet, rows, ";", "cp1252")
    assert "--encoding marks=NAME" in desk.grade().text
    grades = desk.grade(None, "--encoding", "marks=cp1252")
    assert grades.scores == MARKED and "Très bien;" in grades.feedback("ann")
    assert [(e["mark"], e["by"]) for e in rows_of(sheet)] == [(e, "Jo") for e in ("7,5", "0", "10")]


def test_a_workbook_with_only_keys_and_marks(desk, sheet):
    mark(desk.out, {"a1": ("", "Kept.")})
    desk.grade()
    book = openpyxl.Workbook()
    book.active.append(["Key", "Mark"])
    for row, given in zip(rows_of(sheet), (7.5, 0, 10), strict=True):
        book.active.append([row["key"], given])
    book.save(desk.out / "Marks.xlsx")
    grades = desk.grade()
    assert grades.scores == MARKED and "Kept." in grades.feedback("ann")


@pytest.mark.parametrize("bad", ["11", "-1", "01. Mai", "3/5", "1,000.5", "nan", "1e1", "2.125"])
def test_a_bad_mark_names_its_row_and_nothing_is_rewritten(desk, sheet, bad):
    mark(desk.out, MARKS | {"b1": bad})
    before, grades = sheet.read_bytes(), desk.grade()
    assert grades.status == 2 and "marks.csv, line 3: question 1 of bob: the mark" in grades.text
    assert sheet.read_bytes() == before


def test_a_mark_with_no_answer_is_refused(desk, sheet):
    save(sheet, [each | {"key": "k0", "mark": "1"} for each in rows_of(sheet)])
    assert "line 2: question 1 of ann: no answer in this folder" in desk.grade().text


def test_assistants_divide_the_work_in_copies_of_the_sheet(desk, sheet):
    blank = rows_of(sheet)
    mark(desk.out, {"a1": "7.5", "b1": "2"}, "marks-jo.csv")
    desk.grade()
    mark(desk.out, {"a2": "10"}, rows=blank)
    assert desk.grade().scores == MARKED | {"bob": "62"}
    copy = rows_of(sheet)
    mark(desk.out, {"b1": "0"})
    desk.grade()
    mark(desk.out, {"a2": "9"}, "marks-kim.csv", rows=copy)
    assert desk.grade().scores == {"ann": "96.5", "bob": "60"}

    mark(desk.out, {"a1": "1"}, "marks-lee.csv", rows=blank)
    said = desk.grade().text
    assert (
        "lee.csv, line 2: question 1 of ann: this row has 1, but marks-jo.csv gave it 7.5" in said
    )
    for each in desk.out.glob("marks*.csv"):
        each.unlink()
    assert desk.grade().scores == {"ann": "96.5", "bob": "60"}
    mark(desk.out, {"b1": ""})
    assert desk.grade().scores["bob"] == "held"


def test_a_sheet_that_stays_open_over_several_runs(desk, sheet):
    still_open = rows_of(sheet)
    for given in ("3", "4", "3"):
        mark(desk.out, {"b1": given}, rows=still_open)
        assert desk.grade().scores["bob"] == f"6{given}"


def test_marks_follow_the_points(desk):
    desk.grade(CLASS)
    mark(desk.out, MARKS)
    assert desk.grade().scores == {"ann": "80", "bob": "60"}
    assert "the mark is 7.5, but it is out of 5" in desk.grade(policy="question_points = 5").text
    assert desk.grade(policy=POINTS).scores == MARKED
    grades = desk.grade(policy=POINTS.replace("10", "4"))
    assert grades.scores["ann"] == "87" and "scaled" in grades.text
    assert "has 1 numbers, but lab 05" in desk.grade(policy="question_points = [5]").text


def test_points_for_a_question_that_the_quiz_explained(desk, monkeypatch):
    when = datetime(2026, 9, 1, tzinfo=UTC)
    edition = Edition(
        name="e1", released=when, version="1", labs={}, explained={"05_epoll_lt": [2, 3]}
    )
    monkeypatch.setattr(released, "editions", lambda: [edition])
    assert "quiz" not in desk.grade(CLASS).text
    assert "edition e1 explains question 2, which" in desk.grade(policy=POINTS).text


def test_an_answer_is_only_text(desk):
    desk.grade(under("ann", with_answers("=1+1", "<script>x</script>\x1b")), policy=POINTS)
    assert rows_of(desk.out / "marks.csv")[0]["answer"] == "'=1+1"
    assert "&lt;script&gt;x&lt;/script&gt;\\x1b" in (desk.out / "answers.html").read_text()
    [student] = json.loads((desk.out / "grades.json").read_text())["students"]
    assert student["written"] is None and student["questions"][0]["points"] == 10


def bare(sheet):
    return [{name: each[name] for name in ("answer", "mark", "key")} for each in rows_of(sheet)]


def test_a_sheet_with_fewer_columns_can_be_corrected_and_overruled(desk, sheet):
    ann, bob, _ = bare(sheet)
    for given in ("3", "4"):
        save(desk.out / "marks-jo.csv", [ann | {"mark": "1"}, bob | {"mark": given}])
        assert desk.grade().scores["bob"] == f"6{given}"
    mark(desk.out, {"b1": ("6", "Better than Jo thought.")})
    grades = desk.grade()
    assert grades.status == 1 and grades.scores["bob"] == "66"


def test_a_copy_without_out_of_does_not_undo_the_scaling(desk, sheet):
    mark(desk.out, MARKS)
    assert desk.grade(policy=POINTS.replace("10", "20")).scores["ann"] == "115"
    save(desk.out / "marks-jo.csv", bare(sheet))
    assert desk.grade().scores["ann"] == "115"


def test_the_marker_is_told_of_a_question_that_was_worded_otherwise(desk):
    older = [QUESTIONS[0].model_copy(update={"text": "Why?"}), *QUESTIONS[1:]]
    text = template(find_lab("05"), older).replace("> Why?\n", "> Why?\n\nBecause.\n")
    desk.grade(CLASS | under("cat", work(80) | {ANSWERS: text.encode()}), policy=POINTS)
    assert (desk.out / "answers.html").read_text().count("another wording") == 1
    [row] = [each for each in rows_of(desk.out / "marks.csv") if each["student"] == "cat"]
    assert "another wording" in row["answer"] and row["answer"].endswith("Because.")
