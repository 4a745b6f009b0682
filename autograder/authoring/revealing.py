"""Which of the quiz's explanations go into an edition. Model answers and rubrics never do."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from autograder.course.labs import find_lab
from autograder.course.questions import claim_of, key_of, released_quiz, whole_quiz
from autograder.errors import UsageError
from autograder.model.lab import Lab
from autograder.model.questions import Quiz

ALL, PREDICTIONS, NONE = "all", "predictions", "none"


@dataclass(frozen=True)
class Reveal:
    words: tuple[str, ...]  # those above, labs such as 05, and questions such as 05.2

    def explained(self, lab: Lab) -> list[int]:
        """The numbers of the lab's written questions."""
        numbers = range(1, len(key_of(lab).questions) + 1)
        return [n for n in numbers if self._has(ALL, lab.number, f"{lab.number}.{n}")]

    def files(self, lab: Lab) -> dict[Path, bytes]:
        """A claim would give its answer away, so it goes in only with the explanation."""
        quiz = self._quiz(lab)
        claims = {claim_of(lab, each.question) for each in quiz.numbered() if each.question.claim}
        files = {path: path.read_bytes() for path in claims}
        return files | {released_quiz(lab): quiz.model_dump_json(exclude_defaults=True).encode()}

    def _quiz(self, lab: Lab) -> Quiz:
        quiz, explained = whole_quiz(key_of(lab)), self.explained(lab)
        written = [e if n in explained else e.withheld() for n, e in enumerate(quiz.questions, 1)]
        if self._has(ALL, PREDICTIONS, lab.number):
            return quiz.model_copy(update={"questions": written})
        return Quiz(predictions=[each.withheld() for each in quiz.predictions], questions=written)

    def _has(self, *wanted: str) -> bool:
        return not set(wanted).isdisjoint(self.words)


EVERYTHING = Reveal((ALL,))


def parse(options: Sequence[str]) -> Reveal:
    given = [word for option in options for word in re.findall(r"[^\s,]+", option.lower())]
    words = tuple(dict.fromkeys(map(_word, given)))
    if not words or (NONE in words and len(words) > 1):
        raise UsageError(f"--reveal takes either {NONE} or a list, such as {PREDICTIONS},04,05.2")
    return Reveal(words)


def _word(given: str) -> str:
    if given in {ALL, PREDICTIONS, NONE}:
        return given
    name, dot, number = given.partition(".")
    try:
        lab = find_lab(name or given)
    except UsageError:
        kinds = f"{ALL}, {PREDICTIONS}, {NONE}, a lab such as 05, or a question such as 05.2"
        raise UsageError(f"--reveal: {given!r} is not {kinds}.") from None
    count = len(key_of(lab).questions)
    if dot and number not in map(str, range(1, count + 1)):
        raise UsageError(f"--reveal {given}: lab {lab.number} has questions 1 to {count}.")
    return f"{lab.number}{dot}{number}"
