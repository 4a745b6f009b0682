"""What the instructor is asked when it is not clear which of a student's uploads stands."""

from collections.abc import Sequence
from dataclasses import dataclass

from autograder.classroom.holds import Cause, Hold, score_line, student_line
from autograder.classroom.records import Timing, Upload


@dataclass(frozen=True)
class UploadHolds:
    student: str
    ignored: Sequence[str]  # by the policy, so far

    def ignoring(self, upload: Upload, when: str) -> str:
        return student_line(self.student, "ignore", [*self.ignored, upload.id], when)

    def out_of_order(self, later_seen: Upload, earlier_seen: Upload) -> Hold:
        reason = (
            f"{later_seen.origin} differs from what an earlier run had, but its date on the disk "
            "is older. Nothing else says which was handed in last."
        )
        return self._either(reason, later_seen, earlier_seen)

    def same_time(self, later_seen: Upload, earlier_seen: Upload) -> Hold:
        reason = (
            f"The files have changed, but {later_seen.timing.witness} has the same time. Export "
            "that again, if these are newer."
        )
        return self._either(reason, later_seen, earlier_seen)

    def withdrawn(self, newest: Upload, other: Upload) -> Hold:
        return Hold(
            Cause.UNCERTAIN_ORDER,
            f"{newest.origin} is their latest, but a later export from Gradescope has "
            f"{other.origin}. They may have made that one active again, or joined a group.",
            (
                self.ignoring(newest, f"to grade {other.origin}"),
                self.ignoring(other, f"to grade {newest.origin}"),
            ),
        )

    def broken(self, newest: Upload, better: Sequence[Upload]) -> Hold:
        ignore = list(dict.fromkeys([*self.ignored, *(each.id for each in better)]))
        return Hold(
            Cause.BROKEN_REUPLOAD,
            f"Their later upload, {newest.origin}, is not whole, and the earlier one is kept.",
            (
                self.ignoring(newest, "to keep the earlier one, and its grade"),
                student_line(self.student, "ignore", ignore, "to go by the later one"),
            ),
        )

    def newer(self, said: Timing) -> Hold:
        when = f"{said.submitted:%Y-%m-%d %H:%M%z}" if said.submitted else ""
        reason = (
            f"By {said.witness}, they handed in again at {when}, after the files here were "
            "downloaded. Download theirs again."
        )
        line = student_line(self.student, "submitted", when, "to grade these, as of then")
        return Hold(Cause.NEWER_WORK, reason, (line,))

    def not_downloaded(self, said: Timing) -> Hold:
        reason = f"By {said.witness}, they handed in, but no download has it. Download theirs."
        line = score_line(self.student, "to settle it by hand")
        return Hold(Cause.NOT_DOWNLOADED, reason, (line,))

    def outdated(self, upload: Upload, rulings: Sequence[str]) -> Hold:
        reason = (
            f"The policy had {' and '.join(rulings)} for them before {upload.origin} came. Change "
            "that, or remove it."
        )
        line = student_line(self.student, "upload", upload.id, "if it holds for this one too")
        return Hold(Cause.STALE_POLICY, reason, (line,))

    def _either(self, reason: str, later_seen: Upload, earlier_seen: Upload) -> Hold:
        lines = (
            self.ignoring(later_seen, "to keep what the earlier run had"),
            self.ignoring(earlier_seen, "to grade this one"),
        )
        return Hold(Cause.UNCERTAIN_ORDER, reason, lines)
