"""A grading folder's memory, in DIR/.grading: its settings, the submissions and their marks.

Each file is replaced in one step, so the grader may be killed at any moment.
"""

import fcntl
import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from autograder.classroom.records import Mark, Outcome, Student, Submission, digest
from autograder.course import Lab
from autograder.errors import UsageError, naming_the_file

FORMAT = 1
OUTPUTS = ("grades.csv", "grades.json", "gradebook.csv", "report.html")
OUTPUT_FOLDERS = ("details", "feedback", "sources", "starter")


@dataclass
class State:
    lab: str
    format: int = FORMAT
    settings: dict[str, str] = field(default_factory=dict)  # options that need not be repeated
    standings: dict[str, str] = field(default_factory=dict)  # at the end of the last whole run
    origins: dict[str, str] = field(default_factory=dict)  # of those students' submissions


class Store:
    def __init__(self, folder: Path, lab: Lab) -> None:
        self.folder = folder
        self._inner = folder / ".grading"
        self.state = State(lab.name)
        if stored := self._read(self._inner / "state.json"):
            if stored["format"] > FORMAT:
                raise UsageError(f"{folder} was made by a later release of the course.")
            self.state = State(**stored)
        if self.state.lab != lab.name:
            raise UsageError(f"{folder} has the grades of {self.state.lab}. Use another --out.")

    def save_state(self) -> None:
        self._write(self._inner / "state.json", asdict(self.state))

    def put(self, path: Path, content: bytes) -> None:
        if path.is_file() and path.read_bytes() == content:
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        handle, draft = tempfile.mkstemp(prefix="draft-", dir=self._inner)
        with open(handle, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, path)

    # Submissions

    def keep(self, submission: Submission) -> None:
        files = {path: content.decode("latin-1") for path, content in submission.files.items()}
        stored = asdict(submission) | {"files": files}
        self._write(self._submission_file(submission.student.id), stored)

    def submission(self, student: str) -> Submission | None:
        stored = self._read(self._submission_file(student))
        return _submission(stored) if stored else None

    def students(self) -> list[Student]:
        stored = map(self._read, sorted(self._inner.glob("submissions/*.json")))
        return [_submission(each).student for each in stored if each]

    def drop(self, student: str) -> None:
        self._submission_file(student).unlink(missing_ok=True)

    def _submission_file(self, student: str) -> Path:
        return self._inner / "submissions" / f"{digest({}, student)}.json"

    # Marks, by the digest of the sources and the grader

    def record(self, key: str, mark: Mark) -> None:
        self._write(self._inner / "marks" / f"{key}.json", vars(mark))

    def mark(self, key: str) -> Mark | None:
        with suppress(UsageError):  # A damaged one is simply made again.
            stored = self._read(self._inner / "marks" / f"{key}.json")
            return Mark.from_json(stored) if stored else None
        return None

    def _write(self, path: Path, content: dict[str, Any]) -> None:
        self.put(path, json.dumps(content, default=datetime.isoformat).encode())

    @staticmethod
    def _read(path: Path) -> dict[str, Any] | None:
        try:
            stored: dict[str, Any] = json.loads(path.read_bytes())
        except FileNotFoundError:
            return None
        except ValueError as error:
            raise UsageError(f"{path} is damaged. Delete it, and run this again.") from error
        return stored


def _submission(stored: dict[str, Any]) -> Submission:
    person = stored["student"]
    when = person["submitted"] and datetime.fromisoformat(person["submitted"])
    return Submission(
        Student(**person | {"other_ids": tuple(person["other_ids"]), "submitted": when}),
        stored["origin"],
        {path: text.encode("latin-1") for path, text in stored["files"].items()},
        stored["problem"] and Outcome(stored["problem"]),
        tuple(stored["notes"]),
        stored["marked_late"],
    )


@contextmanager
def open_store(folder: Path, lab: Lab) -> Iterator[Store]:
    inner = folder / ".grading"
    with naming_the_file():
        if not inner.is_dir():
            for name in (*OUTPUTS, *OUTPUT_FOLDERS):
                if (folder / name).exists():
                    raise UsageError(
                        f"{folder / name} exists, and ./lab grade did not make it. Use another "
                        "--out."
                    )
        folder.mkdir(0o700, parents=True, exist_ok=True)
        inner.mkdir(0o700, exist_ok=True)
        with (inner / "lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise UsageError(f"another ./lab grade is at work in {folder}.") from None
            for draft in inner.glob("draft-*"):
                draft.unlink()
            yield Store(folder, lab)
