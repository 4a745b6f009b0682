"""Remakes the slides' plots and the tables of docs/costs.md, from benchmarks/reference_run.json.

The exit status is 1 if the run contradicts a sentence of a slide or of that page, and 2 if the run
failed or lacks a figure. In that case, no file is changed.
"""

import argparse
import importlib
import json
import os
import subprocess
import sys
from typing import Any

from autograder.bench.command import EXPERIMENTS
from autograder.errors import Unavailable, UsageError
from autograder.paths import ROOT, cache_folder
from autograder.system import extras
from benchmarks.figures import tables
from benchmarks.figures.claims import claims_about
from benchmarks.figures.plots import plots_of
from benchmarks.figures.stored import StoredRun

# These compare figures that are close together, which takes more rounds than fit in a minute.
_OPTIONS = {name: ["--seconds", "180"] for name in ("busy", "peers")}


def _measure(names: list[str]) -> StoredRun:
    """With no names, all the experiments."""
    run = StoredRun.from_bench([*map(_perform, names or [each.name for each in EXPERIMENTS])])
    return StoredRun.load().with_figures_of(run) if names else run


def _perform(name: str) -> dict[str, Any]:
    command = [str(ROOT / "lab"), "bench", name, "--reference", "--json", *_OPTIONS.get(name, [])]
    done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if done.returncode:
        raise UsageError(f"./lab bench ended with status {done.returncode}.")
    found: dict[str, Any] = json.loads(done.stdout)["experiments"][0]
    return found


def _remake(run: StoredRun) -> int:
    plots, claims = plots_of(run), claims_about(run)
    page = tables.filled_in(tables.PAGE.read_text(encoding="utf-8"), run)
    extras.make_importable("plots")
    os.environ["MPLCONFIGDIR"] = str(cache_folder() / "matplotlib")
    drawing = importlib.import_module("benchmarks.figures.drawing")
    run.save()
    tables.PAGE.write_text(page, encoding="utf-8")
    for path, plot in plots.items():
        drawing.save(plot, ROOT / path)
    print(f"Wrote {len(plots)} plots, and the tables of {tables.PAGE.relative_to(ROOT)}.")
    if false := [each for each in claims if not each.holds]:
        print("The run contradicts these words. Change them, in the page and in claims.py:")
        print(*(f"  {each.page}: {each.words}" for each in false), sep="\n")
    return 1 if false else 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="benchmarks/run figures", description=__doc__)
    parser.add_argument(
        "--measure",
        nargs="*",
        choices=[each.name for each in EXPERIMENTS],
        metavar="EXPERIMENT",
        help="first run ./lab bench --reference, and store that run: of these experiments, or of "
        "all. Keep the machine quiet.",
    )
    options = parser.parse_args()
    try:
        return _remake(StoredRun.load() if options.measure is None else _measure(options.measure))
    except (UsageError, Unavailable) as error:
        print(f"benchmarks: {error} No file was changed.", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
