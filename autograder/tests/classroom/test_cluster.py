"""A real Dask scheduler and two workers, on loopback."""

import os
import signal
import socket
import subprocess
from contextlib import ExitStack, contextmanager

import pytest

from autograder.paths import ROOT
from autograder.system import procfs
from autograder.tests.classroom.making import (
    Grades,
    fragile,
    grade,
    right,
    signed,
    write_class,
)
from autograder.tests.classroom.networks import NO_ISOLATION, needs_open_network
from autograder.tests.workspace import Workspace, wait_for

pytestmark = pytest.mark.deep

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@contextmanager
def dask(workspace, folder, *arguments, before=()):
    command = [*before, *workspace.command("dask", *arguments, *LOOPBACK)]
    env = os.environ | {"DASK_TEMPORARY_DIRECTORY": str(folder)}
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as process:
        try:
            ready = "Scheduler at:" if arguments[0] == "scheduler" else "Registered to:"
            line = next(line for line in process.stderr if ready in line)
            yield process, line.split()[-1]
        finally:
            process.kill()


@pytest.fixture
def cluster(short, tmp_path):
    with ExitStack() as stack:
        _, address = stack.enter_context(dask(short, tmp_path, "scheduler", "--port", "0"))
        worker = ("worker", address, "--nthreads", "1", "--no-nanny")
        yield address, [stack.enter_context(dask(short, tmp_path, *worker))[0] for _ in range(2)]


@pytest.mark.rotated
def test_a_worker_is_killed_and_the_grades_are_the_same(short, cluster, tmp_path):
    address, (victim, _) = cluster
    students = {f"s{n}": signed(fragile() if n % 2 else right(), n) for n in range(8)}
    submissions = write_class(tmp_path / "in", students)
    command = short.command("grade", "05", submissions, "--out", tmp_path / "far")
    with subprocess.Popen(
        [*command, "--scheduler", address],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as grader:
        assert grader.stderr.readline().startswith("[1/8]")
        wait_for(lambda: procfs.children(victim.pid))  # It has a job in hand.
        victim.send_signal(signal.SIGKILL)
        output = grader.communicate(timeout=900)
    far = Grades(subprocess.CompletedProcess([], grader.returncode, *output), tmp_path / "far")
    near = grade(short, submissions, tmp_path / "near")
    assert (far.status, far.rows) == (0, near.rows), far.text
    assert sorted(far.scores.values()) == ["20"] * 4 + ["30"] * 4
    assert far.details("s0") == near.details("s0")


def test_a_worker_with_another_course_is_refused(cluster, tmp_path):
    submissions = write_class(tmp_path / "in", {"ann": right()})
    grades = grade(Workspace(ROOT), submissions, tmp_path / "out", "--scheduler", cluster[0])
    assert (grades.status, grades.rows) == (3, {}) and "differs from yours" in grades.text


@needs_open_network
def test_a_worker_with_an_open_network_must_be_allowed_it(short, tmp_path, listener):
    submissions = write_class(tmp_path / "in", {"ann": listener.caller()})
    with (
        dask(short, tmp_path, "scheduler", "--port", "0") as (_, address),
        dask(short, tmp_path, "worker", address, "--no-nanny", before=NO_ISOLATION),
    ):
        run = (short, submissions, tmp_path / "out", "--scheduler", address)
        refused = grade(*run)
        assert (refused.status, refused.rows, listener.was_called) == (3, {}, False)
        assert "on the worker" in refused.text and "add --allow-network" in refused.text
        told = grade(*run, "--allow-network")
    assert told.scores == {"ann": "30"} and "It can reach the network" in told.text
    assert listener.was_called


def test_no_scheduler(short, tmp_path):
    submissions = write_class(tmp_path / "in", {"ann": right()})
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unheard.getsockname()[1]}"
        grades = grade(short, submissions, tmp_path / "out", "--scheduler", address)
    assert grades.status == 2 and "no Dask scheduler answers" in grades.text
