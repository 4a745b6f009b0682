"""Presents the rows, as a Markdown table or as JSON."""

import json
from dataclasses import asdict

from benchmarks.pairing import Row

_HEADINGS = ["Measure", "Ours", "libuv", "Ratio (quartiles)", "Target", "Met"]


def as_json(rows: list[Row], quick: bool) -> str:
    listed = [{**asdict(row), "met": row.met} for row in rows]
    return json.dumps({"quick": quick, "rows": listed}, indent=2)


def as_table(rows: list[Row]) -> str:
    lines = [_HEADINGS, *map(_cells, rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def _cells(row: Row) -> list[str]:
    low, high = row.quartiles
    return [
        row.measure,
        f"{row.ours:,.0f} {row.unit}",
        f"{row.libuv:,.0f} {row.unit}",
        f"{row.ratio:.3f} ({low:.2f}-{high:.2f})",
        f"≤ {row.target:.2f}" if row.target_of == "ratio" else f"≤ {row.target:g} {row.unit}",
        "yes" if row.met else "NO",
    ]
