"""The labs of a term, each with its folder and the policy that it should have been graded under."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from autograder.classroom.rules.policy import Lateness, Policy
from autograder.classroom.rules.policy_file import PolicyFile, read_policy
from autograder.classroom.rules.term_policy import LabTable
from autograder.classroom.term.folders import Folder
from autograder.course.labs import find_lab
from autograder.errors import UsageError
from autograder.model.lab import Lab


@dataclass(frozen=True)
class TermLab:
    lab: Lab
    table: LabTable
    max_score: int
    is_listed: bool  # The policy has a table for it.
    folder: Folder | None = None
    policy: Policy = Policy()  # noqa: RUF009 - It is frozen.
    own_policy: Path | None = None  # if it was graded under a policy for itself alone

    @property
    def number(self) -> str:
        return self.lab.number

    def usable_days(self, slip_days: int) -> int:
        """How many of a student's slip days this lab may take."""
        most = self.table.slip_days_per_lab
        return slip_days if most is None else min(slip_days, most)


def term_labs(folders: Sequence[Folder], file: PolicyFile) -> list[TermLab]:
    """In the course's order. They are those that the policy lists, or else those with a folder."""
    labs: dict[str, TermLab] = {}
    for folder in folders:
        number = folder.lab.number
        if rival := labs.get(number):
            assert rival.folder is not None
            raise UsageError(
                f"{rival.folder.path} and {folder.path} are both of lab {number}. Give only one. "
                "If they have different students, grade both downloads into one folder."
            )
        labs[number] = _graded(folder, file)
    for number in file.term.labs.keys() - labs.keys():
        lab = find_lab(number)
        labs[number] = TermLab(lab, file.term.lab(number), lab.max_score, is_listed=True)
    if not any(each.table.weight for each in labs.values()):
        raise UsageError(f"{file.path}: every lab has a weight of 0, so there is no total.")
    for each in labs.values():
        _check_slip_days(each, file)
    return [labs[number] for number in sorted(labs)]


def _graded(folder: Folder, file: PolicyFile) -> TermLab:
    number = folder.lab.number
    max_score = folder.rows[0].max_score if folder.rows else folder.lab.max_score
    if max_score <= 0:
        raise UsageError(f"{folder.path}: lab {number} is not out of any points.")
    source = folder.source("policy")
    own = read_policy(source) if source and source.path != file.path.resolve() else None
    if own and not own.is_a_terms and (own.tables or not file.tables):
        policy, own_path = file.over(own, number, max_score), own.path
    else:
        policy, own_path = file.for_lab(number, max_score), None
    table, is_listed = file.term.lab(number), number in file.term.labs
    return TermLab(folder.lab, table, max_score, is_listed, folder, policy, own_path)


def _check_slip_days(lab: TermLab, file: PolicyFile) -> None:
    term = file.term
    has_days = term.slip_days or any(each.extra_slip_days for each in term.students.values())
    if has_days and lab.policy.lateness is Lateness.LMS and lab.usable_days(1) and lab.table.weight:
        raise UsageError(
            f"{file.path} gives slip days, but lab {lab.number} leaves lateness to the LMS, which "
            "knows nothing of them. Remove `lateness` and grade that lab again, or put "
            f"slip_days_per_lab = 0 under [labs.{lab.number}]."
        )
