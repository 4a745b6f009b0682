"""What a submission says about its edition. A record that cannot be read counts as none."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import PurePosixPath

from autograder.classroom.intake.members import Member, Unreadable
from autograder.course.edition_record import RECORD, RECORD_BYTES, Edition, Stamp, parse
from autograder.course.given import text_digest
from autograder.course.handing_in import SOURCE_BYTES
from autograder.model.lab import Lab

type Records = dict[PurePosixPath, Edition]  # by the folder that has each

_MOST = 20


def records_in(members: Sequence[Member]) -> Records:
    found = {}
    for member in [each for each in members if each.path.name == RECORD][:_MOST]:
        with suppress(Unreadable, ValueError):
            found[member.path.parent] = parse(member.read(RECORD_BYTES))
    return found


def without_unused_editions(members: Sequence[Member], records: Records, lab: Lab) -> list[Member]:
    """An update may leave an archive, or its folder, beside the work. That is no second copy."""
    unused = list(_unused(members, records, lab))

    def is_in_unused(member: Member) -> bool:
        return any(member.path.is_relative_to(top / "labs") for top in unused)

    rest = [each for each in members if not is_in_unused(each)]
    has_the_lab = any(e.path.parent.name == lab.name and e.path.name in lab.files for e in rest)
    return rest if has_the_lab else list(members)


def _unused(members: Sequence[Member], records: Records, lab: Lab) -> Iterator[PurePosixPath]:
    """The folders in which the lab is just as that edition gave it."""
    for top, edition in records.items():
        own = [each for each in members if each.path.parent == top / lab.package()]
        with suppress(Unreadable):
            found = {str(e.path.relative_to(top)): text_digest(e.read(SOURCE_BYTES)) for e in own}
            if found and found.items() <= edition.files.items():
                yield top


def stamp_of(folder: str, records: Records, lab: Lab) -> Stamp | None:
    """`folder` has the files that are graded."""
    tops = (each for each in PurePosixPath(folder, RECORD).parents if each in records)
    return next((records[top].labs.get(lab.name) for top in tops), None)


def predates_records(folder: str, members: Sequence[Member]) -> bool:
    """Whether that folder is in an edition of the first release, or in a zip that one made."""
    top = PurePosixPath(folder).parent.parent
    paths = {each.path for each in members}
    is_whole = top / "autograder/course.py" in paths and top / RECORD not in paths
    return is_whole or any(e.has_first_mark and str(e.path.parent) == folder for e in members)
