"""The seed from which a run's test data and injected faults are drawn.

By default it is a digest of the code being graded. So the same code meets the same faults on every
machine, yet no code can be written to fit its own data.
"""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from autograder.errors import UsageError
from autograder.model.lab import Lab
from autograder.paths import ROOT

LIMIT = 1_000_000


def of_contents(contents: Iterable[bytes]) -> int:
    return int.from_bytes(hashlib.sha256(b"".join(contents)).digest()) % LIMIT


def of_files(files: Iterable[Path]) -> int:
    return of_contents(file.read_bytes() for file in files if file.is_file())


def of_lab(lab: Lab, *, reference: bool) -> int:
    return of_files(ROOT / lab.package(reference=reference) / name for name in lab.files)


def parse(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < len(str(LIMIT))):
        raise UsageError(f"a seed is a whole number from 0 to {LIMIT - 1}, not {text!r}.")
    return int(text)
