"""Fills in the parts of a handout that are made from other files."""

import re
import textwrap
from collections.abc import Mapping, Sequence

from autograder.model.lab import Lab
from autograder.model.questions import Question


def filled(handout: str, parts: Mapping[str, str]) -> str:
    """A part called `checks` stands between `<!-- checks -->` and `<!-- end of checks -->`."""
    names = "|".join(parts)
    between = rf"(<!-- ({names}) -->\n).*?(?=<!-- end of \2 -->)"
    return re.sub(between, lambda part: part[1] + parts[part[2]], handout, flags=re.DOTALL)


def predictions(lab: Lab, questions: Sequence[Question]) -> str:
    advice = f"`./lab quiz {lab.number}` asks you these, and then explains each answer."
    return f"{_numbered(questions)}\n{advice}\n"


def questions(lab: Lab, written: Sequence[Question]) -> str:
    return (
        f"{_numbered(written)}\n"
        "Write your answers in `answers.md`, which `./lab submit` hands in. Your instructor\n"
        f"decides whether they are worth points. Then try [`./lab quiz {lab.number}`]"
        "(../../docs/quiz.md).\n"
    )


def _numbered(questions: Sequence[Question]) -> str:
    return "".join(list_item(f"{n}. ", each.text) for n, each in enumerate(questions, 1))


def list_item(marker: str, markdown: str) -> str:
    return marker + textwrap.indent(markdown, " " * len(marker)).lstrip() + "\n"
