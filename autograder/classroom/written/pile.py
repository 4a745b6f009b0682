"""A class's written answers, question by question, with the marks that they have so far."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from autograder.classroom.records import Student, Submission
from autograder.classroom.rules.grades import figure
from autograder.classroom.settings import Settings
from autograder.classroom.sheets.tables import Sheet
from autograder.classroom.store import Store
from autograder.classroom.written import sheets
from autograder.classroom.written.merging import merged
from autograder.classroom.written.records import Entry, Ledger, Part, Subject, Written
from autograder.classroom.written.sheets import SHEET
from autograder.course import answers
from autograder.course.answers import Answer
from autograder.course.questions import key_of
from autograder.errors import UsageError
from autograder.model.digests import digest
from autograder.model.lab import Lab
from autograder.model.text import printable

_CELL = 2000  # characters of an answer in the sheet


@dataclass
class Response:
    """One answer. It is marked once, however many students handed it in."""

    id: str
    number: int
    answer: Answer
    students: list[Student] = field(default_factory=list)
    is_reworded: bool = False  # A student's template asked it in other words.


class Pile:
    def __init__(
        self, store: Store, lab: Lab, submissions: Sequence[Submission], settings: Settings
    ) -> None:
        self._store, self._policy, self.lab = store, settings.policy, lab
        self.questions = key_of(lab).questions
        self.points = self._policy.points_of(len(self.questions))
        if len(self.points) != len(self.questions):
            raise UsageError(
                f"{settings.policy_path}: question_points has {len(self.points)} numbers, but lab "
                f"{lab.number} has {len(self.questions)} questions. Give one for each, or one "
                "for all."
            )
        self.responses: dict[str, Response] = {}
        self._written = {each.student.id: self._read(each) for each in submissions}
        self.before = self.ledger = store.ledger()
        self.passed_over: list[str] = []
        self._sheet: Sheet | None = None

    def take_marks(self) -> None:
        """Nothing is stored yet."""
        subjects = {
            each.id: Subject(each.number, tuple(student.id for student in each.students))
            for each in self.responses.values()
        }
        if subjects := self.before.subjects | subjects:
            found, others = sheets.read_sheets(self._store.folder, self._store.state.encodings)
            self.ledger = merged(replace(self.before, subjects=subjects), found, self.points)
            self.passed_over = [each.name for each in others]
            self._sheet = next((each for each in found if each.path.name == SHEET), None)

    def new_sheet(self) -> bytes | None:
        """None if marks.csv needs no change."""
        return sheets.rewritten(list(self._rows()), self._sheet) if self.ledger.subjects else None

    def ledger_after_new_sheet(self) -> Ledger:
        """What its rows had in the old sheet is no longer of use."""
        keys = {each["key"] for each in self._rows()}
        old = {key: e for key, e in self.ledger.seen.get(SHEET, {}).items() if key not in keys}
        return replace(self.ledger, seen=self.ledger.seen | {SHEET: old})

    def of(self, student: str) -> Written:
        written = self._written[student]
        parts = (replace(each, entry=self.entry(each.id)) for each in written.parts)
        return replace(written, parts=tuple(parts))

    def entry(self, answer_id: str) -> Entry:
        return self.ledger.entries.get(answer_id, Entry())

    def to(self, number: int) -> list[Response]:
        return [each for each in self.responses.values() if each.number == number]

    def blanks(self, number: int) -> int:
        return sum(each.parts[number - 1].is_blank for each in self._written.values() if each.parts)

    def unmarked(self) -> list[Response]:
        """Those that hold a grade."""
        counted = (each for each in self.responses.values() if self.points[each.number - 1])
        return [each for each in counted if self.entry(each.id).scaled(1) is None]

    def _read(self, submission: Submission) -> Written:
        handed_in = submission.upload.answers
        found: Sequence[Answer | None] = [None] * len(self.questions)
        if handed_in or not submission.upload.files:
            found = answers.read(handed_in.files if handed_in else {}, self.questions)
        reworded = answers.reworded(handed_in.files if handed_in else {}, self.questions)
        parts = []
        for number, answer in enumerate(found, 1):
            part = Part(number, self.points[number - 1], answer, shown=tuple(self._shown(number)))
            if handed_in and answer and not answer.is_blank:
                noted = replace(answer, doubt=f"{handed_in.doubt} {answer.doubt}".strip())
                words = " ".join(answer.text.split())
                name = digest({}, self.lab.name, str(number), words, str(bool(noted.doubt)))
                part = replace(part, answer=noted, id=f"k{name[:12]}")
                response = self.responses.setdefault(part.id, Response(part.id, number, noted))
                response.students.append(submission.student)
                response.is_reworded |= number in reworded
            parts.append(part)
        return Written(tuple(parts), handed_in.note if handed_in else "")

    def _shown(self, number: int) -> Iterator[str]:
        question = self.questions[number - 1]
        if self._policy.show_rubric:
            yield from (f"Rubric: {each}" for each in question.rubric)
        if self._policy.show_model_answers:
            yield f"Model answer: {question.answer}"

    def _rows(self) -> Iterator[dict[str, str]]:
        for each in sorted(self.responses.values(), key=lambda each: each.number):
            entry, words = self.entry(each.id), " ".join(each.answer.text.split())
            if each.answer.doubt or len(words) > _CELL:
                words = f"(Read it in answers.html.) {each.answer.doubt} {words[:_CELL]}"
            if each.is_reworded:
                words = f"(Their file has another wording of the question.) {words}"
            out_of = self.points[each.number - 1] if entry.mark is None else entry.out_of
            yield {
                "question": str(each.number),
                "student": _some([student.id for student in each.students]),
                "name": _some([student.name for student in each.students if student.name]),
                "answer": printable(words),
                "mark": figure(entry.mark),
                "out_of": str(out_of or ""),
                "comment": entry.comment,
                "key": sheets.key_of(each.id, entry),
            }


def _some(names: Sequence[str]) -> str:
    return " ".join(" / ".join(names).split())[:_CELL]
