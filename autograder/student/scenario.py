"""`./lab scenario`: one line of ids for each scenario."""

import sys
from collections.abc import Sequence

from autograder.build.bazel import Source, build
from autograder.course.labs import find_lab
from autograder.errors import text_of
from autograder.model.results import NotBuilt
from autograder.model.text import printable
from autograder.order import script
from autograder.order.arguments import scenario_in
from autograder.order.javascript import as_javascript
from autograder.order.play import DRIVER, POLLERS, play, roomy_driver
from autograder.report.wording import build_error, gap_sentence

_SECONDS = 30.0


def translate(words: Sequence[str]) -> int:
    scripts = list(map(scenario_in, words))
    print("\n".join(map(as_javascript, scripts)), end="")
    return 0


def play_all(words: Sequence[str], source: Source) -> int:
    """Plays none unless all are well formed, and stops at the first that the loop cannot finish."""
    scripts = list(map(scenario_in, words))
    lab = find_lab("10")
    program = build(lab, [DRIVER], source)[DRIVER]
    if isinstance(program, NotBuilt):
        print(build_error(lab, source.options, program.message), file=sys.stderr)
        return 1
    driver = roomy_driver(program)
    results = play(driver, scripts, POLLERS[0], script.MAX_STEPS, _SECONDS)
    for word, played in zip(words, results, strict=False):
        if played.trace or not played.fault:
            print(printable(" ".join(played.trace)), flush=True)
        if fault := played.fault:
            lines = (
                [gap_sentence(fault.gap)] if fault.gap else [*fault.lines, text_of(fault.likely)]
            )
            print(printable(f"lab: {word}: " + "\n".join(lines).strip()), file=sys.stderr)
            return 1
    return 0
