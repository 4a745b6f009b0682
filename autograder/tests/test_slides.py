"""Every deck has a lecture's parts, gives no solution away, and fits on its slides."""

import re
from itertools import pairwise

import pytest

from autograder.authoring import slides
from autograder.authoring.decks import DIRECTIVE, with_questions
from autograder.course.labs import all_labs
from autograder.tests.workspace import run_client, telling_lines

each_deck = pytest.mark.parametrize("deck", slides.decks(), ids=lambda deck: deck.stem)


def test_there_is_a_deck_for_each_lab():
    assert [deck.stem for deck in slides.decks()] == [slides.OPENING, *(e.name for e in all_labs())]


@each_deck
def test_deck_has_every_part(deck):
    pages = with_questions(deck).split("\n---\n")[1:]
    parts = ["".join(re.findall(r"<!-- _class: (\w+) -->", page)) for page in pages]
    assert parts[0] == "title" and {"failure", "predict", "demo"} <= set(parts)
    assert all(parts[i + 1] == "answer" for i, part in enumerate(parts) if part == "predict")
    for part, page in zip(parts, pages, strict=True):
        assert re.search(r"<!--\s+(?!_class)\S", page), f"no speaker's notes:\n{page}"
        assert part != "demo" or "```sh" in page, page
        shown = re.sub(r"<!--.*?-->", "", page, flags=re.DOTALL)
        assert len(re.findall(r"^(?:-|\d\.) ", shown, re.MULTILINE)) <= 5, page
    assert "](pictures/" in "".join(pages)


@each_deck
def test_a_decks_questions_and_their_answers_come_from_the_labs_questions(deck):
    def named(page, *verbs):
        lines = DIRECTIVE.findall(page)
        return {name for verb, names in lines if verb in verbs for name in names.split()}

    for page, following in pairwise(deck.read_text().split("\n---\n")):
        if "<!-- _class: predict -->" in page:
            assert named(page, "ask", "choices") == named(following, "answer") != set(), page
            assert not re.search(r"^\d\. ", page, re.MULTILINE), page


def test_every_picture_is_used_and_no_solution_is_quoted():
    text = "".join(map(with_questions, slides.decks()))
    pictures = [*slides.FOLDER.glob("pictures/*"), *slides.FOLDER.glob("plots/*")]
    assert [each.name for each in pictures if f"{each.parent.name}/{each.name})" not in text] == []
    assert [line for lab in all_labs() for line in telling_lines(lab) if line in text] == []


@pytest.mark.rotated
def test_all_build_and_need_no_network_and_no_slide_overflows(workspace, tmp_path, chromium):
    done = workspace.lab("slides", "--no-pdf", "--out", tmp_path / "my slides")
    assert done.returncode == 0, done.stderr
    built = sorted(tmp_path.glob("*/*.html"))
    assert [each.stem for each in built] == [deck.stem for deck in slides.decks()]
    assert run_client("browser", "inspect_slides.js", chromium, *built) == ""


@pytest.mark.deep
def test_the_inspection_finds_each_kind_of_fault(workspace, tmp_path, chromium):
    pages = [
        "fine",
        "line\n\n" * 30,
        f"```\n{'wide ' * 40}\n```",
        "![](pictures/absent.svg)",
        "![](http://127.0.0.1:9/remote.png)",
        "![](pictures/cut.svg)",
    ]
    with workspace.changed({"slides/01_blocking.md": "\n\n---\n".join(pages).encode()}):
        done = workspace.lab("slides", "1", "--no-pdf", "--out", tmp_path)
    assert done.returncode == 0, done.stderr
    (tmp_path / "pictures/cut.svg").write_text(
        '<svg xmlns="http://www.w3.org/2000/svg" width="20" height="20">'
        '<text y="15">too long</text></svg>'
    )
    found = run_client("browser", "inspect_slides.js", chromium, tmp_path / "01_blocking.html")
    assert found.replace("01_blocking", "").splitlines() == [
        " wants http://127.0.0.1:9/remote.png",
        ", slide 2 overflows",
        ", slide 3 overflows",
        ", slide 4 lacks the picture pictures/absent.svg",
        ", slide 5 lacks the picture http://127.0.0.1:9/remote.png",
        ': cut.svg cuts off "too long"',
    ]


@pytest.mark.deep
def test_pdf(workspace, tmp_path, chromium):
    done = workspace.lab("slides", "opening", "--out", tmp_path)
    assert done.returncode == 0 and "as HTML and PDF" in done.stdout, done.stderr
    assert (tmp_path / "00_opening.pdf").read_bytes().startswith(b"%PDF")


def test_the_sources_are_not_written_to(workspace):
    done = workspace.lab("slides", "--out", "slides")
    assert done.returncode == 2 and "holds the sources" in done.stderr
