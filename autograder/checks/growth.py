"""Scaling of a data structure: runs a lab's counter program at several sizes, and compares."""

from collections.abc import Sequence

from autograder.errors import Unavailable
from autograder.results import Diagnosis, Table
from autograder.rig.driver import Diagnosed, Driver

_SECONDS = 20.0
_WORK_NOT_DONE = 7  # as in labs/common/runtime/counting.h
_MOST_AT_FIRST = 50_000
# From 100 to 1,000,000, log n grows threefold and n ten thousandfold.
_FACTOR, _SLACK = 5, 1000
_MOST_GROWTH_KIB = 1024


def _counted(driver: Driver, arguments: Sequence[object], did: str, likely: str) -> str:
    """Runs the counter, and returns its results."""
    run = driver.run(arguments, _SECONDS)
    if run.status == _WORK_NOT_DONE or not (run.fault or run.results):
        seen = ["did not do what those calls ask, so there is nothing to measure."]
        raise Diagnosed(Diagnosis(did, seen, "Mend what the unit tests report first."))
    if run.fault:
        raise Diagnosed(run.fault.diagnosis(did, likely if run.status is None else ""))
    return run.results


def expect_logarithmic(
    driver: Driver, what: str, sizes: Sequence[int], others: str, likely: str
) -> None:
    """No operation may cost much more at the later sizes than the dearest one does at the first."""
    limit = _MOST_AT_FIRST
    for size in sizes:
        did = f"counted the instructions of single calls, beside {size:,} {others}."
        costs: dict[str, int] = {}
        for line in _counted(driver, [what, size, limit], did, likely).splitlines():
            cost, name = line.split()
            costs[name] = max(costs.get(name, 0), int(cost))
        dearest = max(costs, key=lambda name: costs[name])
        if not costs[dearest]:
            raise Unavailable(
                "This processor does not stop after each instruction when it is asked to, as "
                "happens under emulation. Run the check on an x86-64 machine."
            )
        if costs[dearest] > limit:
            seen = f"took more than {limit:,} for one {dearest}."
            raise Diagnosed(Diagnosis(did, [seen], likely))
        if size == sizes[0]:
            driver.tables.append(Table("Instructions for one call", (others, *costs)))
            limit = _FACTOR * costs[dearest] + _SLACK
        driver.tables[-1].rows.append((size, *costs.values()))


def expect_level_memory(driver: Driver, rounds: Sequence[int], gone: str, likely: str) -> None:
    """`gone` names what each round makes and gets rid of."""
    table = Table("Memory afterwards", (gone, "KiB in use"))
    driver.tables.append(table)
    for count in rounds:
        did = f"measured the memory in use after {count:,} {gone}."
        table.rows.append((count, int(_counted(driver, ["memory", count], did, likely)) // 1024))
        if (grown := table.rows[-1][1] - table.rows[0][1]) >= _MOST_GROWTH_KIB:
            raise Diagnosed(Diagnosis(did, [f"grew by {grown:,} KiB."], likely))
