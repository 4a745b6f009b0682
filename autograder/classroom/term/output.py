"""The term's own folder. What a run replaces or drops goes to history/."""

import fcntl
import json
import os
import shutil
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path

from pydantic import TypeAdapter

from autograder.errors import UsageError, naming_the_file

_FILES = ("term.csv", "gradebook.csv", "report.html")
STATEMENTS = "statements"


@dataclass(frozen=True)
class Memory:
    totals: dict[str, str] = field(default_factory=dict)  # or each student's status, if none
    issued: dict[str, tuple[str, ...]] = field(default_factory=dict)  # into Moodle's worksheet


class TermFolder:
    def __init__(self, path: Path) -> None:
        self._path, self._inner = path, path / ".term"

    def recall(self) -> Memory:
        """No grade depends on it, so a damaged one is passed over."""
        with suppress(FileNotFoundError, ValueError):
            return TypeAdapter(Memory).validate_json((self._inner / "state.json").read_bytes())
        return Memory()

    def write(self, files: Mapping[str, bytes], memory: Memory) -> None:
        (self._path / STATEMENTS).mkdir(exist_ok=True)
        statements = (f"{STATEMENTS}/{each.name}" for each in (self._path / STATEMENTS).iterdir())
        for name in {*_FILES, *statements} - files.keys():
            if (self._path / name).is_file():
                (self._path / name).rename(self._shelved(name))
        for name, content in files.items():
            path = self._path / name
            if path.is_file():
                if path.read_bytes() == content:
                    continue
                shutil.copy2(path, self._shelved(name))
            self._replace(path, content)
        self._replace(self._inner / "state.json", json.dumps(asdict(memory)).encode())

    def _replace(self, path: Path, content: bytes) -> None:
        draft = self._inner / "draft"
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
            file.write(content)
        draft.replace(path)

    @cached_property
    def _history(self) -> Path:
        home = self._path / "history"
        home.mkdir(exist_ok=True)
        return Path(tempfile.mkdtemp(prefix=time.strftime("%Y-%m-%d-%H%M%S-"), dir=home))

    def _shelved(self, name: str) -> Path:
        (self._history / name).parent.mkdir(exist_ok=True)
        return self._history / name


@contextmanager
def open_term_folder(path: Path, inputs: Sequence[Path]) -> Iterator[TermFolder]:
    inner = path / ".term"
    with naming_the_file():
        for output in (path / name for name in (*_FILES, STATEMENTS)):
            for each in inputs:
                if each.resolve().is_relative_to(output.resolve()):
                    raise UsageError(
                        f"{each} would be written over. Move it, or use another --out."
                    )
            if output.exists() and not inner.is_dir():
                raise UsageError(
                    f"{output} exists, and ./lab term did not make it. Use another --out."
                )
        for each in inputs:
            if path.resolve().is_relative_to(each.resolve()):
                raise UsageError(f"{path} is inside {each}. Give the term a folder of its own.")
        path.mkdir(0o700, parents=True, exist_ok=True)
        inner.mkdir(0o700, exist_ok=True)
        with (inner / "lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise UsageError(f"another ./lab term is at work in {path}.") from None
            yield TermFolder(path)
