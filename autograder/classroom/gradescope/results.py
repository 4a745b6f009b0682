"""What Gradescope's results.json says."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from autograder.classroom.marking.mark import Mark
from autograder.model.lab import Lab
from autograder.model.results import WRONG_MODEL_CAP
from autograder.model.text import printable


@dataclass(frozen=True)
class Results:
    score: int  # Gradescope requires one, even when there is no grade.
    output: str
    tests: Sequence[dict[str, Any]] = ()


def as_json(results: Results, seconds: int = 0) -> str:
    return json.dumps(
        {
            "score": results.score,
            "output": printable(results.output),
            "tests": results.tests,
            "execution_time": seconds,
            "output_format": "text",
            "visibility": "visible",
            "stdout_visibility": "hidden",
        }
    )


def scored(mark: Mark, remarks: Sequence[str]) -> Results:
    report, notes = mark.report, list(remarks)
    shown = [each for each in report["checks"] if not each["hidden"]]
    if any(each["id"] in report["capped_by"] for each in shown):
        notes.append(f"The score is at most {WRONG_MODEL_CAP}: the I/O model is not the lab's.")
    if report["on_reference"]:
        numbers = ", ".join(name[:2] for name in report["on_reference"])
        notes.append(f"It was built on the reference's code for earlier labs ({numbers}).")
    tests = [
        {
            "name": each["id"],
            "number": str(number),
            "score": each["score"],
            "max_score": each["max_score"],
            "status": each["status"],
            "output": "" if each["hidden"] else each["message"],
            "output_format": "text",
            "visibility": "after_published" if each["hidden"] else "visible",
        }
        for number, each in enumerate(report["checks"], 1)
    ]
    output = "\n".join([*notes, f"The seed was {report['seed']}."])
    return Results(report["score"], output, tests)


def nothing_to_grade(lab: Lab, reasons: Sequence[str]) -> Results:
    advice = f"Hand in the zip from: ./lab submit {lab.number} --out {lab.number}.zip"
    return Results(0, "\n".join([*reasons, advice]))


def unfinished() -> Results:
    return _not_a_grade(
        "The grader stopped before it had finished.",
        staff="Look for the reason in the autograder's log, and check the memory limit.",
    )


def grader_error() -> Results:
    """The reason is left to the log, since it may speak of hidden checks."""
    return _not_a_grade(
        "The grader could not judge this submission.",
        staff="The reason is in the autograder's log. Fix that.",
    )


def network_refused(lab: Lab) -> Results:
    return _not_a_grade(
        "The grader did not run this submission, because it could not keep it off the network.",
        staff="To grade with the network open, upload the bundle from "
        f"`./lab gradescope {lab.number} --allow-network`.",
    )


def out_of_time(lab: Lab, timeout: int) -> Results:
    return _not_a_grade(
        f"The grader could not finish within the timeout of {timeout} s.",
        student=f" A program that hangs uses up that time, so try `./lab check {lab.number}` too.",
        staff="Raise the assignment's timeout or CPU, and give `./lab gradescope --timeout` the "
        "same minutes.",
    )


def _not_a_grade(cause: str, *, staff: str, student: str = "") -> Results:
    lines = [
        f"THIS IS NOT A GRADE. {cause}",
        "The 0 is there only because Gradescope requires a score.",
        "",
        f"Student: Send the course staff a link to this page.{student}",
        f"Staff: {staff} Then rerun the autograder on this submission, before you publish grades.",
    ]
    return Results(0, "\n".join(lines))
