"""Which of a student's uploads stands, whatever the order in which the downloads were graded."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC

from autograder.classroom.holds import Hold
from autograder.classroom.records import Student, Submission, Timing, Upload, Witness
from autograder.classroom.rules import revisions
from autograder.classroom.rules.policy import Policy
from autograder.classroom.rules.upload_holds import UploadHolds

_SLACK = 60  # seconds between two dates on a disk


class History:
    """Every upload that has been seen of one student's, in the order in which they were seen."""

    def __init__(self, student: Student, uploads: Sequence[Upload], policy: Policy) -> None:
        self.uploads = list(uploads)
        self._student, self._policy = student, policy
        self._terms = policy.terms(student.id)
        self._ask = UploadHolds(student.id, self._terms.ignore)
        self._present = ""  # the id of the one in this download
        self._is_fresh = False  # This download is later than any other that had that one.

    def add(self, upload: Upload, rulings: Sequence[str]) -> None:
        """`rulings` are those that the policy had at the last run."""
        upload = revisions.placed(upload, self.uploads, is_counted=self._policy.counts_answers)
        self._present = upload.id
        # The same thing, with another of its copies chosen, is not another upload.
        at = next((i for i, each in enumerate(self.uploads) if each.id == upload.id), None)
        if at is None:
            at = next((i for i, each in enumerate(self.uploads) if _is_recut(each, upload)), None)
        if at is None:
            timing = upload.timing if upload.timing.submitted else self._student.timing
            is_stale = any(_is_same_time(timing, each.timing) for each in self.uploads)
            is_stale &= timing.witness is not Witness.GRADESCOPE
            older = tuple(e for e in rulings if self.uploads or _gives_points(e))
            timing = replace(timing, is_stale=is_stale)
            self.uploads.append(replace(upload, timing=timing, older_rulings=older))
            return
        known = self.uploads[at]
        self._is_fresh = upload.last_dated > known.last_dated
        timing = upload.timing if upload.timing.witness is Witness.GRADESCOPE else known.timing
        exports = filter(None, (known.timing.exported_after, timing.exported_after))
        self.uploads[at] = replace(
            upload,
            timing=replace(timing, exported_after=max(exports, default=None)),
            older_rulings=known.older_rulings,
            first_dated=known.first_dated,
            last_dated=max(upload.last_dated, known.last_dated),
            marked_late=(known if upload.last_dated < known.last_dated else upload).marked_late,
        )

    def settle(self) -> Submission:
        """Also gives the upload that stands the time that the sheets now have for it."""
        ignored = set(self._terms.ignore)
        usable = [each for each in self.uploads if ignored.isdisjoint({each.id, *each.names})]
        if not usable:
            return Submission(self._student, holds=() if self.uploads else self._not_downloaded())
        newest, holds = self._newest(usable)
        holds += [self._ask.withdrawn(newest, e) for e in usable if _was_withdrawn(newest, e)][:1]
        remarks = []
        if _worth(newest) < max(map(_worth, usable)) and not newest.doubt:
            holds = [
                self._ask.broken(newest, [e for e in self.uploads if _worth(e) > _worth(newest)])
            ]
        elif self._present in {each.id for each in usable} - {newest.id}:
            line = self._ask.ignoring(newest, "to grade the older")
            remarks.append(
                f"This download has older work. The newer, {newest.origin}, stands. {line}"
            )
        timed, timing_holds = self._timed(newest)
        self.uploads[self.uploads.index(newest)] = timed
        holds += self._same_time(timed, usable)
        holds += [*timing_holds, *filter(None, [newest.doubt]), *self._outdated(newest)]
        timed = replace(timed, answers=revisions.to_mark(timed, self.uploads, ignored))
        return Submission(self._student, self._as_graded(timed), tuple(holds), tuple(remarks))

    def _newest(self, uploads: Sequence[Upload]) -> tuple[Upload, list[Hold]]:
        """Failing other signs, it is the one that was seen last."""
        newest, holds = uploads[0], []
        for each in uploads[1:]:
            is_later = self._is_later(each, newest)
            is_mended = _worth(each) < _worth(newest) and each.last_dated < newest.last_dated
            if is_later or (is_later is None and not is_mended):
                looks_older = 0 < each.first_dated < newest.first_dated - _SLACK
                is_unsure = not is_later and looks_older and bool(newest.files)
                newest, holds = each, [self._ask.out_of_order(each, newest)] * is_unsure
        return newest, holds

    def _is_later(self, one: Upload, other: Upload) -> bool | None:
        if one.attachment and other.attachment and one.attachment != other.attachment:
            return one.attachment > other.attachment
        ours, theirs = self._moment(one.timing), self._moment(other.timing)
        return ours > theirs if ours and theirs and ours != theirs else None

    def _moment(self, timing: Timing) -> float:
        when = timing.submitted
        if when and not when.tzinfo:
            when = when.replace(tzinfo=self._policy.timezone or UTC)
        return when.timestamp() if when else 0

    def _timed(self, upload: Upload) -> tuple[Upload, list[Hold]]:
        said, kept = self._student.timing, upload.timing
        if kept.witness is Witness.GRADESCOPE:
            return upload, []
        others = [each.timing for each in self.uploads if each.id != upload.id]
        is_anothers = any(_is_same_time(said, each) for each in others)
        timing, holds = said, []
        if said.attachments and upload.attachment:
            if upload.attachment not in said.attachments:
                timing = Timing() if kept.attachments == said.attachments else kept
                latest = max(each.attachment for each in self.uploads)
                holds = [self._ask.newer(said)] * (max(said.attachments) > latest)
        elif _is_same_time(said, kept):
            timing = replace(said, is_stale=kept.is_stale and not self._outlasts_the_rest(upload))
        elif not kept.submitted:
            timing = replace(said, is_stale=is_anothers)
        elif not (said.submitted or said.unread):
            is_withdrawn = kept.witness is Witness.INSTRUCTOR and upload.id == self._present
            timing = said if is_withdrawn else kept
        elif is_anothers:
            timing = kept
        elif said.submitted and said.witness is kept.witness is not Witness.INSTRUCTOR:
            could_be_these = upload.id == self._present and (
                self._is_fresh or kept.is_draft or kept.is_stale or kept.unknown_status
            )
            if self._moment(said) < self._moment(kept):  # The sheet is an older one.
                timing = kept
            elif not could_be_these:
                timing, holds = kept, [self._ask.newer(said)]
        is_settled = self._terms.submitted or self._terms.days_late is not None
        return replace(upload, timing=timing), [] if is_settled else holds

    def _outlasts_the_rest(self, upload: Upload) -> bool:
        """The policy has set aside the uploads whose time it was given."""
        twins = [
            e for e in self.uploads if e is not upload and _is_same_time(e.timing, upload.timing)
        ]
        return bool(twins) and all(each.id in self._terms.ignore for each in twins)

    def _as_graded(self, upload: Upload) -> Upload:
        """A sheet may have an extension, or another time than Gradescope's."""
        if upload.timing.witness is Witness.GRADESCOPE:
            return replace(upload, timing=upload.timing.beside(self._student.timing))
        return upload

    def _same_time(self, newest: Upload, uploads: Sequence[Upload]) -> list[Hold]:
        """With a late penalty, it is held for its stale time instead."""
        timing = newest.timing
        twins = [e for e in uploads if e.id != newest.id and _is_same_time(e.timing, timing)]
        is_the_lmss = timing.is_stale and timing.witness is not Witness.INSTRUCTOR
        if self._policy.charges_lateness or not (is_the_lmss and twins and newest.files):
            return []
        return [self._ask.same_time(newest, twins[-1])]

    def _outdated(self, upload: Upload) -> list[Hold]:
        rulings = [
            each
            for each in self._terms.rulings
            if each in upload.older_rulings
            and (self._policy.charges_lateness or _gives_points(each))
        ]
        is_confirmed = self._terms.upload == upload.id
        return [self._ask.outdated(upload, rulings)] if rulings and not is_confirmed else []

    def _not_downloaded(self) -> tuple[Hold, ...]:
        said = self._student.timing
        is_submitted = said.witness is not Witness.INSTRUCTOR and (said.submitted or said.unread)
        is_unsure = said.is_draft or said.unknown_status
        return (self._ask.not_downloaded(said),) if is_submitted and not is_unsure else ()


def _gives_points(ruling: str) -> bool:
    """The others are about lateness."""
    return ruling.startswith(("score", "an adjustment"))


def _worth(upload: Upload) -> tuple[bool, int]:
    """One that has fewer of the lab's files than another is worth less."""
    return bool(upload.files), -len(upload.absent)


def _was_withdrawn(newest: Upload, other: Upload) -> bool:
    """Whether an export that was made after `newest` came has `other` in its place."""
    theirs = other.timing.exported_after
    ours = newest.timing.exported_after
    return other is not newest and theirs is not None and ours is not None and theirs >= ours


def _is_same_time(one: Timing, other: Timing) -> bool:
    return one.submitted is not None and one.submitted == other.submitted


def _is_recut(known: Upload, upload: Upload) -> bool:
    return known.listing == upload.listing and known.choice != upload.choice
