"""What a term's policy says: of the class, of each lab and of each student. See docs/term.md."""

from datetime import date
from decimal import Decimal
from typing import Annotated, Literal

from pydantic import Field, model_validator

from autograder.classroom.holds import in_a_term
from autograder.classroom.rules.policy import (
    Count,
    Deadline,
    Policy,
    Rules,
    Table,
    Terms,
    Text,
    Texts,
    Zone,
    up_to,
)

Points = Annotated[Decimal | None, up_to(100_000)]


class _Defaults(Rules):
    slip_days_per_lab: Count | None = None
    closed: bool = False  # No more work is expected.
    out_of: Points = None  # in a gradebook that does not say


class LabTable(_Defaults):
    deadline: Deadline = None
    confirm_deadline: date | None = None
    weight: Annotated[Decimal, up_to(100_000)] = Decimal(1)
    never_drop: bool = False
    column: Text = ""


class StudentTable(Table):
    extra_days: Annotated[Decimal | None, up_to(1000)] = None
    group: Text = ""
    extra_slip_days: Count = 0
    aliases: Texts = ()
    withdrawn: bool = False
    labs: dict[str, Terms] = Field(default_factory=dict)


class TermPolicy(_Defaults):
    """Its labs are by their numbers, such as "05"."""

    format: Literal[1] = 1
    timezone: Zone = None
    slip_days: Count = 0
    drop_lowest: Count = 0
    total_out_of: Points = None
    labs: dict[str, LabTable] = Field(default_factory=dict)
    students: dict[str, StudentTable] = Field(default_factory=dict)

    def lab(self, number: str) -> LabTable:
        """With the class's defaults filled in."""
        own = self.labs.get(number, LabTable())
        inherited = _Defaults.model_fields.keys() - own.model_fields_set
        return own.model_copy(update={key: getattr(self, key) for key in inherited})

    def student(self, name: str) -> StudentTable:
        return self.students.get(name, _NO_TABLE)

    @model_validator(mode="after")
    def _knows_its_labs(self) -> "TermPolicy":
        for name, student in self.students.items():
            for number in student.labs.keys() - self.labs.keys() if self.labs else ():
                raise ValueError(
                    f"{name} has keys for lab {number}, but there is no [labs.{number}]."
                )
        return self


_NO_TABLE = StudentTable()


class LabPolicy(Policy):
    """What a term's policy says of one lab."""

    lab: str
    optional: frozenset[str] = frozenset()  # They need not be in this lab's class.

    @property
    def named(self) -> set[str]:
        return super().named - self.optional

    def worded(self, text: str) -> str:
        return in_a_term(text, self.lab)
