"""What plays sequences on a student's program."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from autograder.explore.steps import Grammar, Steps
from autograder.model.results import Diagnosis


@dataclass(frozen=True)
class Found:
    index: int  # of the sequence that failed
    diagnosis: Diagnosis
    hung: bool = False  # so it was slow to find


class Player(Protocol):
    model: str
    grammar: Grammar
    tries: int  # how many sequences shrinking may play

    def sweeps(self, parts: Sequence[str]) -> list[Steps]:
        """Sequences that are not left to chance, for the last of `parts`."""

    def first_failure(
        self, sequences: Sequence[Steps], parts: Sequence[str], *, quickly: bool = False
    ) -> Found | None:
        """`quickly` is for shrinking: it waits less, and need not explain."""
