"""Lab 04's own check: what a change to a PollSet costs."""

from autograder.checks.growth import expect_constant, expect_system_calls
from autograder.errors import Cause
from autograder.rig.driver import Driver
from autograder.scenarios import scenario


@scenario("scaling")
def poll_set_cost(driver: Driver) -> None:
    """Each of these calls makes no system call, and takes about as many instructions with 3,000
    descriptors as with 20."""
    likely = Cause(
        "linear_poll_set",
        "A change searches the array, or moves the entries after the one removed. The header "
        "promises constant time.",
    )
    expect_system_calls(
        expect_constant(driver, 3000, "descriptors", likely),
        {},
        Cause(
            "change_calls_the_kernel",
            "A change makes a system call. It should only edit the array that wait() hands in.",
        ),
    )
