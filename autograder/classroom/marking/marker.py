"""Gives one submission its mark, by running the checks in a sandbox."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from autograder.classroom.marking.attempts import Attempts
from autograder.classroom.marking.choosing import Chooser
from autograder.classroom.marking.job import Entry, entry_of
from autograder.classroom.marking.mark import Mark, attempt_name
from autograder.classroom.marking.snapshot import Snapshot
from autograder.classroom.marking.summary import complaint
from autograder.classroom.records import Files, Outcome
from autograder.classroom.sandbox.running import Sandbox, Stopped
from autograder.errors import Unavailable
from autograder.model.lab import Check
from autograder.model.results import LabResult


class Marker:
    def __init__(self, snapshot: Snapshot, sandbox: Sandbox) -> None:
        self._snapshot = snapshot
        self._attempts = Attempts(snapshot, sandbox)

    def prepare(self, jobs: int) -> None:
        self._attempts.prepare(jobs)

    def prove(self, jobs: int) -> None:
        """Raises Unavailable unless the reference gets full marks here."""
        lab = self._snapshot.lab
        self.prepare(jobs)
        # One file is compiled in the sandbox all the same, to show that the compiler works there.
        sources = [name for name in lab.files if name.endswith(".cc")]
        afresh = f"{lab.package()}/{sources[0]}"
        result = self._attempts.run(self._snapshot.reference, (), lab.checks, afresh)
        if result.exit_status:
            raise Unavailable(
                f"the reference scores {result.score}/{result.max_score} on this machine, so "
                f"nobody was graded.\n{complaint(result)}\n./lab doctor may say more."
            )

    def mark(self, work: Files) -> Mark:
        made: dict[str, dict[str, Entry]] = {}

        def attempt(own: Collection[str], checks: Sequence[Check]) -> LabResult:
            result = self._attempts.run(work, own, checks)
            entries = {each.check.id: entry_of(each) for each in result.checks}
            made.setdefault(attempt_name(own), {}).update(entries)
            return result

        try:
            return replace(Chooser(self._snapshot, work, attempt).mark(), attempts=made)
        except Stopped:
            raise
        except Exception as error:  # noqa: BLE001 - the grader's fault must not become a zero
            said = str(error) if isinstance(error, Unavailable) else f"The grader broke: {error!r}"
            return Mark(Outcome.GRADER_ERROR, notes=(said,))
