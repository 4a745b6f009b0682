"""An instructor's hidden checks, in `./lab check`. Nothing about them is saved in .lab/."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from autograder.build.bazel import Source
from autograder.course import hidden
from autograder.course.labs import load_lab
from autograder.errors import UsageError
from autograder.model.lab import Check, Lab
from autograder.model.results import CheckResult, Listener
from autograder.runner.session import build_and_run


@dataclass(frozen=True)
class HiddenChecks:
    lab: Lab
    checks: tuple[Check, ...] = ()
    files: Mapping[str, bytes] = field(default_factory=dict)

    def run(
        self, checks: Sequence[Check], source: Source, seed: int, listener: Listener
    ) -> list[CheckResult]:
        renaming = _Renaming(self, source, listener)
        build_and_run(self.lab, checks, source, seed, renaming, self.files)
        return renaming.results


def hidden_checks_for(
    lab: Lab, words: Sequence[str], source: Source, *, required: bool
) -> HiddenChecks:
    """None, unless the command may mean some. So one that is half written stops no other check."""
    own = {each.id for each in lab.with_optional.checks}
    if not (required or set(words) - own or (source is Source.REFERENCE and not words)):
        return HiddenChecks(lab)
    files = hidden.read_files(lab)
    checks = hidden.hidden_checks(lab, files)
    if required and not checks:
        raise UsageError(f"this copy of the course has no hidden checks in {hidden.folder(lab)}.")
    return HiddenChecks(lab, checks, files)


class _Renaming(Listener):
    """The tests are built in a tree of their own. This gives each file its true path."""

    def __init__(self, hidden_checks: HiddenChecks, source: Source, listener: Listener) -> None:
        self.results: list[CheckResult] = []
        self._lab, self._files = hidden_checks.lab, hidden_checks.files
        self._borrowed = [load_lab(name) for name in source.borrowed(self._lab)]
        self._listener = listener

    def starting(self, check: Check) -> None:
        self._listener.starting(check)

    def finished(self, result: CheckResult) -> None:
        if found := result.diagnosis:
            found = replace(found, server=list(map(self._renamed, found.server)))
        self.results.append(replace(result, remark=self._renamed(result.remark), diagnosis=found))
        self._listener.finished(self.results[-1])

    def _renamed(self, text: str) -> str:
        for lab in self._borrowed:
            for name in lab.files:
                true = f"{lab.package(reference=True)}/{name}"
                text = text.replace(f"{lab.package()}/{name}", true)
        return hidden.with_true_paths(self._lab, self._files, text)
