"""Compares names, as people and LMSs spell them."""

import re
import unicodedata
from functools import cache

from autograder.classroom.records import Student


def words(name: str) -> list[str]:
    letters = (c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    return "".join(c if c.isalnum() else " " for c in letters).casefold().split()


@cache
def squeezed(name: str) -> str:
    return "".join(words(name))


@cache
def spellings(name: str) -> frozenset[str]:
    """`Doe, Jané` and `jane_doe` both give `janedoe` and `doejane`, which is Canvas's form."""
    parts = words(name)
    return frozenset("".join(parts[i:] + parts[:i]) for i in range(len(parts)))


def resembles(name: str, person: Student) -> bool:
    """A roster may have a nickname, or no name at all."""
    ours, theirs = squeezed(name), words(person.name)
    return not theirs or any(word in ours for word in theirs if len(word) > 1 or len(theirs) == 1)


def is_named_in(name: str, person: Student) -> bool:
    """Whether an LMS could have made `name` from theirs. It may drop letters outside ASCII."""
    ours = squeezed(name)
    for each in filter(None, (person.name, *person.other_names)):
        for theirs in (words(each), words(each.encode("ascii", "ignore").decode())):
            if theirs and sum(word in ours for word in theirs) >= min(2, len(theirs)):
                return True
    return not (ours and (person.name or person.other_names))


def has_the_surname(name: str, person: Student) -> bool:
    """Canvas puts it first. The given name after it may not be the one that they go by."""
    surnames = (each.partition(",") for each in (person.name, *person.other_names))
    starts = [squeezed(surname) for surname, comma, _ in surnames if comma]
    return any(len(e) > 2 and re.fullmatch(rf"{e}[^\W\d]+", squeezed(name)) for e in starts)


def less(name: str, person: Student) -> str:
    """What is left of it without their own names."""
    rest = squeezed(name)
    for word in words(" ".join((person.name, *person.other_names))):
        rest = rest.replace(word, " ", 1)
    return rest


def has_a_word(text: str, person: Student) -> bool:
    return any(len(word) > 2 and word in text for word in words(person.name))
