"""Finds the questions about a student's work in one lab, by grading it with statements removed."""

import json
from collections.abc import Sequence
from dataclasses import replace

from pydantic import TypeAdapter

from autograder.build.recipe import Program
from autograder.classroom.exam.oral import order, wording
from autograder.classroom.exam.oral.candidates import Candidate, candidates, normalised
from autograder.classroom.exam.oral.items import Item, Oral
from autograder.classroom.exam.oral.works import Work
from autograder.classroom.marking.attempts import Attempts
from autograder.classroom.marking.job import result_of
from autograder.classroom.marking.removals import Found, Search, switched
from autograder.classroom.marking.snapshot import Snapshot, of_lab
from autograder.classroom.sandbox.running import Sandbox
from autograder.course.labs import earlier_labs
from autograder.errors import Unavailable
from autograder.model.lab import Check

_MAX_PROGRAMS = 2
_MAX_BUILT_ALONE = 6
_FOUND = TypeAdapter(Found)


class _DoesNotBuild(Exception):
    pass


class Finder:
    def __init__(self, snapshot: Snapshot, sandbox: Sandbox, seed: int) -> None:
        self._snapshot, self._sandbox, self._seed = snapshot, sandbox, seed
        self._attempts = Attempts(snapshot, sandbox)

    def prepare(self, jobs: int) -> None:
        self._attempts.prepare(jobs, order.usable_checks(self._snapshot.lab))

    def oral(self, work: Work, wanted: int) -> Oral:
        """Raises Unavailable if the machine or the grader fails."""
        lab = self._snapshot.lab
        left = candidates(of_lab(work.files, lab), of_lab(self._snapshot.starter, lab))
        if not left:
            return Oral(lab.name, remark="Beyond the starter, it has no statement to ask about.")
        if not (programs := order.by_program(lab, work.passed)[:_MAX_PROGRAMS]):
            return Oral(lab.name, remark="It passes no check that could show what a line is for.")
        found: dict[Candidate, Item] = {}
        why = "Removing the others that were tried gave no clear failure of a check that it passes."
        for checks in programs:
            asked = {each.words for each in found}
            left = [each for each in left if each.words not in asked]
            if left and len(found) < wanted:
                tried = order.drawn(left, checks, f"{self._seed} {work.key}")
                try:
                    found |= self._in_one_program(work, tried, checks, wanted - len(found))
                except _DoesNotBuild:
                    why = "It no longer compiles with this course. Run ./lab grade again."
        items = tuple(sorted(found.values(), key=lambda each: (each.file, each.line)))
        count = {0: "No line was", 1: "Only one line was"}.get(
            len(items), f"Only {len(items)} lines were"
        )
        return Oral(lab.name, items, f"{count} found. {why}" * (len(items) < wanted))

    def _in_one_program(
        self, work: Work, tried: Sequence[Candidate], checks: Sequence[Check], wanted: int
    ) -> dict[Candidate, Item]:
        if (found := self._search(work, tried, checks, wanted)) is not None:
            return found
        if self._search(work, [], checks, 0) is None:
            raise _DoesNotBuild
        # One of them is not what it seemed to be, and must not spoil the others.
        found = {}
        for each in tried[:_MAX_BUILT_ALONE]:
            if len(found) < wanted:
                found |= self._search(work, [each], checks, 1) or {}
        return found

    def _search(
        self, work: Work, tried: Sequence[Candidate], checks: Sequence[Check], wanted: int
    ) -> dict[Candidate, Item] | None:
        """None if the build fails."""
        numbered = dict(enumerate(tried, 1))
        texts = {each.path: normalised(work.files[each.path]) for each in tried}
        files = work.files | {
            path: switched(text, {n: e.start for n, e in numbered.items() if e.path == path})
            for path, text in texts.items()
        }
        job = self._attempts.job(files, work.own, checks, work.seed)
        job = replace(job, programs={r: _without_models(p) for r, p in job.programs.items()})
        trials = {number: order.checks_for(each, checks) for number, each in numbered.items()}
        said = self._sandbox.run(Search(**vars(job), trials=trials, wanted=wanted))
        found = _FOUND.validate_python(json.loads(said))
        if found.trouble:
            raise Unavailable(found.trouble)
        if found.did_not_build:
            return None
        known = {each.id: each for each in checks}
        borrowed = {each.name for each in earlier_labs(self._snapshot.lab)} - set(work.own)
        failures = {numbered[n]: result_of(e, known[e["check"]]) for n, e in found.failures}
        return {e: wording.item(texts[e.path], e, failures[e], borrowed) for e in failures}


def _without_models(program: Program) -> Program:
    """They are for exploring, and take longer to compile than the unit tests do."""
    models = [e for e in program.units if "/tests/" in e.source and e.source.endswith("_model.cc")]
    outputs = {each.output for each in models}
    return replace(
        program,
        units=tuple(each for each in program.units if each not in models),
        linking=tuple(tuple(w for w in each if w not in outputs) for each in program.linking),
    )
