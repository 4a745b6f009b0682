"""`./lab bench`: runs experiments, and writes each one's table, JSON and plot."""

import importlib
import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from autograder.bench import at_rest, coroutines, echoes, gateway, peers, report, services
from autograder.bench.findings import Experiment, Findings
from autograder.bench.running import Run
from autograder.build.bazel import Source
from autograder.errors import Unavailable, UsageError, naming_the_file
from autograder.model.text import printable, wrap
from autograder.paths import ROOT, cache_folder
from autograder.system import extras, machine

EXPERIMENTS = (
    echoes.IDLE,
    echoes.BUSY,
    at_rest.MEMORY,
    at_rest.WAITING,
    echoes.TRIGGERS,
    services.FILES,
    services.STAMPEDE,
    peers.PEERS,
    gateway.GATEWAY,
    coroutines.COROUTINES,
)
_MAX_SECONDS = 3600
_FEWEST_DESCRIPTORS = 1024


def bench(
    names: Sequence[str],
    source: Source,
    out: Path | None,
    seconds: float,
    *,
    quick: bool,
    as_json: bool,
) -> int:
    """Returns 1 if a server failed, 3 if there was nothing to measure, and otherwise 0."""
    chosen = [*map(_find, names)] or EXPERIMENTS
    if not 0 < seconds <= _MAX_SECONDS:
        raise UsageError(f"--seconds must be above 0, and at most {_MAX_SECONDS:,}.")
    if source is Source.REFERENCE and not (ROOT / "reference").is_dir():
        raise UsageError("this copy of the course has no reference.")
    machine.require_descriptors(_FEWEST_DESCRIPTORS)
    whose = "reference" if source is Source.REFERENCE else "student"
    folder = out or ROOT / ".lab" / "bench" / whose
    with naming_the_file():
        folder.mkdir(parents=True, exist_ok=True)
    stream = sys.stderr if as_json else sys.stdout
    found, data = [], []
    for experiment in chosen:
        run = Run(experiment, source, seconds, quick)
        try:
            experiment.perform(run)
        except Unavailable as reason:
            run.give_up(str(reason))
        finally:
            run.progress("")
        found.append(run.findings)
        data.append(report.as_data(run.findings, whose, quick=quick))
        print(report.as_text(run.findings), file=stream, flush=True)
        if run.findings.samples:
            print(printable(_write(run.findings, data[-1], folder)), end="\n\n", file=stream)
    if as_json:
        print(json.dumps({"experiments": data}, indent=1))
    if any(each.broken for each in found):
        print("A server failed. `./lab check` on its lab will say more.", file=stream)
        return 1
    if not any(each.samples for each in found):
        advice = " Try --reference." if (ROOT / "reference").is_dir() and not source.value else ""
        print(f"There is nothing to measure yet.{advice}", file=stream)
        return 3
    return 0


def _find(name: str) -> Experiment:
    for each in EXPERIMENTS:
        if name.lower() in {each.name, str(each.number)}:
            return each
    known = ", ".join(f"{each.name} ({each.number})" for each in EXPERIMENTS)
    raise UsageError("\n".join([f"there is no experiment {name!r}.", *wrap(f"They are: {known}.")]))


def _write(findings: Findings, data: dict[str, object], folder: Path) -> str:
    stem = folder / f"{findings.experiment.number}-{findings.experiment.name}"
    shown = stem.relative_to(Path.cwd()) if stem.is_relative_to(Path.cwd()) else stem
    with naming_the_file():
        stem.with_suffix(".md").write_text(report.as_text(findings), encoding="utf-8")
        stem.with_suffix(".json").write_text(json.dumps(data, indent=1) + "\n", encoding="utf-8")
        for ending in ("", *(f"-{each.id}" for each in findings.experiment.measures)):
            Path(f"{stem}{ending}.png").unlink(missing_ok=True)
        try:
            extras.make_importable("plots")
        except Unavailable as reason:
            return f"Wrote {shown}.md and .json, but no plot: {reason}"
        os.environ["MPLCONFIGDIR"] = str(cache_folder() / "matplotlib")
        importlib.import_module("autograder.bench.plot").draw(findings, stem)
    return f"Wrote {shown}.png, .md and .json"
