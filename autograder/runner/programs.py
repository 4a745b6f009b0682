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
from autograder.model.results import NotBuilt, Programs
from autograder.paths import cache_folder


def expect_gradable(lab: Lab, source: Source) -> None:
    if source is not Source.REFERENCE and (obstacles := handing_in.obstacles(lab)):
        heading = "nothing was checked, because this folder would not be graded as it is."
        raise UsageError("\n  ".join([heading, *obstacles]))


class _Copies(dict[str, Path | NotBuilt]):
    """Copies, so that a build in another terminal cannot change a program under its checks."""

    def __init__(self, lab: Lab, source: Source, folder: Path) -> None:
        self._lab, self._source, self._folder = lab, source, folder

    def add(self, roles: Sequence[str]) -> None:
        for role, program in build(self._lab, roles, self._source, partial_in=self._folder).items():
            self[role] = program
            if isinstance(program, Path):
                self[role] = Path(shutil.copy(program, self._folder / role))

    def __missing__(self, role: str) -> Path | NotBuilt:
        """Exploring may call for a program that the chosen checks do not name."""
        self.add([role])
        return self[role]


@contextmanager
def built(lab: Lab, checks: Sequence[Check], source: Source) -> Iterator[Programs]:
    with tempfile.TemporaryDirectory(prefix="lab-", dir=cache_folder()) as folder:
        programs = _Copies(lab, source, Path(folder))
        programs.add(sorted({role for check in checks for role in check.programs}))
        yield programs
