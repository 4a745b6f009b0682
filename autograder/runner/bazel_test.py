"""What `bazel test //labs/NN:checks` runs: bazel_test PACKAGE ROLE=PROGRAM..."""

import os
import sys
from pathlib import Path

from autograder.build import cross
from autograder.course.labs import choose_checks, load_lab
from autograder.errors import UsageError
from autograder.model import seeds
from autograder.report.terminal import Report
from autograder.report.wording import Wording
from autograder.runner.plugin import Run
from autograder.runner.session import run_pytest

_NOT_STARTED = "Not started: its files are still the starter's, so no check was run."


def main(package: str, *assignments: str) -> int:
    tree, name = package.split("/")
    lab = load_lab(name)
    programs = {role: Path(path).absolute() for role, path in (a.split("=") for a in assignments)}
    words = os.environ.get("TESTBRIDGE_TEST_ONLY", "").split()  # --test_filter
    checks = choose_checks(lab, words, binary=False)
    chosen = os.environ.get("LAB_SEED")  # --test_env
    seed = seeds.parse(chosen) if chosen else seeds.of_lab(lab, reference=tree == "reference")
    options = ("--reference",) if tree == "reference" else ()
    wording = Wording(lab, options, seed)
    cases = f"--junitxml={os.environ['XML_OUTPUT_FILE']}"  # It becomes Bazel's test.xml.
    if not programs and lab.is_for_windows and not cross.is_installed():
        lack = f"Its compiler is not installed yet. `./lab check {lab.number}` installs it, once."
        print(f"Lab {lab.number}: {lab.title}", lack, sep="\n")
        print(f"Next: read {lab.handout}")
        return run_pytest(lab, Run(checks, {}, seed, obstacle=lack), cases).exit_status
    if not programs:
        print(f"Lab {lab.number}: {lab.title}", _NOT_STARTED, sep="\n")
        print(f"Next: write task 1 in {lab.package()}/{lab.tasks[0].file}\n      ({lab.handout})")
        run = Run(checks, {}, seed, wording=wording, obstacle=_NOT_STARTED)
        return run_pytest(lab, run, cases).exit_status
    report = Report(wording, checks, sys.stdout)
    report.begin()
    result = run_pytest(lab, Run(checks, programs, seed, report, wording), cases)
    report.end(result)
    return result.exit_status


if __name__ == "__main__":
    try:
        sys.exit(main(*sys.argv[1:]))
    except UsageError as error:
        sys.exit(f"lab: {error}")
