"""Each lab's questions.toml is whole and fair, and each claim that it makes is true here."""

import re

import pytest

from autograder.build.claims import output_of
from autograder.course.labs import all_labs
from autograder.course.questions import claim_of, key_of
from autograder.errors import Unavailable
from autograder.paths import ROOT
from autograder.tests.workspace import telling_lines, why_unavailable

each_lab = pytest.mark.parametrize("lab", all_labs(), ids=lambda lab: lab.name)


def questions_of(lab):
    return [each.question for each in key_of(lab).numbered()]


@each_lab
def test_the_handout_takes_its_predictions_and_questions_from_the_source(lab):
    key, handout = key_of(lab), (ROOT / lab.handout).read_text()
    assert key.predictions and key.questions
    for heading, part in (("Predict", "predictions"), ("Questions", "questions")):
        section = handout.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
        before, _, rest = section.partition(f"<!-- {part} -->\n")
        listed, _, after = rest.partition(f"<!-- end of {part} -->\n")
        assert listed.startswith("1. ") and not re.search(r"^\d\. ", before + after, re.MULTILINE)


@each_lab
def test_every_question_has_rival_beliefs_and_a_short_rubric(lab):
    for each in questions_of(lab):
        assert len({choice.text for choice in (each.right, *each.wrong)}) >= 3, each.id
    assert all(2 <= len(each.rubric) <= 4 for each in key_of(lab).questions)


@each_lab
def test_no_line_of_a_paragraph_begins_a_list_by_accident(lab):
    for each in questions_of(lab):
        texts = [each.text, *(choice.why for choice in (each.right, *each.wrong))]
        assert not re.search(r"[\w,]\n(1[.)]|[-+*>#]) ", "\n\n".join(texts)), each.id


@each_lab
def test_the_length_of_a_choice_does_not_give_it_away(lab):
    questions = questions_of(lab)
    longest = [q.id for q in questions if len(q.right.text) > max(len(e.text) for e in q.wrong)]
    assert len(longest) <= len(questions) / 2, longest


@each_lab
def test_no_solution_is_quoted_and_every_claim_is_used(lab):
    claims = sorted((ROOT / lab.package()).glob("claims/*.cc"))
    assert claims == sorted({claim_of(lab, each) for each in questions_of(lab) if each.claim})
    shown = "".join(each.for_students().model_dump_json() for each in questions_of(lab))
    shown += "".join(each.read_text() for each in (ROOT / lab.package()).glob("claims/*"))
    assert [line for each in all_labs() for line in telling_lines(each) if line in shown] == []


@pytest.mark.deep
@pytest.mark.parametrize(
    ("owner", "question"),
    [
        pytest.param(lab, each, id=f"{lab.number}_{each.id}")
        for lab in all_labs()
        for each in questions_of(lab)
        if each.claim
    ],
)
def test_a_claim_prints_what_its_answer_says(owner, question):
    try:
        output = output_of(claim_of(owner, question))
    except Unavailable as reason:
        if why_unavailable(owner):
            pytest.skip(str(reason))
        raise
    assert question.is_borne_out_by(output), output
