"""Divides a download among students: a plain folder, or what Canvas, Moodle or Gradescope gives."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath

from autograder.classroom.intake import gradescope_export, members
from autograder.classroom.intake.members import ARCHIVE, FOREIGN_ARCHIVE, Limits, Member, Unreadable
from autograder.classroom.records import Stray, Student
from autograder.errors import UsageError, naming_the_file

LIMITS = Limits(members=2_000_000, size=2**40)  # Each student has far lower ones of their own.

_CANVAS = re.compile(r"(?P<name>.*?)_(?P<late>LATE_)?(?P<id>[1-9]\d*)_(\d+_(?P<file>.+)|\w+\.html)")
_RESUBMITTED = re.compile(r"-(\d+|[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12})(?=\.|$)")
_MOODLE = re.compile(r"(?P<name>.+)_(?P<id>\d+)_assignsubmission_[a-z]+(_(?P<file>.*))?")
_EXPORTED = re.compile(r"submission_\d{7,}")
_SOURCE = re.compile(r".*\.(cc|cpp|h)")


@dataclass(frozen=True)
class Item:
    """A file or folder at the top of the download."""

    name: str
    is_folder: bool
    members: Callable[[], Iterable[Member]]  # a folder's are relative to it


@dataclass(frozen=True)
class Entry:
    """An item, and whose the download says that it is."""

    claim: Student
    item: Item
    marked_late: bool = False


def read_download(
    path: Path, stack: ExitStack, *, skip: Iterable[Path] = (), plain: bool = False
) -> tuple[list[Entry], list[Stray]]:
    """`skip` are the instructor's own files. With `plain`, each name is just a student's."""
    try:
        with naming_the_file():
            items = _items(path, stack, {each.resolve() for each in skip})
        if any(each.name in {"labs", "server.cc"} for each in items):
            raise UsageError(
                f"{path} looks like one student's work. Put it in a folder, under their name, and "
                "give that folder."
            )
        metadata = [each for each in items if each.name == gradescope_export.METADATA]
        exported = gradescope_export.submitters(*metadata[0].members()) if metadata else {}
    except Unreadable as reason:
        raise UsageError(str(reason)) from reason
    is_canvas = _is_canvas(items)
    if not metadata and not plain and any(_EXPORTED.fullmatch(each.name) for each in items):
        raise UsageError(f"{path} has no {gradescope_export.METADATA} to say whose each folder is.")
    entries, strays = [], []
    for item in items:
        if exported.get(item.name):
            entries += [Entry(student, item) for student in exported[item.name]]
        elif not plain and (entry := _moodle(item) or (_canvas(item) if is_canvas else None)):
            entries.append(entry)
        elif exported and item.name.startswith("submission_"):
            if item.name != gradescope_export.METADATA:
                strays.append(
                    Stray(item.name, f"{gradescope_export.METADATA} names nobody for it.")
                )
        elif item.is_folder:
            entries.append(Entry(Student(item.name), item))
        elif extension := ARCHIVE.search(item.name) or FOREIGN_ARCHIVE.search(item.name):
            entries.append(Entry(Student(item.name[: extension.start()]), item))
        else:
            strays.append(Stray(item.name, "It is not a folder, a zip or a tarball."))
    return entries, strays


def _items(path: Path, stack: ExitStack, skip: set[Path]) -> list[Item]:
    if path.is_dir():
        items = [
            _on_disk(each)
            for each in sorted(path.iterdir())
            if not members.is_junk(PurePosixPath(each.name)) and each.resolve() not in skip
        ]
        lone = [each for each in path.glob(f"*/{gradescope_export.METADATA}") if len(items) == 1]
        return _items(lone[0].parent, stack, skip) if lone else items
    found = members.in_archive(stack.enter_context(path.open("rb")), path, LIMITS, stack)
    items = _grouped(each for each in found if not members.is_junk(each.path))
    while len(items) == 1 and _only_wraps(items[0]):
        items = _grouped(items[0].members())
    return items


def _on_disk(path: Path) -> Item:
    name = members.plain_name(path.name)
    if path.is_dir() and not path.is_symlink():
        return Item(name, True, partial(members.in_folder, path))
    return Item(name, path.is_dir(), lambda: [members.on_disk(path)])


def _grouped(found: Iterable[Member]) -> list[Item]:
    groups: dict[tuple[str, bool], list[Member]] = defaultdict(list)
    for member in found:
        top, *rest = member.path.parts or ("?",)
        inner = replace(member, path=PurePosixPath(*rest)) if rest else member
        groups[top, bool(rest) and top != ".."].append(inner)
    return [Item(*key, groups[key].copy) for key in sorted(groups)]


def _only_wraps(item: Item) -> bool:
    """A zip of a folder of submissions, as opposed to a zip of a class of one."""
    inside = _grouped(item.members())
    is_work = any(
        each.name == "labs"
        or re.fullmatch(r"\d\d_\w+", each.name)
        or (_SOURCE.fullmatch(each.name) and not _CANVAS.fullmatch(each.name))
        for each in inside
    )
    return item.is_folder and not is_work and not _MOODLE.fullmatch(item.name)


def _is_canvas(items: list[Item]) -> bool:
    """Canvas gives each id one name, and each file a number. `ann_2026_10_lab.zip` would not."""
    files = [each.name for each in items if not each.is_folder]
    found = [match for name in files if (match := _CANVAS.fullmatch(name))]
    people = {(match["id"], match["name"]) for match in found}
    if len(people) == 1 and sum(bool(ARCHIVE.search(name)) for name in files) > 2:
        return False
    return 2 * len(found) >= len(files) and len(people) == len({match["id"] for match in found})


def _canvas(item: Item) -> Entry | None:
    if item.is_folder or not (match := _CANVAS.fullmatch(item.name)):
        return None
    student = Student(match["id"], match["name"], lms_id=match["id"])
    name = _RESUBMITTED.sub("", match["file"] or item.name)
    # Two archives may now have one name, and must stay apart.
    kept = match["file"] if ARCHIVE.search(name) else name
    return Entry(student, _renamed(item, kept), marked_late=bool(match["late"]))


def _moodle(item: Item) -> Entry | None:
    if not (match := _MOODLE.fullmatch(item.name)):
        return None
    student = Student(match["id"], match["name"], lms_id=match["id"])
    return Entry(student, item if item.is_folder else _renamed(item, match["file"] or item.name))


def _renamed(item: Item, name: str) -> Item:
    def listed() -> Iterator[Member]:
        return (replace(each, path=PurePosixPath(name)) for each in item.members())

    return replace(item, members=listed)
