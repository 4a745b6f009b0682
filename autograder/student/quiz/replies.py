"""Reads an answer as a student types it. Each function gives None for what is not an answer."""

import re
from collections.abc import Sequence
from string import ascii_lowercase

from autograder.problems.problem import NONE, Blank, Form

_NUMBER = re.compile(r"([-+]?(?:\d{1,3}(?:[, _]\d{3})+|\d+)) *(?:m?s|[a-z]{3,})?\.?")
_SEPARATORS = re.compile(r"->|[\s,;、→>|{}\[\]`'\"]+")
_NOTHING = {NONE, "nothing", "nobody", "empty", "-", "{}", "[]"}
# As in `recv(A) = 100`, `40 ms`, `-1 EAGAIN` and `level-triggered`.
_TRIMMINGS = re.compile(
    r"(?<=\w)\([^)]*\)( *= *-?\w+)?|(?<=\d) *(ms|s|bytes)\b|-1[ (]+(?=e)|\)|[- ]triggered"
)
_FILLERS = {"", "and", "then"}
_SYNONYMS = {"lt": "level", "et": "edge", "blocks": "waits"}


def place_among(count: int, typed: str) -> int | None:
    """Which of so many lettered choices is meant."""
    letter = typed.strip("(). ")
    return ascii_lowercase.index(letter) if letter in list(ascii_lowercase[:count]) else None


def answer_to(blank: Blank, typed: str) -> str | None:
    """In the form of the blank's own answer."""
    typed = typed.replace("\N{MINUS SIGN}", "-").rstrip(".")
    if blank.form is Form.NUMBER:
        found = _NUMBER.fullmatch(typed)
        return str(int(re.sub("[, _]", "", found[1]))) if found else None
    if blank.form is Form.CHOICE:
        if typed in _NOTHING:
            return next((each for each in blank.options if each in _NOTHING), None)
        words = _words(blank.options, typed)
        return words[0] if len(words) == 1 else None
    is_no_flag = typed == "0" and blank.options and "0" not in blank.options
    return (
        NONE if typed in _NOTHING or is_no_flag else " ".join(_words(blank.options, typed)) or None
    )


def _words(options: Sequence[str], typed: str) -> list[str]:
    """They are options, or with no options numbers. If one is not, there are none."""
    words = [each for each in _SEPARATORS.split(_TRIMMINGS.sub("", typed)) if each not in _FILLERS]
    if not options:
        return [str(int(each)) for each in words] if all(map(str.isdecimal, words)) else []
    known = {each.casefold().lstrip("-"): each for each in options}
    known |= {other: known[word] for other, word in _SYNONYMS.items() if word in known}
    known |= {each.casefold(): each for each in options}
    if all(len(each) == 1 for each in options):
        words = list("".join(words))  # as in "bac"
    return [known[each] for each in words] if known.keys() >= set(words) else []
