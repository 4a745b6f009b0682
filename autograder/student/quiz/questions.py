"""Asks one of the handout's predictions or questions, and explains it."""

from functools import partial
from random import Random
from string import ascii_lowercase

from autograder.build.claims import output_of
from autograder.course.questions import claim_of
from autograder.errors import Unavailable
from autograder.model.lab import Lab
from autograder.model.questions import Choice, Question
from autograder.order import explain, model
from autograder.order.script import parse
from autograder.paths import ROOT
from autograder.student.quiz import record, replies
from autograder.student.quiz.screen import Screen


def ask(screen: Screen, lab: Lab, question: Question, random: Random) -> None:
    assert question.right
    screen.show(f"{question.whole_text}\n\n{question.ask}")
    screen.gap()
    choices = question.choices(random)
    letters = dict(zip(choices, ascii_lowercase, strict=False))
    for choice in choices:
        screen.show(choice.text, f"  {letters[choice]}) ", "bold")
    screen.gap()
    span = f"a to {letters[choices[-1]]}"
    understand = partial(replies.place_among, len(choices))
    chosen = choices[screen.read(f"Your answer ({span}):", understand, f"Type a letter, {span}.")]
    record.note_answer(lab, question, is_right=chosen == question.right)
    screen.gap()
    _explain(screen, chosen, question.right, letters[question.right])
    if question.claim:
        _run_claim(screen, lab, question)
    elif question.scenario:
        _play(screen, question.scenario)


def _explain(screen: Screen, chosen: Choice, right: Choice, letter: str) -> None:
    if chosen == right:
        screen.verdict(f"**Right.** {right.why}", is_right=True)
    else:
        screen.verdict(f"**Not quite.** {chosen.why}", is_right=False)
        screen.gap()
        screen.show(f"**The answer is {letter}.** {right.text}\n\n{right.why}", "  ")


def _run_claim(screen: Screen, lab: Lab, question: Question) -> None:
    source = claim_of(lab, question)
    screen.gap()
    screen.show(f"Running `{source.relative_to(ROOT)}` on this machine:", "  ")
    screen.gap()
    try:
        output = output_of(source)
    except Unavailable as reason:
        screen.output(f"It cannot be shown here. {reason}")
        return
    screen.output(output)
    if not question.is_borne_out_by(output):
        screen.gap()
        screen.show("That is not the usual output. On an ordinary Linux machine, it has:", "  ")
        screen.output("\n".join(question.prints))


def _play(screen: Screen, scenario: str) -> None:
    script = parse(scenario)
    screen.gap()
    order = " ".join(model.play(script))
    said = f"On a model of the loop, which is tested against Node, this logs `{order}`."
    screen.show(f"{said}\n\n{explain.by_phase(script)}", "  ")
