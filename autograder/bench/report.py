"""Presents findings as text, which is also Markdown, and as JSON."""

import math
import os
from collections.abc import Iterator, Sequence
from itertools import batched

from autograder.bench.findings import Case, Findings, Measure, Spread
from autograder.model.text import printable, wrap

FORMAT = 1
_MAX_COLUMNS = 4  # More would not fit in a terminal.


def number(value: float) -> str:
    """To three figures, or to the unit."""
    if abs(value) < 0.0005:
        return "0"
    places = min(3, max(0, 2 - math.floor(math.log10(abs(value)))))
    text = f"{value:,.{places}f}"
    return f"{value:,.0f}" if abs(value - round(value)) < 0.0005 else text


def label(case: Case) -> str:
    return f"{case:,}" if isinstance(case, int) else case


def as_text(findings: Findings) -> str:
    experiment = findings.experiment
    parts = [[f"## {experiment.number}. {experiment.name}"], wrap(experiment.question)]
    if measures := findings.measures():
        parts.append(wrap(experiment.method))
        if all(len(findings.cases(each)) == 1 for each in measures):
            parts += (_side_by_side(findings, some) for some in batched(measures, _MAX_COLUMNS))
        else:
            for each in measures:
                by = f", by {experiment.cases}" if experiment.cases else ""
                parts += [[f"{each.heading}{by}:"], _by_case(findings, each)]
        parts.append(
            wrap(
                "Each figure is a median, ± half the distance between its quartiles where that is "
                f"1% or more. {findings.verified:,} answers were checked, in "
                f"{findings.seconds:.0f} s."
            )
        )
    noted = (each for each in findings.servers if each in findings.notes)
    notes = (wrap(printable(f"{each}: {findings.notes[each]}"), 2, "-") for each in noted)
    parts.append([line for note in notes for line in note])
    return "\n\n".join("\n".join(part) for part in parts if part) + "\n"


def _cell(spread: Spread | None) -> str:
    if spread is None:
        return "-"
    text = number(spread.median)
    share = 0 if text == "0" else (spread.high - spread.low) / 2 / abs(spread.median)
    return f"{text} ±{share:.0%}" if share >= 0.01 else text


def _by_case(findings: Findings, measure: Measure) -> list[str]:
    cases, spreads = findings.cases(measure), findings.spreads(measure)
    for baseline in findings.experiment.baselines:
        if ratios := findings.against(baseline, measure):
            spreads[f"÷ {baseline}"] = ratios
    if ratios := findings.against_the_best(measure):
        spreads["÷ the best"] = ratios
    rows = [[name, *(_cell(row.get(case)) for case in cases)] for name, row in spreads.items()]
    return _table(["", *map(label, cases)], rows)


def _side_by_side(findings: Findings, measures: Sequence[Measure]) -> list[str]:
    columns = [findings.spreads(each) for each in measures]
    rows = [
        [name, *(_cell(next(iter(column.get(name, {}).values()), None)) for column in columns)]
        for name in columns[0]
    ]
    return _table(["", *(each.heading for each in measures)], rows)


def _table(headings: list[str], rows: list[list[str]]) -> list[str]:
    first, *widths = (max(map(len, column)) for column in zip(headings, *rows, strict=True))

    def line(cells: list[str]) -> str:
        return f"|{'|'.join([cells[0].ljust(first), *map(str.rjust, cells[1:], widths)])}|"

    widths = [width + 1 for width in widths]
    rule = ["-" * first, *("-" * (width - 1) + ":" for width in widths)]
    return [line(headings), line(rule), *map(line, rows)]


def as_data(findings: Findings, source: str, *, quick: bool) -> dict[str, object]:
    experiment = findings.experiment
    return {
        "format": FORMAT,
        "experiment": experiment.name,
        "number": experiment.number,
        "question": experiment.question,
        "method": experiment.method,
        "source": source,
        "quick": quick,
        "kernel": os.uname().release,
        "cores": len(os.sched_getaffinity(0)),
        "seconds": round(findings.seconds, 1),
        "verified": findings.verified,
        "figures": list(_figures(findings)),
        "ratios": [
            {"measure": measure.id, "case": case, **_spread(ratio)}
            for measure in findings.measures()
            for case, ratio in findings.against_the_best(measure).items()
        ],
        "baseline_ratios": [
            {"measure": measure.id, "case": case, "baseline": baseline, **_spread(ratio)}
            for measure in findings.measures()
            for baseline in experiment.baselines
            for case, ratio in findings.against(baseline, measure).items()
        ],
        "notes": findings.notes,
        "broken": sorted(findings.broken),
    }


def _spread(spread: Spread) -> dict[str, object]:
    return {"median": spread.median, "quartiles": [spread.low, spread.high]}


def _figures(findings: Findings) -> Iterator[dict[str, object]]:
    for measure in findings.measures():
        for server, row in findings.spreads(measure).items():
            for case, spread in row.items():
                yield {
                    "measure": measure.id,
                    "unit": measure.unit,
                    "server": server,
                    "case": case,
                    **_spread(spread),
                    "samples": findings.samples[measure, server, case],
                }
