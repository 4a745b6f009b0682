"""What the student's latest checks found. It is a convenience: any check writes it afresh."""

import re
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import TypeAdapter

from autograder.course.labs import all_labs
from autograder.model.lab import Lab
from autograder.model.results import CheckResult, LabResult, Status
from autograder.paths import STATE


@dataclass(frozen=True)
class Failing:
    check: str
    topic: str  # what its hints are filed under; empty for a build error
    lab: str  # whose hints those are: an unwritten task may be an earlier lab's


@dataclass
class Notes:
    failing: list[Failing] = field(default_factory=list)  # the one to mend first is first
    hints_seen: dict[str, int] = field(default_factory=dict)
    checked_at: float = 0


_NOTES = TypeAdapter(Notes)


def _score_file(lab: Lab) -> Path:
    return STATE / "scores" / lab.name


def _notes_file(lab: Lab) -> Path:
    return STATE / "notes" / f"{lab.name}.json"


def _write(path: Path, text: str) -> None:
    with suppress(OSError):  # A folder that cannot be written to can still be graded.
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")


def score(lab: Lab) -> str:
    """As in `85/100`; empty if the lab has not been checked."""
    with suppress(OSError):
        text = _score_file(lab).read_text(errors="replace")
        if re.fullmatch(r"\d+/\d+[ (a-z)]*", text):
            return text
    return ""


def has_full_marks(lab: Lab) -> bool:
    return re.fullmatch(r"(\d+)/\1", score(lab)) is not None


def notes(lab: Lab) -> Notes:
    ids = {check.id for check in lab.checks}
    with suppress(OSError, ValueError):
        stored = _NOTES.validate_json(_notes_file(lab).read_bytes())
        return replace(stored, failing=[each for each in stored.failing if each.check in ids])
    return Notes()


def _keep(lab: Lab, latest: Notes) -> None:
    _write(_notes_file(lab), _NOTES.dump_json(latest).decode())


def count_hint(lab: Lab, topic: str, most: int) -> int:
    """How many of the topic's hints to show, now that one more has been asked for."""
    latest = notes(lab)
    latest.hints_seen[topic] = min(latest.hints_seen.get(topic, 0) + 1, most)
    _keep(lab, latest)
    return latest.hints_seen[topic]


def forget(lab: Lab) -> None:
    _score_file(lab).unlink(missing_ok=True)
    _notes_file(lab).unlink(missing_ok=True)


def current_lab() -> Lab | None:
    """The lab last checked, if it is failing; or else the first without full marks."""
    last = max(all_labs(), key=lambda lab: notes(lab).checked_at)
    if notes(last).failing:
        return last
    return next((lab for lab in all_labs() if not has_full_marks(lab)), None)


def record(result: LabResult) -> None:
    """A run of some of the checks changes the list of failures, but not the score."""
    lab, latest = result.lab, notes(result.lab)
    judged = {each.check.id for each in result.checks if each.status is not Status.ERROR}
    failures = sorted(result.failures, key=lambda each: each is not result.first_to_mend)
    latest.failing = [
        *(_failing(lab, each) for each in failures),
        *(each for each in latest.failing if each.check not in judged),
    ]
    latest.checked_at = time.time()
    _keep(lab, latest)
    if len(result.checks) == len(lab.checks):
        remark = " (part not judged)" * bool(result.unjudged)
        _write(_score_file(lab), f"{result.score}/{result.max_score}{remark}")


def _failing(lab: Lab, result: CheckResult) -> Failing:
    if gap := result.gap:
        return Failing(result.check.id, f"task {gap.task}", gap.lab)
    return Failing(result.check.id, "" if result.did_not_build else result.topic, lab.name)
