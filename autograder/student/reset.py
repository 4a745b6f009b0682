"""`./lab reset`: brings back a lab's starter and given files. Whatever that replaces is kept."""

import os
from pathlib import Path

from autograder.course import given
from autograder.course.answers import ANSWERS
from autograder.course.restoring import pristine, replace
from autograder.errors import UsageError
from autograder.model.lab import Lab
from autograder.paths import ROOT
from autograder.report import progress
from autograder.student import written


def reset(lab: Lab, files: list[Path]) -> int:
    """With no files named, sources that the student added go too: the build would take them in.

    The written answers go only if they are named.
    """
    folder = ROOT / lab.package()
    altered = {ROOT / each.path: each.original for each in given.changes(lab)}
    changes: dict[Path, bytes | None] = {}
    names = [*lab.with_optional.files, *[ANSWERS] * pristine(lab, ANSWERS).is_file()]
    own = [] if files else [e for e in names if e != ANSWERS or not os.path.lexists(folder / e)]
    for file in files:
        meant = (Path(os.path.normpath(base / file)) for base in (folder, ROOT, Path.cwd()))
        if path := next((each for each in meant if each in altered), None):
            changes[path] = altered[path]
        elif file.name in names and (not file.parent.name or file.parent.resolve() == folder):
            own.append(file.name)
        else:
            raise UsageError(
                f"lab {lab.number} has no {file} to restore. It has {', '.join(names)}."
            )
    if not files:
        changes = altered | {folder / name: None for name in lab.with_optional.added_files()}
    for name in own:
        if not pristine(lab, name).is_file():
            raise UsageError(f"{pristine(lab, name).relative_to(ROOT)} is missing.")
        starter = pristine(lab, name).read_bytes()
        if not (folder / name).is_file() or (folder / name).read_bytes() != starter:
            changes[folder / name] = starter
    if not changes:
        has_answers = not files and bool(written.packed(lab))
        print(f"Nothing {'in the code ' * has_answers}differs from the starter.")
        return 0
    replace(changes)
    if set(changes) != {folder / ANSWERS}:
        progress.forget(lab)
    return 0
