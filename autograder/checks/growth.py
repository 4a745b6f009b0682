"""Scaling of a data structure: runs a lab's counter program at several sizes, and compares."""

from collections.abc import Mapping, Sequence

from autograder.errors import Cause, Likely, Unavailable
from autograder.model.results import Diagnosis, Table
from autograder.rig.driver import Diagnosed, Driver
from autograder.system import stepper
from autograder.system.machine import EMULATION_REMEDY, raise_descriptor_limit

_SECONDS = 20.0
_MAX_AT_FIRST = 50_000
# From 100 to 1,000,000, log n grows threefold and n ten thousandfold.
_FACTOR, _SLACK = 5, 1000
_MAX_CONSTANT, _CONSTANT_FACTOR = 200_000, 1.5  # With the slack, a balanced tree passes.
_SPARE = 200  # descriptors
_CALLS = "calls:"  # before an operation's name, on the figure for its system calls
_MAX_GROWTH_KIB = 1024


def completes(driver: Driver, arguments: Sequence[object]) -> bool:
    """Whether the calls that the counter makes all work, whatever they cost."""
    return driver.run(arguments, _SECONDS).results[-1:] == ["done"]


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
                    "The calls do not work yet. Fix what the unit tests report first.",
                ),
            )
        )
    figures: dict[str, int] = {}
    for figure, name in map(str.split, run.results[:-1]):
        figures[name] = max(figures.get(name, 0), int(figure))
    return figures


def _costs(
    driver: Driver, what: str, size: int, limit: int, did: str, likely: Likely
) -> tuple[dict[str, int], dict[str, int]]:
    """Each operation's instructions, which must be within the limit, and its system calls."""
    figures = _counted(driver, [what, size, limit], did, likely)
    costs = {name: figures[name] for name in figures if not name.startswith(_CALLS)}
    dearest = max(costs, key=lambda name: costs[name])
    if not costs[dearest]:
        raise Unavailable(
            "This processor does not stop after each instruction when it is asked to, as "
            f"happens under emulation. {EMULATION_REMEDY}"
        )
    if costs[dearest] > limit:
        seen = f"It took more than {limit:,} for one {dearest}."
        raise Diagnosed(Diagnosis(did, [seen], likely))
    return costs, {name: figures.get(_CALLS + name, 0) for name in costs}


def _expect_growth(
    driver: Driver,
    what: str,
    sizes: Sequence[int],
    others: str,
    likely: Likely,
    limit: int,
    factor: float,
) -> dict[str, int]:
    """`limit` is for the first size. Returns the system calls at the last."""
    for size in sizes:
        did = f"counted the instructions of single calls, beside {size:,} {others}."
        costs, calls = _costs(driver, what, size, limit, did, likely)
        if size == sizes[0]:
            driver.tables.append(Table("Instructions for one call", (others, *costs)))
            limit = int(factor * max(costs.values())) + _SLACK
        driver.tables[-1].rows.append((size, *costs.values()))
    return calls


def expect_logarithmic(
    driver: Driver, what: str, sizes: Sequence[int], others: str, likely: Likely
) -> None:
    """No operation may cost much more at the later sizes than the dearest one does at the first."""
    _expect_growth(driver, what, sizes, others, likely, _MAX_AT_FIRST, _FACTOR)


def expect_constant(
    driver: Driver, most: int, others: str, likely: Likely, descriptors_each: int = 1
) -> dict[str, int]:
    """The same, from 20 to `most`, and more strictly. Returns each operation's system calls."""
    # Where the limit is lower than this, a check of the lab's server says so, and not this one too.
    driver.descriptors = min(most * descriptors_each + _SPARE, raise_descriptor_limit())
    driver.env = stepper.ENVIRONMENT | {"LAB_STACKS": "1"}
    sizes = (20, (driver.descriptors - _SPARE) // descriptors_each)
    return _expect_growth(driver, "cost", sizes, others, likely, _MAX_CONSTANT, _CONSTANT_FACTOR)


def system_calls(driver: Driver, size: int, likely: Likely) -> dict[str, int]:
    """Those of each operation, for a class whose instructions are not graded."""
    did = "counted the instructions and system calls of single calls."
    return _costs(driver, "cost", size, _MAX_CONSTANT, did, likely)[1]


def expect_system_calls(
    calls: Mapping[str, int], allowed: Mapping[str, int], likely: Likely
) -> None:
    """An operation that is not in `allowed` may make none."""
    for name, count in calls.items():
        if count > (most := allowed.get(name, 0)):
            seen = f"One {name}() made {count}. It may make {most or 'none'}."
            raise Diagnosed(Diagnosis("counted the system calls of single calls.", [seen], likely))


def expect_level_memory(
    driver: Driver, rounds: Sequence[int], gone: str, likely: Likely, what: str = "memory"
) -> None:
    """`gone` names what each round makes and gets rid of."""
    table = Table("Memory afterwards", (gone, "KiB in use"))
    driver.tables.append(table)
    for count in rounds:
        did = f"measured the memory in use after {count:,} {gone}."
        table.rows.append((count, _counted(driver, [what, count], did, likely)["bytes"] >> 10))
        if (grown := table.rows[-1][1] - table.rows[0][1]) >= _MAX_GROWTH_KIB:
            raise Diagnosed(Diagnosis(did, [f"It grew by {grown:,} KiB."], likely))
