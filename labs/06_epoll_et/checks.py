"""Lab 06's own check: what a push on a RunQueue costs."""

from autograder.checks.growth import expect_constant
from autograder.errors import Cause
from autograder.rig.driver import Driver
from autograder.scenarios import scenario


@scenario("scaling")
def run_queue_cost(driver: Driver) -> None:
    """One `push` takes about as many instructions with 10,000 descriptors queued as with 20."""
    likely = Cause(
        "linear_push",
        "push() searches the queue, or moves what is in it. The header promises constant time.",
    )
    expect_constant(driver, 10_000, "descriptors", likely)
