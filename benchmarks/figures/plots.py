"""What each plot shows: only the servers that its slide discusses. `drawing` makes the pictures."""

from dataclasses import dataclass
from pathlib import Path

from autograder.model.digests import digest
from benchmarks.figures.stored import Row, StoredRun

_CPU = "CPU for one echo (µs)"
_NAMES = {"epoll LT": "epoll"}  # Only deck 06 compares it with edge triggering.


@dataclass(frozen=True)
class Lines:
    """The first line is the slide's subject."""

    title: str
    across: str
    rows: dict[str, Row]  # by label; each case is a number of connections


@dataclass(frozen=True)
class Bars:
    title: str
    values: dict[str, float]  # by label
    subject: tuple[str, ...]  # the labels of the bars that are coloured


type Plot = list[Lines | Bars]  # its panels, from left to right


def fingerprint(plot: Plot) -> str:
    """It is kept in the picture, so that a test can tell whether the picture is out of date."""
    return digest({"drawing": Path(__file__).with_name("drawing.py").read_bytes()}, repr(plot))


def plots_of(run: StoredRun) -> dict[str, Plot]:
    """By path in the repository."""

    def lines(experiment: str, *servers: str) -> Plot:
        rows = {_NAMES.get(each, each): run.row(experiment, "cpu", each) for each in servers}
        return [Lines(_CPU, f"{experiment} connections", rows)]

    def bars(title: str, experiment: str, measure: str, case: str, *servers: str) -> Bars:
        """The last server is the subject."""
        values = {_NAMES.get(e, e): run.at(experiment, measure, e, case) for e in servers}
        return Bars(title, values, (list(values)[-1],))

    def triggers(title: str, measure: str, case: str) -> Bars:
        level, edge = (run.at("triggers", measure, e, case) for e in ("epoll LT", "epoll ET"))
        return Bars(title, {"level": level, "edge": edge}, ("edge",))

    overview = lines("idle", "epoll LT", "poll", "select", "nonblocking", "thread")
    memory = {
        _NAMES.get(each, each): run.at("memory", "written", each)
        for each in ("process", "thread", "epoll LT")
    }
    poll = {
        "all are busy": run.row("busy", "cpu", "poll"),
        "one is busy": run.row("idle", "cpu", "poll"),
    }
    timers = {
        f"{step} a timer": run.at("peers", "timers_few_equal", "this loop", step)
        for step in ("arm", "cancel", "fire")
    }
    echo = {"one echo": round(1000 * run.at("peers", "cpu", "this loop", "100 busy"))}
    so_far = ("process", "thread", "nonblocking")
    polls, rings = ("poll", "epoll LT"), ("epoll LT", "io_uring")
    files, caches = ("on the loop", "in the pool"), ("direct", "coalesced")
    gateways, beating = ("Node ws", "this gateway"), "with one every 55 s"
    styles = ("thread", "Asio", "callbacks", "coroutines")
    slides: dict[str, Plot] = {
        "1-idle-cpu": overview,
        "01-memory": [Bars("Memory for one idle connection (KiB)", memory, ("process", "thread"))],
        "02-waiting": [bars("CPU while nobody sends (% of a core)", "waiting", "cpu", "", *so_far)],
        "02-idle": lines("idle", "nonblocking", "thread"),
        "03-idle": lines("idle", "select", "nonblocking"),
        "04-idle": lines("idle", "poll", "select"),
        "04-busy": [Lines("The poll server's CPU for one echo (µs)", "connections", poll)],
        "05-idle": lines("idle", "epoll LT", "poll"),
        "05-loads": [
            bars(
                f"1,000 idle, and one busy:\n{_CPU}",
                "idle",
                "cpu",
                "1,000",
                *polls,
            ),
            bars(f"500, all busy:\n{_CPU}", "busy", "cpu", "500", *polls),
        ],
        "05-busy": lines("busy", "epoll LT", "poll"),
        "06-calls": [
            triggers("8 MiB, read slowly:\nepoll_ctl calls", "epoll_ctl", "8 MiB, read slowly"),
            triggers("One echo of 64 bytes:\nall system calls", "calls", "64 bytes"),
        ],
        "07-idle": lines("idle", "signals", "epoll LT", "poll"),
        "08-busy": [
            bars("System calls for one echo", "busy", "calls", "500", *rings),
            bars(_CPU, "busy", "cpu", "500", *rings),
        ],
        "08-multishot": [
            bars(
                "Memory for an idle\nconnection (KiB)", "memory", "written", "", *rings, "multishot"
            ),
            bars(f"500, all busy:\n{_CPU}", "busy", "cpu", "500", *rings, "multishot"),
        ],
        "09-timers": [Bars("CPU for one operation (ns)", timers | echo, tuple(timers))],
        "10-echo": [bars(_CPU, "peers", "cpu", "100 busy", "Node", "libuv", "this loop")],
        "11-files": [
            bars("Median wait (ms)", "files", "median", "100", *files),
            bars("99th percentile (ms)", "files", "p99", "100", *files),
        ],
        "12-stampede": [
            bars("Queries to the database", "stampede", "queries", "1,000", *caches),
            bars("Median wait (ms)", "stampede", "median", "1,000", *caches),
        ],
        "13-idle": [
            bars("CPU, with heartbeats\n(% of a core)", "gateway", "idle", beating, *gateways),
            bars("Memory for each\nWebSocket (bytes)", "gateway", "memory", "", *gateways),
        ],
        "13-broadcast": [
            Bars("CPU for one broadcast (ms)", run.broadcast_times(), ("bare: one submission",))
        ],
        "15-costs": [
            bars(f"100, all busy:\n{_CPU}", "coroutines", "cpu", "100 busy", *styles),
            bars("Memory for an idle\nconnection (bytes)", "coroutines", "memory", "", *styles),
        ],
    }
    return {"docs/idle.png": overview} | {f"slides/plots/{n}.png": p for n, p in slides.items()}
