"""What the student has answered in the quiz. It is only for them, and is never handed in."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import TypeAdapter

from autograder.course.questions import quiz_of
from autograder.errors import UsageError
from autograder.model.lab import Lab
from autograder.model.questions import Question
from autograder.paths import STATE
from autograder.report.progress import write_if_possible


@dataclass
class Record:
    answered: dict[str, bool] = field(default_factory=dict)  # by id: whether it was right
    problems_tried: int = 0
    problems_solved: int = 0


_RECORD = TypeAdapter(Record)


def _file(lab: Lab) -> Path:
    return STATE / "quiz" / f"{lab.name}.json"


def of(lab: Lab) -> Record:
    with suppress(OSError, ValueError):
        return _RECORD.validate_json(_file(lab).read_bytes())
    return Record()


def note_answer(lab: Lab, question: Question, *, is_right: bool) -> None:
    record = of(lab)
    record.answered[question.id] = is_right
    write_if_possible(_file(lab), _RECORD.dump_json(record).decode())


def note_problem(lab: Lab, *, is_solved: bool) -> None:
    record = of(lab)
    record.problems_tried += 1
    record.problems_solved += is_solved
    write_if_possible(_file(lab), _RECORD.dump_json(record).decode())


def answerable(lab: Lab) -> list[str]:
    """The ids of those that have choices. A damaged file is for `./lab quiz` to report."""
    with suppress(UsageError):
        return [each.question.id for each in quiz_of(lab).numbered() if each.question.right]
    return []


def unanswered(lab: Lab) -> list[str]:
    answered = of(lab).answered
    return [name for name in answerable(lab) if name not in answered]


def summary(lab: Lab) -> str:
    """As in `quiz 5 of 9, 2 solved`; empty if it has not been begun."""
    if (record := of(lab)) == Record():
        return ""
    ids = answerable(lab)
    done = f" {len(record.answered.keys() & ids)} of {len(ids)}" * bool(ids)
    return f"quiz{done}" + f", {record.problems_solved} solved" * bool(record.problems_tried)
