"""`./lab check`, and one round of `./lab watch`."""

import json
import os
import sys
from pathlib import Path

from autograder.build.bazel import Source
from autograder.course.labs import choose_checks
from autograder.errors import UsageError
from autograder.model import seeds
from autograder.model.lab import Lab
from autograder.model.results import LabResult
from autograder.report import progress
from autograder.report.terminal import BriefReport, Report
from autograder.report.wording import Wording
from autograder.runner.programs import expect_gradable
from autograder.runner.session import build_and_run, run_checks


def check_lab(
    lab: Lab,
    words: list[str],
    source: Source,
    binary: Path | None,
    replay: str | None,
    as_json: bool,
) -> int:
    if binary and source.value:
        raise UsageError(f"give {source.value} or --binary, not both.")
    if binary:
        _expect_program(binary)
    else:
        expect_gradable(lab, source)
    checks = choose_checks(lab, words, binary=bool(binary))
    if replay is not None:
        seed = seeds.parse(replay)
    else:
        seed = seeds.of_files([binary]) if binary else _seed_of(lab, source)
    wording = Wording(lab, ("--binary", str(binary)) if binary else source.options, seed)
    report = Report(wording, checks, sys.stderr if as_json else sys.stdout)
    report.begin()
    if binary:
        result = run_checks(lab, checks, {"server": binary.absolute()}, seed, report)
    else:
        result = build_and_run(lab, checks, source, seed, report)
        _record(result, source)
    report.end(result)
    if as_json:
        print(json.dumps(wording.json(result), indent=2))
    return result.exit_status


def recheck(lab: Lab, words: list[str], source: Source) -> int:
    """Runs the last failures first. Only one program is built before the first verdict."""
    expect_gradable(lab, source)
    failing = [each.check for each in progress.notes(lab).failing]
    checks = sorted(
        choose_checks(lab, words, binary=False),
        key=lambda check: failing.index(check.id) if check.id in failing else len(failing),
    )
    seed = _seed_of(lab, source)
    report = BriefReport(Wording(lab, source.options, seed), checks, sys.stdout)
    report.begin()
    result = build_and_run(lab, checks[:1], source, seed, report)
    _record(result, source)  # The next save may come before the rest are done.
    if checks[1:]:
        rest = build_and_run(lab, checks[1:], source, seed, report)
        result = LabResult(lab, result.checks + rest.checks, seed)
        _record(result, source)
    report.end(result)
    return result.exit_status


def _seed_of(lab: Lab, source: Source) -> int:
    return seeds.of_lab(lab, reference=source is Source.REFERENCE)


def _record(result: LabResult, source: Source) -> None:
    if source is not Source.REFERENCE:
        progress.record(result)


def _expect_program(binary: Path) -> None:
    if not binary.is_file():
        raise UsageError(f"--binary: there is no file {binary}.")
    if not os.access(binary, os.X_OK | os.R_OK):
        raise UsageError(f"--binary: {binary} is not executable. Try chmod +x.")
    with binary.open("rb") as file:
        if not file.read(4).startswith((b"\x7fELF", b"#!")):
            raise UsageError(f"--binary: {binary} is neither a Linux program nor a #! script.")
