"""The name of a student or a group, as part of a file's name in an LMS."""

import re

from autograder.classroom.people import names
from autograder.classroom.records import Student

_MAX_BYTES = 80  # An LMS unpacks each file under its whole name, which must fit in 255.


def is_the_groups(label: str, group: str) -> bool:
    return bool(group) and (names.squeezed(label) or label) == (names.squeezed(group) or group)


def is_the_students(label: str, student: Student) -> bool:
    """It has their name and no more: `annadamsandfriends` may be a group."""
    return any(
        names.squeezed(label) in names.spellings(form)
        for name in (student.name, *student.other_names)
        for form in (name, name.encode("ascii", "ignore").decode())
    )


def fitted(label: str) -> str:
    safe = re.sub(r"[\x00-\x1f/\\]|^\.", "-", label)
    return safe.encode(errors="replace")[:_MAX_BYTES].decode(errors="ignore")
