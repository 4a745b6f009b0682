"""Writes down a whole update before any file is touched. `applying` carries it out."""

import hashlib
import io
import json
import os
import sys
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from autograder.student.updating import applying


@dataclass(frozen=True)
class Step:
    path: str
    before: str  # its applying.state_of() when the step was chosen
    content: bytes | None  # None removes it
    is_link: bool = False  # Then `content` is where it leads.
    is_work: bool = False  # The file is the student's to write.

    @property
    def after(self) -> str:
        if self.content is None:
            return ""
        if self.is_link:
            return f"link to {os.fsdecode(self.content)}"
        return hashlib.sha256(self.content).hexdigest()


def begin(root: Path, steps: Sequence[Step], kept: str, summary: str) -> None:
    """`kept` is the folder for the student's versions, and `summary` is printed at the end."""
    keys = ("path", "before", "after", "is_link", "is_work")
    listed = [{key: getattr(each, key) for key in keys} for each in steps]
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as journal:
        journal.writestr("__main__.py", Path(applying.__file__).read_bytes())
        plan = {"steps": listed, "kept": kept, "summary": summary}
        journal.writestr(applying.STEPS, json.dumps(plan))
        for number, each in enumerate(steps):
            journal.writestr(str(number), each.content or b"")
    applying.write(root / applying.PYTHON, os.fsencode(sys.executable), link=True)
    applying.write(root / applying.JOURNAL, packed.getvalue())
