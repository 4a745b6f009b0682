"""The marks of written answers, and what they come to for one student."""

from dataclasses import dataclass, field
from decimal import ROUND_HALF_UP, Decimal

from autograder.course.answers import Answer
from autograder.model.digests import digest


@dataclass(frozen=True)
class Entry:
    """What staff gave one answer."""

    mark: Decimal | None = None
    out_of: int = 0  # 0 if the question had no points yet
    comment: str = ""

    @property
    def code(self) -> str:
        """Empty, if nothing is entered."""
        mark = "" if self.mark is None else f"{self.mark.normalize():f}/{self.out_of}"
        return digest({}, mark, self.comment)[:6] if mark or self.comment else ""

    def scaled(self, points: int) -> Decimal | None:
        if self.mark is None or not self.out_of:
            return None
        return (self.mark * points / self.out_of).quantize(Decimal("0.01"), ROUND_HALF_UP)


@dataclass(frozen=True)
class Subject:
    """Which answer an id stands for."""

    question: int
    students: tuple[str, ...]


@dataclass
class Ledger:
    """All the marks that a grading folder has taken in. The first three are by an answer's id."""

    subjects: dict[str, Subject] = field(default_factory=dict)  # every answer that was laid out
    entries: dict[str, Entry] = field(default_factory=dict)
    sources: dict[str, str] = field(default_factory=dict)  # the sheet that each entry came from
    seen: dict[str, dict[str, str]] = field(default_factory=dict)  # by sheet and key: its code


@dataclass(frozen=True)
class Part:
    """One question of one student's."""

    number: int
    points: int
    answer: Answer | None  # None if their upload was stored by a release that took no answers
    id: str = ""  # of the answer, if there is one to mark
    entry: Entry = field(default_factory=Entry)
    shown: tuple[str, ...] = ()  # what the policy lets the feedback have of the key

    @property
    def is_blank(self) -> bool:
        return self.answer is not None and self.answer.is_blank

    @property
    def score(self) -> Decimal | None:
        return Decimal(0) if self.is_blank or not self.points else self.entry.scaled(self.points)


@dataclass(frozen=True)
class Written:
    """One student's questions."""

    parts: tuple[Part, ...] = ()
    note: str = ""  # on a file that was not taken

    @property
    def points(self) -> int:
        return sum(each.points for each in self.parts)

    @property
    def score(self) -> Decimal | None:
        """None until all that counts is marked."""
        scores = [each.score for each in self.parts]
        return None if None in scores else sum(filter(None, scores), Decimal(0))


NOTHING_WRITTEN = Written()
