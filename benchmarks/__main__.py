"""Measures the reference loop beside libuv.

The exit status is 0 whether or not the targets are met, and 1 if something could not be measured.
"""

import argparse
import sys

from autograder.errors import Unavailable
from autograder.observe.machine import require_descriptors
from benchmarks import echo, report, runtime
from benchmarks.build import build
from benchmarks.pairing import Row
from benchmarks.programs import Broken

_GROUPS = {"echo": echo.cpu, "memory": echo.memory, "timers": runtime.timers, "pool": runtime.pool}


def main() -> None:
    parser = argparse.ArgumentParser(prog="benchmarks/run", description=__doc__)
    parser.add_argument("--json", action="store_true", help="print JSON and not a table")
    parser.add_argument("--quick", action="store_true", help="tiny sizes, to see that it runs")
    parser.add_argument("--only", action="append", choices=_GROUPS, help="may be repeated")
    options = parser.parse_args()
    groups = options.only or list(_GROUPS)

    require_descriptors(10_100 if "memory" in groups and not options.quick else 1100)
    programs = build()
    rows: list[Row] = []
    for name in groups:
        print(f"benchmarks: measuring {name}", file=sys.stderr)
        rows += _GROUPS[name](programs, options.quick)
    print(report.as_json(rows, options.quick) if options.json else report.as_table(rows))


if __name__ == "__main__":
    try:
        main()
    except (Broken, Unavailable) as error:
        sys.exit(f"benchmarks: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
