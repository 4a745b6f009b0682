"""`./lab check`, and one round of `./lab watch`."""

import json
import os
import sys
from pathlib import Path

from autograder import grading, handing_in, progress, seeds
from autograder.build import Source
from autograder.course import Lab
from autograder.errors import UsageError
from autograder.harness import run_checks
from autograder.results import LabResult
from autograder.terminal import BriefReport, Report
from autograder.wording import Wording


def check(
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
        _expect_gradable(lab, source)
    checks = grading.choose_checks(lab, words, binary=bool(binary))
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
        result = grading.grade_sources(lab, checks, source, seed, report)
        _record(result, source)
    report.end(result)
    if as_json:
        print(json.dumps(wording.json(result), indent=2))
    return result.exit_status


def recheck(lab: Lab, words: list[str], source: Source) -> int:
    """Runs the last failures first. Only one program is built before the first verdict."""
    _expect_gradable(lab, source)
    failing = [each.check for each in progress.notes(lab).failing]
    checks = sorted(
        grading.choose_checks(lab, words, binary=False),
        key=lambda check: failing.index(check.id) if check.id in failing else len(failing),
    )
    seed = _seed_of(lab, source)
    report = BriefReport(Wording(lab, source.options, seed), checks, sys.stdout)
    report.begin()
    result = grading.grade_sources(lab, checks[:1], source, seed, report)
    _record(result, source)  # The next save may come before the rest are done.
    if checks[1:]:
        rest = grading.grade_sources(lab, checks[1:], source, seed, report)
        result = LabResult(lab, result.checks + rest.checks, seed)
        _record(result, source)
    report.end(result)
    return result.exit_status


def _seed_of(lab: Lab, source: Source) -> int:
    return seeds.of_lab(lab, reference=source is Source.REFERENCE)


def _record(result: LabResult, source: Source) -> None:
    if source is not Source.REFERENCE:
        progress.record(result)


def _expect_gradable(lab: Lab, source: Source) -> None:
    if source is not Source.REFERENCE and (obstacles := handing_in.obstacles(lab)):
        heading = "nothing was checked, because this folder would not be graded as it is."
        raise UsageError("\n  ".join([heading, *obstacles]))


def _expect_program(binary: Path) -> None:
    if not binary.is_file():
        raise UsageError(f"--binary: there is no file {binary}.")
    if not os.access(binary, os.X_OK | os.R_OK):
        raise UsageError(f"--binary: {binary} is not executable. Try chmod +x.")
    with binary.open("rb") as file:
        if not file.read(4).startswith((b"\x7fELF", b"#!")):
            raise UsageError(f"--binary: {binary} is neither a Linux program nor a #! script.")
