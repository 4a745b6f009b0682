"""Draws findings: a panel for each measure. Import it only once Matplotlib can be found."""

from pathlib import Path

from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter, NullLocator

from autograder.bench.findings import Case, Findings, Measure, Spread
from autograder.bench.report import label, number

_MARKERS = "osD^v<>PX*"
_PANEL_INCHES = (5.4, 3.6)
_SLIDE_INCHES = (7.6, 3.2)
_LOG_FROM = 30  # times, between the least and the most


def draw(findings: Findings, stem: Path) -> None:
    """STEM.png has every measure. STEM-MEASURE.png has one, large enough for a slide."""
    _together(findings).savefig(f"{stem}.png", dpi=100, metadata={"Software": None})
    for measure in findings.measures():
        figure = Figure(figsize=_SLIDE_INCHES, layout="constrained")
        if legend := _panel(figure.add_subplot(), findings, measure):
            figure.legend(legend.values(), legend, loc="outside right center", frameon=False)
        figure.savefig(f"{stem}-{measure.id}.png", dpi=200, metadata={"Software": None})


def _together(findings: Findings) -> Figure:
    measures = findings.measures()
    columns = min(len(measures), 2 if len(measures) in {2, 4} else 3)
    rows = -(-len(measures) // columns)
    size = (_PANEL_INCHES[0] * columns, _PANEL_INCHES[1] * rows + 0.8)
    figure = Figure(figsize=size, layout=ConstrainedLayoutEngine(h_pad=0.1, w_pad=0.1))
    figure.suptitle(findings.experiment.question, fontsize=14)
    legend: dict[str, Artist] = {}
    for place, measure in enumerate(measures, 1):
        legend |= _panel(figure.add_subplot(rows, columns, place), findings, measure)
    if legend:
        spacing = {"ncols": len(legend), "columnspacing": 1.2, "handletextpad": 0.4}
        figure.legend(legend.values(), legend, loc="outside lower center", frameon=False, **spacing)
    return figure


def _panel(axes: Axes, findings: Findings, measure: Measure) -> dict[str, Artist]:
    """Returns what a legend should have."""
    axes.set_title(measure.heading, loc="left", fontsize=11)
    axes.spines[["top", "right"]].set_visible(False)
    cases = findings.cases(measure)
    (_lines if isinstance(cases[0], int) else _bars)(axes, findings, measure)
    handles, names = axes.get_legend_handles_labels()
    return dict(zip(names, handles, strict=True)) if cases[1:] else {}


def _colour(findings: Findings, server: str) -> tuple[float, float, float, float]:
    return colormaps["tab10"](findings.servers.index(server))


def _lines(axes: Axes, findings: Findings, measure: Measure) -> None:
    """The band around each is from quartile to quartile."""
    spreads = findings.spreads(measure)
    for server, row in spreads.items():
        sizes, colour = [int(case) for case in row], _colour(findings, server)
        place = findings.servers.index(server)
        # Hollow, and each smaller than the last, so that one which another hides still shows.
        marks = {"marker": _MARKERS[place], "markersize": 10 - 0.7 * place, "fillstyle": "none"}
        middles = [each.median for each in row.values()]
        [line] = axes.plot(sizes, middles, color=colour, label=server)
        line.update(marks)
        lows, highs = [each.low for each in row.values()], [each.high for each in row.values()]
        axes.fill_between(sizes, lows, highs, color=colour, alpha=0.2, linewidth=0)
    cases = findings.cases(measure)
    axes.set_xscale("log")
    axes.set_xticks([int(case) for case in cases], map(label, cases), fontsize=9)
    if cases[1:] and int(cases[-1]) < 3 * int(cases[-2]):
        axes.get_xticklabels()[-2].set_horizontalalignment("right")
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_xlabel(findings.experiment.cases)
    _scale(axes, spreads)


def _bars(axes: Axes, findings: Findings, measure: Measure) -> None:
    """The whisker is from quartile to quartile. It is on the bar's edge, clear of the label."""
    cases, spreads = findings.cases(measure), findings.spreads(measure)
    width = 0.85 / len(spreads)
    for i, (server, row) in enumerate(spreads.items()):
        places = [cases.index(case) + (i - (len(spreads) - 1) / 2) * width for case in row]
        middles = [each.median for each in row.values()]
        bars = axes.bar(
            places, middles, width * 0.92, color=_colour(findings, server), label=server
        )
        lows, highs = [each.low for each in row.values()], [each.high for each in row.values()]
        axes.vlines([each - width * 0.46 for each in places], lows, highs, "black", linewidth=1)
        crowded = len(cases) * len(spreads) > 10
        texts = [number(each.median) for each in row.values()]
        axes.bar_label(bars, texts, fontsize=7 if crowded else 9, padding=2)
    if cases[1:]:
        between_words = "\n" if len(cases) > 4 else " "
        axes.set_xticks(range(len(cases)), [label(e).replace(" ", between_words) for e in cases])
    else:
        places = [(i - (len(spreads) - 1) / 2) * width for i in range(len(spreads))]
        slanted = len(spreads) > 5
        axes.set_xticks(places, spreads, rotation=35 * slanted, ha="right" if slanted else "center")
    axes.margins(y=0.12)
    _scale(axes, spreads)


def _scale(axes: Axes, spreads: dict[str, dict[Case, Spread]]) -> None:
    values = [each.median for row in spreads.values() for each in row.values()]
    if min(values) >= 0.001 and max(values) > _LOG_FROM * min(values):
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(LogLocator())
        axes.yaxis.set_minor_formatter(NullFormatter())
        axes.set_ylabel("log scale", color="grey", fontsize=9)
        axes.set_ylim(bottom=min(values) / 2)
    else:
        axes.set_ylim(bottom=0, top=None if max(values) >= 0.001 else 1)
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
    axes.set_axisbelow(True)
    axes.grid(axis="y", alpha=0.3)
