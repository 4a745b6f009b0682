"""Which of an LMS's assignments is a lab."""

import re
from collections.abc import Iterable

from autograder.model.lab import Lab

_LAB_NUMBER = re.compile(r"\blab[\W_]*(\d+)", re.IGNORECASE)


def for_lab(titles: Iterable[str], lab: Lab) -> set[str]:
    """Those that have its number, or else the only one, if that has no other lab's."""
    numbers = {title: _LAB_NUMBER.findall(title) for title in titles}
    if len(numbers) == 1 and not any(numbers.values()):
        return set(numbers)
    return {title for title in numbers if int(lab.number) in map(int, numbers[title])}
