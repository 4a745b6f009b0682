"""Picks the files that a student may own out of all that they handed in."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from autograder.classroom.intake.members import FOREIGN_ARCHIVE, Member, Unreadable
from autograder.classroom.records import Choice, Files
from autograder.course.handing_in import MAX_SOURCES, NAME_BYTES, SOURCE_BYTES
from autograder.course.labs import all_labs, earlier_labs
from autograder.model.cpp_files import SOURCES, SUFFIXES, twins
from autograder.model.lab import Lab

MAX_COPIES = 20

_RENAMED = re.compile(
    rf"(.+?)(?: ?\(\d+\))?({'|'.join(map(re.escape, SUFFIXES))})(?:\.txt)?", re.IGNORECASE
)
# `promise.hpp` may be the lab's `promise.h`, renamed. `promise.tpp` is a helper of it.
_USUAL_SUFFIXES = dict.fromkeys(SOURCES, ".cc") | dict.fromkeys((".hh", ".hpp", ".hxx"), ".h")
_NOT_THEIRS = re.compile(
    r"(^|/)(reference/\w+|(autograder/tests|examples/lab\d+)/.*|given|tests|labs/common.*)$"
)
_VERSION = re.compile(
    r"(.+?)([ .-].*|_?(old|new|backup|bak|copy|orig|final|v?\d+))(\.cc|\.h)", re.I
)
_SPARE = re.compile(r".*?[\W_]*(old|backup|bak|copy|orig(inal)?|starter)[\W_\d]*\.\w+", re.I)
_SHARED_NAME = "server.cc"  # Most labs have one, so it says little about which lab this is.


class NothingThere(Unreadable):
    """It can be read, but has none of the lab's files."""


class Ambiguous(Unreadable):
    """It is for the policy to say which of several things is meant."""

    def __init__(self, message: str, key: str, options: Iterable[str]) -> None:
        super().__init__(message)
        self.key = key
        self.options = list(options)[:5]


@dataclass
class Found:
    files: Files
    notes: list[str]  # The student is shown these.
    folder: str  # of the lab's files
    absent: list[str]  # the lab's files that the starter's stand in for
    unused_labs: list[str]  # earlier ones, by number


@dataclass
class Copy:
    """One lab's sources, as they are in one folder."""

    folder: PurePosixPath
    files: dict[str, bytes]  # by name
    notes: list[str] = field(default_factory=list)
    doubt: Ambiguous | None = None  # It matters only if this copy is used.

    def __str__(self) -> str:
        return "the top folder (.)" if self.folder == PurePosixPath() else f"{self.folder}/"

    def agrees_with(self, other: "Copy", names: Iterable[str]) -> bool:
        shared = set(names) & set(self.files) & set(other.files)
        return all(_essence(self.files[name]) == _essence(other.files[name]) for name in shared)

    def complete(self, other: "Copy", lab: Lab) -> None:
        """As for a student who keeps headers and sources apart."""
        if gained := sorted(set(lab.files) & set(other.files) - set(self.files)):
            self.files = other.files | self.files
            self.doubt = self.doubt or other.doubt
            self.notes.append(f"{', '.join(gained)} came from {other}, and the rest from {self}.")


type Folders = dict[PurePosixPath, dict[str, list[Member]]]  # each name's members: one, as a rule


class Locator:
    def __init__(self, lab: Lab, starter: Files, choice: Choice) -> None:
        self._choice = choice
        self._lab = lab
        self._earlier = earlier_labs(lab)
        self._starter = starter
        self._labs = all_labs()

    def locate(self, members: Sequence[Member]) -> Found:
        folders: Folders = defaultdict(lambda: defaultdict(list))
        for member in members:
            if _RENAMED.fullmatch(member.path.name):
                folders[member.path.parent][member.path.name].append(member)
        main = self._main_copy(folders, members)
        if main.doubt:
            raise main.doubt
        files = {f"{self._lab.package()}/{name}": content for name, content in main.files.items()}
        notes = main.notes
        if absent := [name for name in self._lab.files if name not in main.files]:
            paths = (f"{self._lab.package()}/{name}" for name in absent)
            files |= {path: self._starter[path] for path in paths}
            notes += from_the_starter(absent)
        unused = []
        for lab in self._earlier:
            try:
                copy = self._earlier_copy(lab, folders, main)
            except Unreadable as reason:
                notes.append(f"Lab {lab.number}, as handed in, was not used. {reason}")
                unused.append(lab.number)
                continue
            if copy:
                parts = (name for name in copy.files if name != _SHARED_NAME)
                files |= {f"{lab.package()}/{name}": copy.files[name] for name in parts}
        return Found(files, notes, str(main.folder), absent, unused)

    def _main_copy(self, folders: Folders, members: Sequence[Member]) -> Copy:
        if not (places := self._places(self._lab, folders)):
            raise _nothing_in(members, self._lab)
        if self._choice.folder:
            return self._chosen(folders, places, self._choice.folder)
        copies = self._distinct(self._lab, folders, places)
        in_place = [each for each in copies if each.folder.match(self._lab.package())]
        if len(in_place) == 1 and all(_in_clone_of(in_place[0], each) for each in copies):
            others = [each for each in copies if each is not in_place[0]]
            in_place[0].notes += [f"Another copy, in {e}, was not graded." for e in others]
            return in_place[0]
        if len(copies) > 1:
            raise Ambiguous(
                f"Two or more different copies of the lab could be meant: "
                f"{', '.join(map(str, copies[:5]))}.",
                "folder",
                (str(each.folder) for each in copies),
            )
        return copies[0]

    def _chosen(self, folders: Folders, places: list[PurePosixPath], choice: str) -> Copy:
        """If that is only a corrected file or two, the rest come from the one other copy."""
        wanted = f"/{choice.strip('/') or '.'}/"
        exact = [each for each in places if f"/{each}/" == wanted]
        chosen = exact or [each for each in places if wanted in f"/{each}/"]
        copies = self._distinct(self._lab, folders, chosen)
        if len(copies) != 1:
            what = "more than one copy" if copies else "none of the lab's files"
            options = (str(each.folder) for each in self._distinct(self._lab, folders, places))
            raise Ambiguous(f"The policy chooses {choice}, which has {what}.", "folder", options)
        rest = self._distinct(self._lab, folders, [each for each in places if each not in chosen])
        if len(rest) == 1:
            copies[0].complete(rest[0], self._lab)
        return copies[0]

    def _earlier_copy(self, lab: Lab, folders: Folders, main: Copy) -> Copy | None:
        places = [each for each in self._places(lab, folders) if _telling(lab, folders[each])]
        near = [each for each in places if each == main.folder.parent / lab.name]
        copies = self._distinct(lab, folders, near or places)
        if len(copies) > 1:
            raise Unreadable(f"There are {len(copies)} different copies.")
        if copies and copies[0].doubt:
            raise copies[0].doubt
        return copies[0] if copies else None

    def _places(self, lab: Lab, folders: Folders) -> list[PurePosixPath]:
        not_ours = {each.name for each in self._labs} - {lab.name}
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
        alone = [
            place
            for place in places
            if _SHARED_NAME in set(lab.files) & set(map(_usual, folders[place]))
            and not any(_telling(each, folders[place]) for each in self._labs)
        ]
        # Beside the lab's other files, only one at the very top is likely to be this lab's.
        return [*named, *(e for e in alone if e not in named and not (named and e.parts))]

    def _distinct(self, lab: Lab, folders: Folders, places: list[PurePosixPath]) -> list[Copy]:
        """Of copies that agree, one. An untouched starter counts only if there is nothing else."""
        ordered = sorted(places, key=lambda each: (not each.match(lab.package()), each))
        if len(ordered) > MAX_COPIES:
            raise Unreadable(f"More than {MAX_COPIES} folders have files of lab {lab.number}.")
        found = [self._copy(lab, place, folders[place]) for place in ordered]
        starter = Copy(PurePosixPath(), self._starter_of(lab))
        begun = [each for each in found if not each.agrees_with(starter, lab.files)]
        copies: list[Copy] = []
        for copy in begun or found[:1]:
            if same := [each for each in copies if each.agrees_with(copy, copy.files)]:
                same[0].complete(copy, lab)
            else:
                copies.append(copy)
        return copies

    def _starter_of(self, lab: Lab) -> dict[str, bytes]:
        paths = (PurePosixPath(each) for each in self._starter)
        return {
            each.name: self._starter[str(each)] for each in paths if each.parent.name == lab.name
        }

    def _copy(self, lab: Lab, place: PurePosixPath, members: dict[str, list[Member]]) -> Copy:
        """In the lab's own folder, all that Bazel would build; elsewhere, less what is others'."""
        is_its_own = place.name == lab.name
        theirs = {name for each in (self._lab, *self._earlier) for name in each.files}
        if len(members) > MAX_SOURCES:
            raise Unreadable(f"{place} has more than {MAX_SOURCES} source files.")
        copy = Copy(place, {})
        rivals: dict[str, list[Member]] = defaultdict(list)  # for each of the lab's files
        for name in sorted(members, key=lambda each: (each != _usual(each), each)):
            usual, meant = _usual(name), _meant(name, lab)
            is_settled = is_its_own and name != meant and meant in members  # Bazel takes both.
            if meant and (not is_settled or name in self._choice.files):
                rivals[meant] += members[name]
            elif name.endswith(SUFFIXES) and (
                is_its_own or not (usual in theirs or usual.endswith("_test.cc"))
            ):
                _take(copy, name, members[name])
        for name, some in rivals.items():
            self._take_one_of(copy, name, some)
        for name in lab.ungraded_files(copy.files):
            copy.files.pop(name, None)
        copy.notes += [f"{a} was not built, because {b} was." for a, b in twins(copy.files).items()]
        return copy

    def _take_one_of(self, copy: Copy, name: str, members: list[Member]) -> None:
        """`server-old.cc` is a spare. `server-v2.cc` may be a spare, or the real one."""
        chosen = [each for each in members if each.path.name in self._choice.files]
        likely = chosen or [each for each in members if not _SPARE.fullmatch(each.path.name)]
        for each in (each for each in members if each not in likely):
            copy.notes.append(f"{each.path.name} looks like a spare copy, and was not graded.")
        versions = {b"\n".join(_essence(each.read(SOURCE_BYTES))) for each in likely}
        names = list(dict.fromkeys(each.path.name for each in likely or members))
        if len(versions) != 1 and (len(names) > 1 or not likely):
            copy.doubt = Ambiguous(f"{name} could be {' or '.join(names[:5])}.", "files", names)
        _take(copy, name, likely if len(names) == 1 else likely[:1])


def from_the_starter(absent: Sequence[str]) -> tuple[str, ...]:
    return (f"Not handed in, so taken from the starter: {', '.join(absent)}.",) * bool(absent)


def _take(copy: Copy, name: str, members: list[Member]) -> None:
    for member in members:
        content = member.read(SOURCE_BYTES)
        if not name.isprintable() or len(name.encode()) > NAME_BYTES:
            raise Unreadable(f"{member.path} has a name that cannot be used.")
        if name not in copy.files and member.path.name != name:
            copy.notes.append(f"{member.path.name} was taken as {name}.")
        if copy.files.setdefault(name, content) != content:
            raise Unreadable(f"Two different files could be {name}. One is {member.path}.")


def _usual(name: str) -> str:
    """`Server (1).cpp` is `server.cc`."""
    parts = _RENAMED.fullmatch(name)
    assert parts is not None
    return parts[1].lower() + _USUAL_SUFFIXES.get(parts[2].lower(), parts[2].lower())


def _telling(lab: Lab, names: dict[str, list[Member]]) -> bool:
    return bool((set(lab.files) - {_SHARED_NAME}) & set(map(_usual, names)))


def _essence(content: bytes) -> list[bytes]:
    """What is left when line endings and a byte order mark are set aside."""
    return content.removeprefix(b"\xef\xbb\xbf").splitlines()


def _meant(name: str, lab: Lab) -> str:
    """The lab's file that it is, or is a version of; or nothing."""
    parts = _VERSION.fullmatch(_usual(name))
    names = _usual(name), parts and parts[1] + parts[4]
    return next((each for each in names if each in lab.files and each), "")


def _in_clone_of(in_place: Copy, other: Copy) -> bool:
    return other.folder.is_relative_to(in_place.folder.parent)


def _nothing_in(members: Sequence[Member], lab: Lab) -> Unreadable:
    if foreign := [each.path for each in members if FOREIGN_ARCHIVE.search(each.path.name)]:
        return Unreadable(f"{foreign[0]} is a kind of archive that is not read. Unpack it first.")
    if links := [each.path for each in members if each.is_link]:
        return Unreadable(f"{links[0]} is a link, and links are not followed.")
    some = ", ".join(str(each.path) for each in members[:3]) + ", …" * (len(members) > 3)
    found = f"It has {some}" if members else "It is empty"
    return NothingThere(f"None of lab {lab.number}'s files was handed in. {found}.")
