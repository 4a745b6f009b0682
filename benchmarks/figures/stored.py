"""The stored run: the medians that `./lab bench --reference` found, and on which machine."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from autograder.bench.report import label, number
from autograder.errors import UsageError
from autograder.paths import ROOT

PATH = ROOT / "benchmarks/reference_run.json"
RATIO = "Ratio"  # stands in a server's place: ours over the best of the others, round by round
TO_LIBUV = "Ratio to libuv"  # the same, over libuv

type Row = dict[str, float]  # by case, written as in a table: "1,000", or "100 busy"


@dataclass(frozen=True)
class StoredRun:
    machine: str
    medians: dict[str, dict[str, dict[str, Row]]]  # by experiment, measure and server
    elsewhere: dict[str, str] = field(default_factory=dict)  # experiments from another machine

    @classmethod
    def load(cls, path: Path = PATH) -> Self:
        return cls(**json.loads(path.read_text(encoding="utf-8")))

    @classmethod
    def from_bench(cls, experiments: list[dict[str, Any]]) -> Self:
        """From the output of `./lab bench --json`. It rounds as that command's tables do."""
        first = experiments[0]
        kernel = ".".join(first["kernel"].split(".")[:2])
        run = cls(f"a machine with {first['cores']} cores and Linux {kernel}", {})
        for experiment in experiments:
            measures = run.medians.setdefault(experiment["experiment"], {})
            to_baseline = [
                each | {"server": f"{RATIO} to {each['baseline']}"}
                for each in experiment["baseline_ratios"]
            ]
            for each in [*experiment["figures"], *experiment["ratios"], *to_baseline]:
                servers = measures.setdefault(each["measure"], {})
                row = servers.setdefault(each.get("server", RATIO), {})
                row[label(each["case"])] = json.loads(number(each["median"]).replace(",", ""))
        return run

    def with_figures_of(self, newer: Self) -> Self:
        """The experiments of `newer` replace those of this run, and the others stay."""
        machines = self.elsewhere | dict.fromkeys(newer.medians, newer.machine)
        elsewhere = {name: each for name, each in machines.items() if each != self.machine}
        return type(self)(self.machine, self.medians | newer.medians, elsewhere)

    def save(self, path: Path = PATH) -> None:
        path.write_text(json.dumps(asdict(self), indent=1) + "\n", encoding="utf-8")

    def rows(self, experiment: str, measure: str) -> dict[str, Row]:
        """By server."""
        if rows := self.medians.get(experiment, {}).get(measure):
            return rows
        raise UsageError(f"the run has no measure {measure!r} in experiment {experiment!r}.")

    def row(self, experiment: str, measure: str, server: str) -> Row:
        if row := self.rows(experiment, measure).get(server):
            return row
        raise UsageError(f"the run has no {measure} of {server} in experiment {experiment!r}.")

    def at(self, experiment: str, measure: str, server: str, case: str = "") -> float:
        """The case can be left out where there is only one."""
        row = self.row(experiment, measure, server)
        if not case:
            [case] = row
        if case not in row:
            raise UsageError(
                f"the run has no {measure} of {server} for {case!r} in experiment {experiment!r}."
            )
        return row[case]

    def broadcast_times(self) -> dict[str, float]:
        """Of the two gateways, and then of the two bare senders."""
        whole = {e: self.at("gateway", "broadcast", e) for e in ("Node ws", "this gateway")}
        bare = ("send() each", "one submission")
        return whole | {f"bare: {each}": self.at("gateway", "floor", each) for each in bare}
