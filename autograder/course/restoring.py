"""Writes over files of the course, and keeps what was there."""

import shutil
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path

from autograder.errors import naming_the_file
from autograder.model.lab import Lab
from autograder.model.text import printable
from autograder.paths import ROOT, STATE


def pristine(lab: Lab, name: str) -> Path:
    """A second copy of each starter file, which needs neither git nor the reference."""
    return ROOT / lab.package() / ".starter" / name


def is_begun(lab: Lab) -> bool:
    pairs = ((ROOT / lab.package() / name, pristine(lab, name)) for name in lab.files)
    with naming_the_file():
        return any(_content(ours) != _content(starter) for ours, starter in pairs)


def _content(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""


def replace(changes: Mapping[Path, bytes | None]) -> None:
    """Writes files, or with None removes them. They may hold work, so all are copied first."""
    with naming_the_file():
        if replaced := [path for path in changes if path.exists()]:
            STATE.mkdir(exist_ok=True)
            prefix = time.strftime("replaced-%Y-%m-%d-%H%M%S-")
            kept = Path(tempfile.mkdtemp(prefix=prefix, dir=STATE))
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
