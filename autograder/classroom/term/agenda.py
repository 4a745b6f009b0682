"""What the instructor has to decide, with the students who share a reason put together."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from autograder.classroom.records import Student
from autograder.classroom.term.totals import Account


@dataclass
class Item:
    lab: str
    reason: str
    policy: Path  # where its lines go
    students: list[tuple[Student, tuple[str, ...]]] = field(default_factory=list)  # with lines

    @property
    def shared_lines(self) -> list[str]:
        """Those that are not for one student, and so settle it for all of them."""
        lines = (line for _, theirs in self.students for line in theirs)
        return list(dict.fromkeys(each for each in lines if not is_personal(each)))


def is_personal(line: str) -> bool:
    return line.startswith("students.")


def agenda(accounts: Sequence[Account], policy: Path) -> list[Item]:
    items: dict[tuple[str, str], Item] = {}
    for account in accounts:
        for result in (each.result for each in account.entries if each.is_awaited):
            for each in result.decisions:
                key = result.lab.number, each.reason
                if key not in items:
                    items[key] = Item(*key, each.policy or policy)
                items[key].students.append((account.student, each.lines))
    return sorted(items.values(), key=lambda each: each.lab)
