"""Right solutions that share no code with the reference lose nothing."""

import os
import shlex
import subprocess
from pathlib import Path

import pytest

from autograder.course.labs import find_lab
from autograder.explore.echo import EchoPlayer
from autograder.explore.steps import parse
from autograder.tests.workspace import ECHO_LABS, each_lab, needing
from reference.node_order.node import find_node

SERVERS = Path(__file__).parent / "servers"
SOLUTIONS = Path(__file__).parent / "solutions"

pytestmark = pytest.mark.deep


@each_lab("rotated", labs=ECHO_LABS)
def test_server_in_another_style_gets_full_marks(workspace, tmp_path, lab):
    needing(lab)
    compiler = Path(os.environ["LAB_ENV"]) / "bin" / "g++"
    server = tmp_path / "server"
    source, libraries = SERVERS / f"{lab.name}.cc", [f"-l{name}" for name in lab.libraries]
    subprocess.run([compiler, "-std=c++23", "-O1", source, "-o", server, *libraries], check=True)
    graded = workspace.check(lab.name, "--binary", server)
    assert graded.status == 0, graded.text
    assert set(graded.checks) == {check.id for check in lab.checks if check.program == "server"}


@each_lab("rotated")
def test_solution_in_another_style_scores_100(workspace, lab):
    """These keep their own copies of the headers, as a student's solution does."""
    needing(lab)
    sources = (SOLUTIONS / lab.name).iterdir()
    with workspace.changed({f"{lab.package()}/{each.name}": each.read_bytes() for each in sources}):
        graded = workspace.check(lab.name, "--on-reference")
    assert (graded.status, graded.report["score"]) == (0, 100), graded.text


def test_node_passes_the_behaviour_checks(workspace, tmp_path):
    node = str(find_node())
    server = tmp_path / "server"
    server.write_text(f'#!/bin/sh\nexec {shlex.join([node, str(SERVERS / "echo.js")])} "$@"\n')
    server.chmod(0o755)
    checks = find_lab("05").checks
    behaviour = [each.id for each in checks if (each.kind, each.program) == ("behaviour", "server")]
    graded = workspace.check("05", "--binary", server, only=behaviour)
    assert graded.having("passed") == set(behaviour), graded.text


def test_small_buffer_under_the_tracer_is_not_taken_for_a_spin(tmp_path):
    server, compiler = tmp_path / "server", Path(os.environ["LAB_ENV"]) / "bin" / "g++"
    source = SERVERS / "05_epoll_lt.cc"
    subprocess.run([compiler, "-std=c++23", "-O1", source, "-o", server], check=True)
    player = EchoPlayer(find_lab("05").checks, server, seed=1)
    steps = parse(["together", *[f" send {name} 300000" for name in "cdcd"]], player.grammar)
    assert player.first_failure([steps], []) is None
