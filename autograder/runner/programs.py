"""The programs that some checks need, built from the sources in this folder."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from autograder.build.bazel import Source, build
from autograder.course import handing_in
from autograder.errors import UsageError
from autograder.model.lab import Check, Lab
from autograder.model.results import Programs
from autograder.paths import cache_folder


def expect_gradable(lab: Lab, source: Source) -> None:
    if source is not Source.REFERENCE and (obstacles := handing_in.obstacles(lab)):
        heading = "nothing was checked, because this folder would not be graded as it is."
        raise UsageError("\n  ".join([heading, *obstacles]))


@contextmanager
def built(lab: Lab, checks: Sequence[Check], source: Source) -> Iterator[Programs]:
    """They are copies, so that a build in another terminal cannot change one under its checks."""
    with tempfile.TemporaryDirectory(prefix="lab-", dir=cache_folder()) as folder:
        roles = sorted({role for check in checks for role in check.programs})
        programs = build(lab, roles, source, partial_in=Path(folder))
        for role, program in programs.items():
            if isinstance(program, Path):
                programs[role] = Path(shutil.copy(program, Path(folder) / role))
        yield programs
