"""The reference outlives every failure of accept that is not its fault. No check grades this."""

import os
import re
import resource
import signal
import socket
import subprocess
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pytest

from autograder.course.labs import find_lab
from autograder.system import procfs
from autograder.system.trace import STRACE
from autograder.tests.workspace import needing, wait_for

pytestmark = pytest.mark.deep

# From `man 2 accept`, under "Error handling" and ERRORS.
NETWORK = ["ENETDOWN", "EPROTO", "ENOPROTOOPT", "EHOSTDOWN", "ENONET", "EHOSTUNREACH"]
OTHERS = ["EOPNOTSUPP", "ENETUNREACH", "EPERM", "ENOSR", "ESOCKTNOSUPPORT", "EPROTONOSUPPORT"]
SHORTAGES = ["ENOBUFS", "ENOMEM", "ENFILE", "EMFILE"]
ERRORS = [*NETWORK, *OTHERS, *SHORTAGES, "ETIMEDOUT", "EINTR"]


@contextmanager
def serving(*command):
    """Yields the process and a function that connects a client."""
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as process,
        ExitStack() as clients,
    ):
        try:
            address = ("127.0.0.1", int(process.stdout.readline().rpartition(b":")[2]))
            yield process, lambda: clients.enter_context(socket.create_connection(address, 30))
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


def reference(workspace, number):
    lab = find_lab(number)
    needing(lab)
    return workspace.build(f"//reference/{lab.name}:server")


def strace(log, *options):
    return [STRACE, "--follow-forks", "-o", log, *options]


def failing_accepts(log, error, when):
    calls = "accept,accept4"
    return strace(log, f"--trace={calls},/nanosleep", f"--inject={calls}:error={error}:when={when}")


def answers(client):
    """Whether it is served, and not turned away. The line is one that lab 09 answers too."""
    try:
        client.sendall(b"cancel all\n")
        return client.recv(100) != b""
    except ConnectionError:
        return False


@pytest.mark.parametrize("number", ["01", "03", "06", "07", "09", "10"])
def test_a_waiting_client_is_served_after_accepts_fail(workspace, tmp_path, number):
    """No second client comes, so an edge-triggered server must go back to it untold."""
    server, log = reference(workspace, number), tmp_path / "log"
    for error in ERRORS:
        with serving(*failing_accepts(log, error, "1..4"), server) as (_, connect):
            assert answers(connect()), error
            assert log.read_text().count("(INJECTED)") == 4


@pytest.mark.parametrize("number", ["03", "06", "07", "10"])
@pytest.mark.parametrize("error", ["EPROTO", "ENOBUFS", "ENFILE"])
def test_a_lasting_error_neither_spins_nor_stops_other_clients(workspace, tmp_path, number, error):
    server, log = reference(workspace, number), tmp_path / "log"
    with serving(*failing_accepts(log, error, "5+"), server) as (_, connect):
        first = connect()
        assert answers(first)
        for _ in range(5):
            connect()
        wait_for(lambda: log.read_text().count("(INJECTED)") >= 20)
        assert answers(first)
        between_sleeps = re.split("nanosleep", log.read_text())
        assert max(each.count("(INJECTED)") for each in between_sleeps) <= 2


@pytest.mark.parametrize("number", ["01", "03", "09"])
def test_a_broken_listener_still_ends_the_server(workspace, tmp_path, number):
    command = failing_accepts(tmp_path / "log", "EBADF", "1+")
    with serving(*command, reference(workspace, number)) as (process, connect):
        if number == "03":  # The others accept without waiting for a client.
            with suppress(ConnectionResetError):  # It may have ended before connect() returns.
                connect()
        assert process.wait(30) == 1


def test_lab_08_backs_off_when_no_sessions_end_can_help(workspace, tmp_path):
    """An accept in a ring cannot be made to fail from outside, except for want of a descriptor."""
    log = tmp_path / "log"
    command = [*strace(log, "--trace=/nanosleep"), reference(workspace, "08")]
    with serving(*command) as (process, connect):
        pid = int(Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text())
        first = connect()
        assert answers(first)
        usual = resource.prlimit(pid, resource.RLIMIT_NOFILE)
        resource.prlimit(pid, resource.RLIMIT_NOFILE, (3, usual[1]))
        first.close()
        connect().close()  # The accept in flight was asked for under the usual limit.
        waiting = connect()
        wait_for(lambda: log.read_text().count("nanosleep(") >= 3)
        resource.prlimit(pid, resource.RLIMIT_NOFILE, usual)
        assert answers(waiting)


def test_a_spare_that_was_lost_is_regained(workspace):
    """A limit below the spare's number loses it as another thread's `open` does, with no race."""
    with serving(reference(workspace, "10")) as (process, connect):
        pid = process.pid

        def spares():
            held = [Path(f"/proc/{pid}/fd/{fd}") for fd in procfs.descriptors(pid) if fd > 2]
            return [each for each in held if each.is_char_device()]

        first = connect()
        assert answers(first) and spares()
        full = (len(procfs.descriptors(pid)), resource.prlimit(pid, resource.RLIMIT_NOFILE)[1])
        resource.prlimit(pid, resource.RLIMIT_NOFILE, (3, full[1]))
        waiting = connect()
        wait_for(lambda: not spares())
        wait_for(lambda: procfs.threads(pid)[0].state == "S")
        assert answers(first)
        resource.prlimit(pid, resource.RLIMIT_NOFILE, full)
        assert not answers(waiting), "the one free number went to a client, and not to the spare"
        wait_for(spares)
        first.close()
        wait_for(lambda: answers(connect()))
