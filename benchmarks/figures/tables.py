"""The generated parts of docs/costs.md, each from `<!-- figures: NAME -->` to `<!-- end -->`."""

import re
from collections.abc import Iterable, Mapping, Sequence

from autograder.bench.command import EXPERIMENTS
from autograder.bench.coroutines import ASIO, CALLBACKS, OURS
from autograder.bench.peers import CACHED, TIMER_STEPS
from autograder.errors import UsageError
from autograder.paths import ROOT
from benchmarks.figures.stored import RATIO, TO_LIBUV, StoredRun

PAGE = ROOT / "docs/costs.md"

_PART = re.compile(r"(<!-- figures: (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)
_HEADINGS = {(e.name, each.id): each.heading for e in EXPERIMENTS for each in e.measures}
_ECHOES = ("cpu", "cpu_streams", "cpu_watchers")
_PEERS = (*_ECHOES, "memory", "timers_few_equal", "timers_many_equal", "pool_one", "pool_many")
_PREPARED = ("timers_few", "timers_many")
_NOISE = 1.05  # how far a ratio of experiment 8 may be over its aim
_GATEWAY_AIMS = {"memory": 0.1, "echo": 0.5, "broadcast": 0.5, "idle": float("inf")}


def filled_in(page: str, run: StoredRun) -> str:
    parts = _parts(run)
    if sorted(found[2] for found in _PART.finditer(page)) != sorted(parts):
        raise UsageError(f"{PAGE.name} must have each of these parts once: {', '.join(parts)}.")
    return _PART.sub(lambda found: f"{found[1]}\n{parts[found[2]]}\n\n{found[3]}", page)


def _parts(run: StoredRun) -> dict[str, str]:
    memory = ["written", "page_tables", "address_space", "threads"]
    triggers = ["wake_ups", "epoll_wait", "epoll_ctl", "calls"]
    return {
        "machine": _machines(run),
        "idle-cpu": _by_case(run, "idle", "cpu"),
        "idle-latency": _by_measure(run, "idle", ["calls", "median", "p99"], "10,000"),
        "busy-cpu": _by_case(run, "busy", "cpu"),
        "busy-calls": _by_measure(run, "busy", ["calls"], "500"),
        "memory": _by_measure(run, "memory", memory, "each"),
        "triggers": _by_server(run, "triggers", triggers, {}),
        "files": _by_measure(run, "files", ["median", "p99"], "100"),
        "stampede": _by_measure(run, "stampede", ["queries", "median", "p99"], "1,000"),
        "peers": _of_peers(run, _PEERS),
        "peers-prepared": _of_peers(run, _PREPARED),
        "gateway": _by_server(run, "gateway", list(_GATEWAY_AIMS), _GATEWAY_AIMS),
        "broadcast": _broadcast(run),
        "coroutines": _of_coroutines(run),
    }


def _machines(run: StoredRun) -> str:
    others = [
        f"Experiment {each.number} was measured separately, on {run.elsewhere[each.name]}.\n"
        "So do not compare its times with those of the other experiments."
        for each in EXPERIMENTS
        if each.name in run.elsewhere
    ]
    return "\n".join([f"The run was made on {run.machine}.", *others])


def _of_coroutines(run: StoredRun) -> str:
    """Its CPU time has two aims, so it has two ratios that may be bold."""
    servers = [OURS, CALLBACKS, ASIO, "thread"]
    aims = {f"{RATIO} to {CALLBACKS}": 1.05, f"{RATIO} to {ASIO}": 1.0}
    limits: dict[str, dict[str, float]] = {"cpu": aims, "memory": {OURS: 1023}}
    cells = []
    for measure, limit in limits.items():
        for case in run.row("coroutines", measure, OURS):
            values = {e: run.at("coroutines", measure, e, case) for e in (*servers, *aims)}
            texts = (
                f"**{_cell(value)}**" if value > limit.get(name, value) else _cell(value)
                for name, value in values.items()
            )
            cells.append([f"{_HEADINGS['coroutines', measure]}: {case}", *texts])
    return _table(["Measure", *servers, *aims], cells)


def _broadcast(run: StoredRun) -> str:
    times = run.broadcast_times()
    cells = [[name, _cell(ms), f"{ms / times['Node ws']:.2f}"] for name, ms in times.items()]
    return _table(["Server", _HEADINGS["gateway", "broadcast"], "Divided by `ws`'s"], cells)


def _by_case(run: StoredRun, experiment: str, measure: str) -> str:
    """A row for each server, and a column for each case."""
    rows = run.rows(experiment, measure)
    cases = _keys(rows.values())
    cells = [[server, *(_cell(row.get(case)) for case in cases)] for server, row in rows.items()]
    return _table(["Server", *cases], cells)


def _by_measure(run: StoredRun, experiment: str, measures: Sequence[str], case: str) -> str:
    """A row for each server that has that case, and a column for each measure."""
    columns = [run.rows(experiment, each) for each in measures]
    cells = [
        [server, *(_cell(column.get(server, {}).get(case)) for column in columns)]
        for server in _keys(reversed(columns))
    ]
    headings = [_HEADINGS[experiment, each] for each in measures]
    return _table(["Server", *headings], [row for row in cells if any(row[1:])])


def _of_peers(run: StoredRun, measures: Sequence[str]) -> str:
    exceptions = {("pool_many", "2 cores"): (RATIO, 0.9 * _NOISE)} | {
        (measure, step): (TO_LIBUV, _NOISE)
        for measure in measures
        for step in (*TIMER_STEPS, CACHED)
    }
    return _by_server(run, "peers", measures, dict.fromkeys(measures, _NOISE), exceptions)


def _by_server(
    run: StoredRun,
    experiment: str,
    measures: Sequence[str],
    aims: Mapping[str, float],
    exceptions: Mapping[tuple[str, str], tuple[str, float]] | None = None,
) -> str:
    """A row for each measure and case, and a column for each server. A missed aim is bold.

    An aim is a limit on RATIO. An exception gives one case a ratio and a limit of its own.
    """
    servers = _keys(run.rows(experiment, each) for each in measures)
    cells = []
    for measure in measures:
        rows = run.rows(experiment, measure)
        for case in _keys(rows.values()):
            values = {server: rows.get(server, {}).get(case) for server in servers}
            texts = {server: _cell(value) for server, value in values.items()}
            column, aim = (exceptions or {}).get((measure, case), (RATIO, aims.get(measure, 0)))
            if (ratio := values.get(column)) and ratio > aim:
                texts[column] = f"**{texts[column]}**"
            cells.append([f"{_HEADINGS[experiment, measure]}: {case}", *texts.values()])
    return _table(["Measure", *servers], cells)


def _keys(mappings: Iterable[Mapping[str, object]]) -> list[str]:
    return list(dict.fromkeys(key for mapping in mappings for key in mapping))


def _cell(value: float | None) -> str:
    return "" if value is None else f"{value:,}"


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    first, *rest = (f"| {' | '.join(cells)} |" for cells in (headings, *rows))
    return "\n".join([first, "|---|" + "--:|" * len(headings[1:]), *rest])
