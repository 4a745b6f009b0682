"""What an experiment is, and what it finds. Tables, plots and the JSON all start from here."""

from collections.abc import Callable
from dataclasses import dataclass, field
from statistics import median, quantiles
from typing import Any

type Case = int | str  # a size, or the name of a condition


@dataclass(frozen=True)
class Measure:
    id: str
    title: str
    unit: str = ""

    @property
    def heading(self) -> str:
        return f"{self.title} ({self.unit})" if self.unit else self.title


@dataclass(frozen=True)
class Experiment:
    number: int
    name: str
    question: str
    method: str
    cases: str  # what varies, besides the server
    measures: tuple[Measure, ...]
    perform: Callable[[Any], None]  # It is given the running.Run that collects these findings.
    compared: str = ""  # a server to set against the best of the others
    baselines: tuple[str, ...] = ()  # others to set it against, whether or not they are the best


@dataclass(frozen=True)
class Spread:
    low: float  # the lower quartile
    median: float
    high: float

    @staticmethod
    def of(samples: list[float]) -> "Spread":
        low, _, high = quantiles(samples, method="inclusive") if samples[1:] else samples * 3
        return Spread(low, median(samples), high)


@dataclass
class Findings:
    experiment: Experiment
    samples: dict[tuple[Measure, str, Case], list[float]] = field(default_factory=dict)
    servers: list[str] = field(default_factory=list)  # all that were meant to run, in order
    notes: dict[str, str] = field(default_factory=dict)  # why a server has no more figures
    broken: set[str] = field(default_factory=set)
    verified: int = 0  # requests whose answers were checked
    seconds: float = 0  # spent measuring

    def measures(self) -> list[Measure]:
        taken = {measure for measure, _, _ in self.samples}
        return [each for each in self.experiment.measures if each in taken]

    def cases(self, measure: Measure) -> list[Case]:
        found = list(dict.fromkeys(case for each, _, case in self.samples if each == measure))
        return sorted(found, key=lambda case: case if isinstance(case, int) else 0)

    def spreads(self, measure: Measure) -> dict[str, dict[Case, Spread]]:
        """For each server that has any."""
        rows = {
            server: {
                case: Spread.of(self.samples[measure, server, case])
                for case in self.cases(measure)
                if (measure, server, case) in self.samples
            }
            for server in self.servers
        }
        return {server: row for server, row in rows.items() if row}

    def against_the_best(self, measure: Measure) -> dict[Case, Spread]:
        """The ratio of the compared server to the best of the others, round by round."""
        ours, spreads, ratios = self.experiment.compared, self.spreads(measure), {}
        for case in spreads.pop(ours, {}):
            others = {name: row[case].median for name, row in spreads.items() if case in row}
            if others:
                best = min(others, key=lambda name: others[name])
                ratios[case] = self._ratio(measure, case, best)
        return ratios

    def against(self, baseline: str, measure: Measure) -> dict[Case, Spread]:
        """The ratio of the compared server to the baseline, round by round."""
        spreads = self.spreads(measure)
        return {
            case: self._ratio(measure, case, baseline)
            for case in spreads.get(self.experiment.compared, {})
            if case in spreads.get(baseline, {})
        }

    def _ratio(self, measure: Measure, case: Case, other: str) -> Spread:
        ours = self.samples[measure, self.experiment.compared, case]
        pairs = zip(ours, self.samples[measure, other, case], strict=False)
        return Spread.of([a / b for a, b in pairs if b > 0] or [0])
