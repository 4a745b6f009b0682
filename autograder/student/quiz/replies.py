"""Reads an answer as a student types it. Each function gives None for what is not an answer."""

import re
from collections.abc import Sequence
from string import ascii_lowercase

from autograder.problems.problem import NONE, Blank, Form

_NUMBER = re.compile(r"([-+]?(?:\d{1,3}(?:[, _]\d{3})+|\d+)) *(?:ms|[a-z]{3,})?\.?")
_SEPARATORS = re.compile(r"->|[\s,;、→>|{}\[\]`'\"]+")
_NOTHING = {NONE, "nothing", "nobody", "empty", "-", "{}", "[]"}


def place_among(count: int, typed: str) -> int | None:
    """Which of so many lettered choices is meant."""
    letter = typed.strip("(). ")
    return ascii_lowercase.index(letter) if letter in list(ascii_lowercase[:count]) else None


def answer_to(blank: Blank, typed: str) -> str | None:
    """In the form of the blank's own answer."""
    if blank.form is Form.NUMBER:
        found = _NUMBER.fullmatch(typed.replace("\N{MINUS SIGN}", "-"))
        return str(int(re.sub("[, _]", "", found[1]))) if found else None
    if blank.form is Form.CHOICE:
        return _option(blank, typed)
    return NONE if typed.rstrip(".") in _NOTHING else _listed(blank.options, typed)


def _option(blank: Blank, typed: str) -> str | None:
    if blank.is_lettered and (place := place_among(len(blank.options), typed)) is not None:
        return blank.options[place]
    words = {each.casefold().replace("`", "").rstrip("."): each for each in blank.options}
    typed = typed.replace("`", "").rstrip(".")
    return words.get(typed) or words.get({"y": "yes", "n": "no"}.get(typed, ""))


def _listed(options: Sequence[str], typed: str) -> str | None:
    known = {each.casefold(): each for each in options}
    words = [each for each in _SEPARATORS.split(typed.rstrip(".")) if each not in {"", "and"}]
    if known and all(len(each) == 1 for each in known):
        words = list("".join(words))  # as in "bac"
    if not (words and all(each in known if known else each.isdecimal() for each in words)):
        return None
    return " ".join(known[each] if known else str(int(each)) for each in words)
