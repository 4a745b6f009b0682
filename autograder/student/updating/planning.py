"""Decides what an update does to each file. It writes nothing."""

import difflib
import os
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import PurePosixPath

from autograder.course.answers import ANSWERS
from autograder.course.borrowing import COMPILED
from autograder.course.edition_record import RECORD, Edition, starters_among
from autograder.course.given import text_digest
from autograder.errors import UsageError
from autograder.model.cpp_files import SOURCES, is_cpp
from autograder.student.updating.applying import state_of
from autograder.student.updating.holdings import Holdings
from autograder.student.updating.journal import Step
from autograder.student.updating.merging import differs_in_code, merged
from autograder.student.updating.reading import Incoming


class Fate(Enum):
    """Of a file that the student should hear about."""

    UNMERGED = auto()  # The starter's changes collide with theirs.
    UNMERGED_COMMENTS = auto()  # The same, and the starter's code is as it was.
    UNMERGED_QUESTIONS = auto()  # The same, in the file of their written answers.
    MERGED = auto()
    RENEWED = auto()  # an untouched starter, in a lab that they have begun
    DROPPED = auto()  # It has their work, and is no longer in the starter.
    REPLACED = auto()  # a given file that they had edited
    REMOVED = auto()  # likewise


@dataclass
class Plan:
    steps: list[Step] = field(default_factory=list)
    fates: dict[str, Fate] = field(default_factory=dict)
    yours: dict[str, Step] = field(default_factory=dict)  # copies to keep, of these paths
    diffs: dict[str, bytes] = field(default_factory=dict)  # from the old starter to the new
    new_labs: list[str] = field(default_factory=list)
    other_labs: list[str] = field(default_factory=list)  # The edition does not have these.
    old_compiled: list[str] = field(default_factory=list)  # labs whose .compiled/ it does not have


def plan(held: Holdings, incoming: Incoming) -> Plan:
    return _Planner(held, incoming).plan()


def _lab_of(name: str) -> str:
    parts = PurePosixPath(name).parts
    return parts[1] if len(parts) > 2 and parts[0] == "labs" and parts[1] != "common" else ""


class _Planner:
    def __init__(self, held: Holdings, incoming: Incoming) -> None:
        self._held, self._new, self._files = held, incoming.edition, incoming.files
        self._plan = Plan()
        self._old_starters = starters_among(held.digests)
        self._starters = starters_among(self._files)
        self._compiled = {_lab_of(name) for name in self._files if f"/{COMPILED}/" in name}

    def plan(self) -> Plan:
        held, new, plan = self._held, self._new, self._plan
        gone = sorted({*held.digests, *held.links} - {*self._files, *new.links})
        staying = [name for name in gone if self._stays(name)]
        for name in (name for name in gone if name not in staying):
            self._remove(name)
        for name in self._files:
            (self._starter if name in self._starters else self._given)(name)
        for name, target in new.links.items():
            self._replace(name, os.fsencode(target), is_link=True)
        if (record := self._record(staying)) != held.edition:
            self._step(RECORD, record.as_json())
        self._expect_room()
        plan.new_labs = sorted(new.labs.keys() - set(held.labs))
        plan.other_labs = sorted(set(held.labs) - new.labs.keys())
        plan.old_compiled = sorted({_lab_of(name) for name in staying} & new.labs.keys())
        return plan

    def _stays(self, name: str) -> bool:
        """An edition leaves out labs, and the compiled form of any that none of its labs uses."""
        if not (lab := _lab_of(name)):
            return False
        return lab not in self._new.labs or (f"/{COMPILED}/" in name and lab not in self._compiled)

    def _record(self, staying: list[str]) -> Edition:
        old, new = self._held.edition, self._new
        if not old:
            return new
        files = dict(
            sorted((new.files | {e: old.files[e] for e in staying if e in old.files}).items())
        )
        labs = dict(sorted((old.labs | new.labs).items()))
        return new.model_copy(update={"files": files, "labs": labs})

    def _remove(self, name: str) -> None:
        if not state_of(self._held.root / name):
            return
        if not self._held.is_untouched(name):
            if name in self._old_starters:
                self._plan.fates[name] = Fate.DROPPED
                return
            self._keep(name, Fate.REMOVED)
        self._step(name, None, is_work=name in self._old_starters)

    def _given(self, name: str) -> None:
        """An edit stays where it is unless the edition has changed that file."""
        new, yours = self._files[name], self._held.content(name)
        if yours is not None and (self._held.was_given(name, new) or _is_same(yours, new)):
            return
        if name == ".gitignore" and yours and not self._held.is_untouched(name):
            more = [line for line in yours.splitlines() if line not in new.splitlines()]
            self._keep(name, Fate.MERGED)
            self._step(name, new + b"".join(line + b"\n" for line in more))
        else:
            self._replace(name, new)

    def _replace(self, name: str, content: bytes, *, is_link: bool = False) -> None:
        step = Step(name, state_of(self._held.root / name), content, is_link)
        if step.before != step.after:
            if step.before and not self._held.is_untouched(name):
                self._keep(name, Fate.REPLACED)
            self._plan.steps.append(step)

    def _starter(self, name: str) -> None:
        held, new = self._held, self._files[name]
        yours, base = held.content(name), self._base(name)
        is_link = (held.root / name).is_symlink()
        if yours is None and not is_link and not self._has_a_twin(name):
            self._step(name, new, is_work=True)
            if name not in held.digests and self._is_begun(_lab_of(name)):
                self._tell(name, Fate.RENEWED, b"")
        elif held.was_given(name, new) or _is_same(base, new) or _is_same(yours, new):
            return
        elif held.is_untouched(name):
            self._step(name, new, is_work=True)
            if self._is_begun(_lab_of(name)):
                self._tell(name, Fate.RENEWED, yours or b"")
        elif base and yours and not is_link and (both := merged(base, yours, new)) is not None:
            if both != yours:
                fate = Fate.RENEWED if _is_same(base, yours) else Fate.MERGED
                self._keep(name, fate)
                self._step(name, both, is_work=True)
                self._tell(name, fate, base)
        elif PurePosixPath(name).name == ANSWERS:
            self._tell(name, Fate.UNMERGED_QUESTIONS, base or b"")
        else:
            in_code = differs_in_code(base or b"", new)
            self._tell(name, Fate.UNMERGED if in_code else Fate.UNMERGED_COMMENTS, base or b"")

    def _base(self, name: str) -> bytes | None:
        """The starter that they began from. Where there is a record, it must vouch for it."""
        base = self._held.content(self._starters[name])
        is_sound = base is not None and (not self._held.edition or self._held.was_given(name, base))
        return base if is_sound else None

    def _has_a_twin(self, name: str) -> bool:
        """If they renamed echo.cc to echo.cpp, a new echo.cc would be built in its place."""
        path = self._held.root / name
        return name.endswith(SOURCES) and any(path.with_suffix(e).is_file() for e in SOURCES)

    def _is_begun(self, lab: str) -> bool:
        found = (each for each in (self._held.root / "labs" / lab).glob("*") if is_cpp(each.name))
        return not all(self._held.is_untouched(f"labs/{lab}/{each.name}") for each in found)

    def _step(self, name: str, content: bytes | None, *, is_work: bool = False) -> None:
        before = state_of(self._held.root / name)
        self._plan.steps.append(Step(name, before, content, is_work=is_work))

    def _keep(self, name: str, fate: Fate) -> None:
        path = self._held.root / name
        content = os.fsencode(os.path.realpath(path)) if path.is_symlink() else path.read_bytes()
        self._plan.yours[name] = Step(name, "", content, is_link=path.is_symlink())
        self._plan.fates[name] = fate

    def _tell(self, name: str, fate: Fate, base: bytes) -> None:
        old, new = (each.splitlines() for each in (base, self._files[name]))
        names = f"old/{name}".encode(), f"new/{name}".encode()
        lines = difflib.diff_bytes(difflib.unified_diff, old, new, *names, lineterm=b"")
        self._plan.diffs[name] = b"".join(line + b"\n" for line in lines)
        self._plan.fates[name] = fate

    def _expect_room(self) -> None:
        root, steps = self._held.root, self._plan.steps
        removed = {root / each.path for each in steps if each.content is None}
        for name in (each.path for each in steps if each.content is not None):
            path = root / name
            folders = (root / each for each in PurePosixPath(name).parents)
            in_the_way = [e for e in folders if os.path.lexists(e) and not e.is_dir()]
            in_the_way += [path] * (path.exists() and not state_of(path))
            if blocked := set(in_the_way) - removed:
                said = f"{min(blocked)} is in the way of the edition's {name}."
                raise UsageError(f"{said} Move it, and run this again.")
        for each in steps:
            folder = next(e for e in (root / each.path).parents if e.is_dir())
            if not os.access(folder, os.W_OK | os.X_OK):
                raise UsageError(f"you may not write in {folder}, so nothing was changed.")


def _is_same(one: bytes | None, other: bytes) -> bool:
    return one is not None and text_digest(one) == text_digest(other)
