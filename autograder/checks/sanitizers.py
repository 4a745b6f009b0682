"""When a check that replays scenarios under the sanitizers has seen enough to pass.

A scenario that fails with no report has met an ordinary bug, which its own check charges for. But
the sanitizers see only the code that runs, so at least half of the scenarios must reach their end.
"""

from collections.abc import Sequence
from dataclasses import replace

from autograder.errors import finding
from autograder.model.results import Diagnosis


def saw_too_little(cut_short: int, scenarios: int) -> bool:
    return 2 * cut_short > scenarios


def with_too_little_seen(first: Diagnosis, cut_short: Sequence[str]) -> Diagnosis:
    """`first` is that of the first scenario to be cut short."""
    cause = finding(
        "sanitizers_saw_too_little",
        f"The sanitizers reported nothing, but most scenarios stopped early ({', '.join(cut_short)}"
        "), so much of your code never ran. Fix those first.",
    )
    return replace(first, likely=(cause, first.likely))
