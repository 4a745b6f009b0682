"""answers.md is read as people type and save it, and no answer is taken for a blank."""

import codecs
import random

import pytest

from autograder.course import answers
from autograder.course.answers import Answer
from autograder.course.labs import all_labs, find_lab
from autograder.course.questions import key_of
from autograder.model.questions import Question

LAB = find_lab("05")
TEXTS = (
    "Why does `epoll_wait`\nreturn at [once](../../docs/glossary.md#once)?",
    "What does this print?\n\n```js\nf(() => {\n})\n```",
    "Compare:\n\n1. select\n2. poll",
)
QUESTIONS = [Question(id=f"q{i}", text=text) for i, text in enumerate(TEXTS)]
TEMPLATE = answers.template(LAB, QUESTIONS)
LISTS = "Two reasons:\n\n1. one\n2. two\n\n```\n## Question 2\n3. three\n```"


def filled(*texts, template=TEMPLATE):
    head, *parts = template.split("\n## ")
    parts = [f"{part}{text}\n" for part, text in zip(parts, texts, strict=True)]
    return "\n## ".join([head, *parts])


def read(text, name="answers.md"):
    return answers.read({name: text.encode() if isinstance(text, str) else text}, QUESTIONS)


def clear(*texts):
    return list(map(Answer, texts))


@pytest.mark.parametrize(
    "saved",
    [
        str.encode,
        lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.encode("utf-16"),
    ],
)
def test_the_template_however_it_is_saved(saved):
    assert read(saved(filled(LISTS, "", "-1, café"))) == clear(LISTS, "", "-1, café")
    assert read(saved(TEMPLATE)) == clear("", "", "") and answers.is_untouched(saved(TEMPLATE))


@pytest.mark.parametrize(
    "style",
    [
        *("{}. ", "{}) ", "({}) ", "{}: ", "{} - ", "{}.", "Q{} ", "q{}: ", "Q.{}\n", "## {}\n"),
        *("### {}. ", "**Question {}**\n", "**{}.** ", "__Q{}__\n", "Answer {}:\n", "{}\u3001"),
    ],
)
def test_their_own_numbering(style):
    texts = ("It is ready.\n1.5 s later\n\n   1. nested\n   2. list", "b, a", "```\n1. x\n```")
    text = "".join(f"{style.format(n)}{e}\n\n" for n, e in enumerate(texts, 1))
    text = text.replace("```\n1. x", "See:\n```\n1. x")
    expected = clear(*texts[:2], f"See:\n{texts[2]}")
    assert read(f"# Lab 5\nName: Ann\n\n{text}") == expected


def test_answer_inside_the_quoted_question():
    text = TEMPLATE.replace("at once?\n", "at once? -1 is why.\n> It is ready.\n")
    text = text.replace("> 1. select\n", "> 1. select is slow\n")
    first, second, third = read(text)
    assert (first, second) == (Answer("-1 is why.\nIt is ready."), Answer())
    assert "select is slow" in third.text


def test_an_older_editions_wording_is_not_an_answer():
    old = answers.template(LAB, [Question(id="q", text=f"Once, {each}") for each in TEXTS])
    assert read(filled("Ready.", "", "Both.", template=old)) == clear("Ready.", "", "Both.")
    assert answers.is_untouched(
        old.replace("at once", "at [once](../../docs/glossary.md#once)").encode()
    )


def test_a_fence_that_is_not_closed_hides_nothing():
    assert read(filled("```\nf()", "b", "c")) == clear("```\nf()", "b", "c")


@pytest.mark.parametrize(
    "content",
    [
        b"No numbers, but needle.",
        b"1. a\n1. x\n2. y\n2. needle\n3. c\n",
        b"Q1 a\nThe second is needle.\nQ3 c\n",
        "1. a\n2. needle\n3. c\n".encode("utf-16-le"),
        pytest.param(b"1. a\n2. needle\n3. c" + b"\n" * 200_000, id="very long"),
        b"1. caf\xe9\n2. needle\n3. c\n",
        filled("", "", "1. a\n2. needle\n3. c").encode(),
        filled("1. a\n2. needle", "", "").encode(),
        filled("", "", "It is ready.\n\nIt prints needle.\n\nThey are alike.").encode(),
        filled("a\nQ2: needle", "", "c").encode(),
        b"needle\n" + filled("a", "", "c").encode(),
        filled("a", "", "c").encode() + b"## Question 2\nneedle\n",
    ],
)
def test_where_it_is_not_clear_the_marker_sees_everything(content):
    second = read(content)[1]
    assert second.doubt and "needle" in second.text


def test_answers_above_their_headings_are_not_given_to_the_wrong_questions():
    text = filled("Second.", "Third.", "").replace("## Question 1", "First.\n\n## Question 1")
    assert all(each.doubt and "First." in each.text for each in read(text))


def test_documents_and_rival_files_are_never_blank():
    assert read(b"PK\3\4\0", "answers.docx")[0].doubt == "answers.docx is not plain text."
    files = {"answers.md": TEMPLATE.encode(), "Answers.MD": b"1. a\n2. b\n3. c"}
    assert answers.read(files, QUESTIONS) == clear("a", "b", "c")
    first, *_ = answers.read(files | {"answers.txt": b"1. other"}, QUESTIONS)
    assert first.doubt and "1. a" in first.text and "1. other" in first.text


def test_a_line_typed_anywhere_is_seen():
    chance = random.Random(1)
    for _ in range(300):
        lines = filled(*(chance.choice(["", "Yes.", LISTS]) for _ in TEXTS)).split("\n")
        at = chance.randrange(len(lines))
        start = chance.choice(["", "> ", "2. ", "## Question 3 ", "```\n", f"{lines[at]} "])
        lines.insert(at, f"{start}needle " + "word " * 30)
        assert any("needle" in each.text for each in read("\n".join(lines))), lines


@pytest.mark.parametrize("lab", all_labs(), ids=lambda lab: lab.name)
def test_each_labs_template_gives_back_its_model_answers(lab):
    questions = key_of(lab).questions
    template = answers.template(lab, questions)
    assert not questions or answers.is_untouched(template.encode())
    text = filled(*(each.answer for each in questions), template=template)
    found = answers.read({"answers.md": text.encode()}, questions)
    assert found == clear(*(each.answer for each in questions))
