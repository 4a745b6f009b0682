"""Lab 05's own check: what a wait on an EpollSet costs."""

from autograder.checks.growth import expect_constant
from autograder.errors import Cause
from autograder.rig.driver import Driver
from autograder.scenarios import scenario


@scenario("scaling")
def epoll_set_cost(driver: Driver) -> None:
    """One `wait` takes about as many instructions with 10,000 watched descriptors as with 20."""
    likely = Cause(
        "wait_grows_with_the_set",
        "wait() makes an array with room for every watched descriptor, or goes through them all. "
        "A fixed size will do: the kernel keeps the rest for the next call.",
    )
    expect_constant(driver, 10_000, "descriptors", likely)
