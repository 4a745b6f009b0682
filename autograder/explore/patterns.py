"""Sequences that a model spells out, with choices: see `sweep` in labs/common/testing/model.h."""

import re
from collections.abc import Collection, Iterator
from itertools import product

from autograder.explore.steps import Grammar, Steps, parse, walk

_CHOICE = re.compile(r"\{[^{}]*\}")


def sequences(pattern: str, grammar: Grammar, parts: Collection[str]) -> Iterator[Steps]:
    """`;` ends a line. A sequence is left out if it has a step that is not of `parts`."""
    choices = list(dict.fromkeys(_CHOICE.findall(pattern)))
    for chosen in product(*(each[1:-1].split("|") for each in choices)):
        text = pattern
        for choice, words in zip(choices, chosen, strict=True):
            text = text.replace(choice, words)
        steps = parse(text.split(";"), grammar)
        verbs = (grammar.verb(each.verb) for each in walk(steps))
        if all(each and each.part in {"", *parts} for each in verbs):
            yield steps
