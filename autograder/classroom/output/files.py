"""Writes the files that the instructor sees. What a run replaces or drops goes to history/."""

import re
import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from autograder.classroom.outputs import OUTPUT_FOLDERS, OUTPUTS
from autograder.classroom.store import Store
from autograder.model.digests import digest


class OutputFiles:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._current: set[str] = set()

    def put(self, name: str, content: bytes) -> None:
        path = self._store.folder / name
        self._current.add(name)
        if path.is_file() and path.read_bytes() != content:
            shutil.copy2(path, self._shelved(name))
        self._store.put(path, content)

    def clear_the_rest(self) -> None:
        top = self._store.folder
        inside = [path for folder in OUTPUT_FOLDERS for path in (top / folder).rglob("*")]
        for path in [*(top / name for name in OUTPUTS), *sorted(inside, reverse=True)]:
            name = str(path.relative_to(top))
            if path.is_file() and name not in self._current:
                path.rename(self._shelved(name))
            elif path.is_dir() and not path.is_symlink() and not any(path.iterdir()):
                path.rmdir()

    @cached_property
    def _history(self) -> Path:
        home = self._store.folder / "history"
        home.mkdir(exist_ok=True)
        return Path(tempfile.mkdtemp(prefix=time.strftime("%Y-%m-%d-%H%M%S-"), dir=home))

    def _shelved(self, name: str) -> Path:
        (self._history / name).parent.mkdir(parents=True, exist_ok=True)
        return self._history / name


def file_names(ids: Iterable[str]) -> dict[str, str]:
    """Each id as a name that is safe, and unique even where case is ignored."""
    safe = {
        name: re.sub(r"[^\w .@+-]|^[ .-]|[ .]$", "_", name).encode()[:100].decode(errors="ignore")
        for name in ids
    }
    uses = Counter(each.casefold() for each in safe.values())
    return {
        name: each
        if each == name and uses[each.casefold()] == 1
        else f"{each}-{digest({}, name)[:6]}"
        for name, each in safe.items()
    }
