"""The model says in which iteration and phase each id is logged."""

from autograder.order.explain import by_phase
from autograder.order.script import parse


def test_each_phase_that_logs_has_a_row():
    script = parse(
        "(timeout 1 5 (tick 2) (immediate 3)) (micro 4 (tick 5)) (io 7 (close 8)) (log 9)"
        "(timeout 6 1) (busy 1)"
    )
    assert by_phase(script).splitlines()[2:] == [
        "| before the loop | main script | `9`, `4` (microtask), `5` (tick) |",
        "| before the loop | timers | `6` |",
        "| 1 | poll | `7` |",
        "| 1 | close | `8` |",
        "| 2 | timers | `1`, `2` (tick) |",
        "| 3 | check | `3` |",
    ]
