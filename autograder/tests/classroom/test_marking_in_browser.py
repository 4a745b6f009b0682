"""Marks that are typed on answers.html reach the grade, in Chromium."""

import json

import pytest

from autograder.tests.classroom.making import under
from autograder.tests.classroom.marker import POINTS, QUESTIONS, with_answers
from autograder.tests.workspace import run_client


@pytest.mark.deep
@pytest.mark.rotated
def test_marking_on_the_page(desk, chromium):
    files = under("ann", with_answers("a1", "a2")) | under("bob", with_answers("b1", points=60))
    desk.grade(files, policy=POINTS)
    saving = ("save", "#save", str(desk.out))
    steps = [
        ("open",),
        ("click", "[name=mark]"),
        ("keys", "7,5"),
        ("press", "Tab"),
        ("keys", '-1 is "wrong", café\n'),
        ("keys", "44\n"),  # It is too high, so Enter stays there.
        ("press", "Backspace"),
        saving,
        ("reload",),
        ("texts", "nav output"),
        *(
            ("click", f"#question-2 .ticks input >> nth={i}")
            for i, _ in enumerate(QUESTIONS[1].rubric)
        ),
        ("click", "[name=mark] >> nth=1"),
        ("press", "Control+a"),
        ("keys", "3"),
        ("texts", "#save"),
        saving,
        ("faults",),
        ("resize", 400, 700),
        ("faults",),
    ]
    page = desk.out / "answers.html"
    output = run_client("browser", "use_report.js", chromium, page, json.dumps(steps))
    progress, button, *faults = json.loads(output)
    assert (progress[:2], button, faults) == (["2/2", "0/1"], ["Save marks (2 new)"], [[], []])
    grades = desk.grade()
    assert grades.scores == {"ann": "97.5", "bob": "63"}
    assert '-1 is "wrong", café' in grades.feedback("ann")
    assert desk.grade().scores == grades.scores
