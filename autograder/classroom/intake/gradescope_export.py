"""The submission_metadata.yml of Gradescope's export."""

import re
from collections import Counter
from dataclasses import replace
from datetime import datetime
from typing import Any

import yaml

from autograder.classroom.dates import times
from autograder.classroom.intake.members import Member, Unreadable
from autograder.classroom.records import Student, Timing, Witness

METADATA = "submission_metadata.yml"
_MAX_BYTES = 256 * 2**20  # It holds the autograder's output for every attempt.
# Each folder's part is written by itself, and Ruby ends some with YAML's mark for a document's end.
_ENDS = re.compile(rb"^(\.\.\.|---)[ \t]*\r?$", re.MULTILINE)


def submitters(metadata: Member) -> dict[str, list[Student]]:
    """Who handed in each folder. A group has several."""
    try:
        # This loader makes only strings: it keeps an id's zeros, and ignores Ruby's tags.
        folders = yaml.load(_ENDS.sub(b"", metadata.read(_MAX_BYTES)), yaml.CBaseLoader)
        attempts = (one for each in folders.values() for one in (each, *each.get(":history", ())))
        latest = max(filter(None, map(_created, attempts)), default=None)
        found = {name: _students(entry, latest) for name, entry in folders.items()}
    except (yaml.YAMLError, AttributeError, KeyError, TypeError, ValueError) as error:
        said = f"{error} is missing" if isinstance(error, KeyError) else error
        raise Unreadable(f"{METADATA} is not as Gradescope writes it: {said}") from error
    # Students type their own ids, so two may have the same.
    people = {(each.id, each.email) for group in found.values() for each in group}
    uses = Counter(sid for sid, _ in people)
    return {
        name: [replace(e, id=e.email) if uses[e.id] > 1 and e.email else e for e in group]
        for name, group in found.items()
    }


def _created(entry: dict[str, Any]) -> datetime | None:
    created = entry.get(":created_at")
    text = created["utc"] if isinstance(created, dict) else created
    return times.parse(text) if text else None


def _students(entry: dict[str, Any], latest: datetime | None) -> list[Student]:
    timing = Timing(Witness.GRADESCOPE, _created(entry), exported_after=latest)
    students = []
    for person in entry[":submitters"] or ():
        name, sid, email = (_text(person.get(key, "")) for key in (":name", ":sid", ":email"))
        students.append(Student(sid or email or name, name, email, timing=timing))
    return [each for each in students if each.id]


def _text(value: str) -> str:
    return "" if value in {"~", "null"} else value.strip()
