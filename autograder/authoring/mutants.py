"""`./lab mutants`: grades the mechanical mutants of each reference, and lists the survivors."""

import multiprocessing
import os
import random
import shutil
import sys
import tempfile
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from autograder.authoring.mutation import Mutant, mutants_of, schemata
from autograder.authoring.scratch import changed, scratch_course
from autograder.build.bazel import Source, build
from autograder.course.labs import load_lab
from autograder.errors import Unavailable, UsageError
from autograder.model.lab import Lab
from autograder.model.results import Status
from autograder.paths import ROOT, cache_folder
from autograder.report.terminal import console_on, show_progress
from autograder.runner.grader import Grader

_SEED = 1
_last_killers: list[str] = []  # in each worker. Neighbouring mutants tend to fail the same check.


@dataclass(frozen=True)
class Job:
    lab: str
    folder: Path  # of the programs
    number: int  # 0 for no mutant


def recorded(lab: Lab) -> dict[tuple[str, str, str, int], str]:
    """The reason that each known survivor is no fault, from reference/NN/survivors.toml."""
    path = ROOT / lab.package(reference=True) / "survivors.toml"
    groups = tomllib.loads(path.read_text(encoding="utf-8"))["survivors"] if path.exists() else []
    return {
        (each["file"], each["old"], each["new"], each.get("occurrence", 1)): group["reason"]
        for group in groups
        for each in group["mutants"]
    }


def key_of(mutant: Mutant) -> tuple[str, str, str, int]:
    return mutant.file, mutant.old, mutant.new, mutant.occurrence


def grade_mutants(labs: Sequence[Lab], sample: int | None, matching: Sequence[str]) -> int:
    """Returns 1 if any survives that is not recorded."""
    if sample is not None and sample < 1:
        raise UsageError("--sample takes a number from 1 up.")
    unexplained = 0
    with scratch_course() as root, tempfile.TemporaryDirectory(dir=cache_folder()) as name:
        for lab in labs:
            mutants, known = mutants_of(lab), recorded(lab)
            numbers = [
                number
                for number, each in enumerate(mutants, 1)
                if key_of(each) not in known
                and (not matching or {each.file, f"{each.file}:{each.line}"} & {*matching})
            ]
            if sample is not None and sample < len(numbers):
                numbers = sorted(random.Random(_SEED).sample(numbers, sample))
            folder = Path(name, lab.name)
            _build(lab, mutants, root, folder)
            survivors = [mutants[number - 1] for number in _survivors(lab, folder, numbers)]
            print(
                f"{lab.name}: {len(numbers) - len(survivors)} of {len(numbers)} caught; "
                f"{len(known)} more are recorded as no fault"
            )
            for each in survivors:
                nth = f" (occurrence {each.occurrence})" * (each.occurrence > 1)
                print(
                    f"  {each.file}:{each.line}{nth}\n    - {each.old}\n    + {each.new}".rstrip()
                )
            sys.stdout.flush()
            unexplained += len(survivors)
    return 1 if unexplained else 0


def _build(lab: Lab, mutants: Sequence[Mutant], root: Path, folder: Path) -> None:
    folder.mkdir()
    with changed(root, schemata(lab, mutants)):
        built = build(lab, lab.programs_for(lab.checks), Source.REFERENCE, root=root)
    for role, program in built.items():
        if not isinstance(program, Path):
            raise Unavailable(f"the mutants of {lab.name} did not build:\n{program.message}")
        shutil.copy(program, folder / role)


def _survivors(lab: Lab, folder: Path, numbers: Sequence[int]) -> Iterator[int]:
    console = console_on(sys.stderr)
    jobs = [Job(lab.name, folder, number) for number in (0, *numbers)]
    # Many mutants hang, and the grader then only waits.
    with multiprocessing.Pool(2 * len(os.sched_getaffinity(0))) as pool:
        for done, (job, killer) in enumerate(zip(jobs, pool.imap(_killer, jobs), strict=True)):
            show_progress(console, f"{lab.name}: {done} of {len(numbers)}")
            if job.number == 0 and killer:
                raise Unavailable(f"with no mutant switched on, {lab.name} fails {killer}.")
            if job.number and not killer:
                yield job.number
        pool.close()
        pool.join()  # Or they would be ended by a signal, and say so.
    show_progress(console, "")


def _killer(job: Job) -> str:
    """A check that the mutant fails, if there is one."""
    lab, own = load_lab(job.lab), job.folder / str(job.number)
    own.mkdir()
    programs = {role: own / role for role in lab.programs_for(lab.checks)}
    for role, path in programs.items():
        path.hardlink_to(job.folder / role)
    grader = Grader(lab, programs, _SEED, shrinks=False)
    checks = sorted(
        lab.checks, key=lambda each: (each.id not in _last_killers[-3:], each.has_clients)
    )
    for judge in (grader.by_examples, grader.verdict):
        for check in checks:
            result = judge(check)
            if result.status is Status.FAILED:
                _last_killers.append(check.id)
                return check.id
            if result.status is not Status.PASSED:
                raise Unavailable(f"{check.id} was not judged. {result.remark}")
    return ""
