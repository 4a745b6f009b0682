"""`./lab reset`: brings back a lab's starter and given files. Whatever that replaces is kept."""

import os
import shutil
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path

from autograder import given, progress
from autograder.course import ROOT, Lab
from autograder.errors import UsageError, naming_the_file
from autograder.wording import printable


def pristine(lab: Lab, name: str) -> Path:
    """A second copy of each starter file, which needs neither git nor the reference."""
    return ROOT / lab.package() / ".starter" / name


def replace(changes: Mapping[Path, bytes | None]) -> None:
    """Writes files, or with None removes them. They may hold work, so all are copied first."""
    with naming_the_file():
        if replaced := [path for path in changes if path.exists()]:
            progress.FOLDER.mkdir(exist_ok=True)
            prefix = time.strftime("replaced-%Y-%m-%d-%H%M%S-")
            kept = Path(tempfile.mkdtemp(prefix=prefix, dir=progress.FOLDER))
            for path in replaced:
                copy = kept / path.relative_to(ROOT)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(path, copy)
            print(f"kept the old files in {kept.relative_to(ROOT)}")
        for path, content in changes.items():
            path.unlink(missing_ok=True)  # If it is a link, what it leads to is left alone.
            if content is not None:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
            done = "removed" if content is None else "wrote"
            print(printable(f"{done} {path.relative_to(ROOT)}"))


def reset(lab: Lab, files: list[Path]) -> int:
    """With no files named, sources that the student added go too: the build would take them in."""
    folder = ROOT / lab.package()
    altered = {ROOT / each.path: each.original for each in given.changes(lab)}
    changes: dict[Path, bytes | None] = {}
    own = [] if files else list(lab.files)
    for file in files:
        meant = (Path(os.path.normpath(base / file)) for base in (folder, ROOT, Path.cwd()))
        if path := next((each for each in meant if each in altered), None):
            changes[path] = altered[path]
        elif file.name in lab.files and (not file.parent.name or file.parent.resolve() == folder):
            own.append(file.name)
        else:
            raise UsageError(
                f"lab {lab.number} has no {file} to restore. It has {', '.join(lab.files)}."
            )
    if not files:
        changes = altered | {folder / name: None for name in lab.added_files()}
    for name in own:
        if not pristine(lab, name).is_file():
            raise UsageError(f"{pristine(lab, name).relative_to(ROOT)} is missing.")
        starter = pristine(lab, name).read_bytes()
        if not (folder / name).is_file() or (folder / name).read_bytes() != starter:
            changes[folder / name] = starter
    if not changes:
        print("Nothing differs from the starter.")
        return 0
    replace(changes)
    progress.forget(lab)
    return 0
