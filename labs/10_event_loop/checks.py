"""Lab 10's own checks: the order that Node gave, for scenarios of a growing vocabulary."""

from autograder.errors import Cause, Likely
from autograder.order.corpus import recorded
from autograder.order.play import expect_nodes_order
from autograder.rig.driver import Driver
from autograder.scenarios import scenario

_QUEUES = frozenset({"log", "tick", "micro"})
_TIMERS = _QUEUES | {"timeout", "interval", "busy", "clear"}
_IMMEDIATES = _TIMERS | {"immediate"}
_ALL = _IMMEDIATES | {"io", "close"}


def _expect(driver: Driver, ops: frozenset[str], earlier: frozenset[str], likely: Likely) -> None:
    """Plays the scenarios that use only `ops`, and that no earlier check has played."""
    chosen = [each for each in recorded() if each.script.op_names <= ops]
    expect_nodes_order(driver, [e for e in chosen if not e.script.op_names <= earlier], likely)


@scenario("behaviour")
def order_of_queues(driver: Driver) -> None:
    """Gives Node's order for the recorded scenarios of ticks and microtasks."""
    _expect(
        driver,
        _QUEUES,
        frozenset(),
        Cause(
            "order_of_queues",
            "Ticks and microtasks run in the wrong order. See rule 3 in the handout.",
        ),
    )


@scenario("behaviour")
def order_with_timers(driver: Driver) -> None:
    """The same for those that also have timeouts, intervals, `busy` and `clear`."""
    _expect(
        driver,
        _TIMERS,
        _QUEUES,
        Cause(
            "order_of_timers",
            "Timers, or the drains between them, run in the wrong order. See rules 3 and 5 to 7 "
            "in the handout.",
        ),
    )


@scenario("behaviour")
def order_with_immediates(driver: Driver) -> None:
    """The same for those that also have immediates."""
    _expect(
        driver,
        _IMMEDIATES,
        _TIMERS,
        Cause(
            "order_of_phases",
            "The phases, or the drains between them, run in the wrong order. Compare run() with "
            "the list of phases; then rules 2 to 7.",
        ),
    )


@scenario("behaviour")
def order_with_io(driver: Driver) -> None:
    """The same for those that also have `io` or `close`."""
    _expect(
        driver,
        _ALL,
        _IMMEDIATES,
        Cause(
            "order_of_io",
            "I/O or close callbacks run at the wrong point. Compare run() with the list of "
            "phases; then rules 2 to 8.",
        ),
    )
