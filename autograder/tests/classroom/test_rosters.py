"""A roster reads the same however it was saved, and nobody is given another's work."""

import io
from datetime import datetime

import openpyxl
import pytest

from autograder.classroom.people.enrolment import joined
from autograder.classroom.people.matching import match
from autograder.classroom.records import Student
from autograder.classroom.rules.policy import Columns, Policy
from autograder.classroom.sheets import roster
from autograder.classroom.text import Source
from autograder.errors import UsageError
from autograder.tests.classroom.desk import packed

CLEAN = 'id,name,email\n007,"Müller, Zoë",zoe@example.edu\n7,Jo Li,jo@example.edu\n'
PEOPLE = [Student("007", "Müller, Zoë", "zoe@example.edu"), Student("7", "Jo Li", "jo@example.edu")]
SEMICOLONS = "id;name;email\n007;Müller, Zoë;zoe@example.edu\n7;Jo Li;jo@example.edu\n"


def workbook(*pages, first_column="General"):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for rows in pages:
        page = book.create_sheet()
        for row in rows:
            page.append(row)
        for cell in page["A"]:
            cell.number_format = first_column
    book.save(saved)
    return saved.getvalue()


SAVED = {
    "clean": CLEAN.encode(),
    "bom": CLEAN.encode("utf-8-sig"),
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "titles_like_headings": f"Name:,CS301 Systems\nTerm:,Fall\n,\n{CLEAN}".encode(),
    "total": f"{CLEAN}Total: 2\n".encode(),
    "total_in_cells": f"{CLEAN}\nTotal,2,\nGenerated Oct 2, 2026, 10:00, by staff\n".encode(),
    "printed_by": f"{CLEAN}Printed by,J. Smith\n".encode(),
    "total_with_a_unit": f"{CLEAN}合计,2人\n".encode(),
    "sections": CLEAN.replace("007", "Section A\n007").replace("\n7", "\nSection B\n7").encode(),
    "fenced": f"```\n{CLEAN}```\n".encode(),
    "sentence": f"{CLEAN}Keep this list private\n".encode(),
    "chinese": CLEAN.replace("id,name,email", "学号,姓名,邮箱").encode(),
    "german": CLEAN.replace("id,name,email", "Matrikelnummer,Name,E-Mail").encode(),
    "french": CLEAN.replace("id,name,email", "Numero d'etudiant,Nom complet,Courriel").encode(),
    "workbook": workbook(
        [
            ["Networks"],
            [],
            ["id", "name", "email"],
            ["007", "Müller, Zoë", "zoe@example.edu"],
            [7, "Jo Li", "jo@example.edu"],
        ]
    ),
    "unicode_text": SEMICOLONS.replace(";", "\t").encode("utf-16"),
    "semicolons": SEMICOLONS.encode(),
    "sep_line": f"sep=;\n{SEMICOLONS}".encode(),
    "title_and_blanks": f"Networks,,\n,,\n{CLEAN},,\n\n".encode(),
    "empty_columns": CLEAN.replace("\n", ",,\n").encode(),
    "headings": CLEAN.replace("id,name,email", " Student ID ,Full Name,E-mail").encode(),
    "spaces": CLEAN.replace(",jo", ", jo").replace("Jo Li", "Jo\xa0 Li ").encode(),
    "zeros_kept": CLEAN.replace("007", '"=""007"""').encode(),
    "apostrophe": CLEAN.replace("007", "'007").encode(),
    "row_twice": (CLEAN + CLEAN).encode(),
}


def read(tmp_path, content, **columns):
    (tmp_path / "roster.csv").write_bytes(content)
    policy = Policy(columns=Columns(**columns))
    sheet = roster.read_people(Source(tmp_path / "roster.csv"), policy)
    return list(roster.people(sheet, policy).values())


@pytest.mark.parametrize("name", SAVED)
def test_as_spreadsheets_save_it(tmp_path, name):
    assert read(tmp_path, SAVED[name]) == PEOPLE


def test_other_columns(tmp_path):
    assert read(tmp_path, b"student\nann\nbob\n") == [Student("ann"), Student("bob")]
    assert read(tmp_path, b"sid,email\n,ta@example.edu\n")[0].id == "ta@example.edu"
    wide = b"Username,Last name,First name,Section,Year,Major\nab12,Doe,Jane,A,2,CS\n"
    assert read(tmp_path, wide) == [Student("ab12", "Jane Doe")]


@pytest.mark.parametrize(
    ("content", "says"),
    [
        (b"", "no header row"),
        (b"ann\nbob\n", "no header row with a column called student"),
        (b"id,name\n", "has no students"),
        (b"PK\x03\x04", "Save it as CSV"),
        (b"id,name\n1,Ann\n1,Bob\n", "line 3: two different rows have the id '1'"),
        (b"id,name\n1,Ann\n,Bob\n", "line 3: the 'id' cell is empty"),
        (b"id,name\n1.23457E+11,Ann\n", "line 2: a spreadsheet has rounded the id"),
        (b"id,name\n1,Doe, Jane\n", "line 2: it has more cells than the header"),
        (b'id,name\n1,"Ann\n2,Bob\n3,Cy\n', "line 2: a quote is not closed"),
        (CLEAN.encode("cp1252"), r"(?s)line 2, is not in utf-8.*M\\xfcller.*--encoding roster="),
        (CLEAN.encode("utf-16-le").replace(b"\xfc", b"u").replace(b"\xeb", b"e"), "NUL bytes"),
        (workbook([["id"], [1]], [["id"], [2]]), "students on several sheets"),
    ],
)
def test_a_bad_roster_names_the_cause(tmp_path, content, says):
    with pytest.raises(UsageError, match=says):
        read(tmp_path, content)


CLASS = [
    Student("007", "Doe, Jane", "jane@example.edu", ("jd1",)),
    Student("7", "Sam Lee", "sam1@example.edu"),
    Student("8", "Sam Lee", "sam2@example.edu"),
    Student("42", "José Núñez", "jose@example.edu"),
]


def matched(*claims, people=CLASS):
    found = match(claims, people)
    return [found[each].student and found[each].student.id for each in claims]


def canvas(number, name):
    return Student(number, name, lms_id=number)


@pytest.mark.parametrize(
    ("claim", "student"),
    [
        (Student("007"), "007"),
        (Student("7"), "7"),
        (Student("07"), None),
        (Student("0042"), "42"),
        (Student("JD1"), "007"),
        (Student("sam2@example.edu"), "8"),
        (Student("sam2"), "8"),
        (Student("jane_doe"), "007"),
        (Student("Sam Lee"), None),
        (Student("nobody"), None),
        (canvas("5001", "nunezjose"), "42"),
        (canvas("5002", "leesam"), None),
        (canvas("8", "leesam"), "8"),
        (canvas("42", "doejane"), "007"),
        (canvas("42", "strangerann"), None),
    ],
)
def test_who_an_entry_is(claim, student):
    assert matched(claim) == [student]


def test_a_name_does_not_take_a_place_that_has_another_claim():
    assert matched(Student("42"), Student("Jose Nunez")) == ["42", None]
    assert matched(canvas("1", "doejane"), canvas("2", "doejane")) == [None, None]


def test_a_gradebook_tells_namesakes_apart():
    rows = [Student(n, "Lee, Sam", "", (sis,), n) for n, sis in (("7", "8"), ("8", "7"))]
    claims = canvas("7", "leesam"), canvas("8", "leesam"), canvas("9", "leesam")
    assert matched(*claims, people=joined(CLASS, rows)[0]) == ["8", "7", None]


def test_a_student_number_may_be_anothers_canvas_id():
    book = [Student("1", "Lee, Ann", "", ("17",), "1"), Student("17", "Ray, Bob", "", ("9",), "17")]
    assert matched(Student("17", "Ann Lee"), people=book) == ["1"]
    assert matched(Student("17"), people=book) == [None]


def test_a_name_does_not_outweigh_another_id():
    people, doubts = joined(CLASS, [Student("5", "Doe, Jane", "", ("222",), "5")])
    assert (people, doubts) == (CLASS, [])
    people, doubts = joined(CLASS, [Student("5", "Doe, Jane", lms_id="5")])
    assert people[0].lms_id == "5" and "by name" in doubts[0]


def test_a_wide_roster_is_not_taken_for_moodles(tmp_path):
    content = b"Section,Student ID,Name,A,B,C,D,E\nL01,1,Ann,1,1,1,1,1\nL01,2,Bob,1,1,1,1,1\n"
    assert read(tmp_path, content) == [Student("1", "Ann"), Student("2", "Bob")]


def test_a_workbook_keeps_the_zeros_that_it_shows(tmp_path):
    when = datetime(2026, 10, 2, 21, 15)
    [student] = read(tmp_path, workbook([["id", "submitted"], [70, when]], first_column="0000"))
    assert (student.id, student.timing.submitted) == ("0070", when)


def test_the_policy_names_the_columns(tmp_path):
    people = read(tmp_path, b"Matric,Called,ID\n7,Jo,1\n", id="Matric", name="called")
    assert people == [Student("7", "Jo", other_ids=("1",))]


def test_a_name_is_not_taken_for_a_footer(tmp_path):
    names = ["Jo Li", "Ann Page", "Total Recall"]
    rows = "".join(f"{name},{n}@example.edu\n" for n, name in enumerate(names))
    assert [each.name for each in read(tmp_path, f"name,email\n{rows}".encode())] == names
    assert len(read(tmp_path, b"name\nJo\nCount Basie\n")) == 2


@pytest.mark.parametrize("option", ["gbk", "roster=GBK"])
def test_a_stated_encoding_is_used_and_remembered(desk, option):
    text = "id,name\n1,张伟\n"
    assert desk.grade({"1.zip": packed()}, roster=text.encode("gbk")).status == 2
    desk.grade(None, "--encoding", option, roster=text.encode("gbk"))
    assert desk.grade().rows["1"]["name"] == "张伟"
    assert "would garble it" in desk.grade(roster=text).text
    assert desk.grade(roster=text.encode("utf-8-sig")).status == 0


@pytest.mark.parametrize("option", ["klingon", "hex", "sheet=gbk", "roster="])
def test_an_unknown_encoding(desk, option):
    grades = desk.grade({"1.zip": packed()}, "--encoding", option)
    assert grades.status == 2 and "--encoding" in grades.text
