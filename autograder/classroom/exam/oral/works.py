"""Finds, in a grading folder, the code that each student's grade came from."""

import json
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from pydantic import TypeAdapter

from autograder.classroom.holds import Cause
from autograder.classroom.marking.attempts import seed_of
from autograder.classroom.marking.snapshot import of_lab
from autograder.classroom.output.files import file_names
from autograder.classroom.output.sources import texts
from autograder.classroom.people.matching import match
from autograder.classroom.records import Files, Outcome, Student, Upload
from autograder.classroom.store import Store
from autograder.classroom.term.folders import Folder, Row
from autograder.course.labs import earlier_labs
from autograder.model.digests import digest

_ABOUT_ANSWERS = {Cause.UNMARKED, Cause.ANSWERS_NOT_READ}  # They put no code in doubt.
_NO_CODE = {
    Outcome.MISSING: "Nothing was handed in.",
    Outcome.UNREADABLE: "What was handed in could not be read.",
    Outcome.DID_NOT_COMPILE: "The code does not compile.",
    Outcome.GRADER_ERROR: "The grader could not judge the code. Run ./lab grade again.",
    Outcome.HELD: "The grade is held. Settle that, and run ./lab grade again.",
}


@dataclass(frozen=True)
class Work:
    files: Files  # of the lab, and of the earlier labs in `own`
    own: tuple[str, ...]  # the earlier labs that were not the reference's
    passed: tuple[str, ...]  # the ids of checks
    seed: int

    @property
    def key(self) -> str:
        return digest(self.files, repr((self.own, self.passed)))


@dataclass(frozen=True)
class _Verdict:
    id: str
    status: str
    causes: tuple[dict[str, object], ...] = ()  # The first release gave none.


@dataclass(frozen=True)
class _Report:
    seed: int
    on_reference: list[str]
    checks: list[_Verdict]


_REPORT = TypeAdapter(_Report)


def works(folder: Folder, store: Store, students: Sequence[Student]) -> dict[str, Work | str]:
    """By the students' ids. Where there is no work, there is a remark that says why."""
    claims = [Student(e.student, e.name, e.email, e.other_ids) for e in folder.rows]
    matches = match(claims, students)
    rows: dict[str, list[Row]] = defaultdict(list)
    doubts: dict[str, str] = {}
    for row, claim in zip(folder.rows, claims, strict=True):
        if person := matches[claim].student:
            rows[person.id].append(row)
        for other in () if row.is_blank else matches[claim].candidates:
            doubts[other.id] = f"The work of {row.student} may be theirs. {matches[claim].remark}"
    reader = _Reader(folder, store)
    found: dict[str, Work | str] = {}
    for name in (each.id for each in students):
        theirs = [each for each in rows[name] if not each.is_blank] or rows[name][:1]
        if len(theirs) > 1:
            found[name] = f"They match {' and '.join(e.student for e in theirs)} in the folder."
        elif theirs:
            found[name] = reader.work(theirs[0])
        else:
            found[name] = doubts.get(name, "They are not in the grading folder.")
    return found


class _Reader:
    def __init__(self, folder: Folder, store: Store) -> None:
        self._folder, self._store = folder, store
        self._uploads = {each.student.id: each.uploads for each in store.records()}
        self._names = file_names(each.student for each in folder.rows)
        self._reports: dict[str, _Report] = {}
        for path in folder.path.glob("details/*.json"):
            with suppress(OSError, ValueError, KeyError, TypeError, RecursionError):
                content = json.loads(path.read_bytes())
                self._reports[content["student"]] = _REPORT.validate_python(content)

    def work(self, row: Row) -> Work | str:
        if any(each.cause not in _ABOUT_ANSWERS for each in row.holds):
            return _NO_CODE[Outcome.HELD]
        if not row.holds and row.status is not Outcome.GRADED:
            return _NO_CODE[row.status]
        if not (report := self._reports.get(row.student)):
            return "Their file in details/ is missing or damaged. Run ./lab grade again."
        if any(cause.get("id") == "does_not_compile" for e in report.checks for cause in e.causes):
            return _NO_CODE[Outcome.DID_NOT_COMPILE]
        lab = self._folder.lab
        own = [each for each in earlier_labs(lab) if each.name not in report.on_reference]
        passed = tuple(each.id for each in report.checks if each.status == "passed")
        found = {}
        for upload in self._graded(row, report):
            files = {p: text for e in (*own, lab) for p, text in of_lab(upload.files, e).items()}
            work = Work(files, tuple(each.name for each in own), passed, report.seed)
            found[work.key] = work
        if len(found) != 1:
            return "The folder does not show which of their uploads was graded."
        return found.popitem()[1]

    def _graded(self, row: Row, report: _Report) -> list[Upload]:
        """Several uploads may have one name, and the policy may have chosen any of them."""
        lab = self._folder.lab
        found = [
            each
            for each in self._uploads.get(row.student, ())
            if each.origin == row.origin
            and all(f"{lab.package()}/{name}" in each.files for name in lab.files)
            and seed_of(lab, each.files) == report.seed
        ]
        if len(found) > 1:  # They differ only in added files or earlier labs.
            found = [e for e in found if self._was_listed(row, e) and self._earned(e, report)]
        return found

    def _was_listed(self, row: Row, upload: Upload) -> bool:
        folder = self._folder.path / "sources" / self._names[row.student]
        theirs = texts(of_lab(upload.files, self._folder.lab)).items()
        expected = {name: text.encode() for name, text in theirs if name not in upload.absent}
        return {e.name: e.read_bytes() for e in folder.glob("*") if e.is_file()} == expected

    def _earned(self, upload: Upload, report: _Report) -> bool:
        marks = map(self._store.mark, self._store.other_marks(f"{digest(upload.files)}/any"))
        return any(e and e.report and _REPORT.validate_python(e.report) == report for e in marks)
