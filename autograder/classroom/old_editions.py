"""Says when work was written in an old edition. It never changes a grade."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from autograder.classroom.records import Upload
from autograder.course import released
from autograder.course.edition_record import Stamp
from autograder.model.lab import Lab

_NOTE, _REMARK = "You worked in ", "Old edition: "


def is_about_an_edition(note: str) -> bool:
    return note.startswith((_NOTE, _REMARK))


class Editions:
    """Those that have been released with one lab."""

    def __init__(self, lab: Lab) -> None:
        listed = [each.labs[lab.name] for each in released.editions() if lab.name in each.labs]
        self._names = {each.edition for each in listed}
        self._latest = listed[-1] if listed else None

    def noted(self, upload: Upload) -> Upload:
        """With a note and a remark, if the lab has changed since its edition."""
        if not (self._latest and self._is_outdated(upload)):
            return upload
        theirs = f"edition {upload.edition.edition}" if upload.edition else "an early edition"
        latest = self._latest.edition
        how = "`./lab update` brings it in" if upload.edition else "Its README says how to update"
        note = (
            f"{_NOTE}{theirs}. This lab, or its grader, has changed in edition {latest}, so your "
            f"handout or your `./lab check` may be out of date. {how}, and keeps your work."
        )
        remark = f"{_REMARK}{theirs.removeprefix('edition ')}. The latest is {latest}."
        return replace(upload, notes=(*upload.notes, note), remarks=(*upload.remarks, remark))

    def remarks(self, uploads: Sequence[Upload]) -> Iterator[str]:
        """On the whole class."""
        stamps = [each.edition for each in uploads if each.edition]
        if self._latest:
            before = f"from an edition older than {self._latest.edition}"
            if count := sum(map(self._is_outdated, uploads)):
                yield f"{_some(count)} {before}, which changed this lab. No grade depends on that."
            older = (each for each in stamps if self._is_older(each))
            if count := sum(each.content == self._latest.content for each in older):
                yield f"{_some(count)} {before}, in which this lab is the same."
        unknown = [e for e in stamps if e.edition not in self._names and not self._is_older(e)]
        if unknown:
            yield (
                f"{_some(len(unknown))} from an edition that {released.LIST.name} does not list, "
                f"such as {unknown[0].edition}. Is this copy of the course up to date?"
            )

    def _is_older(self, stamp: Stamp) -> bool:
        return self._latest is not None and stamp.released < self._latest.released

    def _is_outdated(self, upload: Upload) -> bool:
        if not (self._latest and upload.edition):
            return upload.predates_editions
        return self._is_older(upload.edition) and upload.edition.content != self._latest.content


def _some(count: int) -> str:
    return "1 submission is" if count == 1 else f"{count} submissions are"
