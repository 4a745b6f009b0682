"""Puts a lab's questions into its deck. docs/new-questions.md describes the lines that do so."""

import re
from pathlib import Path
from random import Random

from autograder.course.handouts import list_item
from autograder.course.labs import find_lab
from autograder.course.questions import key_of
from autograder.errors import UsageError
from autograder.model.questions import Answered, Choice, without_links

DIRECTIVE = re.compile(r"^@(ask|choices|answer) +(.+?) *$", re.MULTILINE)


def with_questions(deck: Path) -> str:
    def expanded(line: re.Match[str]) -> str:
        questions = [_find(deck, name) for name in line[2].split()]
        part = {"ask": _ask, "choices": _choices, "answer": _answer}[line[1]]
        parts = [without_links(part(each)) for each in questions]
        if len(parts) > 1:
            parts = [list_item(f"{number}. ", each) for number, each in enumerate(parts, 1)]
        notes = "".join(map(_notes, questions)) if line[1] == "answer" else ""
        return "".join(parts).rstrip() + notes

    return DIRECTIVE.sub(expanded, deck.read_text(encoding="utf-8-sig"))


def _find(deck: Path, name: str) -> Answered:
    """`name` is an id in the deck's own lab, or has another's number first, as in 01.models."""
    number, _, wanted = name.rpartition(".")
    for each in key_of(find_lab(number or deck.stem[:2])).numbered():
        if each.question.id == wanted:
            return each.question
    raise UsageError(f"slides/{deck.name} names the question {name}, and there is no such one.")


def _ask(question: Answered) -> str:
    return question.text


def _choices(question: Answered) -> str:
    choices = enumerate(_in_order(question), 1)
    listed = "".join(list_item(f"{number}. ", each.text) for number, each in choices)
    return f"{question.ask}\n\n{listed}".strip()


def _answer(question: Answered) -> str:
    return question.right.text


def _notes(question: Answered) -> str:
    wrong = (f'To "{each.text}": {each.why}' for each in question.wrong)
    notes = without_links("\n\n".join([question.right.why, *wrong]))
    return f"\n\n<!-- {notes.replace('-->', '->')} -->"


def _in_order(question: Answered) -> list[Choice]:
    return question.choices(Random(question.id))
