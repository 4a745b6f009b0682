"""The pytest plugin: a lab.toml is a test file, and each of its checks is a test.

pyproject.toml loads it, so `pytest labs/05_epoll_lt` builds that lab and checks it. `./lab check`,
Bazel and class grading bring programs of their own, through `session.run_checks`.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import pytest

from autograder.build.bazel import Source
from autograder.course.labs import load_lab
from autograder.errors import Unavailable, UsageError
from autograder.model import seeds
from autograder.model.lab import Check, Lab
from autograder.model.results import CheckResult, Listener, Programs, Status
from autograder.report.wording import Wording
from autograder.runner.grader import Grader
from autograder.runner.programs import built, expect_gradable


@dataclass
class Run:
    """Some checks of one lab, and the programs to run them on."""

    checks: Sequence[Check]
    programs: Programs
    seed: int
    listener: Listener = field(default_factory=Listener)
    wording: Wording | None = None  # for pytest's own report, if that is wanted
    processes: int = 1  # how many checks may run at once
    results: list[CheckResult] = field(default_factory=list)
    obstacle: str = ""  # If there is one, no check is run, and each fails with this remark.


GIVEN_RUN = pytest.StashKey[Run]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("lab", "checking a lab")
    for source in (Source.REFERENCE, Source.ON_REFERENCE):
        about = "as for ./lab check"
        group.addoption(source.value, dest="source", action="store_const", const=source, help=about)
    group.addoption("--seed", metavar="N", help="replay the data and faults of a report")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> "LabFile | None":
    return LabFile.from_parent(parent, path=file_path) if file_path.name == "lab.toml" else None


class LabFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        given = self.config.stash.get(GIVEN_RUN, None)
        try:
            checks = given.checks if given else self._lab.checks
        except UsageError as error:
            raise self.CollectError(str(error)) from None
        for check in checks:
            yield CheckItem.from_parent(self, name=check.id, check=check)

    def setup(self) -> None:
        """It builds only what the selected checks need."""
        try:
            self.run = self.config.stash.get(GIVEN_RUN, None) or self._from_sources()
        except (UsageError, Unavailable) as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        more = tuple(each for each in self.run.checks if each.hidden or each.task.optional)
        lab = replace(self._lab, checks=self._lab.checks + more)
        self.grader = Grader(lab, self.run.programs, self.run.seed)
        stack = ExitStack()
        self.addfinalizer(stack.close)
        stack.enter_context(self.grader.working_ahead(self.run.checks, self.run.processes))

    @cached_property
    def _lab(self) -> Lab:
        return load_lab(self.path.parent.name)

    def _from_sources(self) -> Run:
        lab, source = self._lab, self.config.getoption("source") or Source.STUDENT
        expect_gradable(lab, source)
        replay = self.config.getoption("seed")
        is_reference = source is Source.REFERENCE
        seed = seeds.parse(replay) if replay else seeds.of_lab(lab, reference=is_reference)
        items = (each for each in self.session.items if each.parent is self)
        checks = [each.check for each in items if isinstance(each, CheckItem)]
        stack = ExitStack()
        self.addfinalizer(stack.close)
        programs = stack.enter_context(built(lab, checks, source))
        return Run(checks, programs, seed, wording=Wording(lab, source.options, seed))


class CheckItem(pytest.Item):
    def __init__(self, *, name: str, parent: LabFile, check: Check) -> None:
        super().__init__(name, parent)
        self.check, self._file = check, parent

    def runtest(self) -> None:
        run = self._file.run
        run.listener.starting(self.check)
        if run.obstacle:
            result = CheckResult(self.check, Status.FAILED, remark=run.obstacle)
        else:
            result = self._file.grader.verdict(self.check)
        run.results.append(result)
        run.listener.finished(result)
        if result.status is Status.UNAVAILABLE:
            pytest.skip(result.remark)
        if result.status is not Status.PASSED:
            lines = run.wording.explanation(result) if run.wording else [result.status]
            pytest.fail("\n".join(lines), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name
