"""What a report ends with: the score, and the one thing to do next."""

from dataclasses import replace
from pathlib import Path

from autograder.course.borrowing import can_borrow
from autograder.course.labs import load_lab
from autograder.model.results import WRONG_MODEL_CAP, CheckResult, LabResult, Status
from autograder.model.text import printable, wrap
from autograder.report.progress import has_full_marks
from autograder.report.wording import Wording


def other_failures(wording: Wording, result: LabResult) -> list[str]:
    """What there is besides the first to fix."""
    alike = len(result.sharing_the_cause_of(result.first_to_fix))
    said = [f"{_counted(alike)} with the same cause."] * bool(alike)
    if rest := len(result.failures) - alike - 1:
        said.append(f"{_counted(rest)} with other symptoms. Fixing this one may help there.")
    options = ["--optional"] * (len(result.optional) == len(result.checks))
    everything = f"To see every failure: {printable(wording.command(*options, '--all'))}"
    return ["", *wrap(" ".join(said)), everything] if said else []


def _counted(checks: int) -> str:
    return "1 other check fails" if checks == 1 else f"{checks} other checks fail"


def verdict(wording: Wording, result: LabResult) -> list[str]:
    """The score, and what to do about it."""
    lines = _score(wording, result) if len(result.optional) < len(result.checks) else []
    if optional := result.optional:
        passed = sum(each.status is Status.PASSED for each in optional)
        lines.append(f"Optional checks: {passed} of {len(optional)} passed. They have no points.")
    step = _next_step(wording, result.first_to_fix) if result.failures else _next_part(result)
    return lines + cap_lines(result) + step


def _score(wording: Wording, result: LabResult) -> list[str]:
    lines = [f"Score: {result.score}/{result.max_score}"]
    if result.unjudged:
        lines[0] += f", with {result.unjudged} points not judged: this is not a final grade"
    lines += [
        f"  Part {part.number}  {f'{its.score}/{its.max_score}':>6}  {part.title}"
        for part, its in result.parts.items()
    ]
    if left_out := len(wording.lab.checks) - len(result.checks) + len(result.optional):
        lines.append(f"{left_out} of the lab's {len(wording.lab.checks)} checks were left out.")
    elif wording.lab.optional_checks and not result.optional and not result.exit_status:
        task = wording.lab.optional_checks[0].task.number
        lines.append(f"Task {task} is optional. If you try it: {wording.command('--optional')}")
    return lines


def cap_lines(result: LabResult) -> list[str]:
    if not result.capped_by:
        return []
    return wrap(
        f"The score is at most {WRONG_MODEL_CAP}, because the server did not show the "
        f"I/O model that the lab is about. See {', '.join(result.capped_by)}."
    )


def class_score(own: LabResult, borrowed: LabResult) -> list[str]:
    """`borrowed` is the result of the same code on the reference's earlier labs."""
    score = f"{max(own.score, borrowed.score)}/{own.max_score}"
    if own.unjudged or borrowed.unjudged or any(each.did_not_build for each in borrowed.checks):
        score = f"at least {score}"
    return wrap(
        f"Class grading would give {score}. It builds this lab on the reference's earlier labs "
        f"({borrowed.score}) and on your own ({own.score}), and the better score counts. "
        "Hidden checks and late penalties are not included."
    )


def _next_step(wording: Wording, first: CheckResult) -> list[str]:
    if first.did_not_build:
        lines = ["Next: fix the build error above."]
    elif fault := first.earlier:
        lines = [f"Next: {replace(wording, lab=load_lab(fault.lab)).command('-k', fault.check)}"]
    elif gap := first.gap:
        lines = [f"Next: write task {gap.task} in {gap.file}", f"      (labs/{gap.lab}/README.md)"]
    else:
        suspects = [] if first.check.task.optional else _suspects(wording)
        return [f"Next: {printable(wording.command('-k', first.check.id))}", *suspects]
    if first.lab_at_fault in {"", wording.lab.name, *wording.borrowed}:
        return lines
    what = Path(first.earlier.file).name if first.earlier else "code"
    why = f"Lab {wording.lab.number} uses your {what} from lab {first.lab_at_fault[:2]}."
    return [*lines, f"      {why}", *_way_round(wording)]


def _suspects(wording: Wording) -> list[str]:
    names = [name for name in wording.lab.uses if not has_full_marks(load_lab(name))]
    if wording.options or not names:
        return []
    commands = " and ".join(f"./lab check {name[:2]}" for name in names)
    why = "The fault may be in an earlier lab that this one links, and that has not had full marks"
    return wrap(f"{why} as it is now: {commands}", 6) + _way_round(wording)


def _way_round(wording: Wording) -> list[str]:
    """For a student who is stuck on an earlier lab."""
    if wording.options or not can_borrow(wording.lab):
        return []
    return [f"      To go on without your earlier labs: {wording.command('--on-reference')}"]


def _next_part(result: LabResult) -> list[str]:
    done = max((part.number for part in result.parts), default=0)
    if result.unjudged or not 0 < done < len(result.lab.parts):
        return []
    return [
        f"Part {done} is done, so this is a good place to stop.",
        f"Next: part {done + 1} of {result.lab.handout}",
    ]
