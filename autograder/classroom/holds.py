"""Why a grade is held, and the lines of policy that would settle it."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum, auto

SOME_TIME = "YYYY-MM-DD HH:MM"  # The policy refuses it until it is filled in.
_STUDENT = re.compile(r'\bstudents\."(?:[^"\\]|\\.)*"\.(?=\w+ = )')
_FOR_ONE_LAB = re.compile(r"^((?:lateness|confirm_deadline|columns\.submitted) = .*# )at the top, ")


class Cause(StrEnum):
    NO_TIME = auto()
    UNREAD_TIME = auto()
    STALE_TIME = auto()
    TIMES_DISAGREE = auto()
    LATE_WITHOUT_TIME = auto()
    LATENESS_DISPUTED = auto()
    CHARGED_TWICE = auto()
    DRAFT = auto()
    UNKNOWN_STATUS = auto()
    UNCERTAIN_OWNER = auto()
    UNKNOWN_GROUP = auto()
    ANONYMOUS = auto()
    SEVERAL_COPIES = auto()
    BROKEN_REUPLOAD = auto()
    UNCERTAIN_ORDER = auto()
    NEWER_WORK = auto()
    NOT_DOWNLOADED = auto()
    STALE_POLICY = auto()
    NOTHING_TO_ADJUST = auto()
    UNMARKED = auto()
    ANSWERS_NOT_READ = auto()
    ANSWERS_ALONE = auto()


@dataclass(frozen=True)
class Hold:
    cause: Cause
    reason: str
    lines: tuple[str, ...]  # Any one of them settles it. With none, the reason says what does.


def student_line(student: str, key: str, value: object, when: str) -> str:
    """It means the same wherever in the policy it is put."""
    return f"{_assigning(student, key)}{_toml(value)}  # {_comment(when)}"


def replacing(hold: Hold, student: str, keys: Iterable[str]) -> Hold:
    """TOML refuses a key twice, so a line for one of `keys` says that it replaces the old."""
    starts = tuple(_assigning(student, key) for key in keys)
    lines = (e + "; in place of their old line" * e.startswith(starts) for e in hold.lines)
    return replace(hold, lines=tuple(lines))


def _assigning(student: str, key: str) -> str:
    return f"students.{_toml(student)}.{key} = "


def class_line(key: str, value: object, when: str) -> str:
    return f"{key} = {_toml(value)}  # at the top, {_comment(when)}"


def in_a_term(text: str, lab: str) -> str:
    """Rewrites the lines in `text` for a term's policy, so that they bear on that lab alone."""
    text = _FOR_ONE_LAB.sub(rf"labs.{lab}.\1", text)
    return _STUDENT.sub(rf"\g<0>labs.{lab}.", text)


def score_line(student: str, when: str) -> str:
    reason = student_line(student, "reason", "Say why.", "the student is shown this")
    return f"{student_line(student, 'score', 0, when)}\n{reason}"


def _toml(value: object) -> str:
    """JSON's strings, numbers and lists are TOML's too, but for the escapes."""
    text = json.dumps(value, ensure_ascii=False).encode(errors="replace").decode()
    return "".join(each if each.isprintable() else f"\\U{ord(each):08x}" for each in text)


def _comment(text: str) -> str:
    return "".join(each if each.isprintable() else "?" for each in text)
