"""Runs one doctest suite. If that fails, it runs each case alone, to name the one at fault."""

import re

from autograder.errors import Cause, Likely, finding
from autograder.model.results import Diagnosis
from autograder.rig.driver import Driver, Run
from autograder.rig.postmortem import Postmortem

CASE_SECONDS = 3.0

_ASSERTION = re.compile(r"^\S+:\d+: (?:FATAL )?ERROR: .*?(?=^=====|\Z)", re.MULTILINE | re.DOTALL)
_AGAINST_TEXT = re.compile(r'== ".*" \) is NOT correct')
_VALUES = re.compile(r"values: \w+\( (.*) == (.*) \)")
_CANARIES = {"failed REQUIRE", "failed REQUIRE_FALSE"}  # labs/common/testing/canary.h


def run_suite(driver: Driver, suite: str, likely: Likely) -> Diagnosis | None:
    """Returns the diagnosis of the first case that fails."""

    def run(*options: str) -> Run:
        arguments = [*options, "--no-colors", "--no-intro"]
        return driver.run(arguments, CASE_SECONDS, for_each_result=True)

    listing = run(f"--test-suite={suite}", "--list-test-cases")
    if listing.fault or not listing.results:
        fault = listing.fault or Postmortem(["It exited before any test had begun."])
        return fault.diagnosis(
            "did not start.", Cause("fault_before_main", "Code that runs before main() fails.")
        )
    cases = [line.removeprefix("listed ") for line in listing.results]
    whole = run(f"--test-suite={suite}", "--abort-after=1")
    left = [each for each in cases if f"passed {each}" not in whole.results]
    for case in left or cases * bool(whole.fault):
        ran = run(f"--test-suite={suite}", "--test-case=" + case.replace(",", r"\,"))
        if ran.fault or ran.results != [f"passed {case}"]:
            return _fault_in(ran).diagnosis(f'"{case}"', ran.likely or likely)
    if set(run("--test-suite=canary", "--no-skip").results) != _CANARIES:
        return Diagnosis(
            "asserted something false on purpose.",
            ["That assertion did not fail, so the others show nothing."],
            finding(
                "doctest_changed", "One of your headers changes doctest's macros or its settings."
            ),
        )
    return None


def _fault_in(run: Run) -> Postmortem:
    fault = run.fault or Postmortem(["It exited before the test had finished."])
    assertion = _ASSERTION.search(run.output)
    if assertion and not fault.conclusive and "CRASHED" not in assertion[0]:
        fault.lines = _recount(assertion[0]) + fault.thrown
    return fault


def _recount(assertion: str) -> list[str]:
    """doctest prints two strings with no quotes, on one line. They are easier to compare on two."""
    if _AGAINST_TEXT.search(assertion):
        assertion = _VALUES.sub(r'found: "\1"\nwanted: "\2"', assertion)
    return [line.strip() for line in assertion.splitlines() if line.strip()]
