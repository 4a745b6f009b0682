"""The references score 100 and the starters 0, by `./lab check` and by `bazel test`."""

import re
import shutil
import subprocess
from itertools import pairwise, permutations

import pytest

from autograder.course.labs import all_labs, find_lab
from autograder.tests.workspace import ECHO_LABS, each_lab, needing, solved, why_unavailable

NUMBERS = [lab.number for lab in ECHO_LABS]
UNAVAILABLE = [lab.name for lab in all_labs() if why_unavailable(lab)]
ROTATED = pytest.mark.rotated
AVAILABLE = [lab for lab in all_labs() if lab.name not in UNAVAILABLE]
# Each has :checks. :unit_test is left out where the checks run only a sanitized build of it.
TESTS = sum(1 + any(e.program == "unit_test" for e in lab.checks) for lab in AVAILABLE)


def all_of(tree):
    return " ".join([f"-- //{tree}/...", *(f"-//{tree}/{name}:all" for name in UNAVAILABLE)])


@each_lab("deep", but="05")
def test_reference_scores_100(workspace, lab):
    needing(lab)
    graded = workspace.check(lab.name, "--reference")
    assert (graded.report["score"], graded.report["max_score"]) == (100, 100), graded.text
    assert graded.status == 0
    assert graded.report["lab"] == lab.name
    for check in graded.checks.values():
        assert {"id", "kind", "status", "score", "max_score", "message"} <= set(check)


@each_lab("rotated", but="01")
def test_starter_scores_0_and_says_where_to_begin(workspace, lab):
    needing(lab)
    graded = workspace.check(lab.name, *["--on-reference"] * bool(lab.uses))
    assert graded.having("failed") == set(graded.checks), graded.text
    assert (graded.report["score"], graded.status, graded.report["capped_by"]) == (0, 1, [])
    assert f"Next: write task 1 in labs/{lab.name}/{lab.tasks[0].file}" in graded.text
    assert "warning" not in graded.text


@pytest.mark.parametrize(
    ("kind", "signals"),
    [
        ("plain", ["SIGIO"]),
        ("queued", ["3", "5", "7", "3", "5", "7"]),
        ("full", ["SIGIO", "3", "5"]),
    ],
)
def test_lab_07_shows_signals_merge_queue_and_overflow(workspace, kind, signals):
    needing(find_lab("07"))
    # The queue is shared by all of a user's processes, and other tests use it too.
    alone = ["unshare", "--map-current-user"]
    if subprocess.run([*alone, "true"], capture_output=True, check=False).returncode:
        pytest.skip("a signal queue of its own takes a user namespace")
    driver = workspace.build("//reference/07_sigio:driver")
    shown = subprocess.run([*alone, driver, kind], capture_output=True, text=True, check=True)
    assert re.findall(r"SIGIO|(?<=for descriptor )\d+", shown.stdout) == signals


def test_lab_builds_on_the_students_own_earlier_work(workspace):
    with workspace.changed(solved("03")):
        graded = workspace.check("03", only=["binary_data"])
    assert "Lab 03 uses your code from lab 02." in graded.text
    with workspace.changed(solved("02", "03")):
        assert workspace.check("03", only=["binary_data"]).status == 0


@pytest.mark.rotated
def test_student_stuck_on_an_earlier_lab_goes_on_with_the_reference(workspace):
    with workspace.changed(solved("12")):
        stuck = workspace.check("12", only=["cache_cost"])
        helped = workspace.check("12", "--on-reference", only=["cache_cost"])
    assert "Lab 12 uses your code from lab 05." in stuck.text
    assert "./lab check 12 --on-reference" in stuck.text
    assert helped.status == 0, helped.text


def test_without_the_reference_labs_build_and_the_option_is_refused(workspace):
    reference, hidden = workspace.root / "reference", workspace.root / ".lab-reference"
    reference.rename(hidden)
    try:
        graded = workspace.check("03", only=["binary_data"])
        refused = workspace.lab("check", "03", "--on-reference")
    finally:
        hidden.rename(reference)
    assert "is not written yet" in graded.text and "--on-reference" not in graded.text
    assert refused.returncode == 2
    assert "has no reference/02_nonblocking" in refused.stderr


def test_unwritten_model_of_lab_01_loses_only_its_own_points(workspace):
    files = solved("01")
    server = files["labs/01_blocking/server.cc"].decode()
    server = server.replace("// SOLUTION task 5", "todo(5);")
    files["labs/01_blocking/server.cc"] = f'#include "labs/common/todo.h"\n{server}'.encode()
    with workspace.changed(files):
        graded = workspace.check("01")
    earned = sum(check.points for check in find_lab("01").checks if check.task.number < 5)
    assert graded.report["score"] == earned, graded.text
    assert "Next: write task 5" in graded.text


@pytest.mark.parametrize(
    ("handed_in", "lab"),
    [
        pytest.param(*pair, marks=() if pair in pairwise(NUMBERS) else ROTATED)
        for pair in permutations(NUMBERS, 2)
    ],
)
def test_another_labs_server_is_the_wrong_model(workspace, references, handed_in, lab):
    needing(find_lab(handed_in), find_lab(lab))
    gates = [check.id for check in find_lab(lab).checks if check.gate]
    graded = workspace.check(lab, "--binary", references[handed_in], only=gates)
    assert graded.report["capped_by"], graded.text


def test_wrong_model_scores_20_however_well_it_behaves(workspace, references):
    graded = workspace.check("04", "--binary", references["05"])
    assert graded.having("failed") == {"waits_for_readiness", "poll_cost"}, graded.text
    assert (graded.report["score"], graded.status) == (20, 1)


@pytest.mark.parametrize(
    ("targets", "labs", "tests"),
    [
        ("//labs/01_blocking:all //labs/common:stacks", 1, 2),
        pytest.param(all_of("labs"), len(AVAILABLE), TESTS, marks=ROTATED),
    ],
)
def test_bazel_test_of_the_starters_says_where_to_begin(workspace, targets, labs, tests):
    needing(*AVAILABLE[:labs])
    done = workspace.lab("shell", "-c", f"bazel test {targets}")
    assert done.returncode == 3, done.stderr
    assert f"{tests} fail locally" in done.stdout
    # A lab points to its own first task, or to that of an earlier lab which it cannot do without.
    assert done.stdout.count("Next: write task 1 in labs/") == labs


def test_bazel_test_builds_a_lab_once_it_has_been_started(workspace):
    def log():
        done = workspace.lab("bazel", "test", "//labs/01_blocking:checks")
        assert done.returncode == 3, done.stderr
        return done.stdout

    name = "labs/01_blocking/echo.cc"
    assert "Not started" in log()
    cases = (workspace.root / "bazel-testlogs/labs/01_blocking/checks/test.xml").read_text()
    assert cases.count("<failure") == len(find_lab("01").checks)
    for change in ({name: (workspace.root / name).read_bytes() + b"\n"}, {name + ".h": b""}):
        with workspace.changed(change):
            assert "Score: 0/100" in log()
    assert "Not started" in log()


def test_bazel_test_outlives_a_removed_folder_and_an_editors_dangling_link(workspace):
    def is_not_started():
        done = workspace.lab("bazel", "test", "//labs/01_blocking:checks")
        assert done.returncode == 3, done.stderr
        return "Not started" in done.stdout

    spare = workspace.root / "labs/notes"
    (spare / ".starter").mkdir(parents=True)
    try:
        (spare / ".#today.txt").symlink_to("nobody@nowhere.1")
        assert is_not_started()
    finally:
        shutil.rmtree(spare)
    assert is_not_started()


@pytest.mark.parametrize(
    ("arguments", "tests"),
    [
        ("//reference/04_poll:all", 2),
        pytest.param(all_of("reference"), TESTS, marks=ROTATED),
        pytest.param("--config=asan //reference/05_epoll_lt:all", 2, marks=ROTATED),
        pytest.param("--config=asan " + all_of("reference"), TESTS, marks=ROTATED),
        pytest.param("--config=tsan //reference/11_thread_pool:unit_test", 1, marks=ROTATED),
        pytest.param("--config=tsan //reference/01_blocking:all", 2, marks=ROTATED),
    ],
)
def test_bazel_test_of_the_reference_passes(workspace, arguments, tests):
    needing(*AVAILABLE * (tests == TESTS))
    done = workspace.lab("bazel", "test", "--nocache_test_results", *arguments.split())
    assert done.returncode == 0, done.stdout + done.stderr
    assert len(re.findall(r" PASSED in ", done.stdout)) == tests


@pytest.mark.deep
def test_tsan_config_finds_a_race(workspace):
    name = "reference/01_blocking/echo.cc"
    racy = (workspace.root / name).read_bytes().replace(b"  std::array<", b"  static std::array<")
    with workspace.changed({name: racy}):
        done = workspace.lab(
            "bazel",
            "test",
            "--config=tsan",
            "--test_filter=sanitizers",
            "//reference/01_blocking:checks",
        )
    assert "ThreadSanitizer: data race" in done.stdout, done.stdout + done.stderr
    assert "reference/01_blocking/echo.cc:" in done.stdout
