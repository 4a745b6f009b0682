"""The slides and docs/costs.md agree with the stored run of `./lab bench`."""

import importlib
import json
import re
from itertools import combinations

import pytest

from autograder.bench import peers, report
from autograder.bench.command import EXPERIMENTS
from autograder.bench.findings import Findings
from autograder.errors import UsageError
from autograder.paths import ROOT
from autograder.system import extras
from benchmarks.figures import tables
from benchmarks.figures.claims import claims_about
from benchmarks.figures.plots import Lines, fingerprint, plots_of
from benchmarks.figures.stored import StoredRun

REMEDY = "Run `benchmarks/run figures`."


@pytest.fixture
def run():
    return StoredRun.load()


@pytest.fixture
def with_matplotlib(monkeypatch, tmp_path):
    """Imports a module that needs it."""
    extras.make_importable("plots")
    monkeypatch.setenv("MPLCONFIGDIR", str(tmp_path))
    return importlib.import_module


def stale_plots(run):
    return [
        path
        for path, plot in plots_of(run).items()
        if fingerprint(plot).encode() not in (ROOT / path).read_bytes()
    ]


def test_the_tables_are_those_of_the_run(run):
    page = tables.PAGE.read_text()
    assert tables.filled_in(page, run) == page, REMEDY


def test_every_plot_is_drawn_from_the_run(run):
    assert stale_plots(run) == [], REMEDY
    assert {str(e.relative_to(ROOT)) for e in ROOT.glob("slides/plots/*")} < set(plots_of(run))


def test_the_run_bears_out_what_is_said_of_it(run):
    for claim in claims_about(run):
        [page] = ROOT.glob(claim.page)
        assert claim.words in " ".join(page.read_text().split()), claim
        assert claim.holds, claim


def test_each_slide_with_a_plot_has_a_claim(run):
    claims = claims_about(run)
    for deck in sorted(ROOT.glob("slides/[0-9]*.md"))[1:]:
        for slide in deck.read_text().split("\n---\n"):
            if "](plots/" in slide:
                words = " ".join(slide.split())
                assert any(deck.match(e.page) and e.words in words for e in claims), slide


def test_one_changed_figure_shows_in_the_table_the_plot_and_the_words(run):
    run.row("idle", "cpu", "signals")["10,000"] = 4321
    assert re.search(r"\| signals \|.*\| 4,321 \|", tables.filled_in(tables.PAGE.read_text(), run))
    assert stale_plots(run) == ["slides/plots/07-idle.png"]
    assert [each.words for each in claims_about(run) if not each.holds] == ["signals are flat too"]


def test_a_run_that_lacks_a_figure_is_refused(run):
    del run.rows("busy", "calls")["io_uring"]
    with pytest.raises(UsageError, match="no calls of io_uring in experiment 'busy'"):
        plots_of(run)


def test_the_run_has_only_what_the_experiments_measure(run):
    measured = {(e.name, each.id) for e in EXPERIMENTS for each in e.measures}
    assert {(name, each) for name, found in run.medians.items() for each in found} <= measured


def timers_found():
    findings = Findings(peers.PEERS, servers=["this loop", "libuv"])
    findings.samples = {
        (peers.FEW_TIMERS, "this loop", "arm"): [1000, 1234.4, 9000],
        (peers.FEW_TIMERS, "libuv", "arm"): [50, 61.72, 450],
    }
    return findings


def test_a_new_run_is_stored_as_its_medians(tmp_path):
    printed = json.dumps([report.as_data(timers_found(), "reference", quick=False)])
    StoredRun.from_bench(json.loads(printed)).save(tmp_path / "run.json")
    assert StoredRun.load(tmp_path / "run.json").rows("peers", "timers_few_equal") == {
        "this loop": {"arm": 1234},
        "libuv": {"arm": 61.7},
        "Ratio": {"arm": 20},
        "Ratio to libuv": {"arm": 20},
    }


def test_one_experiment_can_be_measured_again_and_the_run_says_where():
    stored = StoredRun("here", {"idle": {"cpu": {}}, "busy": {"cpu": {}}})
    newer = {"busy": {"calls": {}}}
    merged = stored.with_figures_of(StoredRun("here", newer))
    assert merged.medians == {"idle": {"cpu": {}}, "busy": {"calls": {}}}
    assert merged.elsewhere == {}
    moved = stored.with_figures_of(StoredRun("there", newer))
    assert (moved.machine, moved.elsewhere) == ("here", {"busy": "there"})
    assert moved.with_figures_of(StoredRun("here", newer)) == merged


def test_a_ratio_is_bold_only_if_it_misses_its_own_aim():
    rows = {
        "Ratio": {"arm": 2, "fire": 3, "geometric mean": 1.5},
        "Ratio to libuv": {"arm": 0.8, "fire": 1.2, "geometric mean": 1.3},
    }
    pool = {"Ratio": {"1 core": 0.99, "2 cores": 0.98}}
    run = StoredRun("", {"peers": {"timers_few_equal": rows, "pool_many": pool}})
    table = tables._of_peers(run, ["timers_few_equal", "pool_many"])
    assert re.findall(r"\*\*(.*?)\*\*", table) == ["1.2", "1.5", "0.98"]


def gap(axes, label, point):
    """In points, from a place in the data to the nearest edge of a label."""
    x, y = axes.transData.transform(point)
    box = text_box(label)
    return max(box.x0 - x, x - box.x1, box.y0 - y, y - box.y1) * 72 / axes.figure.dpi


def text_box(label):
    """Without the line that leads to it."""
    return importlib.import_module("matplotlib.text").Text.get_window_extent(label)


@pytest.mark.deep
def test_each_label_of_a_slide_is_by_its_value_and_clear_of_the_others(run, with_matplotlib):
    for path, plot in plots_of(run).items():
        figure = with_matplotlib("benchmarks.figures.drawing").draw(plot)
        figure.draw_without_rendering()
        for axes, panel in zip(figure.axes, plot, strict=True):
            if isinstance(panel, Lines):
                ends = [line.get_xydata()[-1] for line in axes.lines]
                assert [each.get_text().split(":")[0] for each in axes.texts] == list(panel.rows)
            else:
                ends = [(value, place) for place, value in enumerate(panel.values.values())]
            for label, end in zip(axes.texts, ends, strict=True):
                assert gap(axes, label, end) < 30, (path, label)
                assert figure.bbox.count_contains(text_box(label).corners()) == 4, (path, label)
            for one, other in combinations(axes.texts, 2):
                assert not text_box(one).overlaps(text_box(other)), (path, one, other)


@pytest.mark.deep
def test_a_long_whisker_does_not_carry_a_label_away_from_its_bar(with_matplotlib):
    figure = with_matplotlib("autograder.bench.plot")._together(timers_found())
    figure.draw_without_rendering()
    [axes] = figure.axes
    for label, bar in zip(axes.texts, axes.patches, strict=True):
        assert gap(axes, label, (bar.get_center()[0], bar.get_height())) < 5
