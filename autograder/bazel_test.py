"""What `bazel test //labs/NN:checks` runs: bazel_test PACKAGE ROLE=PROGRAM..."""

import os
import sys
from pathlib import Path

from autograder import seeds
from autograder.course import load_lab
from autograder.errors import UsageError
from autograder.grading import choose_checks
from autograder.harness import run_checks
from autograder.terminal import Report
from autograder.wording import Wording


def main(package: str, *assignments: str) -> int:
    tree, name = package.split("/")
    lab = load_lab(name)
    programs = {role: Path(path).absolute() for role, path in (a.split("=") for a in assignments)}
    words = os.environ.get("TESTBRIDGE_TEST_ONLY", "").split()  # --test_filter
    checks = choose_checks(lab, words, binary=False)
    chosen = os.environ.get("LAB_SEED")  # --test_env
    seed = seeds.parse(chosen) if chosen else seeds.of_lab(lab, reference=tree == "reference")
    options = ("--reference",) if tree == "reference" else ()
    report = Report(Wording(lab, options, seed), checks, sys.stdout)
    report.begin()
    result = run_checks(lab, checks, programs, seed, report)
    report.end(result)
    return result.exit_status


if __name__ == "__main__":
    try:
        sys.exit(main(*sys.argv[1:]))
    except UsageError as error:
        sys.exit(f"lab: {error}")
