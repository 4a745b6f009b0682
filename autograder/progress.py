"""The student's latest scores. They are a convenience: any check of a whole lab rewrites them."""

import re
from contextlib import suppress
from pathlib import Path

from autograder.course import ROOT, Lab, all_labs
from autograder.results import LabResult


def _file(lab: Lab) -> Path:
    return ROOT / ".lab" / "scores" / lab.name


def record(result: LabResult) -> None:
    line = f"{result.score}/{result.max_score}" + " (part not judged)" * bool(result.unjudged)
    with suppress(OSError):  # A folder that cannot be written to can still be graded.
        _file(result.lab).parent.mkdir(parents=True, exist_ok=True)
        _file(result.lab).write_text(line)


def _score(lab: Lab) -> str:
    with suppress(OSError):
        if score := re.fullmatch(r"\d+/\d+[ (a-z)]*", _file(lab).read_text(errors="replace")):
            return score[0]
    return "not checked yet"


def has_full_marks(lab: Lab) -> bool:
    return re.fullmatch(r"(\d+)/\1", _score(lab)) is not None


def overview() -> str:
    lines = ["Event Loop Labs", ""]
    lines += [f"  {lab.name:<16}{lab.title:<38}{_score(lab)}" for lab in all_labs()]
    unfinished = (lab for lab in all_labs() if not has_full_marks(lab))
    if lab := next(unfinished, None):
        lines += ["", f"Next: read {lab.handout}, then run ./lab check {lab.number}"]
    else:
        lines += ["", "Every lab has full marks."]
    return "\n".join([*lines, "All commands: ./lab --help"])
