"""Decides what is on each student's paper."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count, cycle, islice, zip_longest
from random import Random

from autograder.classroom.records import Student
from autograder.course.questions import key_of
from autograder.errors import UsageError
from autograder.model.digests import digest
from autograder.model.lab import Lab
from autograder.model.questions import Written
from autograder.problems.catalogue import kinds_for
from autograder.problems.problem import Difficulty, Kind, Problem

_FEW_KINDS = 2  # By default, a paper with so few has two problems of each.


@dataclass(frozen=True)
class FromHandout:
    lab: Lab
    number: int
    question: Written


@dataclass(frozen=True)
class Plan:
    """What every paper has."""

    labs: Sequence[Lab]
    seed: int
    kinds: Sequence[Kind]
    written: Sequence[FromHandout]

    @property
    def difficulty(self) -> Difficulty:
        return sum((each.difficulty for each in self.kinds), Difficulty())

    @property
    def marks(self) -> int:
        return self.difficulty.blanks + sum(len(each.question.rubric) for each in self.written)


@dataclass(frozen=True)
class Paper:
    student: Student
    problems: tuple[Problem, ...]
    code: str  # It is printed on the paper and on its key, to show that they belong together.


def plan(labs: Sequence[Lab], seed: int, problems: int | None, written: int) -> Plan:
    random = Random(f"exam {seed}")
    by_name = {kind.name: kind for lab in labs for kind in kinds_for(lab)}
    if not by_name:
        raise UsageError("these labs have no generated problems, so the papers would not differ.")
    # A kind that several labs share comes after those of the lab's own.
    own_first = [
        sorted(_shuffled(kinds_for(lab), random), key=lambda kind: len(kind.labs))
        for lab in _shuffled(labs, random)
    ]
    names = dict.fromkeys(kind.name for kind in _in_turn(own_first))
    usual = len(names) * (2 if len(names) <= _FEW_KINDS else 1)
    chosen = list(islice(cycle(names), problems or usual))
    kinds = [by_name[name] for name in sorted(chosen, key=list(by_name).index)]

    offered = [
        _shuffled([FromHandout(lab, n, e) for n, e in enumerate(key_of(lab).questions, 1)], random)
        for lab in _shuffled(labs, random)
    ]
    questions = sorted(_in_turn(offered)[:written], key=lambda e: (e.lab.name, e.number))
    return Plan(labs, seed, kinds, questions)


def papers(plan: Plan, students: Sequence[Student]) -> list[Paper]:
    """A paper depends on the seed and the student's id, and not on who else is in the class."""
    made: dict[str, Paper] = {}
    for student in sorted(students, key=lambda each: each.id):
        drawn = (_paper(plan, student, attempt) for attempt in count())
        paper = next(each for each in drawn if _content(each.problems) not in made)
        made[_content(paper.problems)] = paper
    by_id = {each.student.id: each for each in made.values()}
    return [by_id[each.id] for each in students]


def _paper(plan: Plan, student: Student, attempt: int) -> Paper:
    problems: list[Problem] = []
    for place, kind in enumerate(plan.kinds):
        random = Random(f"exam {plan.seed} {student.id} {place} {attempt}")
        while (problem := kind.problem(random)) in problems:
            pass
        problems.append(problem)
    written = (each.question.text for each in plan.written)
    return Paper(student, tuple(problems), digest({}, _content(problems), *written)[:6])


def _content(problems: Iterable[Problem]) -> str:
    return digest({}, *(text for e in problems for text in (e.text, *(b.ask for b in e.blanks))))


def _shuffled[T](items: Sequence[T], random: Random) -> list[T]:
    return random.sample(items, len(items))


def _in_turn[T](lists: Sequence[Sequence[T]]) -> list[T]:
    """The first of each, then the second of each, and so on."""
    return [each for row in zip_longest(*lists) for each in row if each is not None]
