"""All the files that one student handed in, with any archives among them looked into."""

import io
from collections.abc import Iterable, Iterator
from contextlib import ExitStack

from autograder.classroom.intake.members import (
    ARCHIVE,
    Damaged,
    Limits,
    Member,
    Unreadable,
    in_archive,
    is_built,
    is_junk,
)

LIMITS = Limits(members=50_000, size=2**30)  # for all of one student's archives together
ARCHIVE_BYTES = 256 * 2**20
DEEPEST = 3


def unpacked(members: Iterable[Member], stack: ExitStack) -> tuple[list[Member], list[str]]:
    """An archive's members are under its name, as if it were a folder. Damaged ones are named."""
    damage = []
    count, size, held = 0, 0, 0

    def expand(some: Iterable[Member], depth: int) -> Iterator[Member]:
        nonlocal count, size, held
        for member in some:
            count += 1
            size += member.size if depth else 0
            if member.refusal:
                raise Unreadable(f"The archive {member.refusal}.")
            if count > LIMITS.members:
                raise Unreadable(f"It has more than {LIMITS.members:,} files.")
            if size > LIMITS.size:
                raise Unreadable(f"It would unpack to more than {LIMITS.size >> 20:,} MiB.")
            if is_junk(member.path) or is_built(member.path):
                continue
            if not ARCHIVE.search(member.path.name):
                yield member
                continue
            if depth == DEEPEST:
                raise Unreadable(f"{member.path} is inside {DEEPEST} other archives.")
            if (held := held + member.size) > ARCHIVE_BYTES:
                raise Unreadable(f"Its archives are larger than {ARCHIVE_BYTES >> 20} MiB.")
            try:
                content = io.BytesIO(member.read(ARCHIVE_BYTES))
                inner = in_archive(content, member.path, LIMITS, stack)
            except Damaged as reason:
                damage.append(str(reason))
                continue
            yield from expand((each.under(member.path) for each in inner), depth + 1)

    return list(expand(members, 0)), damage[:3]
