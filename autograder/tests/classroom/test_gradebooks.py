"""The instructor's own export comes back filled in, and erases nothing."""

from decimal import Decimal

import pytest

from autograder.classroom.records import Outcome, Student
from autograder.classroom.rules.grades import Grade
from autograder.classroom.rules.policy import Policy
from autograder.classroom.sheets.gradebooks import Gradebook
from autograder.classroom.text import Source
from autograder.course.labs import find_lab
from autograder.errors import UsageError

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Lab 4 (11),Lab 5 (12),Lab 15 (13),Current Score
,,,,,,Manual Posting,,
    Points Possible,,,,,10.00,20.00,10.00,(read only)
"Doe, Jane",101,0070,jd,A,9.00,,,90
"Doe, Jane",102,0071,jd2,A,9.00,5.00,,90
"Roe, Zoë",103,0072,zr,A,N/A,EX,,
"Poe, Al",104,0073,ap,A,,17.00,,
=1+1,105,0074,x,A,,N/A,,
"""
FILLED = """\
Student,ID,SIS User ID,SIS Login ID,Section,Lab 5 (12)
,,,,,Manual Posting
    Points Possible,,,,,20.00
"Doe, Jane",101,0070,jd,A,17.1
"Doe, Jane",102,0071,jd2,A,0
'=1+1,105,0074,x,A,20
"""
SCORES = {"101": "85.5", "102": "0", "103": "100", "104": None, "105": "100"}


def fill(tmp_path, content, column=""):
    (tmp_path / "export.csv").write_bytes(content)
    grades = {
        name: Grade(Student(name), "", Outcome.GRADED, 100, None, score and Decimal(score), ())
        for name, score in SCORES.items()
    }
    book = Gradebook(Source(tmp_path / "export.csv"), Policy(), find_lab("05"), column)
    filled = book.filled(grades, {})
    return filled.content.decode().replace("\r\n", "\n"), " ".join(filled.remarks)


def test_canvas(tmp_path):
    filled, remarks = fill(tmp_path, CANVAS.encode())
    assert filled == FILLED
    assert "left out: 103." in remarks and "replace another grade for: 102" in remarks


def continental(text):
    return text.replace(",", ";").replace("; ", ", ").replace(".", ",").replace('"', "")


def test_canvas_keeps_its_dialect(tmp_path):
    filled, _ = fill(tmp_path, continental(CANVAS).encode("utf-8-sig"))
    assert filled == "\ufeff" + continental(FILLED)


@pytest.mark.parametrize("column", ["lab 4", "Lab 4 (11)", "11"])
def test_a_chosen_column(tmp_path, column):
    assert '\n"Doe, Jane",101,0070,jd,A,8.55\n' in fill(tmp_path, CANVAS.encode(), column)[0]


@pytest.mark.parametrize(
    ("content", "says"),
    [
        (CANVAS.replace("Lab 5 ", "Epoll "), r"with --column:\n  Lab 4 \(11\)\n  Epoll"),
        (
            CANVAS.replace("Lab 4 ", "Lab 5 quiz "),
            r"--column:\n  Lab 5 quiz \(11\)\n  Lab 5 \(12\)$",
        ),
        (CANVAS.replace(" (12)", "").replace(" (13)", ""), r"--column:\n  Lab 4 \(11\)$"),
        (CANVAS.replace("20.00", "0.00"), "is not out of any points"),
        ("id,name\n1,Ann\n", "give it as --roster"),
    ],
)
def test_a_column_is_not_guessed(tmp_path, content, says):
    with pytest.raises(UsageError, match=says):
        fill(tmp_path, content.encode())


MOODLE = {
    "english": (
        'Identifier,"Full name","Email address",Status,Grade,"Maximum Grade",'
        '"Grade can be changed","Last modified (submission)","Last modified (grade)",'
        '"Feedback comments"\n',
        "Participant {},Jane Doe,j{}@example.edu,Submitted,{},50.00,Yes,"
        '"Friday, 2 October 2026, 11:59 PM",-,- good\n',
        "42.75",
    ),
    "german": (
        'ID,"Vollständiger Name",E-Mail-Adresse,Status,Bewertung,Bestwertung,'
        '"Bewertung kann geändert werden","Zuletzt geändert (Abgabe)",'
        '"Zuletzt geändert (Bewertung)","Feedback als Kommentar"\n',
        'Teilnehmer/in{},Jane Doe,j{}@example.edu,Abgegeben,{},"50,00",Ja,'
        '"Freitag, 2. Oktober 2026, 23:59",-,\n',
        '"42,75"',
    ),
}


@pytest.mark.parametrize("language", MOODLE)
def test_moodle_in_any_language(tmp_path, language):
    header, row, amount = MOODLE[language]

    def rows(*grades):
        return "".join(
            row.format(n, n, each) for n, each in zip((101, 102, 104), grades, strict=True)
        )

    filled, _ = fill(tmp_path, (header + rows("", "", "7")).encode("utf-8-sig"))
    assert filled == "\ufeff" + header.replace('"', "") + rows(amount, "0", "7")
