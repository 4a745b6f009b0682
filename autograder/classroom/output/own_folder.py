"""The folder of `./lab term` or `./lab exam`. What a run replaces or drops goes to history/."""

import fcntl
import os
import shutil
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from autograder.errors import UsageError, naming_the_file


@dataclass(frozen=True)
class Layout:
    command: str
    files: tuple[str, ...]
    folders: tuple[str, ...]


class OwnFolder:
    def __init__(self, path: Path, layout: Layout) -> None:
        self._path, self._layout = path, layout
        self.inner = path / f".{layout.command}"

    def write(self, files: Mapping[str, bytes]) -> list[str]:
        """Returns the names of those that it replaced."""
        for name in self._layout.folders:
            (self._path / name).mkdir(exist_ok=True)
        inside = (f"{e}/{f.name}" for e in self._layout.folders for f in (self._path / e).iterdir())
        for name in {*self._layout.files, *inside} - files.keys():
            if (self._path / name).is_file():
                (self._path / name).rename(self._shelved(name))
        replaced = []
        for name, content in files.items():
            path = self._path / name
            if path.is_file():
                if path.read_bytes() == content:
                    continue
                shutil.copy2(path, self._shelved(name))
                replaced.append(name)
            self.replace(path, content)
        return replaced

    def replace(self, path: Path, content: bytes) -> None:
        draft = self.inner / "draft"
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
            file.write(content)
        draft.replace(path)

    @cached_property
    def history(self) -> Path:
        home = self._path / "history"
        home.mkdir(exist_ok=True)
        return Path(tempfile.mkdtemp(prefix=time.strftime("%Y-%m-%d-%H%M%S-"), dir=home))

    def _shelved(self, name: str) -> Path:
        (self.history / name).parent.mkdir(exist_ok=True)
        return self.history / name


@contextmanager
def open_own_folder(path: Path, layout: Layout, inputs: Sequence[Path]) -> Iterator[OwnFolder]:
    folder, command = OwnFolder(path, layout), f"./lab {layout.command}"
    with naming_the_file():
        for output in (path / name for name in (*layout.files, *layout.folders)):
            for each in inputs:
                if each.resolve().is_relative_to(output.resolve()):
                    raise UsageError(
                        f"{each} would be written over. Move it, or use another --out."
                    )
            if output.exists() and not folder.inner.is_dir():
                raise UsageError(
                    f"{output} exists, and {command} did not make it. Use another --out."
                )
        for each in inputs:
            if path.resolve().is_relative_to(each.resolve()):
                raise UsageError(
                    f"{path} is inside {each}. Give the {layout.command} a folder of its own."
                )
        path.mkdir(0o700, parents=True, exist_ok=True)
        folder.inner.mkdir(0o700, exist_ok=True)
        with (folder.inner / "lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise UsageError(f"another {command} is at work in {path}.") from None
            yield folder
