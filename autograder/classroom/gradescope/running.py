"""`./lab gradescope-run`: marks one submission, and writes Gradescope's results.json."""

import json
import threading
import time
from pathlib import Path
from typing import Any

from autograder.classroom.intake import members
from autograder.classroom.intake.collecting import collect
from autograder.classroom.intake.entries import Entry, Item
from autograder.classroom.marking.kit import Kit, load_kit
from autograder.classroom.marking.marker import Marker
from autograder.classroom.marking.sandbox import Stopped, choose_sandbox
from autograder.classroom.records import Choice, Mark, Outcome, Student
from autograder.course import Lab
from autograder.errors import Unavailable, UsageError
from autograder.results import WRONG_MODEL_CAP
from autograder.wording import printable

SECONDS = 570  # Gradescope allows 600 by default, and after that says nothing of why.
_NOT_JUDGED = (
    "The grader could not judge this submission. That is not a zero: tell your instructor."
)


def prepare(lab: Lab) -> int:
    """Compiles all that is not the student's. The image's builder may forbid what a check needs."""
    kit = load_kit(lab)
    Marker(kit, choose_sandbox(kit.grader, [], or_none=False)).prepare(1)
    return 0


def run(lab: Lab, submission: Path, results: Path) -> int:
    started = time.monotonic()
    _write(results, {"output": f"{_NOT_JUDGED}\nIt was stopped before it had finished."})
    try:
        content = _judge(load_kit(lab), submission, results)
    except Stopped:
        content = {"output": f"{_NOT_JUDGED}\nIt was not done after {SECONDS} s."}
    except (Unavailable, UsageError) as reason:
        print(printable(str(reason)))  # Only staff see this. It may speak of hidden checks.
        content = {"output": f"{_NOT_JUDGED}\nStaff will find the reason in the autograder's log."}
    _write(results, content | {"execution_time": round(time.monotonic() - started)})
    return 0


def _judge(kit: Kit, folder: Path, results: Path) -> dict[str, Any]:
    entry = Entry(Student(""), Item("", True, lambda: members.in_folder(folder)))
    submission = collect("", [entry], kit.lab, kit.starter, Choice())
    notes = [
        *submission.notes,
        *([submission.doubt.reason] if submission.problem and submission.doubt else []),
    ]
    if submission.problem:
        advice = f"Hand in the zip from: ./lab submit {kit.lab.number} --out {kit.lab.number}.zip"
        return {"score": 0, "output": "\n".join([*notes, advice])}
    sandbox = choose_sandbox(kit.grader, [folder, results.parent], or_none=False)
    timer = threading.Timer(SECONDS, sandbox.stop)
    timer.start()
    try:
        marker = Marker(kit, sandbox)
        marker.prove(1)
        mark = marker.mark(submission.files)
    finally:
        timer.cancel()
    if mark.outcome is Outcome.GRADER_ERROR:
        raise Unavailable("\n".join(mark.notes))
    return _scored(mark, notes)


def _scored(mark: Mark, notes: list[str]) -> dict[str, Any]:
    report = mark.report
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
    return {"score": report["score"], "output": output, "tests": tests}


def _write(path: Path, content: dict[str, Any]) -> None:
    fixed = {"output_format": "text", "visibility": "visible", "stdout_visibility": "hidden"}
    draft = path.with_suffix(".draft")
    draft.write_text(json.dumps(content | fixed | {"output": printable(content["output"])}))
    draft.replace(path)
