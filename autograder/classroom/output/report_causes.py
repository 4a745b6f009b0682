"""Counts why a class lost points: by each student's main cause, and by check."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

from autograder.classroom.marking.mark import Mark
from autograder.classroom.records import Outcome
from autograder.errors import Cause, text_of
from autograder.model.lab import Check, Lab, Task

_END_OF_A_SENTENCE = re.compile(r"(?<=[.?]) ")


@dataclass(frozen=True)
class Diagnosis:
    """The first cause of one failed check. Those with one id can differ in their details."""

    id: str
    text: str
    check: Check
    message: str

    @property
    def headline(self) -> str:
        return _END_OF_A_SENTENCE.split(self.text)[0]


@dataclass
class Topic:
    """The students who have one main cause."""

    students: list[str] = field(default_factory=list)
    texts: Counter[str] = field(default_factory=Counter)
    tasks: Counter[Task] = field(default_factory=Counter)
    examples: dict[str, Diagnosis] = field(default_factory=dict)  # by text

    def add(self, student: str, diagnosis: Diagnosis) -> None:
        self.students.append(student)
        self.texts[diagnosis.text] += 1
        self.tasks[diagnosis.check.task] += 1
        self.examples.setdefault(diagnosis.text, diagnosis)

    @property
    def example(self) -> Diagnosis:
        return self.examples[self.texts.most_common(1)[0][0]]


class Tally:
    """It is given one student at a time, and keeps only counts and one example of each cause."""

    def __init__(self, lab: Lab) -> None:
        self._checks = {each.id: each for each in lab.checks}
        self._topics: dict[str, Topic] = defaultdict(Topic)
        self._topics_in: dict[str, dict[str, Topic]] = defaultdict(lambda: defaultdict(Topic))
        self.compiled = 0
        self.passes: Counter[str] = Counter()

    def add(self, student: str, mark: Mark) -> tuple[Diagnosis | None, list[str]]:
        """Returns their main cause, and the checks that they failed if their work compiled."""
        if mark.outcome not in {Outcome.GRADED, Outcome.DID_NOT_COMPILE}:
            return None, []
        entries, failed = mark.report["checks"], []
        if mark.outcome is Outcome.GRADED:
            self.compiled += 1
            self.passes.update(each["id"] for each in entries if each["status"] == "passed")
            for found in (self._diagnosis(each) for each in entries if each["cause"]):
                self._topics_in[found.check.id][found.id].add(student, found)
                failed.append(found.check.id)
        first = (self._diagnosis(e) for e in entries if mark.cause and e["cause"] == mark.cause)
        if main := next(first, None):
            self._topics[main.id].add(student, main)
        return main, failed

    def topics(self, check: str = "") -> list[Topic]:
        """The main causes, or else those of one check's failures. The commonest is first."""
        topics = self._topics_in[check] if check else self._topics
        return sorted(topics.values(), key=lambda each: (-len(each.students), each.example.text))

    def _diagnosis(self, entry: dict[str, Any]) -> Diagnosis:
        causes = [Cause(**each) for each in entry["causes"]]
        name = causes[0].id if causes else entry["id"]
        text = text_of(causes[0]) if causes else entry["cause"]
        if name == "not_written":  # Its text names the task, and each task is its own topic.
            name = text
        return Diagnosis(name, text, self._checks[entry["id"]], entry["message"])
