"""The programs that some checks need, built from the sources in this folder."""

import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from autograder.build.bazel import Source, build
from autograder.build.hidden_tests import build_hidden_tests
from autograder.course import handing_in
from autograder.errors import UsageError
from autograder.model.lab import Check, Lab
from autograder.model.results import NotBuilt
from autograder.paths import cache_folder

type Files = Mapping[str, bytes]


def expect_gradable(lab: Lab, source: Source) -> None:
    if source is not Source.REFERENCE and (obstacles := handing_in.obstacles(lab)):
        heading = "nothing was checked, because this folder would not be graded as it is."
        raise UsageError("\n  ".join([heading, *obstacles]))


class _Copies(dict[str, Path | NotBuilt]):
    """Copies, so that a build in another terminal cannot change a program under its checks."""

    def __init__(self, lab: Lab, source: Source, folder: Path, hidden: Files | None) -> None:
        self._lab, self._source, self._folder, self._hidden = lab, source, folder, hidden

    def add(self, roles: Sequence[str]) -> None:
        lab, source = self._lab, self._source
        made = {
            role: build_hidden_tests(lab, role, source, self._hidden)
            for role in roles
            if self._hidden and role.endswith("unit_test")
        }
        made |= build(lab, [e for e in roles if e not in made], source, partial_in=self._folder)
        for role, program in made.items():
            self[role] = program
            if isinstance(program, Path):
                self[role] = Path(shutil.copy(program, self._folder / role))

    def __missing__(self, role: str) -> Path | NotBuilt:
        """Exploring may call for a program that the chosen checks do not name."""
        self.add([role])
        return self[role]


@contextmanager
def built(
    lab: Lab, checks: Sequence[Check], source: Source, hidden: Files | None = None
) -> Iterator[dict[str, Path | NotBuilt]]:
    """For hidden checks, `hidden` has the files of their folder."""
    with tempfile.TemporaryDirectory(prefix="lab-", dir=cache_folder()) as folder:
        programs = _Copies(lab, source, Path(folder), hidden)
        programs.add(sorted({role for check in checks for role in check.programs}))
        yield programs
