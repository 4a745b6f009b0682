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

from pydantic import TypeAdapter, ValidationError

from autograder.classroom import format_1
from autograder.classroom.holds import Hold
from autograder.classroom.marking.basis import Basis
from autograder.classroom.marking.mark import Mark
from autograder.classroom.outputs import OUTPUT_FOLDERS, OUTPUTS
from autograder.classroom.records import Student, Upload
from autograder.classroom.similarity.entries import Similar
from autograder.classroom.written.records import Ledger
from autograder.errors import UsageError, naming_the_file
from autograder.model.digests import digest
from autograder.model.lab import Lab

FORMAT = 2
_LEDGER_FILE = ".grading/written.json"


@dataclass
class State:
    lab: str
    format: int = FORMAT
    settings: dict[str, str] = field(default_factory=dict)  # options that need not be repeated
    encodings: dict[str, str] = field(default_factory=dict)  # likewise
    standings: dict[str, str] = field(default_factory=dict)  # at the end of the last whole run
    max_score: int = 0  # likewise; 0 if it is not known
    origins: dict[str, str] = field(default_factory=dict)  # of those students' submissions
    issued: dict[str, tuple[str, ...]] = field(default_factory=dict)  # into Moodle's worksheet
    scores: dict[str, list[str]] = field(default_factory=dict)  # each ever given, such as 80/100
    is_unfinished: bool = False  # A run has stored work, and has not yet written its grades.
    downloaded: float = 0  # the latest date on the disk of any download that was graded


@dataclass(frozen=True)
class Record:
    """All that is kept of one student."""

    student: Student
    uploads: tuple[Upload, ...] = ()
    doubts: dict[str, Hold] = field(default_factory=dict)  # by the name of what may be theirs
    rulings: tuple[str, ...] = ()  # of the policy, at the last run


_STATE, _RECORD, _BASIS = TypeAdapter(State), TypeAdapter(Record), TypeAdapter(Basis)
_SIMILAR, _LEDGER = TypeAdapter(Similar), TypeAdapter(Ledger)


class Store:
    def __init__(self, folder: Path, lab: Lab) -> None:
        self.folder = folder
        self._inner = folder / ".grading"
        self.state = State(lab.name)
        path = self._inner / "state.json"
        with _reading(
            path, "Delete it, and run this again with all its options: no grade is lost."
        ):
            stored = json.loads(path.read_bytes())
            if stored["format"] > FORMAT:
                raise UsageError(f"{folder} was made by a later release of the course.")
            self.state = _STATE.validate_python(stored | {"format": FORMAT})
        if self.state.lab != lab.name:
            raise UsageError(f"{folder} has the grades of {self.state.lab}. Use another --out.")

    def save_state(self) -> None:
        self._write(self._inner / "state.json", asdict(self.state))

    def put(self, path: Path, content: bytes) -> None:
        if path.is_file() and path.read_bytes() == content:
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        with naming_the_file(path):
            handle, draft = tempfile.mkstemp(prefix="draft-", dir=self._inner)
            with open(handle, "wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            os.replace(draft, path)

    # Students

    def keep(self, record: Record) -> None:
        self._begin()
        stored = asdict(record)
        for each in _with_files(stored):
            each["files"] = {path: data.decode("latin-1") for path, data in each["files"].items()}
        self._write(self._record_file(record.student.id), stored)

    def records(self) -> list[Record]:
        found = []
        for path in sorted(self._inner.glob("submissions/*.json")):
            with _reading(path, "Delete it, and run this again on each download, oldest first."):
                stored = json.loads(path.read_bytes())
                if "uploads" not in stored:
                    stored = format_1.migrated(stored)
                for each in _with_files(stored):
                    each["files"] = {n: text.encode("latin-1") for n, text in each["files"].items()}
                found.append(_RECORD.validate_python(stored))
        return found

    def drop(self, student: str) -> None:
        self._begin()
        self._record_file(student).unlink(missing_ok=True)

    def _begin(self) -> None:
        if not self.state.is_unfinished:
            self.state.is_unfinished = True
            self.save_state()

    def _record_file(self, student: str) -> Path:
        return self._inner / "submissions" / f"{digest({}, student)}.json"

    # Marks, by Snapshot.key: a digest of the sources, a slash, and the course's fingerprint

    def record(self, key: str, mark: Mark) -> None:
        self._write(self._inner / "marks" / f"{key}.json", vars(mark))

    def mark(self, key: str) -> Mark | None:
        path = self._inner / "marks" / f"{key}.json"
        with suppress(UsageError), _reading(path, ""):  # A damaged one is simply made again.
            return Mark(**json.loads(path.read_bytes()))
        return None

    def other_marks(self, key: str) -> list[str]:
        """The keys of those that the same sources got from other courses, the newest first."""
        path = self._inner / "marks" / f"{key}.json"
        others = sorted(set(path.parent.glob("*.json")) - {path}, key=os.path.getmtime)
        return [f"{each.parent.name}/{each.stem}" for each in reversed(others)]

    def drop_mark(self, key: str) -> None:
        (self._inner / "marks" / f"{key}.json").unlink(missing_ok=True)

    def keep_basis(self, fingerprint: str, basis: Basis) -> None:
        self._write(self._inner / "bases" / f"{fingerprint}.json", asdict(basis))

    def basis(self, fingerprint: str) -> Basis | None:
        path = self._inner / "bases" / f"{fingerprint}.json"
        with suppress(UsageError), _reading(path, ""):  # Without it, its marks are made again.
            return _BASIS.validate_python(json.loads(path.read_bytes()))
        return None

    # The marks of written answers

    def keep_ledger(self, ledger: Ledger) -> None:
        self._begin()
        self.put(self.folder / _LEDGER_FILE, json.dumps(asdict(ledger), default=str).encode())

    def ledger(self) -> Ledger:
        return ledger_in(self.folder)

    # The last list of similar code, with a digest of all that it came from

    def keep_similar(self, key: str, similar: Similar) -> None:
        files = {path: data.decode("latin-1") for path, data in similar.files.items()}
        self._write(self._inner / "similar.json", asdict(similar) | {"key": key, "files": files})

    def similar(self, key: str) -> Similar | None:
        path = self._inner / "similar.json"
        with suppress(UsageError), _reading(path, ""):  # A damaged one is simply made again.
            stored = json.loads(path.read_bytes())
            stored["files"] = {n: text.encode("latin-1") for n, text in stored["files"].items()}
            return _SIMILAR.validate_python(stored) if stored["key"] == key else None
        return None

    def _write(self, path: Path, content: dict[str, Any]) -> None:
        self.put(path, json.dumps(content, default=datetime.isoformat).encode())


def _with_files(record: dict[str, Any]) -> list[dict[str, Any]]:
    return [*record["uploads"], *filter(None, (each.get("answers") for each in record["uploads"]))]


def ledger_in(folder: Path) -> Ledger:
    path = folder / _LEDGER_FILE
    with _reading(path, "Delete it, and run ./lab grade again, which reads marks.csv afresh."):
        return _LEDGER.validate_python(json.loads(path.read_bytes()))
    return Ledger()


@contextmanager
def _reading(path: Path, remedy: str) -> Iterator[None]:
    """A file that is not there is passed over."""
    try:
        with suppress(FileNotFoundError):
            yield
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        where = error.errors()[0]["loc"] if isinstance(error, ValidationError) else ()
        key = f" Its {'.'.join(map(str, where))} is not valid." * bool(where)
        raise UsageError(f"{path} is damaged. {remedy}{key}") from error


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
