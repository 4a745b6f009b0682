"""With something really taken away, the checks that need it are unavailable and the rest run."""

import os
import re
import shutil

import pytest

from autograder.course.labs import find_lab
from autograder.paths import ROOT
from autograder.runner.one_check import run_check
from autograder.system.trace import STRACE
from autograder.tests.denying import denying
from autograder.tests.workspace import Workspace, limited


def test_low_descriptor_limit(workspace, references):
    only = ["flat_in", "binary_data"]
    graded = workspace.check(
        "05", "--binary", references["05"], only=only, before=limited("-n 4096")
    )
    assert graded.having("unavailable") == {"flat_in_kernel", "flat_in_own_code"}
    assert graded.having("passed") == {"binary_data"}
    assert "hard limit (`ulimit -Hn`) is 4,096" in graded.says("flat_in_kernel")
    assert (graded.status, graded.report["unjudged"]) == (3, 16)


def test_no_ptrace(workspace, references):
    # A process has one tracer at most, so under strace -f the grader can trace nothing.
    tracer = [STRACE, "-f", "--seccomp-bpf", "--trace=none", "--output=/dev/null"]
    graded = workspace.check("04", "--binary", references["04"], before=tracer)
    assert graded.having("unavailable") == {
        "waits_for_readiness",
        "one_thread_nonblocking",
        "sleeps_when_idle",
        "connection_burst",
        "half_close",
        "resets",
        "slow_reader",
        "absent_reader",
        "no_descriptor_leak",
        "short_writes",
        "sigpipe",
        "eintr",
        "spurious_readiness",
        "failed_accepts",
        "flood",
        "poll_cost",
    }, graded.text
    assert "--cap-add=SYS_PTRACE" in graded.says("eintr")
    assert (graded.status, graded.report["capped_by"]) == (3, [])


@pytest.mark.deep
def test_no_io_uring(workspace):
    graded = workspace.check("08", "--reference", before=denying("io_uring_setup"))
    assert graded.having("unavailable") == set(graded.checks), graded.text
    assert (graded.status, graded.report["unjudged"], graded.report["capped_by"]) == (3, 100, [])
    assert "seccomp=unconfined" in graded.says("batching")
    assert graded.text.count("seccomp=unconfined") == 1


@pytest.mark.rotated
def test_self_test_says_that_io_uring_is_blocked_and_goes_on():
    chosen = "test_reference_scores_100 and (08_io_uring or 09_timers)"
    plain = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    done = Workspace(ROOT).lab(
        "selftest", "--deep", "--again", "-k", chosen, before=denying("io_uring_setup"), env=plain
    )
    assert done.returncode == 0, done.stdout
    assert "1 passed, 1 skipped" in done.stdout
    assert re.search("Lab 08 is unavailable here.*seccomp=unconfined", done.stdout)


def test_small_signal_queue(workspace, references):
    graded = workspace.check("07", "--binary", references["07"], before=limited("-i 100"))
    assert graded.having("unavailable") == set(graded.checks), graded.text
    assert "ulimit -i" in graded.says("full_signal_queue")


def test_sanitizers_cannot_start(workspace):
    workspace.build("//reference/04_poll:sanitized_server")
    server = workspace.root / "bazel-bin/reference/04_poll/sanitized_server.dir/server"
    graded = workspace.check(
        "04", "--binary", server, only=["resets"], before=limited("-v 8000000")
    )
    assert graded.having("unavailable") == {"resets"}, graded.text
    assert "ulimit -v" in graded.says("resets")


@pytest.mark.integration
def test_processor_that_counts_nothing_gives_no_pass(tmp_path):
    counter = tmp_path / "counter"
    counter.write_text(
        "#!/bin/bash\nfile=/proc/self/fd/$LAB_RECEIPT\nsecret=$(<$file)\n"
        'printf "${secret}0 arm\\n${secret}done\\n" >$file\n'
    )
    counter.chmod(0o755)
    [check] = [each for each in find_lab("09").checks if each.id == "logarithmic"]
    result = run_check(check, {"counter": counter}, 0)
    assert result.status == "unavailable"
    assert "emulation" in result.remark


def test_broken_build_system_is_not_the_students_zero(workspace):
    with workspace.changed({"tools/lab.bzl": b"not starlark"}):
        graded = workspace.check("04")
    assert graded.having("error") == set(graded.checks)
    assert graded.status == 3


@pytest.mark.deep
def test_build_outlives_the_emptying_of_the_compile_cache(workspace, tmp_path):
    def build():
        done = workspace.lab(
            "bazel", "build", f"--disk_cache={tmp_path}/cache", "//reference/01_blocking:server"
        )
        assert done.returncode == 0, done.stderr

    def edited(name, number):
        path = f"reference/01_blocking/{name}"
        source = (workspace.root / path).read_bytes()
        return workspace.changed({path: source + f"int edit{number};\n".encode()})

    with edited("echo.cc", 1):
        build()
    build()
    with edited("echo.cc", 1):
        build()  # From the cache, which is trimmed to a size whenever Bazel is idle.
        shutil.rmtree(tmp_path / "cache" / "cas")
        with edited("server.cc", 2):
            build()
