"""A copy of the course that may be edited, so that nothing ever touches anyone's work."""

import fcntl
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from autograder.course.labs import all_labs
from autograder.course.starters import generated_files
from autograder.paths import ROOT, cache_folder

PARTS = ["autograder", "labs", "reference", "tools", "lab", "BUILD", "WORKSPACE", "environment.yml"]
PARTS += [".bazelignore", ".bazelrc", ".bazelversion", ".gitignore", "docs", "examples", "LICENSE"]
PARTS += ["slides", "benchmarks", "pyproject.toml", ".devcontainer"]


@contextmanager
def scratch_course() -> Iterator[Path]:
    """The course as a new student gets it, at a path with a space in it.

    It is in the first of some numbered folders that is free, so that Bazel's outputs are reused.
    """
    for number in count():
        folder = cache_folder() / "selftest" / str(number)
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / "lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            root = folder / "the course"
            _lay_out(root)
            try:
                yield root
            finally:
                shutdown = [str(root / "tools" / "bazel"), "shutdown"]
                subprocess.run(shutdown, cwd=root, capture_output=True, check=False)
            return


def _lay_out(root: Path) -> None:
    shutil.rmtree(root, ignore_errors=True)
    root.mkdir()
    for part in PARTS:
        if (ROOT / part).is_dir():
            # An instructor's hidden checks would add to the reference's score.
            ignore = shutil.ignore_patterns("__pycache__", *["hidden"] * (part == "reference"))
            shutil.copytree(ROOT / part, root / part, symlinks=True, ignore=ignore)
        else:
            shutil.copy2(ROOT / part, root / part)
    for lab in all_labs():
        for path, text in generated_files(lab).items():
            (root / path.relative_to(ROOT)).write_text(text, encoding="utf-8")


@contextmanager
def changed(root: Path, contents: Mapping[str, bytes | None]) -> Iterator[None]:
    """Writes files, or with None removes them, until the block ends."""

    def lay(files: Mapping[str, bytes | None]) -> None:
        for name, content in files.items():
            if content is None:
                (root / name).unlink(missing_ok=True)
            else:
                (root / name).write_bytes(content)

    originals = {n: (root / n).read_bytes() if (root / n).exists() else None for n in contents}
    try:
        lay(contents)
        yield
    finally:
        lay(originals)
