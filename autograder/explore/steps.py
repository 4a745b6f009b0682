"""Sequences of steps, their text, and the grammar that says which steps a model has."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntFlag

from autograder.errors import UsageError

REPEAT = "repeat"
ESSENTIAL = 3  # A verb of this weight is in nearly every sequence.
_MAX_DEPTH = 20


class Place(IntFlag):
    """As in labs/common/testing/model.h."""

    OUTSIDE = 1
    INSIDE = 2
    ANYWHERE = OUTSIDE | INSIDE
    REPEATED = 4
    FIRST = 8


@dataclass(frozen=True)
class Step:
    verb: str
    words: tuple[str, ...] = ()
    body: "Steps" = ()


type Steps = tuple[Step, ...]
type Argument = range | tuple[str, ...]


@dataclass(frozen=True)
class Verb:
    name: str
    arguments: tuple[Argument, ...]
    has_body: bool
    part: str  # the check or scenario whose promises it tests
    place: Place
    weight: int
    form: str

    @staticmethod
    def of(part: str, place: int, weight: int, form: str) -> "Verb":
        """In `form`, `1..9` is a number, `a|b` is a choice, and a last `...` is a body."""
        name, *words = form.removesuffix(" ...").split()
        arguments = tuple(map(_argument, words))
        return Verb(name, arguments, form.endswith("..."), part, Place(place), weight, form)

    def allows(self, step: Step) -> bool:
        if len(step.words) != len(self.arguments) or (step.body and not self.has_body):
            return False
        return all(map(_is_among, step.words, self.arguments))


@dataclass(frozen=True)
class Grammar:
    verbs: tuple[Verb, ...]
    sequences: int  # that each check tries
    repeats: int = 0  # the most that `repeat` asks for, in those that are made up
    longest: int = 40

    def verb(self, name: str) -> Verb | None:
        return next((each for each in (*self.verbs, _REPEAT) if each.name == name), None)


def _argument(word: str) -> Argument:
    low, is_a_range, high = word.partition("..")
    return range(int(low), int(high) + 1) if is_a_range else tuple(word.split("|"))


_REPEAT = Verb.of("", Place.ANYWHERE, 1, f"{REPEAT} 1..100000 ...")


def _is_among(word: str, argument: Argument) -> bool:
    if isinstance(argument, tuple):
        return word in argument
    return word.isascii() and word.isdigit() and len(word) < 19 and int(word) in argument


def lines_of(steps: Steps, depth: int = 0) -> Iterator[str]:
    for step in steps:
        yield "  " * depth + " ".join([step.verb, *step.words])
        yield from lines_of(step.body, depth + 1)


def walk(steps: Steps) -> Iterator[Step]:
    for step in steps:
        yield step
        yield from walk(step.body)


def heading(model: str, parts: Sequence[str]) -> str:
    return " ".join(["model", model, *parts])


def parse(lines: Sequence[str], grammar: Grammar) -> Steps:
    """A line that is indented more than the one before begins that one's body."""
    rest = [(len(e) - len(e.lstrip()), e.split()) for e in map(str.expandtabs, lines) if e.strip()]
    rest.reverse()

    def block(outer: int, depth: int) -> Steps:
        if depth > _MAX_DEPTH:
            raise UsageError(f"steps may be nested at most {_MAX_DEPTH} deep.")
        steps = []
        while rest and rest[-1][0] > outer:
            indent, (name, *words) = rest.pop()
            step = Step(name, tuple(words), block(indent, depth + 1))
            _expect_allowed(step, grammar, is_inside=depth > 0)
            steps.append(step)
        return tuple(steps)

    return block(-1, 0)


def _expect_allowed(step: Step, grammar: Grammar, *, is_inside: bool) -> None:
    text = " ".join([step.verb, *step.words])
    if not (verb := grammar.verb(step.verb)):
        forms = "".join(f"\n  {each.form}" for each in grammar.verbs)
        raise UsageError(f"`{text}` is not a step of this model. It has:{forms}")
    if not verb.allows(step):
        raise UsageError(f"`{text}` does not have the form `{verb.form}`.")
    places = Place.INSIDE | Place.REPEATED if is_inside else Place.OUTSIDE | Place.FIRST
    if not verb.place & places:
        raise UsageError(f"`{text}` {'cannot' if is_inside else 'must'} be under another step.")
