"""`./lab reset`: brings back a lab's starter and given files. Whatever that replaces is kept."""

import os
from pathlib import Path

from autograder.course import given
from autograder.course.restoring import pristine, replace
from autograder.errors import UsageError
from autograder.model.lab import Lab
from autograder.paths import ROOT
from autograder.report import progress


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
