"""Keeps what was found, in DIR/.grading/oral, so that no student's code is tried twice."""

from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter

from autograder.classroom.exam.oral.items import Oral
from autograder.classroom.exam.oral.works import Work
from autograder.classroom.marking.snapshot import Snapshot
from autograder.classroom.store import Store
from autograder.errors import UsageError
from autograder.model.digests import digest

_ORAL = TypeAdapter(Oral)


class Cache:
    def __init__(self, store: Store, snapshot: Snapshot, seed: int) -> None:
        self._store = store
        code = {each.name: each.read_bytes() for each in Path(__file__).parent.glob("*.py")}
        self._basis = digest(code, snapshot.fingerprint, str(seed))
        self.refusal = ""  # why something could not be kept

    def get(self, work: Work, wanted: int) -> Oral | None:
        with suppress(OSError, ValueError):  # A damaged one is simply made again.
            return _ORAL.validate_json(self._path(work, wanted).read_bytes())
        return None

    def put(self, work: Work, wanted: int, oral: Oral) -> None:
        try:
            self._store.put(self._path(work, wanted), _ORAL.dump_json(oral))
        except (OSError, UsageError):  # The folder may be a copy that can only be read.
            self.refusal = (
                f"{self._store.folder} cannot be written to, so another run will try the lines "
                "again."
            )

    def _path(self, work: Work, wanted: int) -> Path:
        name = digest({}, self._basis, work.key, str(wanted))
        return self._store.folder / ".grading" / "oral" / f"{name}.json"
