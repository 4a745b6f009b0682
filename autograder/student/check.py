"""`./lab check`, and one round of `./lab watch`."""

import json
import os
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TextIO

from autograder.build.bazel import Source
from autograder.course.borrowing import can_borrow
from autograder.course.labs import choose_checks
from autograder.errors import UsageError
from autograder.model import seeds
from autograder.model.lab import Check, Lab
from autograder.model.results import CheckResult, LabResult, Listener, Status
from autograder.report import footer, progress
from autograder.report.terminal import BriefReport, FullReport, Report
from autograder.report.wording import Wording
from autograder.rig.reproduction import finding_scripts
from autograder.runner.programs import expect_gradable
from autograder.runner.session import build_and_run, build_and_run_first, run_checks
from autograder.student.earlier import EarlierLabs
from autograder.student.hidden_checks import hidden_checks_for


def check_lab(
    lab: Lab,
    words: list[str],
    source: Source,
    binary: Path | None,
    replay: str | None,
    *,
    as_json: bool,
    show_all: bool,
    only_hidden: bool = False,
) -> int:
    if binary and source.value:
        raise UsageError(f"give {source.value} or --binary, not both.")
    if binary:
        _expect_program(binary)
    else:
        expect_gradable(lab, source)
    hidden = hidden_checks_for(lab, words, source, required=only_hidden)
    whole = replace(lab, checks=lab.checks + hidden.checks)
    among = replace(lab, checks=hidden.checks) if only_hidden else whole
    checks = choose_checks(among, words, binary=bool(binary))
    secret = [each for each in checks if each.hidden]
    if not secret:
        whole = lab
    if replay is not None:
        seed = seeds.parse(replay)
    else:
        seed = seeds.of_files([binary]) if binary else _seed_of(lab, source)
    wording = replace(_wording(whole, source, seed), saves_scripts=True)
    if binary:
        wording = replace(wording, options=("--binary", str(binary)))
    stream = sys.stderr if as_json else sys.stdout
    report = (FullReport if show_all or secret else Report)(wording, checks, stream)
    report.begin()
    with finding_scripts():
        if binary:
            results = run_checks(lab, checks, {"server": binary.absolute()}, seed, report).checks
        else:
            results = []
            if own := [each for each in checks if not each.hidden]:
                # Whoever tries one check of the reference knows which lab they have changed.
                asks = source is Source.STUDENT or (source is Source.REFERENCE and not words)
                earlier = EarlierLabs(lab, source) if asks else None
                work = progress.work_digests(lab, source.borrowed(lab))
                result = _run(lab, own, source, seed, report, earlier)
                _record(result, source, work)
                results += result.checks
            if secret:
                results += hidden.run(secret, source, seed, report)
    result = LabResult(whole, results, seed)
    report.end(result)
    class_score = None
    if source is Source.STUDENT and not binary and tuple(checks) == lab.checks:
        class_score = _tell_class_score(result, stream)
    if as_json:
        print(json.dumps(wording.json(result) | {"class_score": class_score}, indent=2))
    return result.exit_status


def _tell_class_score(own: LabResult, stream: TextIO) -> int | None:
    """Where an earlier lab has cost points, grades this one on the reference's, as a class is."""
    lab = own.lab
    if not (own.earlier_labs_at_fault and can_borrow(lab)):
        return None
    print("\nTrying your code on the reference's earlier labs. Ctrl-C skips this.", file=stream)
    stream.flush()
    borrowed = build_and_run(lab, lab.checks, Source.ON_REFERENCE, own.seed, Listener())
    print(*footer.class_score(own, borrowed), sep="\n", file=stream)
    return max(own.score, borrowed.score)


def recheck(lab: Lab, words: list[str], source: Source, *, new_headers: bool = True) -> int:
    """Runs the last failures first. Only what the first needs is built before its verdict.

    `new_headers`: the unit tests may be out of date, so it pays to build only some of them.
    """
    expect_gradable(lab, source)
    failing = [each.check for each in progress.notes(lab).failing]
    checks = sorted(
        choose_checks(lab, words, binary=False),
        key=lambda check: failing.index(check.id) if check.id in failing else len(failing),
    )
    seed = _seed_of(lab, source)
    report = BriefReport(_wording(lab, source, seed), checks, sys.stdout)
    report.begin()
    earlier = EarlierLabs(lab, source) if source is Source.STUDENT else None
    work = progress.work_digests(lab, source.borrowed(lab))
    results: list[CheckResult] = []
    builds_less = new_headers or len(checks) == 1  # With one check, no round builds all the tests.
    for some in filter(None, (checks[:1], checks[1:])):
        run = build_and_run_first if builds_less and not results else build_and_run
        results += _run(lab, some, source, seed, report, earlier, run).checks
        shown = next((e.check.id for e in results if e.status is not Status.PASSED), "")
        result = LabResult(lab, results, seed, shown)
        _record(result, source, work)  # The next save may come before the rest are done.
    report.end(result)
    return result.exit_status


class _Examining(Listener):
    """Has the earlier labs examined before a failure is shown."""

    def __init__(self, report: Report, earlier: EarlierLabs | None) -> None:
        self.results: list[CheckResult] = []
        self._report = report
        self._earlier = earlier

    def starting(self, check: Check) -> None:
        self._report.starting(check)

    def finished(self, result: CheckResult) -> None:
        self.results.append(self._earlier.examine(result) if self._earlier else result)
        self._report.finished(self.results[-1])


def _run(
    lab: Lab,
    checks: list[Check],
    source: Source,
    seed: int,
    report: Report,
    earlier: EarlierLabs | None,
    run: Callable[[Lab, list[Check], Source, int, Listener], object] = build_and_run,
) -> LabResult:
    sources = progress.sources_digest(lab, source.borrowed(lab))
    listener = _Examining(report, earlier)
    run(lab, checks, source, seed, listener)
    if source is Source.STUDENT:
        progress.record_passes(lab, listener.results, sources)
    return LabResult(lab, listener.results, seed)


def _wording(lab: Lab, source: Source, seed: int) -> Wording:
    borrowed = source.borrowed(lab) if source is Source.ON_REFERENCE else []
    return Wording(lab, source.options, seed, tuple(borrowed))


def _seed_of(lab: Lab, source: Source) -> int:
    return seeds.of_lab(lab, reference=source is Source.REFERENCE)


def _record(result: LabResult, source: Source, work: dict[str, str]) -> None:
    if source is not Source.REFERENCE:
        progress.record(result, work)


def _expect_program(binary: Path) -> None:
    if not binary.is_file():
        raise UsageError(f"--binary: there is no file {binary}.")
    if not os.access(binary, os.X_OK | os.R_OK):
        raise UsageError(f"--binary: {binary} is not executable. Try chmod +x.")
    with binary.open("rb") as file:
        if not file.read(4).startswith((b"\x7fELF", b"#!")):
            raise UsageError(f"--binary: {binary} is neither a Linux program nor a #! script.")
