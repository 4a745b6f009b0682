"""Puts the grader and the built solutions in an emulated machine, and shows what it prints."""

import json
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

from autograder.authoring.emulation.compiling import built_for
from autograder.authoring.emulation.guest import ALL_AS_EXPECTED, PLAN, Subject
from autograder.authoring.emulation.machines import Machine
from autograder.authoring.wrong import wrong_solutions
from autograder.course.editions import for_the_sandbox, matching
from autograder.course.labs import choose_checks, with_earlier
from autograder.course.sources import read_tree, write_tree
from autograder.errors import UsageError
from autograder.model.lab import Lab
from autograder.paths import ROOT, cache_folder
from autograder.report.terminal import console_on, show_progress
from autograder.system import kernel

_OWN_FILES = ["autograder/authoring/__init__.py", "autograder/authoring/emulation/*.py"]


def emulate(machine: Machine, labs: Sequence[Lab], words: list[str]) -> int:
    if not (labs := [each for each in labs if not each.is_for_windows]):
        raise UsageError("the emulated machines have no Wine, so they cannot run that lab.")
    machine.expect_tools()
    with tempfile.TemporaryDirectory(prefix="lab-", dir=cache_folder()) as folder:
        course = Path(folder, "files", "course")
        patterns = [*_OWN_FILES, *(each for lab in labs for each in for_the_sandbox(lab))]
        paths = matching(ROOT, patterns)
        write_tree({str(e.relative_to(ROOT)): e.read_bytes() for e in paths}, course)
        plan = [asdict(each) for lab in labs for each in _subjects(machine, lab, words, course)]
        (course / PLAN).write_text(json.dumps(plan), encoding="utf-8")
        return _boot(machine.boot_command(course.parent))


def _subjects(machine: Machine, lab: Lab, words: list[str], course: Path) -> Iterator[Subject]:
    """The reference, and the wrong solutions that are marked `repeated`."""
    console = console_on(sys.stderr)
    reference = read_tree(lab, borrowed=[each.name for each in with_earlier(lab)])
    chosen = [each.id for each in choose_checks(lab, words, binary=False)]

    def programs(name: str, checks: Sequence[str], edited: Mapping[str, bytes]) -> dict[str, str]:
        show_progress(console, f"… building {name}")
        tree = reference | {p.replace("reference/", "labs/", 1): text for p, text in edited.items()}
        places = {}
        for role in lab.programs_for(each for each in lab.checks if each.id in checks):
            program = built_for(machine, lab, role, tree)
            shutil.copy(program, course / program.name)
            places[role] = f"/course/{program.name}"
        show_progress(console, "")
        return places

    name = f"{lab.number}-reference"
    yield Subject(name, lab.name, programs(name, chosen, {}), chosen, {})
    for wrong in (each for each in wrong_solutions(lab) if each.repeated):
        causes = wrong.by_check(wrong.cause)
        if failing := {each: causes.get(each, "") for each in wrong.caught_by if each in chosen}:
            built = programs(wrong.id, list(failing), wrong.files())
            yield Subject(wrong.id, lab.name, built, [], failing)


def _boot(command: Sequence[str | Path]) -> int:
    with subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        errors="replace",
        preexec_fn=lambda: kernel.prctl(kernel.PR_SET_PDEATHSIG, signal.SIGKILL),  # noqa: PLW1509
    ) as qemu:
        status = 1
        try:
            for line in qemu.stdout or ():
                print(line.rstrip(), flush=True)
                status = 0 if line.strip() == ALL_AS_EXPECTED else status
        finally:
            qemu.kill()
    return status
