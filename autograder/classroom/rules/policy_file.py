"""Reads the policy's file, for one lab or for a term, and names what is wrong with it."""

import tomllib
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pydantic import ValidationError

from autograder.classroom.rules.policy import Policy, Table, Terms, zone_named
from autograder.classroom.rules.policy_errors import explained
from autograder.classroom.rules.policy_tables import Tables, overlaid, tables_of
from autograder.classroom.rules.term_policy import LabPolicy, StudentTable, TermPolicy
from autograder.classroom.text import Source
from autograder.errors import UsageError

MAX_BYTES = 2**20
TEMPLATE = """\
# Each run of ./lab grade applies this file, and none changes it. See docs/policy.md.

# timezone = "America/Toronto"
# deadline = 2026-10-02 23:59:59
# late_percent_per_day = 10
# question_points = 5

# [students."an id from grades.csv"]
# extra_days = 2
# adjustments = [{ points = -5, reason = "The student is shown this." }]

# [students."another"]
# score = 90
# reason = "The student is shown this."
"""
_ANY_LABS_POINTS = 100_000  # A score is held to its own lab's points when that lab is taken out.


@dataclass(frozen=True)
class PolicyFile:
    path: Path
    tables: Tables

    @cached_property
    def is_a_terms(self) -> bool:
        """It is, if it has any key that one lab's policy cannot have."""
        students = self.tables.get("students")
        theirs = students.values() if isinstance(students, dict) else ()
        return _has_own_keys(self.tables, TermPolicy, Policy) or any(
            _has_own_keys(each, StudentTable, Terms) for each in theirs if isinstance(each, dict)
        )

    @cached_property
    def term(self) -> TermPolicy:
        return self._checked(TermPolicy, self.tables, _ANY_LABS_POINTS)

    def for_lab(self, number: str, max_score: int, *, has_roster: bool = True) -> Policy:
        if not self.is_a_terms:
            return self._checked(Policy, self.tables, max_score)
        tables = self.of_lab(number)
        optional = [
            name
            for name, said in self.term.students.items()
            if not _must_be_in(said, number, has_roster=has_roster)
        ]
        tables |= {"lab": number, "optional": optional}
        return self._checked(LabPolicy, tables, max_score, f"for lab {number}, ")

    def over(self, own: "PolicyFile", number: str, max_score: int) -> Policy:
        """A lab's own policy, with all that this term's says of that lab in place of its keys."""
        tables = overlaid(own.tables, self.of_lab(number))
        return self._checked(Policy, tables, max_score, f"for lab {number}, ")

    def of_lab(self, number: str) -> Tables:
        """As they would be in a policy for that lab alone."""
        if self.term.labs and number not in self.term.labs:
            raise UsageError(
                f"{self.path} lists the term's labs, and lab {number} is not one. Add a table "
                f"[labs.{number}]. If that lab is not to count, put weight = 0 in it."
            )
        tables = overlaid(self.tables, self.tables.get("labs", {}).get(number, {}))
        students = {
            name: _in_lab(said, number) for name, said in self.tables.get("students", {}).items()
        }
        return _keys_of(Policy, tables) | {"students": students}

    def _checked[T: Table](self, model: type[T], tables: Tables, most: int, lab: str = "") -> T:
        with _naming(self.path):
            context = {"zone": zone_named(tables.get("timezone")), "max_score": most}
            try:
                return model.model_validate(tables, context=context)
            except ValidationError as error:
                raise ValueError(f"{lab}{explained(error.errors()[0], model)}") from error


def read_policy(source: Source) -> PolicyFile:
    text = unicodedata.normalize("NFC", source.text(source.read(MAX_BYTES)))
    with _naming(source.path):
        tables = tables_of(text)
        if tables.get("format", 1) != 1:
            raise ValueError("it is in the format of a later release of the course.")
    return PolicyFile(source.path, tables)


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except tomllib.TOMLDecodeError as error:
        raise UsageError(
            f"{path} is not valid TOML: {error}. Text goes in straight quotes, a number has "
            "no %, and a time has seconds: 23:59:00. A key is given only once, so add to the "
            "student's lines if they have some already."
        ) from error
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path}: {error}") from error


def _has_own_keys(tables: Tables, model: type[Table], other: type[Table]) -> bool:
    return not (model.model_fields.keys() - other.model_fields.keys()).isdisjoint(tables)


def _keys_of(model: type[Table], tables: Tables) -> Tables:
    return {key: value for key, value in tables.items() if key in model.model_fields}


def _in_lab(student: Tables, number: str) -> Tables:
    """An extension for that lab, in either form, takes the place of one for every lab."""
    usual, own = _keys_of(Terms, student), student.get("labs", {}).get(number, {})
    if "deadline" in own:
        usual.pop("extra_days", None)
    return {**usual, **own}


def _must_be_in(student: StudentTable, number: str, *, has_roster: bool) -> bool:
    """Whether a lab's class without them means a wrong id, which would cost somebody points.

    A lab may have an older roster than the term, or other ids. With no roster, its class is only
    those who have handed it in.
    """
    keys = student.labs.get(number, Terms()).model_fields_set - {"excused", "exported", "reason"}
    if student.withdrawn:
        return False
    if has_roster:
        return bool(keys or student.extra_days or student.group)
    return bool(keys - {"score"})
