"""Draws a plot at a slide's size, with no legend. Import it only once Matplotlib can be found."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import FuncFormatter, NullLocator

from benchmarks.figures.plots import Bars, Lines, Plot, fingerprint

type Points = dict[int, float]

# Those of slides/theme.css, made dark enough for text.
_INK, _GREY = "#1f2933", "#9aa5b1"
_COLOURS = ("#1f6fb2", "#a8550a", "#7048a8", "#287538", "#55616d")
_MARKERS = "osD^v"
_INCHES = (11.4, 4.4)
_TEXT = 17  # points, as are the distances between labels
_LOG_FROM = 30  # times, between the least and the most


def save(plot: Plot, path: Path) -> None:
    draw(plot).savefig(path, dpi=150, metadata={"Software": None, "Comment": fingerprint(plot)})


def draw(plot: Plot) -> Figure:
    figure = Figure(figsize=_INCHES, layout=ConstrainedLayoutEngine(wspace=0.08))
    for place, panel in enumerate(plot, 1):
        axes = figure.add_subplot(1, len(plot), place)
        axes.set_title(panel.title, loc="left", fontsize=_TEXT, color=_INK, pad=12)
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=_TEXT - 2, colors=_INK)
        if isinstance(panel, Lines):
            _lines(figure, axes, panel)
        else:
            _bars(axes, panel)
    return figure


def _bars(axes: Axes, panel: Bars) -> None:
    colours = [_COLOURS[0] if each in panel.subject else _GREY for each in panel.values]
    values = list(panel.values.values())
    bars = axes.barh(list(panel.values), values, height=0.6, color=colours)
    axes.bar_label(bars, [f"{each:,}" for each in values], padding=6, fontsize=_TEXT, color=_INK)
    axes.set_xlim(0, 1.3 * max(values) or 1)
    axes.set_ylim(len(values) - 0.4, -0.6)
    axes.set_xticks([])
    axes.spines["bottom"].set_visible(False)
    axes.tick_params(labelsize=_TEXT, length=0, pad=8)


def _lines(figure: Figure, axes: Axes, panel: Lines) -> None:
    lines = {
        name: {int(case.replace(",", "")): value for case, value in row.items()}
        for name, row in panel.rows.items()
    }
    for place, points in enumerate(lines.values()):
        # The subject is thick, pale and underneath, so that lines which coincide can all be seen.
        width, size, style, alpha = (2.5, 7, "--", 1.0) if place else (8, 16, "-", 0.5)
        [line] = axes.plot(list(points), list(points.values()), style, color=_COLOURS[place])
        line.set(linewidth=width, marker=_MARKERS[place], markersize=size, alpha=alpha)
    values = [value for points in lines.values() for value in points.values()]
    axes.set_xscale("log")
    axes.set_xlabel(f"{panel.across} (log scale)", fontsize=_TEXT - 2, color=_INK)
    if max(values) > _LOG_FROM * min(values):
        axes.set_yscale("log")
        axes.set_ylabel("log scale", fontsize=_TEXT - 2, color=_INK)
        axes.set_ylim(min(values) / 8, max(values) * 3)
    else:
        axes.set_ylim(0, max(values) * 1.25)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
        axis.set_minor_locator(NullLocator())
    axes.grid(axis="y", alpha=0.3)
    figure.draw_without_rendering()  # The axes' height is needed to keep the labels apart.
    _label(figure, axes, lines)


def _label(figure: Figure, axes: Axes, lines: dict[str, Points]) -> None:
    """Each line is named at its end: to the right, or above or below if it stops early."""
    last = max(size for points in lines.values() for size in points)
    heights = {
        name: axes.transData.transform((last, points[last]))[1] * 72 / figure.dpi
        for name, points in lines.items()
        if last in points
    }
    moved = _moved_apart(heights)
    for place, (name, points) in enumerate(lines.items()):
        size, value = max(points.items())
        if name in moved:
            offset, side = (18.0, moved[name]), "left"
        else:
            is_lowest = value <= min(each.get(size, value) for each in lines.values())
            offset, side = (-18.0, -26.0 if is_lowest else 30.0), "right"
        axes.annotate(
            f"{name}: {value:,}",
            (size, value),
            offset,
            textcoords="offset points",
            ha=side,
            va="center",
            fontsize=_TEXT,
            fontweight="normal" if place else "bold",
            color=_COLOURS[place],
            arrowprops={
                "arrowstyle": "-",
                "color": _COLOURS[place],
                "relpos": (side == "right", 0.5),
            },
        )


def _moved_apart(heights: dict[str, float]) -> dict[str, float]:
    """How far to move each label. Of two that are too close, one goes up and the other down."""
    up, down, floor, ceiling = {}, {}, float("-inf"), float("inf")
    order = sorted(heights, key=lambda name: heights[name])
    for low, high in zip(order, reversed(order), strict=True):
        up[low] = floor = max(heights[low], floor + 1.4 * _TEXT)
        down[high] = ceiling = min(heights[high], ceiling - 1.4 * _TEXT)
    return {name: (up[name] + down[name]) / 2 - heights[name] for name in order}
