"""Lab 16 under Wine: what a run leaves behind, and what each command does without Wine."""

import json
import os
import re
import signal
import socket
import subprocess
import zipfile
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from autograder.course.labs import find_lab
from autograder.system import procfs
from autograder.tests.classroom.making import (
    edited,
    grade,
    only_checks,
    right,
    write_class,
    written,
)
from autograder.tests.workspace import heed_sigint, is_alive, needing, solved, wait_for
from reference.node_order.node import find_node

SESSION = "labs/16_iocp/session.cc"
NO_WINE = {"env": os.environ | {"LAB_WINE": ""}}

pytestmark = pytest.mark.deep


def test_without_wine_the_checks_are_unavailable_and_nothing_else_minds(workspace):
    graded = workspace.check("16", **NO_WINE)
    assert (graded.status, graded.having("unavailable")) == (3, set(graded.checks))
    assert re.search(r"apt install .* wine|an Arm machine", graded.says("port"))
    running = workspace.lab("run", "16", **NO_WINE)
    assert running.returncode == 3 and "This lab needs wine" in running.stderr
    doctor = workspace.lab("doctor", **NO_WINE).stdout
    assert "✗ wine" in doctor and "lacks: wine" not in doctor
    assert "wine" not in workspace.lab(**NO_WINE).stdout.lower()


@pytest.mark.rotated
def test_without_wine_bazel_skips_the_lab(workspace):
    with workspace.changed(solved("16")):
        targets = ["//labs/16_iocp:all", "//reference/01_blocking:unit_test"]
        done = workspace.lab("bazel", "test", *targets, **NO_WINE)
    assert done.returncode == 0, done.stderr
    assert re.search(r"//labs/16_iocp:checks +SKIPPED", done.stdout)


def test_without_wine_nobody_is_graded(workspace, tmp_path):
    submissions = write_class(tmp_path / "in", {"ann": right("16")})
    done = workspace.lab("grade", "16", submissions, "--out", tmp_path / "out", **NO_WINE)
    assert done.returncode == 3 and "This lab needs wine" in done.stderr
    assert not (tmp_path / "out/grades.csv").exists()


@contextmanager
def interruptible(command, **options):
    """It is killed at the end, so a command that ignores its signal cannot hang the test."""
    with subprocess.Popen(
        command,
        preexec_fn=heed_sigint,  # noqa: PLW1509
        **options,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize(
    "ending", [signal.SIGINT, pytest.param(signal.SIGTERM, marks=pytest.mark.rotated)]
)
def test_a_run_shows_its_calls_and_leaves_nothing_behind(workspace, tmp_path, ending):
    needing(find_lab("16"))
    home, scratch = tmp_path / "home", tmp_path / "tmp"
    home.mkdir()
    scratch.mkdir()
    env = os.environ | {"HOME": str(home), "TMPDIR": str(scratch), "WINEPREFIX": str(home / "w")}
    command = workspace.command("run", "16", "--reference", "--strace")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with interruptible(command, cwd=workspace.root, env=env, **pipes) as lab:
        try:
            port = int(lab.stdout.readline().rpartition(":")[2])
            with socket.create_connection(("127.0.0.1", port), 60) as client:
                client.sendall(b"hello")
                assert client.recv(5) == b"hello"
            started = procfs.children(lab.pid)
            folders = {Path(f"/proc/{pid}/cwd").resolve() for pid in started} - {workspace.root}
        finally:
            lab.send_signal(ending)
        calls = lab.communicate(timeout=60)[1]
    assert re.search(r"WSARecv\(\d+\) done: 5 bytes", calls)
    assert len(started) >= 2 and not any(map(is_alive, started))  # the server, and its wineserver
    assert folders and not any(each.exists() for each in folders)  # that of the wineserver's socket
    assert [*home.iterdir(), *scratch.glob("lab-*"), *scratch.glob("wine*")] == []


def test_a_wine_that_cannot_start_costs_no_points(workspace):
    needing(find_lab("16"))
    env = os.environ | {"LAB_WINE": "/bin/false"}
    graded = workspace.check("16", "--reference", only=["acceptor", "fragments"], env=env)
    assert graded.having("unavailable") == {"acceptor", "fragments"}, graded.text
    assert "Wine could not start" in graded.says("fragments")


@pytest.mark.rotated
def test_a_class_is_graded_in_the_sandbox(workspace, tmp_path):
    needing(find_lab("16"))
    files = right("16")
    students = {
        "right": files,
        "frees": edited(files, SESSION, "return !receiving_", "return failed_ || !receiving_"),
        "typo": edited(files, SESSION, "  failed_ = true;", "  failed_ = true"),
    }
    submissions = write_class(tmp_path / "in", students)
    with workspace.changed(only_checks("16", "acceptor", "fragments", "closing")):
        grades = grade(workspace, submissions, tmp_path / "out", lab="16")
    assert grades.scores == {"right": "30", "frees": "20", "typo": "10"}, grades.text
    assert "which is still in flight" in " ".join(grades.feedback("frees").split())
    assert "expected ';'" in grades.feedback("typo")


@pytest.mark.rotated
def test_the_oral_check_finds_lines_to_ask_about(workspace, tmp_path):
    needing(find_lab("16"))
    roster = written(tmp_path, {"roster.csv": b"student\nann\n"}) / "roster.csv"
    download, out = write_class(tmp_path / "in", {"ann": right("16")}), tmp_path / "out"
    with workspace.changed(only_checks("16", "binary_data", "half_close")):
        assert grade(workspace, download, out, lab="16").scores["ann"] == "20"
        options = ["--roster", roster, "--seed", "1", "--grading", out]
        done = workspace.lab("exam", "16", *options, "--out", tmp_path / "exam")
    assert done.returncode == 0, done.stderr
    [kept] = out.glob(".grading/oral/*")
    assert json.loads(kept.read_text())["items"]


@pytest.mark.rotated
def test_gradescope_installs_wine_and_grades_with_only_the_bundle(workspace, tmp_path):
    needing(find_lab("16"))
    with workspace.changed(only_checks("16", "acceptor", "fragments", "closing")):
        made = workspace.lab("gradescope", "16", "--out", tmp_path / "bundle.zip")
    assert "needs Wine" in made.stdout, made.stderr
    zipfile.ZipFile(tmp_path / "bundle.zip").extractall(tmp_path / "source")
    assert (tmp_path / "source/needs-wine").exists()
    results = tmp_path / "results.json"
    paths = ["--submission", written(tmp_path / "in", right("16")), "--results", results]
    command = ["bash", tmp_path / "source/course/lab", "gradescope-run", "16", *paths]
    subprocess.run(command, check=True)
    assert json.loads(results.read_text())["score"] == 30
    subprocess.run(command, env=NO_WINE["env"], check=True)
    assert json.loads(results.read_text())["output"].startswith("THIS IS NOT A GRADE.")


@pytest.mark.rotated
def test_a_check_that_is_interrupted_leaves_no_process(workspace):
    needing(find_lab("16"))

    def wines(pid):
        family = [pid]
        for each in family:
            family.extend(procfs.children(each))
        found = []
        for each in family:
            with suppress(OSError):
                name = Path(f"/proc/{each}/comm").read_text()
                found += [each] * name.startswith(("wineserver", "server.exe"))
        return found

    seen = set()
    command = workspace.command("check", "16", "--reference")
    assert workspace.check("16", "--reference", only=["port", "fragments"]).status == 0  # to build
    with interruptible(command, cwd=workspace.root, start_new_session=True) as lab:
        try:
            wait_for(lambda: seen.update(wines(lab.pid)) or len(seen) >= 12)
        finally:
            os.killpg(lab.pid, signal.SIGINT)
        assert lab.wait(60) == 130
    assert not any(map(is_alive, seen))


@pytest.mark.rotated
def test_clangd_finds_the_headers_of_windows(workspace):
    needing(find_lab("16"))
    assert workspace.lab().returncode == 0
    clangd = find_node().with_name("clangd")
    command = [clangd, "--check=reference/16_iocp/server.cc", "--check-locations=false"]
    done = subprocess.run(command, cwd=workspace.root, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
