"""Lab 10's own checks: the order that Node gave, for scenarios of a growing vocabulary."""

from collections.abc import Sequence

from autograder.errors import Cause, Likely
from autograder.order.corpus import Recorded
from autograder.order.play import expect_nodes_order
from autograder.order.stages import IMMEDIATES, IO, QUEUES, TIMERS, Feature, fault_of
from autograder.rig.driver import Diagnosed, Driver
from autograder.scenarios import scenario


def _expect(driver: Driver, stage: Feature, likely: Likely) -> None:
    def play(scenarios: Sequence[Recorded]) -> Diagnosed | None:
        try:
            expect_nodes_order(driver, scenarios, likely)
        except Diagnosed as failure:
            return failure
        return None

    if failure := fault_of(stage, play):
        raise failure


@scenario("behaviour")
def order_of_queues(driver: Driver) -> None:
    """Gives the same order as Node, in the scenarios that have only ticks and microtasks."""
    _expect(
        driver,
        QUEUES,
        Cause(
            "order_of_queues",
            "Ticks and microtasks run in the wrong order. See rule 3 in the handout.",
        ),
    )


@scenario("behaviour")
def order_with_timers(driver: Driver) -> None:
    """Gives Node's order in the scenarios that also have timeouts, intervals, `busy` and `clear`. A
    fault that fails one order check does not cost points again in a later one."""
    _expect(
        driver,
        TIMERS,
        Cause(
            "order_of_timers",
            "Timers, or the drains between them, run in the wrong order. See rules 3 and 5 to 7 "
            "in the handout.",
        ),
    )


@scenario("behaviour")
def order_with_immediates(driver: Driver) -> None:
    """Gives Node's order in the scenarios that also have immediates."""
    _expect(
        driver,
        IMMEDIATES,
        Cause(
            "order_of_phases",
            "The phases, or the drains between them, run in the wrong order. Compare run() with "
            "the list of phases; then rules 2 to 7.",
        ),
    )


@scenario("behaviour")
def order_with_io(driver: Driver) -> None:
    """Gives Node's order in the scenarios that also have `io` or `close`."""
    _expect(
        driver,
        IO,
        Cause(
            "order_of_io",
            "I/O or close callbacks run at the wrong point. Compare run() with the list of "
            "phases; then rules 2 to 8.",
        ),
    )
