"""Finds each student's oral check, from the folders that `./lab grade` wrote."""

import argparse
import random
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from math import ceil
from pathlib import Path

from autograder.classroom.exam.oral.cache import Cache
from autograder.classroom.exam.oral.finding import Finder
from autograder.classroom.exam.oral.items import Oral
from autograder.classroom.exam.oral.works import Work, works
from autograder.classroom.marking.snapshot import take_snapshot
from autograder.classroom.marking.workers import default_jobs
from autograder.classroom.output import display
from autograder.classroom.records import Student
from autograder.classroom.sandbox.running import Sandbox, Stopped, choose_sandbox
from autograder.classroom.store import Store
from autograder.classroom.term.folders import Folder, read_folder
from autograder.errors import Unavailable, UsageError
from autograder.model.lab import Lab

WANTED = 3  # lines for one student, in all the labs together

type Ask = Callable[[str, Work, int], Oral]  # by the lab's name, for so many lines


class _NotKept(Exception):
    pass


class _Source:
    """One grading folder."""

    def __init__(self, folder: Folder, students: Sequence[Student], seed: int) -> None:
        store = Store(folder.path, folder.lab)
        self.works = works(folder, store, students)
        self._snapshot, self._seed = take_snapshot(folder.lab), seed
        self.cache = Cache(store, self._snapshot, seed)
        self.failures: set[str] = set()  # the keys of the works that the grader failed on

    def start(self, secrets: Sequence[Path], options: argparse.Namespace, jobs: int) -> Sandbox:
        sandbox = choose_sandbox(
            self._snapshot.grader,
            secrets,
            or_none=options.no_sandbox,
            allow_network=options.allow_network,
        )
        self._finder = Finder(self._snapshot, sandbox, self._seed)
        self._finder.prepare(jobs)
        return sandbox

    def kept(self, work: Work, wanted: int) -> Oral:
        if oral := self.cache.get(work, wanted):
            return oral
        raise _NotKept

    def find(self, work: Work, wanted: int) -> Oral:
        if oral := self.cache.get(work, wanted):
            return oral
        try:
            oral = self._finder.oral(work, wanted)
        except Stopped:
            raise
        except Exception as error:  # noqa: BLE001 - one student's code must not stop the class
            said = str(error) if isinstance(error, Unavailable) else f"It broke: {error!r}"
            self.failures.add(work.key)
            remark = f"The grader failed, and the same command will try again. {said}"
            return Oral(self._snapshot.lab.name, remark=remark)
        self.cache.put(work, wanted, oral)
        return oral


def expect_usable(folders: Sequence[Path], labs: Sequence[Lab]) -> None:
    _read(folders, labs)


def orals(
    folders: Sequence[Path],
    labs: Sequence[Lab],
    students: Sequence[Student],
    seed: int,
    options: argparse.Namespace,
) -> dict[str, list[Oral]]:
    """By student id. Each student has one for each folder, in the order of the labs."""
    sources = {each.lab.name: _Source(each, students, seed) for each in _read(folders, labs)}
    theirs = {e.id: {lab: its.works[e.id] for lab, its in sources.items()} for e in students}
    found: dict[str, list[Oral]] = {}
    teams: dict[str, list[str]] = defaultdict(list)  # those whose code is the same
    for name, each in theirs.items():
        try:
            found[name] = share_out(each, seed, lambda lab, *asked: sources[lab].kept(*asked))
        except _NotKept:
            teams[_key(each)].append(name)
    if not teams:
        return found
    display.say(f"Oral check: {len(teams)} to try" + f"; {len(found)} settled" * bool(found))

    def one(name: str) -> list[Oral]:
        return share_out(theirs[name], seed, lambda lab, *asked: sources[lab].find(*asked))

    jobs = options.jobs or default_jobs()
    sandboxes = [each.start(folders, options, jobs) for each in sources.values()]
    for caveat in filter(None, {each.isolation.caveat for each in sandboxes}):
        display.say(caveat)
    with display.progress("Trying lines", len(teams)) as advance, ThreadPoolExecutor(jobs) as pool:
        try:
            futures = {pool.submit(one, names[0]): names for names in teams.values()}
            for future in as_completed(futures):
                for name in futures[future]:  # Their remarks may differ, but not their lines.
                    found[name] = _with_remarks(future.result(), theirs[name])
                count = sum(len(each.items) for each in future.result())
                advance(", ".join(futures[future]), f"{count} of {WANTED} lines")
        except KeyboardInterrupt:
            display.say("What is found is kept. The same command goes on from here.")
            raise
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            for sandbox in sandboxes:
                sandbox.stop()
    for source in sources.values():
        if source.failures:
            display.say(f"The grader failed on {len(source.failures)}. Run this again for those.")
        if source.cache.refusal:
            display.say(source.cache.refusal)
    return {each.id: found[each.id] for each in students}


def share_out(theirs: Mapping[str, Work | str], seed: int, ask: Ask) -> list[Oral]:
    """Takes the lines from one student's labs evenly. What one lab lacks, the others make up."""
    usable = {lab: each for lab, each in theirs.items() if isinstance(each, Work)}
    labs = random.Random(f"{seed} {_key(theirs)}").sample(sorted(usable), len(usable))
    found: dict[str, Oral] = {}

    def lacking() -> int:
        return WANTED - sum(len(each.items) for each in found.values())

    for done, lab in enumerate(labs):
        if lacking():
            found[lab] = ask(lab, usable[lab], ceil(lacking() / (len(labs) - done)))
    for lab in labs:
        if lacking() and not found[lab].remark:
            more = ask(lab, usable[lab], len(found[lab].items) + lacking())
            found[lab] = max(more, found[lab], key=lambda each: len(each.items))
    unasked = "The other labs gave enough lines."
    return _with_remarks([found.get(lab, Oral(lab, remark=unasked)) for lab in theirs], theirs)


def _with_remarks(found: Sequence[Oral], theirs: Mapping[str, Work | str]) -> list[Oral]:
    return [Oral(e.lab, remark=it) if isinstance(it := theirs[e.lab], str) else e for e in found]


def _key(theirs: Mapping[str, Work | str]) -> str:
    return " ".join(each.key for each in theirs.values() if isinstance(each, Work))


def _read(paths: Sequence[Path], labs: Sequence[Lab]) -> list[Folder]:
    found: dict[str, Folder] = {}
    for path in paths:
        folder = read_folder(path, ())
        number = folder.lab.number
        if number not in (each.number for each in labs):
            raise UsageError(
                f"{path} has the grades of lab {number}, which is not in this exam. Add that lab, "
                "or leave the folder out."
            )
        if folder.is_unfinished:
            raise UsageError(f"the grading in {path} did not finish. Run ./lab grade on it again.")
        if (other := found.setdefault(number, folder)).path.resolve() != path.resolve():
            raise UsageError(f"{other.path} and {path} are both for lab {number}. Give only one.")
    return [found[number] for number in sorted(found)]
