"""`./lab bench` runs, counts rightly, and checks the work that it times. No speed is judged."""

import json
import re
from dataclasses import replace

import pytest

from autograder.bench import report
from autograder.bench.command import EXPERIMENTS
from autograder.bench.findings import Experiment, Findings, Measure
from autograder.bench.programs import Broken, Unwritten
from autograder.bench.running import Run
from autograder.build.bazel import Source
from autograder.course.labs import find_lab
from autograder.paths import ROOT
from autograder.tests.denying import denying
from autograder.tests.workspace import limited, needing, solved

TIME = Measure("time", "Time", "ns")
MADE_UP = Experiment(9, "made_up", "Which?", "So.", "size", (TIME,), print, compared="ours")
CONNECTION = "labs/02_nonblocking/connection.cc"


def bench(workspace, *arguments, status=0, **options):
    """One experiment's JSON, with its medians by measure, server and case; and its text."""
    done = workspace.lab("bench", "--quick", "--json", *arguments, **options)
    assert done.returncode == status and "Traceback" not in done.stderr, done.stderr
    [data] = json.loads(done.stdout)["experiments"]
    data["at"] = {(e["measure"], e["server"], e["case"]): e["median"] for e in data["figures"]}
    return data, " ".join(done.stderr.split())


def test_servers_take_turns_round_by_round_and_one_that_fails_drops_out():
    run, turns, ended = Run(MADE_UP, Source.STUDENT, 60, quick=False), [], []

    def trial(name):
        try:
            for number in run.repeats(4):
                if (name, number) == ("b", 1):
                    raise Broken("it broke.")
                turns.append(name)
                run.record(TIME, 1, number)
                yield
        finally:
            ended.append(name)

    def unwritten():
        raise Unwritten("not yet.")

    made = run.prepare({"a": lambda: "a", "b": lambda: "b", "c": lambda: "c", "d": unwritten})
    run.interleave(made, trial)
    assert "".join(turns) == "cbaaccaac"
    assert sorted(ended) == ["a", "b", "c"]
    assert run.findings.notes == {"b": "Failed: it broke.", "d": "not yet."}
    assert run.findings.broken == {"b"}


def test_out_of_time_there_are_still_two_rounds():
    run = Run(MADE_UP, Source.STUDENT, 1, quick=False)
    assert len(list(run.repeats(9))) == 9
    run.findings.seconds = 1
    assert len(list(run.repeats(9))) == 2


def test_table_has_medians_spreads_and_paired_ratios():
    findings = Findings(MADE_UP, servers=["ours", "near", "far"], notes={"far": "\x1b[2J"})
    # The machine's speed changes from round to round, and the ratio does not.
    findings.samples = {
        (TIME, "ours", 1000): [200, 400, 600],
        (TIME, "near", 1000): [100, 200, 300],
        (TIME, "far", 1000): [5000, 5000, 5000],
        (TIME, "far", 10): [0.25],
    }
    text = report.as_text(findings)
    rows = [re.split(r" *\| *", line)[1:-1] for line in text.splitlines() if line[:1] == "|"]
    assert [rows[0], *rows[2:]] == [
        ["", "10", "1,000"],
        ["ours", "-", "400 ±25%"],
        ["near", "-", "200 ±25%"],
        ["far", "0.250", "5,000"],
        ["÷ the best", "-", "2"],
    ]
    assert "\x1b" not in text


def test_a_baseline_has_a_ratio_even_where_it_is_not_the_best():
    findings = Findings(replace(MADE_UP, baselines=("far",)), servers=["ours", "near", "far"])
    findings.samples = {
        (TIME, "ours", 10): [1],
        (TIME, "near", 10): [1],
        (TIME, "ours", 1000): [200, 400],
        (TIME, "near", 1000): [100, 200],
        (TIME, "far", 1000): [800, 1600],
    }
    assert re.search(r"\|÷ far *\| *-\| *0.250\|", report.as_text(findings))
    data = json.loads(json.dumps(report.as_data(findings, "", quick=False)))
    assert [(e["baseline"], e["case"], e["median"]) for e in data["baseline_ratios"]] == [
        ("far", 1000, 0.25)
    ]
    assert [each["median"] for each in data["ratios"]] == [1, 2]


def test_the_help_names_every_experiment(workspace):
    said = " ".join(workspace.lab("bench", "--help").stdout.split())
    assert [each.name for each in EXPERIMENTS if each.name not in said] == []
    assert f"1 to {len(EXPERIMENTS)};" in said


def test_every_experiment_is_asked_for_by_a_handout():
    handouts = "".join(path.read_text() for path in ROOT.glob("labs/*/README.md"))
    assert set(re.findall(r"\./lab bench ([a-z]+)", handouts)) == {e.name for e in EXPERIMENTS}


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["99"], "They are: idle (1), busy (2)"),
        (["--seconds", "0"], "--seconds must be above 0"),
        (["--seconds", "nan"], "--seconds must be above 0"),
        (["--out", "lab/below"], "Not a directory"),
    ],
)
def test_wrong_usage(workspace, arguments, says):
    done = workspace.lab("bench", *arguments)
    assert (done.returncode, done.stdout) == (2, "") and says in done.stderr


@pytest.mark.rotated
def test_with_no_lab_begun_it_says_so(workspace):
    data, text = bench(workspace, "triggers", status=3)
    assert data["notes"] == {"epoll LT": "lab 05 is not begun.", "epoll ET": "lab 06 is not begun."}
    assert "nothing to measure yet. Try --reference" in text
    assert bench(workspace, "peers", status=3)[0]["notes"] == {"this loop": "lab 10 is not begun."}


@pytest.mark.deep
@pytest.mark.rotated
def test_a_loop_with_no_pool_yet_is_measured_in_the_rest(workspace):
    with workspace.changed(solved("02", "03", "04", "05", "09", "10")):
        data, _ = bench(workspace, "peers")
    ours = {measure for measure, server, _ in data["at"] if server == "this loop"}
    timers = {"timers_few", "timers_many", "timers_few_equal", "timers_many_equal"}
    assert ours == {"cpu", "cpu_streams", "cpu_watchers", "memory", *timers}
    assert data["notes"] == {"this loop": "lab 11 is not begun."}


@pytest.mark.deep
def test_a_server_that_dies_of_being_traced_is_reported(workspace):
    files, name = solved("02", "03", "05"), "labs/05_epoll_lt/epoll_set.cc"
    with workspace.changed(files | {name: files[name].replace(b"errno != EINTR", b"true")}):
        data, _ = bench(workspace, "triggers", status=1)
    assert "Interrupted system call" in data["notes"]["epoll LT"]


@pytest.mark.rotated
@pytest.mark.parametrize("experiment", EXPERIMENTS, ids=lambda each: each.name)
def test_every_measure_is_taken_and_written(workspace, tmp_path, experiment):
    data, _ = bench(workspace, experiment.number, "--reference", "--out", tmp_path)
    assert {key[0] for key in data["at"]} == {each.id for each in experiment.measures}
    assert set(data["notes"]) <= {"io_uring", "multishot", "one submission"}
    assert data["verified"] > 0
    stem = tmp_path / f"{experiment.number}-{experiment.name}"
    assert json.loads(stem.with_suffix(".json").read_text())["figures"] == data["figures"]
    assert max(map(len, stem.with_suffix(".md").read_text().splitlines())) <= 80
    plots = list(tmp_path.glob(f"{stem.name}*.png"))
    assert [each.read_bytes()[:4] for each in plots] == [b"\x89PNG"] * (
        1 + len(experiment.measures)
    )


@pytest.mark.deep
def test_counts_are_those_of_the_source(workspace):
    needing(find_lab("08"))
    at = bench(workspace, "idle", "--reference")[0]["at"]
    wanted = {"process": 2, "thread": 2, "select": 3, "poll": 3, "epoll LT": 3, "epoll ET": 4}
    wanted |= {"signals": 5, "io_uring": 2, "multishot": 2}
    assert {name: round(at["calls", name, 100]) for name in wanted} == wanted
    at = bench(workspace, "stampede", "--reference")[0]["at"]
    assert (at["queries", "direct", 100], at["queries", "coalesced", 100]) == (100, 1)
    at = bench(workspace, "memory", "--reference")[0]["at"]
    assert [at["threads", name, "each"] for name in ("process", "thread", "epoll LT")] == [1, 1, 0]


@pytest.mark.rotated
@pytest.mark.parametrize(
    ("old", "new", "status", "says"),
    [
        ("owed_.append(", "chunk[0] ^= 1; owed_.append(", 1, "bytes that it did not owe"),
        ("owed_.append(", "__builtin_trap(); owed_.append(", 1, "killed by SIGILL"),
        ("owed_.append(", "Buffer().append(", 1, "stopped answering"),
        ("owed_.append(", "owed.append(", 1, "does not compile"),
        ("owed_.append(", "todo(2); owed_.append(", 3, f"task 2 in {CONNECTION} is not written"),
    ],
    ids=["corrupts", "crashes", "hangs", "does_not_compile", "unwritten"],
)
def test_a_students_broken_server_gets_no_figure(workspace, old, new, status, says):
    files = solved("02", "03", "05")
    source = '#include "labs/common/todo.h"\n' + files[CONNECTION].decode().replace(old, new)
    with workspace.changed(files | {CONNECTION: source.encode()}):
        data, _ = bench(workspace, "triggers", status=status)
        helped, _ = bench(workspace, "triggers", "--on-reference")
    assert says in data["notes"]["epoll LT"] and not data["figures"]
    assert helped["at"]["epoll_wait", "epoll LT", "64 bytes"] == 1


@pytest.mark.deep
def test_it_measures_what_a_poorer_machine_allows(workspace):
    before = [*limited("-n 1024"), *denying("ptrace", "io_uring_setup")]
    data, _ = bench(workspace, "idle", "--reference", before=before)
    assert "seccomp=unconfined" in data["notes"]["io_uring"]
    assert "cannot be counted" in data["notes"]["poll"]
    assert {key[0] for key in data["at"]} == {"cpu", "median", "p99"}
