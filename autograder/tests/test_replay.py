"""`./lab trace` shows what the loop or the server really did."""

import json
import re

import pytest
from bs4 import BeautifulSoup

from autograder.course.labs import find_lab
from autograder.order import corpus, script
from autograder.paths import ROOT
from autograder.rig.driver import Driver
from autograder.tests.workspace import needing, run_client, solved
from autograder.viewer import loop

LOOP = "labs/10_event_loop/event_loop.cc"


def traced(workspace, tmp_path, *arguments, status=0):
    done = workspace.lab("trace", *arguments, "--out", tmp_path / "page.html")
    assert done.returncode == status and "Traceback" not in done.stderr, done.stderr
    return BeautifulSoup((tmp_path / "page.html").read_text(), "html.parser")


def pressing(chromium, tmp_path, *keys):
    """What a browser shows of the latest page, after each key."""
    page = tmp_path / "page.html"
    return json.loads(run_client("browser", "step_through.js", chromium, page, *keys))


def sayings(page):
    return [step["data-says"] for step in page.select("[data-step]")]


@pytest.mark.deep
def test_every_recorded_scenario_replays_to_nodes_order_with_nothing_left(workspace):
    driver = Driver(workspace.build("//reference/10_event_loop:driver"))
    recorded = corpus.recorded()
    run = driver.run(["epoll", 10_000, "events"], 30, "".join(f"{e.script}\n" for e in recorded))
    events, replayed = [], iter(recorded)
    for line in run.results:
        if line.startswith("@"):
            events.append(line[1:])
            continue
        scenario = next(replayed)
        replay, events = loop.Replay(scenario.script, events), []
        replay.end("")
        assert tuple(replay.ids) == scenario.trace, scenario.name
        assert not any(replay.steps[-1].queues.values()), scenario.name
        assert not [step for step in replay.steps if "has been cleared" in step.says], scenario.name
        assert not [row for row in replay.rows if row.out_of_turn], scenario.name
        lines = list(loop.listing(scenario.script.ops))
        assert len(lines) == scenario.script.size
        assert script.parse("\n".join(lines)) == scenario.script
    assert next(replayed, None) is None


@pytest.mark.deep
def test_an_interval_is_back_among_the_timers_before_its_ticks(workspace, tmp_path):
    page = traced(workspace, tmp_path, "--reference", "(interval i 5 2 (busy 2) (tick t))")
    assert sayings(page)[1:9] == [
        "The main script adds i at 5 ms to Timers.",
        "The main script ends, and calls run().",
        "Iteration 1: the loop polls with a timeout of 5 ms. It slept for 5 ms.",
        "The loop calls interval i, in the timers phase.",
        "Interval i is busy for 2 ms.",
        "Interval i adds t to Ticks.",
        "Interval i returns, and is due again at 10 ms.",
        "The loop calls tick t, as it drains the ticks and microtasks.",
    ]
    assert "not recorded" in page.text


def test_the_phases_are_in_the_order_of_the_handouts_loop():
    handout = (ROOT / find_lab("10").package() / "README.md").read_text()
    body = handout.partition("\nwhile alive")[2].partition("```")[0]
    names = re.findall(r"^    (\w+(?:, \w+)?)  ", body, re.MULTILINE)
    assert tuple(", ".join(names).split(", ")) == loop.PHASES


@pytest.mark.parametrize(
    ("scenario", "events", "phase"),
    [
        ("(tick a)", "do 0 0, call 0 0", "out of turn: before run()"),
        ("(immediate a)", "do 0 0, run 0 0, call 0 0", "out of turn: before the first poll"),
        ("(timeout a 1) (busy 1)", "do 0 0, do 0 1, run 1 0, call 1 0", "timers"),
        (
            "(tick a (tick b))",
            "do 0 0, run 0 0, call 0 0, do 0 1, call 0 1",
            "out of turn: inside tick a",
        ),
        (
            "(timeout a 1) (immediate b)",
            "do 0 0, do 0 1, run 0 0, poll 0 1, polled 1 0, call 1 0, back 1 0, call 1 1",
            "out of turn: after the timers phase, with no poll between",
        ),
    ],
)
def test_a_callback_is_not_given_a_phase_that_the_loop_cannot_be_in(scenario, events, phase):
    assert loop.Replay(script.parse(scenario), events.split(", ")).rows[-1].phase == phase


def test_a_poll_that_never_returns_is_not_said_to_have_slept():
    replay = loop.Replay(script.parse("(immediate a)"), ["do 0 0", "run 0 0", "poll 0 -1"])
    assert replay.steps[-1].says.endswith("polls with no timeout. It did not return.")


@pytest.mark.deep
def test_a_scenario_by_file_and_one_that_is_too_long_to_show(workspace, tmp_path):
    (tmp_path / "mine.txt").write_bytes(b"\xef\xbb\xbf(interval a 1\r\n 5000)\r\n")
    page = traced(workspace, tmp_path, "10", "--reference", tmp_path / "mine.txt", status=1)
    assert "stopped after 300 ids" in sayings(page)[-1]


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["12"], "labs 01 to 08, and the loop of lab 10"),
        (["01", "fibre"], "models are: iterative, thread, process"),
        (["(tick"], "is never closed"),
        (["10", "absent"], "there is no such file"),
        (["10", "(tick", "a)"], "Quote a scenario"),
        (["(log a)" * 501], "at most 500 ops"),
        (["--out", "LICENSE"], "is not a page that this command made"),
    ],
)
def test_wrong_usage(workspace, arguments, says):
    done = workspace.lab("trace", *arguments)
    assert done.returncode == 2 and says in done.stderr, done.stderr


@pytest.mark.parametrize("lab", ["01", pytest.param("10", marks=pytest.mark.deep)])
def test_a_starter_gets_a_page_that_names_the_task(workspace, tmp_path, lab):
    page = traced(workspace, tmp_path, lab, status=1)
    assert "is not written yet" in page.select_one(".fault").text


@pytest.mark.parametrize(
    ("words", "sleeps_in", "lanes"),
    [
        ("01 iterative", "recv", 1),
        ("05", "epoll_wait", 1),
        *(
            pytest.param(*each, marks=pytest.mark.deep)
            for each in (
                ("01 thread", "recv", 3),
                ("01 process", "recv", 3),
                ("02", None, 1),
                ("03", "select", 1),
                ("04", "poll", 1),
                ("06", "epoll_wait", 1),
                ("07", "sigtimedwait", 1),
                ("08", "io_uring_enter", 1),
            )
        ),
    ],
)
def test_a_servers_timeline(workspace, tmp_path, words, sleeps_in, lanes):
    needing(find_lab(words[:2]))
    page = traced(workspace, tmp_path, *words.split(), "--reference")
    said = sayings(page)
    clients, *threads = (each.text for each in page.select("th"))
    others = [f"{words.split()[-1].title()} {number}" for number in range(2, lanes + 1)]
    assert (clients, threads) == ("The clients", ["Main thread", *others])
    for row in page.select("tbody tr"):
        [lane] = [i for i, cell in enumerate(row.select("td")) if cell.select(".chip")]
        assert row["data-says"].startswith(threads[lane - 1] if lane else ("A ", "B "))
    woken = [each for each in said if "wakes, because A sends" in each]
    assert [each.split(": ")[1][: len(sleeps_in)] for each in woken] == [sleeps_in] * bool(
        sleeps_in
    )
    assert bool(page.select("td.asleep")) == bool(sleeps_in)
    copied = [each.split("copies ")[1].split()[0] for each in said if "out of the kernel" in each]
    assert sum(int(each.replace(",", "")) for each in copied) == (0 if words == "08" else 20_064)
    [answered] = [i for i, each in enumerate(said) if each.startswith("B has 64 bytes back.")]
    assert ("the kernel did" in said[answered]) == (words == "08")
    assert (answered > said.index("A closes.")) == (words == "01 iterative")


@pytest.mark.deep
def test_the_keys_step_through_a_loop_to_its_first_difference(workspace, tmp_path, chromium):
    files = solved("10")
    wrong = files[LOOP].replace(b"microtasks_.push_back(", b"ticks_.push_back(")
    with workspace.changed(files | {LOOP: wrong}):
        traced(workspace, tmp_path, "--on-reference", "ticks_before_microtasks")
    keys = ["ArrowRight", "#next", "d", "End", "ArrowRight", "ArrowLeft", "Home", "#difference"]
    one, two, differing, end, still, back, home, again = pressing(chromium, tmp_path, *keys)
    assert (one["micro"], one["tick"], one["marked"]) == (["micro"], [], ["(micro micro)"])
    assert (two["tick"], two["phase"], two["output"]) == (["tick"], ["main script"], [])
    assert (differing["output"], differing["differs"]) == (["micro"], ["micro", "tick"])
    assert (end["output"], end["node"]) == (["micro", "tick"], ["tick", "micro"])
    assert (end["count"], back["count"], home["count"]) == tuple(
        f"Step {n} of 7" for n in (7, 6, 1)
    )
    assert (still, again) == (end, differing)


@pytest.mark.deep
def test_the_keys_step_through_a_timeline(workspace, tmp_path, chromium):
    traced(workspace, tmp_path, "05", "--reference")
    keys = ["Home", "ArrowRight", "ArrowRight"]
    seen = pressing(chromium, tmp_path, *keys)
    assert [each["marked"] for each in seen] == [
        ["asleep in epoll_wait"],
        ["A connects"],
        ["wakes: epoll_wait → 1 ready"],
    ]
    assert seen[-1]["says"] == "Main thread wakes, because A connects: epoll_wait → 1 ready."


@pytest.mark.deep
def test_each_id_has_its_iteration_phase_and_queue_and_each_poll_its_sleep(
    workspace, tmp_path, chromium
):
    traced(workspace, tmp_path, "--reference", "every_phase")
    start, timer, end = pressing(chromium, tmp_path, "Home", "#row9", "End")
    assert " ".join(start["phases"]) == "pending idle prepare poll pending check close timers"
    assert (start["iteration"], start["rows"]) == ("Each iteration", [])
    assert (timer["iteration"], timer["phase"]) == ("Iteration 2, at 5 ms", ["timers"])
    assert [row[:4] for row in end["rows"]] == [
        ["before", "main script", "none", "9"],
        ["before", "drain after main script", "Ticks", "6"],
        ["before", "drain after main script", "Microtasks", "4"],
        ["before", "drain after main script", "Ticks", "5"],
        ["1", "poll", "did not sleep: 1 pipe was ready"],
        ["1", "poll", "Ready pipes", "7"],
        ["1", "close", "Closing", "8"],
        ["2", "poll", "slept for 5 ms"],
        ["2", "timers", "Timers", "1"],
        ["2", "drain after timers", "Ticks", "2"],
        ["3", "poll", "did not sleep: the timeout was 0"],
        ["3", "check", "Immediates", "3"],
    ]


@pytest.mark.deep
def test_every_step_is_legible_in_wide_and_narrow_windows(workspace, tmp_path, chromium):
    files = solved("10")
    wrong = files[LOOP].replace(b"microtasks_.push_back(", b"ticks_.push_back(")
    with workspace.changed(files | {LOOP: wrong}):
        traced(workspace, tmp_path, "--on-reference", "every_phase")
    pages = [(tmp_path / "page.html").rename(tmp_path / "differing.html")]
    for name, status, *arguments in (
        ("long", 0, "--reference", f"(interval {'w' * 30} 1000 20 (tick t))"),
        ("threads", 0, "01", "thread", "--reference"),
        ("failed", 1, "01"),
    ):
        traced(workspace, tmp_path, *arguments, status=status)
        pages.append((tmp_path / "page.html").rename(tmp_path / f"{name}.html"))
    assert run_client("browser", "inspect_trace.js", chromium, *pages) == ""


@pytest.mark.deep
def test_the_inspection_finds_each_kind_of_fault(workspace, tmp_path, chromium):
    page = traced(workspace, tmp_path, "01", "thread", "--reference")
    styles = {
        "dim": ".later { opacity: 0.45 }",
        "loose": "thead th { position: static }",
        "wide": "nav { min-width: 500px }",
    }
    for name, style in styles.items():
        (tmp_path / name).with_suffix(".html").write_text(f"{page}<style>{style}</style>")
    pages = [tmp_path / f"{name}.html" for name in styles]
    found = run_client("browser", "inspect_trace.js", chromium, *pages).splitlines()
    assert [line for line in found if " at 360 px" in line] == [
        "dim.html at 360 px: text is faint",
        "loose.html at 360 px: its lane's heading is out of view",
        "wide.html at 360 px: the page scrolls sideways",
    ]


@pytest.mark.deep
def test_what_a_server_prints_stays_text(workspace, tmp_path):
    files, name = solved("01"), "labs/01_blocking/echo.cc"
    dying = b"""
        #include <cstdio>
        #include <cstdlib>
        const int last = (std::fputs("<script>\\x1b[2J", stderr), std::exit(1), 0);
    """
    with workspace.changed(files | {name: files[name] + dying}):
        page = traced(workspace, tmp_path, "01", status=1)
    assert "<script>\\x1b[2J" in page.select_one(".fault").text
    assert len(page.select("script")) == 1
