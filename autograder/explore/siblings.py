"""Sequences in which one of several callbacks of a kind acts on its neighbours, or on itself.

Code that walks a list while a callback changes it often goes wrong for just one position. Chance
seldom brings that about, so each kind of callback meets each step that can be taken inside one.
"""

from collections.abc import Collection, Iterator

from autograder.explore.steps import ESSENTIAL, Argument, Grammar, Place, Step, Steps, Verb

_TARGETS = ("a", "b", "c")  # The callback is b's. A choice that begins with these is a name.


def sequences(grammar: Grammar, parts: Collection[str], own: str) -> Iterator[Steps]:
    """Those in which the callback or the step inside it belongs to `own`."""
    verbs = [each for each in grammar.verbs if each.part in parts]
    outside = [each for each in verbs if Place.OUTSIDE in each.place]
    afterwards = [_step(e, "") for e in outside if e.weight >= ESSENTIAL and not _takes_a_name(e)]
    for maker in (each for each in outside if each.has_body and _takes_a_name(each)):
        names = next(filter(_is_a_name, maker.arguments))[:4]
        for inner in (e for e in verbs if Place.INSIDE in e.place and own in {maker.part, e.part}):
            is_aimed = _takes_a_name(inner)
            for target in _TARGETS if is_aimed and inner is not maker else _TARGETS[:1]:
                body = (_step(inner, target),)
                made = (_step(maker, str(name), body * (name == "b")) for name in names)
                yield (*made, *afterwards)


def _is_a_name(argument: Argument) -> bool:
    return argument[: len(_TARGETS)] == _TARGETS


def _takes_a_name(verb: Verb) -> bool:
    return any(map(_is_a_name, verb.arguments))


def _step(verb: Verb, name: str, body: Steps = ()) -> Step:
    """Its other words are the first that are offered, so the steps are about the same thing."""
    return Step(
        verb.name, tuple(name if _is_a_name(e) else str(e[0]) for e in verb.arguments), body
    )
