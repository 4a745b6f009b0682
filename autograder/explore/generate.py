"""Makes up sequences of steps.

Each sequence leaves out some verbs and some choices, and favours others (swarm testing). A rare
state, such as a full queue, needs a long run of the steps that lead to it and none that undo it.
"""

import random
from collections.abc import Collection

from autograder.explore.steps import ESSENTIAL, REPEAT, Argument, Grammar, Place, Step, Steps, Verb

_BODY_CHANCES = (0.7, 0.45, 0.25, 0.0)  # by depth
_FAVOURITES, _FAVOUR = 3, 30  # So many verbs fill most bodies, so that each pair of them meets.


def sequence(grammar: Grammar, parts: Collection[str], own: str, source: random.Random) -> Steps:
    """It has verbs of `parts`, and mostly some of `own`."""
    return _Swarm(grammar, parts, own, source).sequence()


def number(limits: range, source: random.Random) -> int:
    """Often small, and often just beside a power of two, where a solution's own bounds lie."""
    low, high = limits[0], limits[-1]
    kind = source.random()
    if kind < 0.3:
        chosen = low + source.choice((0, 0, 1, 1, 2, 3, 5))
    elif kind < 0.6:
        bits = high.bit_length()
        chosen = 2 ** max(source.randrange(bits), source.randrange(bits)) + source.randint(-1, 1)
    elif kind < 0.8:
        chosen = int((high + 1) ** source.random())
    else:
        chosen = source.choice((high, source.randint(low, high)))
    return max(low, min(chosen, high))


class _Swarm:
    def __init__(
        self, grammar: Grammar, parts: Collection[str], own: str, source: random.Random
    ) -> None:
        self._grammar, self._source = grammar, source
        self._choices: dict[tuple[str, ...], list[str]] = {}
        share = source.choice((0.3, 0.5, 0.8))
        self._verbs = [
            (verb, verb.weight * source.choice((1, 1, 2, 4)))
            for verb in grammar.verbs
            if verb.part in parts
            and source.random()
            < (0.92 if verb.weight >= ESSENTIAL else max(share, 0.6 * (verb.part == own)))
        ]
        inside = [e for e in grammar.verbs if e.part in parts and Place.INSIDE in e.place]
        favourites = source.sample(inside, min(len(inside), source.randint(0, _FAVOURITES)))
        self._favourites = [(verb, _FAVOUR) for verb in favourites]
        self._repeats = 0.12 if grammar.repeats and source.random() < 0.12 else 0.0

    def sequence(self) -> Steps:
        first = (self._step(verb, 0) for verb, _ in self._verbs if verb.place & Place.FIRST)
        length = self._source.randint(self._grammar.longest // 5, self._grammar.longest)
        return (*first, *self._steps(Place.OUTSIDE, length, 0))

    def _steps(self, place: Place, count: int, depth: int) -> Steps:
        offered = self._verbs + self._favourites * (place is Place.INSIDE)
        fitting = [each for each in offered if place in each[0].place]
        if not fitting:
            return ()
        verbs, weights = zip(*fitting, strict=True)
        return tuple(
            self._repeat(place)
            if Place.REPEATED not in place and self._source.random() < self._repeats
            else self._step(verb, -1 if Place.REPEATED in place else depth)
            for verb in self._source.choices(verbs, weights, k=count)
        )

    def _repeat(self, place: Place) -> Step:
        self._repeats /= 2
        count = number(range(2, self._grammar.repeats + 1), self._source)
        body = self._steps(place | Place.REPEATED, self._source.randint(1, 2), 0)
        return Step(REPEAT, (str(count),), body)

    def _step(self, verb: Verb, depth: int) -> Step:
        words = tuple(map(self._word, verb.arguments))
        if not verb.has_body or self._source.random() >= _BODY_CHANCES[depth]:
            return Step(verb.name, words)
        length = self._source.randint(1, 3)
        body = self._steps(Place.INSIDE, length, depth + 1)
        return Step(verb.name, words, tuple(sorted(body, key=lambda each: each.verb == "throw")))

    def _word(self, argument: Argument) -> str:
        if isinstance(argument, range):
            return str(number(argument, self._source))
        if argument not in self._choices:
            count = self._source.randint(1, len(argument) + 1)
            self._choices[argument] = self._source.sample(argument, min(count, len(argument)))
        return self._source.choice(self._choices[argument])
