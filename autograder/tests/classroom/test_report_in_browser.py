"""An instructor can work from the report of a class of 200, in Chromium."""

import json

import pytest

from autograder.tests.classroom.large_class import MARKUP, ODD, POLICY, grade_large_class
from autograder.tests.workspace import run_client

ROWS = ("rows",)


def using(chromium, desk, *steps):
    return json.loads(
        run_client(
            "browser", "use_report.js", chromium, desk.out / "report.html", json.dumps(steps)
        )
    )


def heading(name):
    return f"#student-table th button:text-is('{name}')"


@pytest.mark.deep
def test_working_from_the_report(desk, monkeypatch, chromium):
    grades = grade_large_class(desk, monkeypatch, untimed=150)
    sections = ("#decisions", "#reteach", "#similar", "#students", "#student-table tbody tr")
    steps = {
        **{name: [("top", name)] for name in sections},
        "at first": [ROWS],
        "copied": [("enter", ".batch button"), ("copied",)],
        "by cause": [("enter", ".topic > a"), ROWS],
        "scrolled to": [("top", "#students")],
        "and status": [("choose", "status", "graded"), ROWS],
        "rising": [("click", "text=Show all"), ("enter", heading("Score")), ROWS],
        "falling": [("click", heading("Score")), ROWS],
        "by id": [("click", heading("Id")), ROWS],
        "accents": [("type", "ANGSTROM, zoe"), ROWS],
        "strokes": [("type", "lukasz sonder"), ROWS],
        "nobody": [("type", "no such student"), ("texts", "output")],
        "opened": [("type", "山田"), ("follow", "a:text-is('Source'):visible")],
        "source": [("texts", ".new:has-text('山田')")],
        "back": [("back",), ROWS],
        "reloaded": [("reload",), ROWS],
        "hostile": [("type", "onerror u3@"), ("follow", "a:text-is('Feedback'):visible")],
        "its name": [("texts", "h1 bdi, img")],
    }
    results = using(chromium, desk, ("open",), *(step for each in steps.values() for step in each))
    seen = dict(zip(steps, results, strict=True))
    tops = [seen[each] for each in sections]
    assert tops == sorted(tops) and tops[-1] < 768 and 0 <= seen["scrolled to"] < 100

    scores = {name: float(row["score"]) for name, row in grades.rows.items() if row["score"]}
    undecided = {name for name, row in grades.rows.items() if row["status"] == "held"} | {"s192"}
    assert len(seen["at first"]) == 200 and set(seen["at first"][:152]) == undecided
    eintr = {name for name, row in grades.rows.items() if row["earned"] == "91"}
    assert len(eintr) == 38 and set(seen["by cause"]) == eintr
    assert set(seen["and status"]) == eintr - undecided != set()
    for order, is_reversed in (("rising", False), ("falling", True)):
        shown = [scores.get(name) for name in seen[order]]
        assert shown == sorted(scores.values(), reverse=is_reversed) + [None] * (200 - len(scores))
    assert seen["by id"].index("9") + 1 == seen["by id"].index("10")
    assert (seen["accents"], seen["strokes"]) == (["a b#1?"], ["100%25"])
    assert seen["nobody"] == ["Showing 0 of 200"]
    assert (seen["opened"], seen["source"]) == (["UTF-8", "source"], [f"// {ODD['学生7']}"])
    assert seen["back"] == seen["reloaded"] == ["学生7"]
    assert (seen["hostile"], seen["its name"]) == (["UTF-8", "feedback"], [MARKUP])

    settled = desk.grade(policy=POLICY + seen["copied"])
    assert [name for name, score in settled.scores.items() if score == "held"] == ["s191"]


@pytest.mark.rotated
def test_it_is_legible_everywhere(desk, monkeypatch, chromium):
    grade_large_class(desk, monkeypatch)
    faults = ("faults",)
    everywhere = [
        *(("media", {"media": "screen", "colorScheme": "light"}), ("resize", 1366, 768), faults),
        *(("resize", 1140, 700), faults),
        *(("media", {"colorScheme": "dark"}), ("resize", 360, 640), faults),
        *(("media", {"media": "print"}), ("resize", 718, 1000), faults),
    ]
    *found, spoiled = using(
        chromium,
        desk,
        ("open",),
        *everywhere,
        ("follow", "#decisions .case a"),
        *everywhere,
        ("style", "h1 { width: 900px; opacity: 0.3 }"),
        faults,
    )
    assert found[:4] == found[5:] == [[]] * 4
    assert spoiled == ["the page scrolls sideways", "text is faint"]


@pytest.mark.deep
def test_without_a_script_and_in_print(desk, chromium):
    desk.grade({"ann.zip": b"PK", "bob/notes.txt": b""})
    lines, controls, printed = using(
        chromium,
        desk,
        ("open", {"javaScriptEnabled": False}),
        ("texts", ".copy pre"),
        ("texts", "button, input, select"),
        ("media", {"media": "print"}),
        ("texts", ".copy pre, nav, .links"),
    )
    assert [each.split(" = ")[0] for each in lines] == ['students."ann".score'] and not controls
    assert [each.split('"')[1] for each in printed] == ["ann", "bob"]
