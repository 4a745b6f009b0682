"""Makes a failing sequence as short as it can be, with its numbers as small (delta debugging)."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from autograder.explore.player import Found
from autograder.explore.steps import REPEAT, Grammar, Step, Steps

_MAX_HANGS = 14
_MAX_ROUNDS = 150

type Search = Callable[[Sequence[Steps]], Found | None]


def shrink(steps: Steps, grammar: Grammar, search: Search, tries: int) -> Steps:
    """`search` finds the first of some sequences that fails. It is given about `tries` in all."""
    hangs = rounds = start = 0
    while tries > 0 and hangs < _MAX_HANGS and rounds < _MAX_ROUNDS:
        candidates = list(dict.fromkeys([*_shorter(steps), *_smaller(steps, grammar)]))
        # What came before the last success has just been tried on much the same steps.
        start = min(start, len(candidates))
        order = [*range(start, len(candidates)), *range(start)][:tries]
        if not (found := search([candidates[i] for i in order])):
            break
        start = order[found.index]
        steps = candidates[start]
        tries -= found.index + 1
        hangs += found.hung
        rounds += 1
    return steps


def _shorter(steps: Steps) -> Iterator[Steps]:
    size = max(len(steps) // 2, 1)
    while size:
        for end in range(len(steps), 0, -size):
            yield steps[: max(end - size, 0)] + steps[end:]
        size //= 2
    for i, step in enumerate(steps):
        if step.verb == REPEAT:
            yield steps[:i] + step.body + steps[i + 1 :]
        for body in _shorter(step.body):
            yield _with(steps, i, replace(step, body=body))


def _smaller(steps: Steps, grammar: Grammar) -> Iterator[Steps]:
    for i, step in enumerate(steps):
        verb = grammar.verb(step.verb)
        for k, argument in enumerate(verb.arguments if verb else ()):
            for value in (
                _below(int(step.words[k]), argument) if isinstance(argument, range) else ()
            ):
                words = (*step.words[:k], str(value), *step.words[k + 1 :])
                yield _with(steps, i, replace(step, words=words))
        for body in _smaller(step.body, grammar):
            yield _with(steps, i, replace(step, body=body))


def _below(value: int, limits: range) -> list[int]:
    """Round numbers and their neighbours, since a bound is likely to be one."""
    rounded = (base**power for base in (2, 10) for power in range(value.bit_length()))
    near = {limits[0], *(each + off for each in rounded for off in (0, 1))}
    return sorted(each for each in near if limits[0] <= each < value)


def _with(steps: Steps, index: int, step: Step) -> Steps:
    return (*steps[:index], step, *steps[index + 1 :])
