"""`./lab scenario`: one line of ids for each file."""

import sys
from collections.abc import Sequence
from pathlib import Path

from autograder.build.bazel import Source, build
from autograder.course.labs import find_lab
from autograder.errors import text_of
from autograder.model.results import NotBuilt
from autograder.model.text import printable
from autograder.order import script
from autograder.order.javascript import as_javascript
from autograder.order.play import DRIVER, POLLERS, play, roomy_driver
from autograder.report.wording import gap_sentence

_SECONDS = 30.0


def translate(files: Sequence[Path]) -> int:
    scripts = [script.read(file) for file in files]
    print("\n".join(map(as_javascript, scripts)), end="")
    return 0


def play_files(files: Sequence[Path], source: Source) -> int:
    """Plays none unless all are well formed, and stops at the first that the loop cannot finish."""
    scripts = [script.read(file) for file in files]
    program = build(find_lab("event_loop"), [DRIVER], source)[DRIVER]
    if isinstance(program, NotBuilt):
        print(printable(program.message), file=sys.stderr)
        return 1
    driver = roomy_driver(program)
    results = play(driver, scripts, POLLERS[0], script.MAX_STEPS, _SECONDS)
    for file, played in zip(files, results, strict=False):
        if played.trace or not played.fault:
            print(printable(" ".join(played.trace)), flush=True)
        if fault := played.fault:
            lines = (
                [gap_sentence(fault.gap)] if fault.gap else [*fault.lines, text_of(fault.likely)]
            )
            print(printable(f"lab: {file}: " + "\n".join(lines).strip()), file=sys.stderr)
            return 1
    return 0
