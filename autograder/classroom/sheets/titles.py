"""Which of an LMS's assignments is a lab."""

import re
from collections.abc import Iterable

from autograder.model.lab import Lab

_LAB_NUMBER = re.compile(r"\blab[\W_]*(\d+)", re.IGNORECASE)


def for_lab(titles: Iterable[str], lab: Lab) -> set[str]:
    """Those that have its number, or else the only one, if that has no other lab's."""
    distinct = set(titles)
    if len(distinct) == 1 and not any(map(_LAB_NUMBER.search, distinct)):
        return distinct
    return {title for title in distinct if has_number(title, lab)}


def has_number(title: str, lab: Lab) -> bool:
    return int(lab.number) in map(int, _LAB_NUMBER.findall(title))
