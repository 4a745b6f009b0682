"""What the parts of class grading hand to each other."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any

from bs4 import UnicodeDammit

type Files = dict[str, bytes]  # by their paths in the course


class Outcome(StrEnum):
    GRADED = "graded"
    DID_NOT_COMPILE = "did not compile"
    MISSING = "missing"
    UNREADABLE = "unreadable"
    GRADER_ERROR = "grader error"


@dataclass(frozen=True)
class Student:
    id: str
    name: str = ""
    email: str = ""
    other_ids: tuple[str, ...] = ()
    lms_id: str = ""  # Canvas's user id, or Moodle's participant id
    submitted: datetime | None = None

    @property
    def label(self) -> str:
        return f"{self.id} ({self.name})" if self.name else self.id


@dataclass(frozen=True)
class Stray:
    """Something in the download that is nobody's."""

    name: str
    reason: str


@dataclass(frozen=True)
class Submission:
    student: Student
    origin: str = ""  # its name in the download
    files: Files = field(default_factory=dict)
    problem: Outcome | None = None  # why there are no files
    notes: tuple[str, ...] = ()
    marked_late: bool = False  # by Canvas, which gives no time


@dataclass(frozen=True)
class Mark:
    """What some source files earned, before any policy."""

    outcome: Outcome
    report: dict[str, Any] = field(default_factory=dict)  # as `./lab check --json` gives
    feedback: str = ""
    cause: str = ""  # of the failure to mend first
    notes: tuple[str, ...] = ()

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Mark":
        fields = {**stored, "outcome": Outcome(stored["outcome"]), "notes": tuple(stored["notes"])}
        return cls(**fields)


def digest(files: Mapping[str, bytes], *words: str) -> str:
    parts = [(name, hashlib.sha256(files[name]).hexdigest()) for name in sorted(files)]
    return hashlib.sha256(ascii((words, parts)).encode()).hexdigest()[:32]


def decoded(data: bytes, legacy: str = "windows-1252") -> str:
    return UnicodeDammit(data, user_encodings=["utf-8", legacy]).unicode_markup or ""
