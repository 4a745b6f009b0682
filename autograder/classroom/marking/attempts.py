"""Runs checks on one student's files, built on their own earlier labs or on the reference's."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from autograder.build import cross, objects, recipe
from autograder.classroom.marking.job import Job, read_results
from autograder.classroom.marking.snapshot import Snapshot, of_lab
from autograder.classroom.records import Files
from autograder.classroom.sandbox.running import Sandbox
from autograder.course.hidden import with_true_paths
from autograder.course.labs import earlier_labs
from autograder.errors import Unavailable
from autograder.model import seeds
from autograder.model.cpp_files import HEADERS
from autograder.model.lab import Check, Lab
from autograder.model.results import CheckResult, LabResult


def seed_of(lab: Lab, work: Files) -> int:
    return seeds.of_contents(work[f"{lab.package()}/{name}"] for name in lab.files)


class Attempts:
    def __init__(self, snapshot: Snapshot, sandbox: Sandbox) -> None:
        self._snapshot = snapshot
        self._sandbox = sandbox

    def prepare(self, jobs: int, only: Sequence[Check] | None = None) -> None:
        if self._snapshot.lab.is_for_windows:
            cross.prepare(self._snapshot.lab)
            self._sandbox.admit_windows_tools()
        for secret, checks in self._groups(self._snapshot.lab.checks if only is None else only):
            tree = self._snapshot.around(hidden_tests=secret) | self._snapshot.reference
            programs = self._programs(checks, tree).values()
            try:
                objects.compile_ahead((u for each in programs for u in each.units), tree, jobs)
            except objects.CompileError as error:
                lab, said = self._snapshot.lab, f"the reference does not compile:\n{error}"
                if secret:
                    said = f"the reference does not compile with the hidden tests:\n{error}"
                    said = with_true_paths(lab, self._snapshot.hidden_files, said)
                raise Unavailable(said) from error
        self._sandbox.stage.add_precompiled_headers()

    def run(
        self, work: Files, own: Collection[str], checks: Sequence[Check], afresh: str = ""
    ) -> LabResult:
        """`own` names the earlier labs to take from `work`. `afresh` is a source to compile anyway.

        Hidden checks get a sandbox to themselves, so nothing of them is there for the others.
        """
        lab = self._snapshot.lab
        seed = seed_of(lab, work)
        theirs, borrowed = self._sources(work, own)
        results: list[CheckResult] = []
        for secret, group in self._groups(checks):
            job = self._job(theirs, borrowed, group, seed, afresh, secret=secret)
            results += read_results(self._sandbox.run(job), group)
        return LabResult(lab, [_without_lines_of(borrowed, each) for each in results], seed)

    def job(self, work: Files, own: Collection[str], checks: Sequence[Check], seed: int) -> Job:
        """For a caller that runs it in another way. None of the checks may be hidden."""
        return self._job(*self._sources(work, own), list(checks), seed, "", secret=False)

    def _sources(self, work: Files, own: Collection[str]) -> tuple[Files, Files]:
        """The student's, and the reference's."""
        theirs = of_lab(work, self._snapshot.lab)
        borrowed: Files = {}
        for each in earlier_labs(self._snapshot.lab):
            if each.name in own:
                theirs |= of_lab(self._snapshot.starter, each) | of_lab(work, each)
            else:
                borrowed |= of_lab(self._snapshot.reference, each)
        return theirs, borrowed

    def _groups(self, checks: Sequence[Check]) -> list[tuple[bool, list[Check]]]:
        groups = {
            secret: [check for check in checks if check.hidden == secret]
            for secret in (False, True)
        }
        return [(secret, group) for secret, group in groups.items() if group]

    def _programs(self, checks: Sequence[Check], tree: Files) -> dict[str, recipe.Program]:
        roles = self._snapshot.lab.programs_for(checks)
        return {role: recipe.program(self._snapshot.lab, role, tree) for role in roles}

    def _job(
        self,
        theirs: Files,
        borrowed: Files,
        checks: list[Check],
        seed: int,
        afresh: str,
        *,
        secret: bool,
    ) -> Job:
        around = self._snapshot.around(hidden_tests=secret)
        whole, reference = around | borrowed | theirs, around | self._snapshot.reference
        # Of the reference's earlier labs, only the headers and the compiled code go in.
        tree = {
            path: whole[path] for path in whole if path not in borrowed or path.endswith(HEADERS)
        }
        programs = self._programs(checks, whole)
        for program in programs.values():
            for unit in program.units:
                ready = objects.compiled(unit, reference if unit.source in borrowed else whole)
                if ready is not None and unit.source != afresh:
                    tree[unit.output] = ready
        ids = tuple(check.id for check in checks)
        hidden = self._snapshot.hidden_files if secret else {}
        return Job(self._snapshot.lab.name, ids, seed, tree, programs, hidden)


def _without_lines_of(borrowed: Files, result: CheckResult) -> CheckResult:
    """The compiler quotes the lines that it speaks of, and the reference's are not for students."""
    if not (borrowed and result.did_not_build):
        return result
    names = "|".join(re.escape(path.rpartition("/")[2]) for path in borrowed)
    quoting = rf"^(\S*/(?:{names}):.*)(?:\n[ \d+]*\|.*|\n\.{{3,}})+"
    return replace(result, remark=re.sub(quoting, r"\1", result.remark, flags=re.MULTILINE))
