"""Scaling of a data structure: runs a lab's counter program at several sizes, and compares."""

from collections.abc import Sequence

from autograder.errors import Cause, Likely, Unavailable
from autograder.model.results import Diagnosis, Table
from autograder.rig.driver import Diagnosed, Driver
from autograder.system.machine import EMULATION_REMEDY

_SECONDS = 20.0
_MAX_AT_FIRST = 50_000
# From 100 to 1,000,000, log n grows threefold and n ten thousandfold.
_FACTOR, _SLACK = 5, 1000
_MAX_GROWTH_KIB = 1024


def _counted(
    driver: Driver, arguments: Sequence[object], did: str, likely: Likely
) -> dict[str, int]:
    """Runs the counter, and returns the highest figure that it gave for each name."""
    run = driver.run(arguments, _SECONDS)
    if run.fault:
        raise Diagnosed(run.fault.diagnosis(did, likely if run.status is None else ""))
    if run.results[-1:] != ["done"]:
        seen = ["It did not do what those calls ask, so there is nothing to measure."]
        raise Diagnosed(
            Diagnosis(
                did,
                seen,
                Cause(
                    "unit_tests_first",
                    "The calls do not work yet. Mend what the unit tests report first.",
                ),
            )
        )
    figures: dict[str, int] = {}
    for figure, name in map(str.split, run.results[:-1]):
        figures[name] = max(figures.get(name, 0), int(figure))
    return figures


def expect_logarithmic(
    driver: Driver, what: str, sizes: Sequence[int], others: str, likely: Likely
) -> None:
    """No operation may cost much more at the later sizes than the dearest one does at the first."""
    limit = _MAX_AT_FIRST
    for size in sizes:
        did = f"counted the instructions of single calls, beside {size:,} {others}."
        costs = _counted(driver, [what, size, limit], did, likely)
        dearest = max(costs, key=lambda name: costs[name])
        if not costs[dearest]:
            raise Unavailable(
                "This processor does not stop after each instruction when it is asked to, as "
                f"happens under emulation. {EMULATION_REMEDY}"
            )
        if costs[dearest] > limit:
            seen = f"It took more than {limit:,} for one {dearest}."
            raise Diagnosed(Diagnosis(did, [seen], likely))
        if size == sizes[0]:
            driver.tables.append(Table("Instructions for one call", (others, *costs)))
            limit = _FACTOR * costs[dearest] + _SLACK
        driver.tables[-1].rows.append((size, *costs.values()))


def expect_level_memory(driver: Driver, rounds: Sequence[int], gone: str, likely: Likely) -> None:
    """`gone` names what each round makes and gets rid of."""
    table = Table("Memory afterwards", (gone, "KiB in use"))
    driver.tables.append(table)
    for count in rounds:
        did = f"measured the memory in use after {count:,} {gone}."
        table.rows.append((count, _counted(driver, ["memory", count], did, likely)["bytes"] >> 10))
        if (grown := table.rows[-1][1] - table.rows[0][1]) >= _MAX_GROWTH_KIB:
            raise Diagnosed(Diagnosis(did, [f"It grew by {grown:,} KiB."], likely))
