"""`./lab repeatability`: grades the same programs many times, and counts changed verdicts.

Each run has another seed. The first half are made one at a time. The second half are made several
at a time, beside a spinning process for each core.
"""

import io
import multiprocessing
import os
import shutil
import signal
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from autograder.authoring.scratch import changed, scratch_course
from autograder.authoring.wrong import wrong_solutions
from autograder.build.bazel import Source, build
from autograder.course.labs import choose_checks, load_lab
from autograder.errors import Unavailable, UsageError
from autograder.model.lab import Lab
from autograder.model.results import Listener, Status
from autograder.paths import cache_folder
from autograder.report.terminal import console_on, show_progress
from autograder.report.wording import Wording
from autograder.runner.session import run_checks
from autograder.system import kernel

_MAX_RUNS = 1000
_GRADERS_PER_CORE = 3


@dataclass(frozen=True)
class Subject:
    lab: str
    name: str
    programs: dict[str, Path]
    checks: list[str]


@dataclass(frozen=True)
class Run:
    subject: str
    seed: int
    score: int
    verdicts: dict[str, str]  # each check's status; and, under "the cap", what capped the score
    messages: dict[str, str]


def measure(labs: Sequence[Lab], words: list[str], runs: int) -> int:
    if not 2 <= runs <= _MAX_RUNS:
        raise UsageError(f"--runs takes a number from 2 to {_MAX_RUNS:,}.")
    console = console_on(sys.stderr)
    cores = len(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory(prefix="lab-", dir=cache_folder()) as folder:
        subjects = list(_built(labs, words, Path(folder)))
        done: list[Run] = []
        for half, seeds, graders, spinners in (
            ("One at a time", range(runs // 2), 1, 0),
            ("Under load", range(runs // 2, runs), _GRADERS_PER_CORE * cores, cores),
        ):
            before = _cpu_times()
            jobs = [(subject, seed) for seed in seeds for subject in subjects]
            for run in _grade_all(jobs, graders, spinners):
                done.append(run)
                show_progress(console, f"{len(done)} of {runs * len(subjects)} runs")
            show_progress(console, "")
            idle, total = (now - then for now, then in zip(_cpu_times(), before, strict=True))
            print(
                f"{half}: {len(jobs)} runs, with the cores {1 - idle / total:.0%} busy", flush=True
            )
    return report(done)


def report(runs: Sequence[Run]) -> int:
    """Prints a line for each solution, and every verdict that is not its check's commonest."""
    by_subject = defaultdict(list)
    for run in sorted(runs, key=lambda run: (run.subject, run.seed)):
        by_subject[run.subject].append(run)
    changes = 0
    for subject, own in by_subject.items():
        scores = ", ".join(map(str, sorted({run.score for run in own})))
        print(f"{subject:<48}{len(own):>4} runs, scoring {scores}")
        for check in own[0].verdicts:
            usual = Counter(run.verdicts[check] for run in own).most_common(1)[0][0]
            for run in (run for run in own if run.verdicts[check] != usual):
                changes += 1
                print(f"  {check}: {run.verdicts[check]} with seed {run.seed}, usually {usual}")
                print(run.messages.get(check, ""))
    verdicts = [verdict for run in runs for verdict in run.verdicts.values()]
    unjudged = sum(verdict in {Status.UNAVAILABLE, Status.ERROR} for verdict in verdicts)
    total = len(verdicts) - len(runs)
    print(f"{changes} changed and {unjudged} not judged, of {total:,} verdicts in {len(runs)} runs")
    return 1 if changes else 3 if unjudged else 0


def _built(labs: Sequence[Lab], words: list[str], folder: Path) -> Iterator[Subject]:
    """The reference of each lab, and the wrong solutions that are marked `repeated`."""
    solutions = [
        (lab, name, files)
        for lab in labs
        for name, files in [
            (f"{lab.number}-reference", {}),
            *((each.id, each.files()) for each in wrong_solutions(lab) if each.repeated),
        ]
    ]
    with scratch_course() as root:
        for lab, name, files in solutions:
            (folder / name).mkdir()
            checks = choose_checks(lab, words, binary=False)
            roles = lab.programs_for(checks)
            with changed(root, files):
                built = build(lab, roles, Source.REFERENCE, root=root)
            programs = {}
            for role, program in built.items():
                if not isinstance(program, Path):
                    raise Unavailable(f"{name} did not build:\n{program.message}")
                programs[role] = Path(shutil.copy(program, folder / name / role))
            yield Subject(lab.name, name, programs, [check.id for check in checks])


def _grade_all(jobs: list[tuple[Subject, int]], graders: int, spinners: int) -> Iterator[Run]:
    with ExitStack() as stack:
        for _ in range(spinners):
            spinner = multiprocessing.Process(target=_spin)
            spinner.start()
            stack.callback(spinner.join)
            stack.callback(spinner.kill)
        pool = multiprocessing.Pool(graders, _hush)
        yield from stack.enter_context(pool).imap_unordered(_grade, jobs)


def _hush() -> None:
    """A worker is ended by an interrupt, which is no news. Its errors go back with its results."""
    sys.stderr = io.StringIO()


def _spin() -> None:
    kernel.prctl(kernel.PR_SET_PDEATHSIG, signal.SIGKILL)
    while True:
        pass


def _grade(job: tuple[Subject, int]) -> Run:
    subject, seed = job
    lab = load_lab(subject.lab)
    checks = choose_checks(lab, subject.checks, binary=False)
    result = run_checks(lab, checks, subject.programs, seed, Listener())
    verdicts = {each.check.id: str(each.status) for each in result.checks}
    verdicts["the cap"] = ", ".join(result.capped_by) or "none"
    wording = Wording(lab, seed=seed)
    messages = {each.check.id: "\n".join(wording.explanation(each)) for each in result.checks}
    return Run(subject.name, seed, result.score, verdicts, messages)


def _cpu_times() -> tuple[int, int]:
    """The whole machine's idle time, and all its time."""
    ticks = [int(each) for each in Path("/proc/stat").read_text().split()[1:9]]
    return ticks[3] + ticks[4], sum(ticks)
