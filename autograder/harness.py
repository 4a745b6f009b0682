"""Runs a lab's checks as pytest tests: lab.toml is the test file, and each check is an item."""

import io
import os
import traceback
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout
from pathlib import Path

import pytest

from autograder.course import ROOT, Check, Lab
from autograder.judge import Programs, judge
from autograder.results import CheckResult, LabResult, Status


class Listener:
    """Hears how a run is going. This one ignores it."""

    def starting(self, check: Check) -> None:
        pass

    def finished(self, result: CheckResult) -> None:
        pass


class Plugin:
    def __init__(
        self, checks: Sequence[Check], programs: Programs, seed: int, listener: Listener
    ) -> None:
        self.checks = checks
        self.results: list[CheckResult] = []
        self._programs = programs
        self._seed = seed
        self._listener = listener

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> "Manifest | None":
        if file_path.name != "lab.toml":
            return None
        return Manifest.from_parent(parent, path=file_path, plugin=self)

    def run(self, check: Check) -> None:
        self._listener.starting(check)
        try:
            result = judge(check, self._programs, self._seed)
        except Exception as error:  # noqa: BLE001 - the grader's fault must not become a zero
            where = traceback.extract_tb(error.__traceback__)[-1]
            remark = (
                f"The grader broke, which is not your fault: {type(error).__name__}: {error} "
                f"({Path(where.filename).name}:{where.lineno}). Please tell your instructor."
            )
            result = CheckResult(check, Status.ERROR, remark=remark)
        self.results.append(result)
        self._listener.finished(result)
        if result.status is Status.UNAVAILABLE:
            pytest.skip(result.remark)
        if result.status is not Status.PASSED:
            pytest.fail(result.status, pytrace=False)


class Manifest(pytest.File):
    def __init__(self, *, plugin: Plugin, parent: pytest.Collector, path: Path) -> None:
        super().__init__(parent=parent, path=path)
        self._plugin = plugin

    def collect(self) -> Iterator[pytest.Item]:
        for check in self._plugin.checks:
            yield pytest.Function.from_parent(
                self, name=check.id, callobj=lambda check=check: self._plugin.run(check)
            )


def run_checks(
    lab: Lab, checks: Sequence[Check], programs: Programs, seed: int, listener: Listener
) -> LabResult:
    """pytest's own report is not shown."""
    plugin = Plugin(checks, programs, seed, listener)
    for name in ("PYTEST_ADDOPTS", "PYTEST_PLUGINS"):
        os.environ.pop(name, None)
    arguments = [
        str(ROOT / "labs" / lab.name / "lab.toml"),
        f"--rootdir={ROOT}",
        f"--confcutdir={ROOT}",  # Or it lists every folder above, which a sandbox may forbid.
        f"--config-file={os.devnull}",
        "--noconftest",
        "--disable-plugin-autoload",
        "--assert=plain",
        "--capture=no",
        *("-p", "no:cacheprovider"),
    ]
    with redirect_stdout(io.StringIO()) as log:
        status = pytest.main(arguments, plugins=[plugin])
    if status == pytest.ExitCode.INTERRUPTED:
        raise KeyboardInterrupt
    remark = f"The grader did not run this check. Please tell your instructor.\n{log.getvalue()}"
    for check in checks[len(plugin.results) :]:
        plugin.results.append(CheckResult(check, Status.ERROR, remark=remark))
        listener.finished(plugin.results[-1])
    return LabResult(lab, plugin.results, seed)
