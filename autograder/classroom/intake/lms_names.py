"""The names that Canvas and Moodle give to what is in their downloads."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from autograder.classroom.intake.entries import Entry, Item, Kind
from autograder.classroom.intake.members import ARCHIVE, Member
from autograder.classroom.records import Student

_FILE = r"_(?:(?P<attachment>\d+)_(?P<file>.+)|\w+\.html)"
_AFTER_THE_NAME = re.compile(rf"_(?P<late>LATE_)?(?P<id>[1-9]\d*){_FILE}")
_ANONYMOUS = re.compile(rf"(?P<late>LATE_)?(?P<id>anon_[A-Za-z\d]{{5}}){_FILE}")
_RESUBMITTED = re.compile(r"-(\d+|[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12})(?=\.|$)")
# Those who are in no group hand in as "Default group", which has no number.
_MOODLE = re.compile(r"(?P<name>.+?)(_(?P<id>\d+))?_assignsubmission_[a-z]+(_(?P<file>.*))?")
_MIN_DIGITS = 3  # in an id of Canvas's, unlike the number in `team_1`


def entries(items: Sequence[Item], canvas_ids: Collection[str]) -> dict[Item, Entry]:
    """For the items that have such a name."""
    files = [each for each in items if not each.is_folder]
    found = {each: entry for each in files if (entry := _canvas(each, canvas_ids))}
    if not _is_canvas(files, [each.claim for each in found.values()], canvas_ids):
        found = {}
    return found | {each: entry for each in items if (entry := _moodle(each))}


def could_be_canvass(name: str) -> bool:
    return bool(_ANONYMOUS.fullmatch(name) or _AFTER_THE_NAME.search(name))


def is_moodles(name: str) -> bool:
    return bool(_MOODLE.fullmatch(name))


def _is_canvas(files: Sequence[Item], claims: Sequence[Student], known: Collection[str]) -> bool:
    """Canvas gives each id one name, and each file a number. `ann_2026_10_lab.zip` would not."""
    people = {(each.id, each.name) for each in claims}
    archives = sum(bool(ARCHIVE.search(each.name)) for each in files)
    if len(people) == 1 and archives > 2 and claims[0].id not in known:
        return False
    return 2 * len(claims) >= len(files) and len(people) == len({each.id for each in claims})


def _canvas(item: Item, known: Collection[str]) -> Entry | None:
    if match := _ANONYMOUS.fullmatch(item.name):
        student, kind = Student(match["id"], lms_id=match["id"]), Kind.CANVAS_ANONYMOUS
    elif match := _likeliest(item.name, known):
        name = item.name[: match.start()]
        student, kind = Student(match["id"], name, lms_id=match["id"]), Kind.CANVAS
    else:
        return None
    name = _RESUBMITTED.sub("", match["file"] or item.name)
    # Two archives may now have one name, and must stay apart.
    kept = _renamed(item, match["file"] if ARCHIVE.search(name) else name)
    return Entry(student, kept, kind, bool(match["late"]), int(match["attachment"] or 0))


def _likeliest(name: str, known: Collection[str]) -> re.Match[str] | None:
    """A group's name and a file's may have numbers of their own: `team_1_1001_9001_09.zip`."""

    def signs(match: re.Match[str]) -> tuple[bool, ...]:
        is_long = min(len(match["id"]), len(match["attachment"] or match["id"])) >= _MIN_DIGITS
        return match["id"] in known, bool(match["late"]), is_long

    readings = [e for at in range(len(name)) if (e := _AFTER_THE_NAME.fullmatch(name, at))]
    best = max(readings, key=signs, default=None)
    if best and best["id"] not in known and re.match(r"(lab|hw)_\d", name, re.IGNORECASE):
        return readings[0]  # as in `lab_5_20231_ann.zip`
    return best


def _moodle(item: Item) -> Entry | None:
    if not (match := _MOODLE.fullmatch(item.name)):
        return None
    student = Student(match["id"] or match["name"], match["name"], lms_id=match["id"] or "")
    kept = item if item.is_folder else _renamed(item, match["file"] or item.name)
    return Entry(student, kept, Kind.MOODLE)


def _renamed(item: Item, name: str) -> Item:
    def listed() -> Iterator[Member]:
        return (replace(each, path=PurePosixPath(name)) for each in item.members())

    return replace(item, members=listed)
