"""What grading produces. Presentation starts from here, and so does the JSON."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path

from autograder.errors import Cause, Likely, causes_in, finding
from autograder.model.compile_errors import first_error
from autograder.model.lab import Check, Lab, Part

WRONG_MODEL_CAP = 20
_CRASHES = {"sigsegv", "sigbus", "sigabrt"}  # the ids of their causes
# Stands for a check's own `likely`, so that a stored result follows any change in its wording.
STATED_CAUSE = Cause("as stated for the check", "")


class Status(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    UNAVAILABLE = "unavailable"  # this machine cannot run the check
    ERROR = "error"  # the grader broke


@dataclass(frozen=True)
class Table:
    title: str
    columns: tuple[str, ...]
    rows: list[tuple[int, ...]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # one for each row, if any: what it counted


@dataclass(frozen=True)
class Gap:
    """A todo() that the student's program reached."""

    file: str
    line: int
    task: int

    @property
    def lab(self) -> str:
        return self.file.split("/")[1]


@dataclass(frozen=True)
class Reproduction:
    """A script for `./lab client` that repeats a check's clients, and how to start their server."""

    lines: tuple[str, ...]
    arguments: tuple[str, ...]  # the server's, after its port
    env: dict[str, str]
    descriptors: int  # the server's limit, or 0 if the clients are too few to meet it
    left_out: tuple[str, ...]  # of the check; empty if the script was tried, and showed the fault


@dataclass(frozen=True)
class Diagnosis:
    client: str  # what the client, or the unit test, did and saw
    server: list[str]  # what the student's program did
    likely: Likely
    gap: Gap | None = None  # if set, this says it all
    certain: bool = False  # the program named its own fault: a gap, or a sanitizer's report
    exhibit: tuple[str, ...] = ()  # lines to show after the rest, just as they are
    stopped_in: str = ""  # the student's file in which a server crashed or threw
    no_first_echo: bool = False  # the check's first client got no echo
    steps: tuple[str, ...] = ()  # the lines of a file for `./lab replay`
    about: str = ""  # an earlier check, if it is that one's promise which those steps break
    reproduction: Reproduction | None = None


@dataclass(frozen=True)
class EarlierFault:
    """A unit test that fails in an earlier lab, on a file that the failed check uses."""

    lab: str
    check: str
    file: str
    causes: tuple[Cause, ...]

    @property
    def cause(self) -> Cause:
        return finding(
            "earlier_lab",
            f"Your code from lab {self.lab[:2]} is faulty. This check uses {self.file}, which "
            f"fails that lab's {self.check} check. Fix that first.",
        )


@dataclass(frozen=True)
class Comparison:
    """Of two checks' points. It decided whether the first paid for a fault that exploring found."""

    check: str
    later: str
    is_dearer: bool  # The later one was worth at least as much.


@dataclass(frozen=True)
class CheckResult:
    check: Check
    status: Status
    diagnosis: Diagnosis | None = None
    remark: str = ""  # in place of a diagnosis: the remedy, the grader's error, the compiler's
    tables: list[Table] = field(default_factory=list)
    wrong_model: bool = False
    did_not_build: bool = False
    scenario: str = ""  # the one that failed
    seeded: bool = False  # the seed had a part in how it failed
    earlier: EarlierFault | None = None
    comparisons: tuple[Comparison, ...] = field(default=(), compare=False)  # that it may rest on

    @property
    def score(self) -> int:
        return self.check.points if self.status is Status.PASSED else 0

    @property
    def gap(self) -> Gap | None:
        return self.diagnosis.gap if self.diagnosis else None

    @property
    def causes(self) -> tuple[Cause, ...]:
        if self.did_not_build:
            return (finding("does_not_compile", "It does not compile."),)
        if gap := self.gap:
            return (
                finding("not_written", f"Task {gap.task} of lab {gap.lab[:2]} is not written."),
            )
        found = causes_in(self.diagnosis.likely) if self.diagnosis else ()
        if self.earlier:  # This lab's advice would send the student to the wrong file.
            found = (self.earlier.cause, *(each for each in found if each.evidence))
        stated = self.check.likely
        worded = (Cause("", stated, e.evidence) if e.id == STATED_CAUSE.id else e for e in found)
        return tuple(replace(each, id=each.id or self.check.id) for each in worded if each.text)

    @property
    def lab_at_fault(self) -> str:
        """The lab whose file is known to be the cause. It may be an earlier one."""
        if self.did_not_build:
            return error.lab if (error := first_error(self.remark)) else ""
        return known.lab if (known := self.gap or self.earlier) else ""

    @property
    def cause_key(self) -> Hashable:
        """It is equal for two checks that, on the evidence, did not pass for the same reason."""
        if self.gap or not (found := self.diagnosis):
            error = first_error(self.remark) if self.did_not_build else None
            return self.gap or ((error.place, error.text) if error else self.remark)
        if self.earlier:
            return (self.earlier.lab, self.earlier.check)
        if evidence := [each.id for each in self.causes if each.evidence]:
            return (evidence[0], found.stopped_in)
        return self.check.models if found.no_first_echo else self.check.id

    @property
    def topic(self) -> str:
        """What to give hints about: of several scenarios, the one that failed."""
        if self.diagnosis and self.diagnosis.about:
            return self.diagnosis.about
        several = len(self.check.scenarios) > 1 and self.check.program == "server"
        return self.scenario if several and self.scenario else self.check.id


@dataclass(frozen=True)
class LabResult:
    lab: Lab
    checks: list[CheckResult]
    seed: int = 0
    shown: str = ""  # the failure that has been explained already, and so is the one to fix

    @property
    def max_score(self) -> int:
        return sum(result.check.points for result in self.checks)

    @property
    def capped_by(self) -> list[str]:
        """Only a lab that is about one I/O model has gates, and only such a lab is capped."""
        graded = (each for each in self.checks if not each.check.task.optional)
        return [each.check.id for each in graded if each.wrong_model and self.lab.has_gates]

    @property
    def optional(self) -> list[CheckResult]:
        return [each for each in self.checks if each.check.task.optional]

    @property
    def score(self) -> int:
        earned = sum(result.score for result in self.checks)
        return min(earned, WRONG_MODEL_CAP) if self.capped_by else earned

    @property
    def parts(self) -> dict[Part, "LabResult"]:
        """The result of each part whose checks have all been run."""
        ran = {each.check.id for each in self.checks}
        return {
            part: replace(self, checks=[each for each in self.checks if part.has(each.check)])
            for part in self.lab.parts
            if all(each.id in ran for each in self.lab.checks if part.has(each))
        }

    @property
    def unjudged(self) -> int:
        """Points that are neither earned nor lost."""
        open_ = (Status.UNAVAILABLE, Status.ERROR)
        return sum(result.check.points for result in self.checks if result.status in open_)

    @property
    def failures(self) -> list[CheckResult]:
        return [result for result in self.checks if result.status is Status.FAILED]

    @property
    def first_to_fix(self) -> CheckResult:
        """The first failure, unless a later one explains it.

        A build error does. So may the wrong model in the same server, or a sanitizer's report
        when the first failure is a crash or has no cause in its own evidence.
        """
        failures = self.failures
        first = failures[0]
        shown = [each for each in failures if each.check.id == self.shown]
        unbuilt = [each for each in failures if each.did_not_build]
        if shown or unbuilt or first.lab_at_fault or not first.check.has_clients:
            return [*shown, *unbuilt, first][0]
        alike = [each for each in failures if set(each.check.models) & set(first.check.models)]
        is_explained = any(e.evidence and e.id not in _CRASHES for e in first.causes)
        certain = (e for e in alike if e.diagnosis and e.diagnosis.certain and not e.gap)
        reports = [] if is_explained else list(certain)
        return [*reports, *(each for each in alike if each.wrong_model), first][0]

    def sharing_the_cause_of(self, failure: CheckResult) -> list[CheckResult]:
        others = (each for each in self.failures if each is not failure)
        return [each for each in others if each.cause_key == failure.cause_key]

    @property
    def earlier_labs_at_fault(self) -> list[str]:
        return sorted({each.lab_at_fault for each in self.failures} - {"", self.lab.name})

    @property
    def exit_status(self) -> int:
        if self.failures:
            return 1
        return (
            3 if self.unjudged or any(e.status is not Status.PASSED for e in self.optional) else 0
        )


@dataclass(frozen=True)
class NotBuilt:
    """Stands for a program that did not compile or link."""

    message: str
    partial: Path | None = None  # what did compile, linked without the rest
    partial_for: frozenset[str] = frozenset()  # the ids of the checks that it may pass


type Programs = Mapping[str, Path | NotBuilt]


class Listener:
    """Hears how a run is going. This one ignores it."""

    def starting(self, check: Check) -> None:
        pass

    def finished(self, result: CheckResult) -> None:
        pass
