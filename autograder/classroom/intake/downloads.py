"""Divides a download among students: a plain folder, or what Canvas, Moodle or Gradescope gives."""

import bz2
import gzip
import lzma
import re
import shutil
import tempfile
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from autograder.classroom.intake import gradescope_export, lms_names, members
from autograder.classroom.intake.entries import Entry, Item, Kind
from autograder.classroom.intake.members import ARCHIVE, FOREIGN_ARCHIVE, Limits, Member, Unreadable
from autograder.classroom.records import Stray, Student
from autograder.classroom.text import name_in
from autograder.errors import UsageError, naming_the_file

LIMITS = Limits(members=2_000_000, size=2**40)  # Each student has far lower ones of their own.
TARBALL_BYTES = 32 * 2**30  # unpacked

_EXPORTED = re.compile(r"submission_\d{7,}")
_SOURCE = re.compile(r".*\.(cc|cpp|h)")
_COMPRESSIONS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_NO_DATE = 20 * 365 * 86400  # Archivers put 1970 or 1980 for a date that they do not know.


def read_download(
    path: Path,
    stack: ExitStack,
    *,
    skip: Iterable[Path] = (),
    plain: bool = False,
    encoding: str = "utf-8",
    canvas_ids: Collection[str] = (),
) -> tuple[list[Entry], list[Stray]]:
    """`skip` are the instructor's own files. With `plain`, each name is just a student's.

    `encoding` is that of the names. `canvas_ids` tell an id from other numbers in one.
    """
    try:
        with naming_the_file():
            items = _items(path, stack, {each.resolve() for each in skip})
        items = [
            replace(each, name=unicodedata.normalize("NFC", name_in(encoding, each.name)))
            for each in items
        ]
        if any(each.name in {"labs", "server.cc"} for each in items):
            raise UsageError(
                f"{path} looks like one student's work. Put it in a folder, under their name, and "
                "give that folder."
            )
        metadata = [each for each in items if each.name == gradescope_export.METADATA]
        exported = gradescope_export.submitters(*metadata[0].members()) if metadata else {}
    except Unreadable as reason:
        raise UsageError(str(reason)) from reason
    if not metadata and not plain and any(_EXPORTED.fullmatch(each.name) for each in items):
        raise UsageError(f"{path} has no {gradescope_export.METADATA} to say whose each folder is.")
    from_an_lms = {} if plain else lms_names.entries(items, canvas_ids)
    entries, strays = [], []
    for item in items:
        if exported.get(item.name):
            entries += [Entry(student, item, Kind.GRADESCOPE) for student in exported[item.name]]
        elif item in from_an_lms:
            entries.append(from_an_lms[item])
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
    for name in exported.keys() - {each.name for each in items}:
        absent = Item(name, True, list)
        entries += [Entry(each, absent, Kind.GRADESCOPE, is_absent=True) for each in exported[name]]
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
    found = members.in_archive(_seekable(path, stack), path, LIMITS, stack)
    made = path.stat().st_mtime  # Copying it moves this on, but not the dates inside.
    items = _grouped(
        replace(each, modified=each.modified if _NO_DATE < each.modified < made else made)
        for each in found
        if not members.is_junk(each.path)
    )
    while len(items) == 1 and _only_wraps(items[0]):
        items = _grouped(items[0].members())
    return items


def _seekable(path: Path, stack: ExitStack) -> IO[bytes]:
    """To go back in a compressed tarball is to read it again from its start, so it is unpacked."""
    file = stack.enter_context(path.open("rb"))
    start = file.peek(8)
    if not (opener := next((o for s, o in _COMPRESSIONS.items() if start.startswith(s)), None)):
        return file
    copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    most = min(TARBALL_BYTES, shutil.disk_usage(tempfile.gettempdir()).free // 2)
    with members.naming_the_damage(path), opener(file) as unpacked:
        while copy.write(unpacked.read(2**20)):
            if copy.tell() > most:
                raise Unreadable(
                    f"{path} unpacks to more than {most >> 20:,} MiB, which is too much for "
                    f"{tempfile.gettempdir()}. Unpack it yourself, and give the folder."
                )
    copy.seek(0)
    return copy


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
        or (_SOURCE.fullmatch(each.name) and not lms_names.could_be_canvass(each.name))
        for each in inside
    )
    return item.is_folder and not is_work and not lms_names.is_moodles(item.name)
