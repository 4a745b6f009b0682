"""Students' code gets no network unless the instructor allows it."""

import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from autograder.classroom.sandbox.network import Network, entered
from autograder.errors import Unavailable
from autograder.paths import ROOT, TOOLS
from autograder.tests.classroom.making import grade, right, signed, write_class
from autograder.tests.classroom.networks import (
    NO_ISOLATION,
    NO_NAMESPACES,
    ONLY_LOOPBACK,
    needs_open_network,
    needs_own_network,
)

pytestmark = pytest.mark.integration


def namespace():
    return Path("/proc/thread-self/ns/net").readlink()


@needs_own_network
def test_a_new_network_has_a_loopback_that_is_not_ours(listener):
    with entered(Network.OWN_LOOPBACK):
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(listener.socket.getsockname())
        with (
            socket.create_server(("127.0.0.1", 0)) as near,
            socket.create_connection(near.getsockname(), source_address=("127.0.0.9", 0)) as client,
        ):
            assert client.getpeername() == near.getsockname()
    assert not listener.was_called
    with socket.create_connection(listener.socket.getsockname()):
        assert listener.was_called


@needs_own_network
def test_only_the_thread_moves_and_it_returns_after_an_error():
    home = namespace()
    with ThreadPoolExecutor(1) as other:
        assert other.submit(namespace).result() == home
        with entered(Network.OWN_LOOPBACK):
            assert namespace() != other.submit(namespace).result() == home
    with pytest.raises(FileNotFoundError), entered(Network.OWN_LOOPBACK):
        subprocess.run(["/no/such/program"], check=False)
    assert namespace() == home


@needs_own_network
def test_root_that_could_not_return_does_not_leave():
    """As in a rootless container that shares the host's network."""
    code = """
import os
from autograder.classroom.sandbox.network import Network, entered
home = os.readlink("/proc/self/ns/net")
try:
    with entered(Network.OWN_LOOPBACK):
        print("entered")
except PermissionError:
    print("stayed" if os.readlink("/proc/self/ns/net") == home else "stranded")
"""
    rootless = [TOOLS / "bwrap", "--unshare-user", "--cap-add", "ALL", "--dev-bind", "/", "/"]
    command = [*rootless, sys.executable, "-B", "-c", code]
    assert subprocess.check_output(command, cwd=ROOT, text=True) == "stayed\n"


@needs_open_network
def test_a_connected_machine_is_not_taken_for_one_with_only_loopback():
    with pytest.raises(Unavailable, match="has a network"), entered(Network.SHARED_LOOPBACK):
        pass


@pytest.mark.deep
@pytest.mark.parametrize(
    ("before", "options"),
    [
        pytest.param([], [], id="best"),
        pytest.param(NO_NAMESPACES, [], id="root", marks=needs_own_network),
        pytest.param(NO_NAMESPACES, ["--allow-network"], id="allowed", marks=needs_own_network),
    ],
)
def test_where_it_can_be_kept_out_it_is(short, tmp_path, listener, before, options):
    students = {name: signed(listener.caller(), name) for name in ("ann", "bob")}
    submissions = write_class(tmp_path / "in", students)
    grades = grade(short, submissions, tmp_path / "out", "--jobs", 2, *options, before=before)
    assert grades.scores == {"ann": "30", "bob": "30"}, grades.text
    assert not listener.was_called and "can reach the network" not in grades.text


@needs_open_network
@pytest.mark.deep
@pytest.mark.parametrize("option", ["--allow-network", "--no-sandbox"])
def test_where_it_cannot_the_run_must_be_told_to_go_on(short, tmp_path, listener, option):
    submissions = write_class(tmp_path / "in", {"ann": listener.caller()})
    refused = grade(short, submissions, tmp_path / "out", before=NO_ISOLATION)
    assert (refused.status, refused.rows) == (3, {}) and "add --allow-network" in refused.text
    assert not listener.was_called
    told = grade(short, submissions, tmp_path / "out", option, before=NO_ISOLATION)
    assert told.scores == {"ann": "30"} and "It can reach the network" in told.text
    assert listener.was_called


@needs_own_network
@pytest.mark.deep
def test_a_container_with_only_loopback_needs_no_option(short, tmp_path):
    submissions = write_class(tmp_path / "in", {"ann": right()})
    grades = grade(short, submissions, tmp_path / "out", before=[*ONLY_LOOPBACK, *NO_ISOLATION])
    assert grades.scores == {"ann": "30"} and "but this machine's loopback" in grades.text
