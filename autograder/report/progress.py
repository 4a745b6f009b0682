"""What the student's latest checks found. It is a convenience: any check writes it afresh."""

import re
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import TypeAdapter

from autograder.course.labs import all_labs, with_earlier
from autograder.course.restoring import is_begun
from autograder.course.sources import read_tree
from autograder.errors import naming_the_file
from autograder.model.digests import digest
from autograder.model.lab import Check, Lab
from autograder.model.results import CheckResult, LabResult, Status
from autograder.paths import ROOT, STATE
from autograder.system import windows


@dataclass(frozen=True)
class Failing:
    check: str
    topic: str  # what its hints are filed under; empty for a build error
    lab: str  # whose hints those are: an unwritten task may be an earlier lab's
    causes: tuple[str, ...] = ()  # their ids
    case: str = ""  # the unit test that failed


@dataclass
class Notes:
    failing: list[Failing] = field(default_factory=list)  # the one to fix first is first
    optional: list[Failing] = field(default_factory=list)  # the same, for an optional task
    hints_seen: dict[str, int] = field(default_factory=dict)
    checked_at: float = 0
    passed_on: dict[str, str] = field(default_factory=dict)  # each unit test's sources_digest()
    scored_on: dict[str, str] = field(default_factory=dict)  # the score's work_digests()
    parts: dict[int, str] = field(default_factory=dict)  # each part's latest score


_NOTES = TypeAdapter(Notes)


def _score_file(lab: Lab) -> Path:
    return STATE / "scores" / lab.name


def _notes_file(lab: Lab) -> Path:
    return STATE / "notes" / f"{lab.name}.json"


def steps_file(lab: Lab) -> Path:
    """The steps that a check last failed with."""
    return STATE / "steps" / f"{lab.name}.txt"


def write_if_possible(path: Path, text: str) -> None:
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
    """For its code as it is now."""
    return re.fullmatch(r"(\d+)/\1", score(lab)) is not None and not changed_since_scored(lab)


def work_digests(lab: Lab, borrowed: Collection[str] = ()) -> dict[str, str]:
    """Of the student's files that the lab is built from, for each lab that they are in."""
    found = {}
    for each in (each for each in with_earlier(lab) if each.name not in borrowed):
        names = (n for n in (*each.files, *each.added_files()) if each is lab or n != "server.cc")
        paths = (ROOT / each.package() / name for name in names)
        with naming_the_file():
            found[each.name] = digest({e.name: e.read_bytes() for e in paths if e.is_file()})
    return found


def changed_since_scored(lab: Lab) -> list[str]:
    """The labs, this one or earlier ones, whose code is no longer what got its score."""
    then = notes(lab).scored_on
    now = work_digests(lab) if then else {}
    return [name for name in then if now.get(name) != then[name]]


def notes(lab: Lab) -> Notes:
    ids = {check.id for check in lab.checks}
    with suppress(OSError, ValueError):
        stored = _NOTES.validate_json(_notes_file(lab).read_bytes())
        return replace(stored, failing=[each for each in stored.failing if each.check in ids])
    return Notes()


def _keep(lab: Lab, latest: Notes) -> None:
    write_if_possible(_notes_file(lab), _NOTES.dump_json(latest).decode())


def count_hint(lab: Lab, topic: str, most: int) -> int:
    """How many of the topic's hints to show, now that one more has been asked for."""
    latest = notes(lab)
    latest.hints_seen[topic] = min(latest.hints_seen.get(topic, 0) + 1, most)
    _keep(lab, latest)
    return latest.hints_seen[topic]


def sources_digest(lab: Lab, borrowed: Collection[str]) -> str:
    with naming_the_file():
        return digest(read_tree(lab, borrowed=borrowed))


def has_passed(lab: Lab, check: Check, sources: str) -> bool:
    return notes(lab).passed_on.get(check.id) == sources


def record_passes(lab: Lab, results: Iterable[CheckResult], sources: str) -> None:
    """So that a later lab need not run these unit tests again."""
    passed = [e.check.id for e in results if e.check.is_unit_test and e.status is Status.PASSED]
    if passed:
        latest = notes(lab)
        latest.passed_on |= dict.fromkeys(passed, sources)
        _keep(lab, latest)


def forget(lab: Lab) -> None:
    _score_file(lab).unlink(missing_ok=True)
    _notes_file(lab).unlink(missing_ok=True)


def current_lab() -> Lab | None:
    """The lab last checked, if it is failing; or else the first without full marks."""
    last = max(all_labs(), key=lambda lab: notes(lab).checked_at)
    if notes(last).failing:
        return last
    return next((lab for lab in open_labs() if not (has_full_marks(lab) or _is_past(lab))), None)


def open_labs() -> list[Lab]:
    """Nobody is sent to a Windows lab on a machine that has no Wine."""
    return [lab for lab in all_labs() if not lab.is_for_windows or windows.has_wine()]


def _is_past(lab: Lab) -> bool:
    """Whether it is a warm-up, and the student has gone on to another lab."""
    others = (each for each in all_labs() if each.name != lab.name)
    return lab.warm_up and any(score(each) or is_begun(each) for each in others)


def record(result: LabResult, work: dict[str, str]) -> None:
    """A run of some of the checks changes the list of failures, but not the score.

    `work` is the work_digests() from before the build.
    """
    lab, latest = result.lab, notes(result.lab)
    judged = {each.check.id for each in result.checks if each.status is not Status.ERROR}
    failures = sorted(result.failures, key=lambda each: each is not result.first_to_fix)
    failing = [
        *(_failing(lab, each) for each in failures),
        *(each for each in (*latest.failing, *latest.optional) if each.check not in judged),
    ]
    optional = {each.id for each in lab.optional_checks}
    latest.failing = [each for each in failing if each.check not in optional]
    latest.optional = [each for each in failing if each.check in optional]
    latest.checked_at = time.time()
    latest.parts |= {p.number: f"{its.score}/{its.max_score}" for p, its in result.parts.items()}
    is_whole = len(result.checks) - len(result.optional) == len(lab.checks)
    if is_whole:
        latest.scored_on = work
    _keep(lab, latest)
    if shown := [e.diagnosis.steps for e in failures if e.diagnosis and e.diagnosis.steps]:
        write_if_possible(steps_file(lab), "\n".join([*shown[0], ""]))
    if is_whole:
        remark = " (part not judged)" * bool(result.unjudged)
        write_if_possible(_score_file(lab), f"{result.score}/{result.max_score}{remark}")


def _failing(lab: Lab, result: CheckResult) -> Failing:
    if gap := result.gap:
        return Failing(result.check.id, f"task {gap.task}", gap.lab)
    if fault := result.earlier:
        return Failing(result.check.id, fault.check, fault.lab, tuple(e.id for e in fault.causes))
    found = result.diagnosis
    return Failing(
        result.check.id,
        "" if result.did_not_build else result.topic,
        lab.name,
        tuple(each.id for each in result.causes),
        found.client if found and result.check.is_unit_test and not found.steps else "",
    )
