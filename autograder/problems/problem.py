"""A generated problem, and the kind that it is drawn from."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from random import Random

NONE = "none"  # the answer that lists nothing
_MAX_DRAWS = 20_000


class Form(Enum):
    NUMBER = auto()  # a whole number, as in "1500"
    CHOICE = auto()  # one of the blank's `options`
    SEQUENCE = auto()  # words or numbers in order, as in "B A C"; or NONE
    SET = auto()  # the same, in any order


_WANTS = {
    Form.NUMBER: "a number",
    Form.CHOICE: "one answer",
    Form.SEQUENCE: "a list in order",
    Form.SET: f"a list, or {NONE}",
}


@dataclass(frozen=True)
class Blank:
    """One thing to answer."""

    ask: str  # Markdown, of one paragraph
    form: Form
    answer: str
    mistakes: Mapping[str, str] = field(default_factory=dict)  # what each belief would answer
    options: tuple[str, ...] = ()  # all the words that an answer may have, if it is not numbers

    @property
    def wants(self) -> str:
        """What to write. It must not depend on the answer."""
        return _WANTS[self.form]

    @property
    def vocabulary(self) -> str:
        """The words to answer in. A problem's own letters need no listing."""
        if all(len(each) == 1 for each in self.options):
            return ""
        return f"Answer in these words: {', '.join(self.options)}."

    def is_right(self, answer: str) -> bool:
        return self.agree(answer, self.answer)

    def agree(self, one: str, other: str) -> bool:
        return set(one.split()) == set(other.split()) if self.form is Form.SET else one == other

    def beliefs_behind(self, answer: str) -> list[str]:
        """Those that lead to this answer, if it is wrong."""
        found = [name for name, theirs in self.mistakes.items() if self.agree(answer, theirs)]
        return [] if self.is_right(answer) else found


@dataclass(frozen=True)
class Problem:
    text: str  # Markdown, with all the rules and numbers that the answers depend on
    blanks: tuple[Blank, ...]
    working: str  # Markdown: how the answers follow, step by step
    steps: int  # how many events, calls or callbacks the student must follow

    @property
    def traps(self) -> frozenset[str]:
        """The wrong beliefs that cost at least one answer."""
        wrong = (b.beliefs_behind(answer) for b in self.blanks for answer in b.mistakes.values())
        return frozenset(name for names in wrong for name in names)

    @property
    def difficulty(self) -> "Difficulty":
        return Difficulty(self.steps, len(self.blanks), len(self.traps))


@dataclass(frozen=True)
class Difficulty:
    """It is the same for every problem of a kind."""

    steps: int = 0
    blanks: int = 0
    traps: int = 0

    def __add__(self, other: "Difficulty") -> "Difficulty":
        return Difficulty(
            self.steps + other.steps, self.blanks + other.blanks, self.traps + other.traps
        )


@dataclass(frozen=True)
class Kind:
    name: str
    title: str
    labs: tuple[str, ...]  # by number. A student who has done any one of these can solve it.
    difficulty: Difficulty
    beliefs: Mapping[str, str]  # by name: what to tell a student whose answer shows that belief
    tested_against: str  # It completes "The answer comes from a model that is tested against …".
    draw: Callable[[Random], Problem | None]  # None is a draw that is of no use.

    def problem(self, random: Random) -> Problem:
        for _ in range(_MAX_DRAWS):
            if (drawn := self.draw(random)) and drawn.difficulty == self.difficulty:
                return drawn
        raise RuntimeError(f"{self.name} draws no problem of its stated difficulty.")
