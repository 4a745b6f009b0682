"""Puts a result into the words and figures that are kept. Feedback has no hidden check's text."""

import io
from collections.abc import Sequence
from typing import Any

from autograder.classroom.marking.mark import Mark
from autograder.classroom.marking.snapshot import Snapshot
from autograder.classroom.records import Outcome
from autograder.course.labs import earlier_labs
from autograder.errors import text_of
from autograder.model.compile_errors import first_error
from autograder.model.lab import Lab
from autograder.model.results import CheckResult, LabResult, Status
from autograder.model.text import wrap
from autograder.report.footer import cap_lines
from autograder.report.terminal import FullReport
from autograder.report.wording import Wording


def summarise(
    snapshot: Snapshot, result: LabResult, borrowed: Sequence[Lab], notes: Sequence[str]
) -> Mark:
    wording = Wording(snapshot.lab, seed=result.seed, borrowed=tuple(e.name for e in borrowed))
    report: dict[str, Any] = wording.json(result)
    report["on_reference"] = [lab.name for lab in borrowed]
    for entry, each in zip(report["checks"], result.checks, strict=True):
        entry["hidden"] = each.check.hidden
        entry["cause"] = _cause(each) if each.status is Status.FAILED else ""
        if entry["hidden"] and each.diagnosis and each.diagnosis.reproduction:
            entry["script"] = vars(each.diagnosis.reproduction)  # No `./lab check` can give it.
    if result.unjudged:
        first = next(e for e in result.checks if e.status in {Status.UNAVAILABLE, Status.ERROR})
        return Mark(Outcome.GRADER_ERROR, report, notes=(f"{first.check.id}: {first.remark}",))
    unbuilt = [each for each in result.checks if each.did_not_build]
    if unbuilt:  # Any of its programs that did build keep their points.
        error = first_error(unbuilt[0].remark)
        said = f"{error.place}: error: {error.text}" if error else unbuilt[0].remark.splitlines()[0]
        notes = [f"{said.rstrip('.')}.", *notes]
    return Mark(
        Outcome.DID_NOT_COMPILE if unbuilt else Outcome.GRADED,
        report,
        _feedback(snapshot, result, wording),
        _cause(result.first_to_fix) if result.failures else "",
        tuple(notes),
    )


def complaint(result: LabResult) -> str:
    """The first check that did not pass, in full."""
    first, *others = [each for each in result.checks if each.status is not Status.PASSED]
    lines = [f"{first.check.id}: {first.status}"]
    lines += Wording(result.lab, ("--reference",), result.seed).explanation(first)
    also = wrap(f"Also: {', '.join(each.check.id for each in others)}") if others else []
    return "\n".join(lines + also)


def _cause(result: CheckResult) -> str:
    return text_of(result.causes) or f"{result.check.id} fails, with no likely cause."


def _feedback(snapshot: Snapshot, result: LabResult, wording: Wording) -> str:
    text = io.StringIO()
    report = FullReport(wording, snapshot.lab.checks, text)
    report.begin()
    if wording.borrowed and result.failures:
        numbers = ", ".join(name[:2] for name in wording.borrowed)
        said = (
            f"So that an earlier bug is not charged twice, this was built on the reference's code "
            f"for earlier labs ({numbers}). Line numbers in those labs are not yours."
        )
        print(*wrap(said), sep="\n", file=text)
    own = [lab.number for lab in earlier_labs(snapshot.lab) if lab.name not in wording.borrowed]
    if own and any(each.diagnosis and not each.gap for each in result.failures):
        said = (
            f"This was built on your own code for earlier labs ({', '.join(own)}), so a fault "
            f"below may be in those. `{wording.command()}` runs their unit tests to find out."
        )
        print(*wrap(said), sep="\n", file=text)
    for each in result.checks:
        if each.check.hidden:
            report.show(CheckResult(each.check, each.status), "hidden")
        else:
            report.finished(each)
    return "\n".join([text.getvalue().rstrip(), *cap_lines(result)])
