"""A lab's predictions and questions. docs/new-questions.md has the keys of questions.toml."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from random import Random
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

type Markdown = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
type Name = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]*$")]


def without_links(markdown: str) -> str:
    """They are relative to the handout, so anywhere else they would lead nowhere."""
    return re.sub(r"(?<![\w\]])\[([^\]]+)\]\([^)\s]*[./#][^)\s]*\)", r"\1", markdown)


class Group(StrEnum):
    PREDICTION = "prediction"  # in the handout, before the tasks
    LECTURE = "lecture question"  # in the deck, and not in the handout
    QUESTION = "question"  # at the end of the handout, and answered in answers.md


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)


class Choice(_Table):
    text: Markdown
    why: Markdown  # Of a wrong one, it speaks to the belief that leads there.


class Question(_Table):
    """As a student edition has it. One whose explanation is withheld has no choices."""

    id: Name
    text: Markdown
    context: str = ""  # what the handout has said above it, for a reader who has only this
    ask: str = ""  # what the choices answer, if that is narrower than the text
    right: Choice | None = None
    wrong: Annotated[list[Choice], Field(max_length=4)] = []
    claim: Name | None = None  # a program in the lab's claims/ folder
    scenario: str = ""  # or one of lab 10's scenarios
    prints: list[str] = []  # parts of that run's output, in order, which bear out the right choice

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if (self.right is None) != (not self.wrong):
            raise ValueError("it needs a `right` choice, and at least one that is `wrong`")
        if bool(self.claim) + bool(self.scenario) != bool(self.prints):
            raise ValueError("`prints` goes with one of `claim` and `scenario`")
        return self

    @property
    def whole_text(self) -> str:
        """For a reader who does not have the handout."""
        return without_links(f"{self.context.strip()}\n\n{self.text}".strip())

    def choices(self, random: Random) -> list[Choice]:
        every = [self.right, *self.wrong] if self.right else []
        return random.sample(every, len(every))

    def is_borne_out_by(self, output: str) -> bool:
        """`-> 1` is not found in `-> 10`."""
        parts = (rf"(?<!\w){re.escape(each)}(?!\w)" for each in self.prints)
        return re.search(".*".join(parts), output, re.DOTALL) is not None

    def withheld(self) -> "Question":
        return Question(id=self.id, text=self.text, context=self.context)


class Answered(Question):
    """As reference/ has it."""

    right: Choice
    sources: Annotated[list[Markdown], Field(min_length=1)]  # what the answer was checked against

    def for_students(self) -> Question:
        return Question.model_validate(self.model_dump(include=set(Question.model_fields)))


class Written(Answered):
    answer: Markdown  # a model answer
    rubric: Annotated[list[Markdown], Field(min_length=1)]  # Each line has an equal share.


@dataclass(frozen=True)
class Numbered[Q: Question]:
    group: Group
    number: int
    question: Q

    @property
    def label(self) -> str:
        return f"{self.group.capitalize()} {self.number}"


class Questions[Q: Question, W: Question](_Table):
    predictions: list[Q] = []
    lecture: list[Q] = []
    questions: list[W] = []

    @model_validator(mode="after")
    def _ids_differ(self) -> Self:
        ids = [each.question.id for each in self.numbered()]
        if twice := {each for each in ids if ids.count(each) > 1}:
            raise ValueError(f"two questions have the id {min(twice)}")
        return self

    def numbered(self) -> list[Numbered[Q | W]]:
        lists: list[Sequence[Q | W]] = [self.predictions, self.lecture, self.questions]
        groups = zip(Group, lists, strict=True)
        return [Numbered(g, n, each) for g, its in groups for n, each in enumerate(its, 1)]


Quiz = Questions[Question, Question]
Key = Questions[Answered, Written]
