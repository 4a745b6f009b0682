"""Picks the files that a student may own out of all that they handed in."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from autograder.classroom.intake.members import FOREIGN_ARCHIVE, Member, Unreadable
from autograder.classroom.records import Files
from autograder.course import Lab, all_labs, earlier_labs

SOURCE_BYTES = 2**20
MOST_SOURCES = 50  # in one lab's folder

_RENAMED = re.compile(r"(.+?)(?: ?\(\d+\))?\.(?:(cc|cpp|cxx)|h|hh|hpp)(?:\.txt)?", re.IGNORECASE)
_NOT_THEIRS = re.compile(r"(^|/)(reference/\w+|autograder/tests/.*|given|tests|labs/common.*)$")
_SHARED_NAME = "server.cc"  # Most labs have one, so it says little about which lab this is.


class NothingThere(Unreadable):
    """It can be read, but has none of the lab's files."""


@dataclass
class Copy:
    """One lab's sources, as they are in one folder."""

    folder: PurePosixPath
    files: dict[str, bytes]  # by name
    notes: list[str] = field(default_factory=list)


type Folders = dict[PurePosixPath, dict[str, list[Member]]]  # each name's members: one, as a rule


class Locator:
    def __init__(self, lab: Lab, starter: Files) -> None:
        self._lab = lab
        self._earlier = earlier_labs(lab)
        self._starter = starter
        self._labs = all_labs()

    def locate(self, members: Sequence[Member], choice: str = "") -> tuple[Files, list[str]]:
        """The files, and notes for the instructor. `choice` is the policy's `folder`."""
        folders: Folders = defaultdict(lambda: defaultdict(list))
        for member in members:
            if _RENAMED.fullmatch(member.path.name):
                folders[member.path.parent][member.path.name].append(member)
        main = self._main_copy(folders, members, choice)
        files = {f"{self._lab.package()}/{name}": content for name, content in main.files.items()}
        notes = main.notes
        if absent := [name for name in self._lab.files if name not in main.files]:
            paths = (f"{self._lab.package()}/{name}" for name in absent)
            files |= {path: self._starter[path] for path in paths}
            notes.append(f"Not handed in, so taken from the starter: {', '.join(absent)}.")
        for lab in self._earlier:
            if copy := self._earlier_copy(lab, folders, main, notes):
                parts = (name for name in copy.files if name != _SHARED_NAME)
                files |= {f"{lab.package()}/{name}": copy.files[name] for name in parts}
        return files, notes

    def _main_copy(self, folders: Folders, members: Sequence[Member], choice: str) -> Copy:
        places = self._places(self._lab, folders)
        if choice:
            wanted = f"/{choice.strip('/')}/"
            exact = [each for each in places if f"/{each}/" == wanted]
            if not (places := exact or [each for each in places if wanted in f"/{each}/"]):
                raise Unreadable(f"The policy chooses {choice}, which has none of the lab's files.")
        if not places:
            raise _nothing_in(members, self._lab)
        copies = self._distinct(self._lab, folders, places)
        in_place = [each for each in copies if each.folder.match(self._lab.package())]
        if len(in_place) == 1 and all(_in_clone_of(in_place[0], each) for each in copies):
            others = [each for each in copies if each is not in_place[0]]
            in_place[0].notes += [f"Another copy, in {_shown(e)}, was not graded." for e in others]
            return in_place[0]
        if len(copies) > 1:
            raise Unreadable(
                f"Two or more different copies of the lab could be meant: "
                f"{', '.join(map(_shown, copies[:5]))}. Choose one with `folder` in the policy."
            )
        return copies[0]

    def _earlier_copy(
        self, lab: Lab, folders: Folders, main: Copy, notes: list[str]
    ) -> Copy | None:
        places = [each for each in self._places(lab, folders) if _telling(lab, folders[each])]
        near = [each for each in places if each == main.folder.parent / lab.name]
        try:
            copies = self._distinct(lab, folders, near or places)
            if len(copies) > 1:
                raise Unreadable(f"There are {len(copies)} different copies.")
        except Unreadable as reason:
            notes.append(f"The student's lab {lab.number} was not used. {reason}")
            return None
        return copies[0] if copies else None

    def _places(self, lab: Lab, folders: Folders) -> list[PurePosixPath]:
        others = [each for each in self._labs if each.name != lab.name]
        not_ours = {each.name for each in others}
        places = [
            place
            for place in folders
            if place.name not in not_ours and not _NOT_THEIRS.search(str(place))
        ]
        named = [
            place
            for place in places
            if _telling(lab, folders[place])
            or (place.name == lab.name and set(lab.files) & set(map(_usual, folders[place])))
        ]
        if named or _SHARED_NAME not in lab.files:
            return named
        return [
            place
            for place in places
            if _SHARED_NAME in map(_usual, folders[place])
            and not any(_telling(each, folders[place]) for each in others)
        ]

    def _distinct(self, lab: Lab, folders: Folders, places: list[PurePosixPath]) -> list[Copy]:
        """Of equal copies, one. An untouched starter counts only if there is nothing else."""
        copies: list[Copy] = []
        for place in sorted(places, key=lambda each: (not each.match(lab.package()), each)):
            copy = self._copy(lab, place, folders[place])
            if _essence(copy.files) not in [_essence(each.files) for each in copies]:
                copies.append(copy)
            if len(copies) > 5:
                break
        return [each for each in copies if not self._is_starter(lab, each)] or copies[:1]

    def _is_starter(self, lab: Lab, copy: Copy) -> bool:
        ours = {name: self._starter.get(f"{lab.package()}/{name}") for name in copy.files}
        known = {name: content for name, content in ours.items() if content is not None}
        return _essence(known) == _essence({name: copy.files[name] for name in known})

    def _copy(self, lab: Lab, place: PurePosixPath, members: dict[str, list[Member]]) -> Copy:
        """In the lab's own folder, all that Bazel would build; elsewhere, less what is others'."""
        is_its_own = place.name == lab.name
        theirs = {name for each in (self._lab, *self._earlier) for name in each.files}
        if len(members) > MOST_SOURCES:
            raise Unreadable(f"{place} has more than {MOST_SOURCES} source files.")
        copy = Copy(place, {})
        for name in sorted(members, key=lambda each: (each != _usual(each), each)):
            usual = _usual(name)
            if usual in lab.files and (name == usual or not (is_its_own and usual in members)):
                self._take(copy, usual, members[name])
            elif name.endswith((".cc", ".h")) and (
                is_its_own or not (usual in theirs or name.endswith("_test.cc"))
            ):
                self._take(copy, name, members[name])
        return copy

    @staticmethod
    def _take(copy: Copy, name: str, members: list[Member]) -> None:
        for member in members:
            content = member.read(SOURCE_BYTES)
            if not name.isprintable() or len(name.encode()) > 200:
                raise Unreadable(f"{member.path} has a name that cannot be used.")
            if name not in copy.files and member.path.name != name:
                copy.notes.append(f"{member.path.name} was taken as {name}.")
            if copy.files.setdefault(name, content) != content:
                raise Unreadable(f"Two different files could be {name}. One is {member.path}.")


def _usual(name: str) -> str:
    """`Server (1).cpp` is `server.cc`."""
    parts = _RENAMED.fullmatch(name)
    assert parts is not None
    return f"{parts[1].lower()}.{'cc' if parts[2] else 'h'}"


def _telling(lab: Lab, names: dict[str, list[Member]]) -> bool:
    return bool((set(lab.files) - {_SHARED_NAME}) & set(map(_usual, names)))


def _essence(files: dict[str, bytes]) -> dict[str, list[bytes]]:
    """What is left when line endings and a byte order mark are set aside."""
    return {name: files[name].removeprefix(b"\xef\xbb\xbf").splitlines() for name in files}


def _in_clone_of(in_place: Copy, other: Copy) -> bool:
    return other.folder.is_relative_to(in_place.folder.parent)


def _shown(copy: Copy) -> str:
    return "the top folder" if copy.folder == PurePosixPath() else f"{copy.folder}/"


def _nothing_in(members: Sequence[Member], lab: Lab) -> Unreadable:
    if foreign := [each.path for each in members if FOREIGN_ARCHIVE.search(each.path.name)]:
        return Unreadable(f"{foreign[0]} is a kind of archive that is not read. Unpack it first.")
    if links := [each.path for each in members if each.is_link]:
        return Unreadable(f"{links[0]} is a link, and links are not followed.")
    some = ", ".join(str(each.path) for each in members[:3]) + ", …" * (len(members) > 3)
    found = f"It has {some}" if members else "It is empty"
    return NothingThere(f"None of lab {lab.number}'s files was handed in. {found}.")
