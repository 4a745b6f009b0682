"""What report.html and the students' pages say, and what sources/ has."""

from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup

from autograder.classroom.holds import Cause as HoldCause
from autograder.classroom.output.report_causes import Tally
from autograder.classroom.output.report_decisions import TITLES
from autograder.classroom.output.sources import MAX_LINES, listings
from autograder.errors import Cause, finding
from autograder.model.results import Gap
from autograder.tests.classroom.desk import CANVAS, PENALTY, ROSTER, packed, work
from autograder.tests.classroom.large_class import MARKUP, ODD, failing, grade_large_class
from autograder.tests.classroom.making import LAB, SERVER, snapshot, under, zipped


def read(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


def said(page, selector):
    return [" ".join(each.text.split()) for each in page.select(selector)]


def rows(desk):
    page = read(desk.out / "report.html")
    return {each.select_one(".id").text: each for each in page.select("#student-table tbody tr")}


@pytest.mark.integration
def test_a_class_of_200(desk, monkeypatch):
    grade_large_class(desk, monkeypatch, untimed=150)
    page, table = read(desk.out / "report.html"), rows(desk)
    assert said(page, ".item > summary b") == [
        *("150", "No time of submission", "1", "Which copy counts?"),
        *("1", "The upload cannot be read", "1", "Files that match nobody"),
        *("4", "Nothing handed in"),
    ]
    assert page.text.count("There is a late penalty") == page.text.count('lateness = "lms"') == 1
    assert said(page, ".topic > a") == [f"{count} students" for count in (38, 24, 15, 9, 4, 2)]
    assert said(page, ".topic .task")[:2] == ["Task 2: The wait", "Task 3: The loop"]
    assert "Extension: 2 extra days" in table["s020"].text
    assert "Extension: until 2026-10-09" in table["s021"].text
    assert said(table["s022"], ".hand") == ["\N{MINUS SIGN}12.5 No answers to the questions."]
    assert said(table["s024"], ".hand") == ["score set Regraded after an appeal."]
    assert said(table["s026"], ".late")[0].startswith("2 days late, \N{MINUS SIGN}")
    assert {name: table[name].th.text for name in ODD} == ODD
    assert MARKUP in table["s023"].text and len(page.select("script, img")) == 1

    identical = page.select_one("#similar .alike")
    assert "s194" in identical.text and "s195" in identical.text
    assert table["s194"].find("a", string="Identical files")["href"] == identical.a["href"]

    texts = {}
    for link in page.select("a[href]"):
        address = urlsplit(link["href"])
        path = desk.out / (unquote(address.path) or "report.html")
        text = texts[path] = texts.get(path) or path.read_text(encoding="utf-8")
        assert not address.fragment or f'id="{address.fragment}"' in text, link
    for name, row in table.items():
        assert said(row, ".links a")[0] == "Feedback"
        if name in ODD:
            theirs = read(desk.out / unquote(urlsplit(row.select(".links a")[1]["href"]).path))
            assert theirs.dd.bdi.text == name and f"// {ODD[name]}" in said(theirs, ".new")
            assert len(theirs.select("script, img")) == 1


def test_every_hold_has_a_title():
    assert set(HoldCause) <= set(TITLES)


def test_files_that_stood_in_are_kept_apart(desk):
    files = {SERVER: work()[SERVER], f"{LAB}/extra.h": b"// caf\xe9\r\n"}
    desk.grade({"ann.zip": zipped(files)})
    assert {each.name for each in (desk.out / "sources/ann").iterdir()} == {"server.cc", "extra.h"}
    assert {each.name for each in (desk.out / "starter").iterdir()} == set(snapshot().lab.files)
    page = read(desk.out / "report-pages/ann.html")
    assert said(page, "#source .file > summary b") == ["extra.h", "server.cc"]
    assert said(page, "#stand-ins .file > summary b") == ["epoll_set.cc", "epoll_set.h"]
    assert said(page, "#source .new")[0] == r"// caf\xe9" and not page.select("#stand-ins .new")


def test_only_new_lines_are_marked():
    starter = {"a.cc": "int f() {\n  todo(1);\n}\n"}
    [listing] = listings({"a.cc": "int f(){\r\tg();\x0c\n\treturn 1;\n}"}, starter)
    assert [(e.first, len(e.lines), e.is_new, e.removed) for e in listing.runs] == [
        (1, 1, False, []),
        (2, 2, True, ["  todo(1);"]),
        (4, 1, False, []),
    ]


@pytest.mark.parametrize("text", ["x\n" * 500_000, "x" * 1_000_000], ids=["tall", "wide"])
def test_a_huge_file_is_cut(text):
    [listing] = listings({"a.cc": text}, {})
    assert listing.is_cut and sum(map(len, listing.lines)) <= MAX_LINES


def test_causes_are_grouped_by_id_and_unwritten_code_by_task():
    causes = [finding("fatal", "In wait."), finding("fatal", "In read."), Cause("other", "Usual.")]
    marks = [failing(["eintr"], each) for each in (causes[0], *causes)]
    marks += [failing(["eintr"], "", gap=Gap(SERVER, 1, task)) for task in (1, 3)]
    tally = Tally(snapshot().lab)
    for name, mark in zip("abcdef", marks, strict=True):
        tally.add(name, mark)
    assert [(each.example.text, each.students) for each in tally.topics()] == [
        ("In wait.", ["a", "b", "c"]),
        ("(general advice) Usual.", ["d"]),
        ("Task 1 of lab 05 is not written.", ["e"]),
        ("Task 3 of lab 05 is not written.", ["f"]),
    ]


def test_each_line_that_is_offered_settles_its_student(desk):
    two = zipped(under("a", work(70)) | under("b", work(80)))
    roster = f"{ROSTER}0072,Wei Chen,wc@example.edu\n"
    desk.grade({"0070.zip": two, "0071.zip": b"PK"}, roster=roster)
    cases = read(desk.out / "report.html").select(".case")
    policy = "\n".join(each.select("pre")[-1].text for each in cases)
    assert desk.grade(policy=policy).scores == {"0070": "80", "0071": "0", "0072": "0"}
    assert "Nobody." in read(desk.out / "report.html").select_one("#decisions").text


def test_staff_see_the_checks_of_held_work(desk):
    desk.grade({"0070.zip": packed(70)}, roster=ROSTER, policy=PENALTY)
    given, withheld = said(read(desk.out / "report-pages/0070.html"), "#feedback pre")
    assert "no grade yet" in given and withheld not in given
    assert said(rows(desk)["0070"], ".score, .why") == ["checks gave 70", "No time of submission"]


def test_a_grade_that_the_gradebook_has_no_row_for(desk):
    roster = f"{ROSTER}0099,Cy Doe,cd@example.edu\n"
    desk.grade({"0070.zip": packed(), "0099.zip": packed()}, roster=roster, gradebook=CANVAS)
    first = said(read(desk.out / "report.html"), ".item > summary")[0]
    assert first == "1 Graded, but not in the gradebook Cy Doe"


def test_a_page_goes_when_its_student_does_and_a_second_run_changes_nothing(desk):
    desk.grade({"ann.zip": packed(), "bob.zip": packed(50)})
    desk.grade()
    assert not (desk.out / "history").exists()
    desk.grade({"ann.zip": packed()}, "--drop-absent")
    assert [each.name for each in (desk.out / "report-pages").iterdir()] == ["ann.html"]
