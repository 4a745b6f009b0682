"""Parts of single labs' checks, in situations that the labs' solutions seldom bring about."""

import resource
import select
import socket
import subprocess
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from autograder.course.labs import find_lab
from autograder.errors import Failure
from autograder.rig.scripted_server import ScriptedServer


def part_of(lab, check, name):
    [found] = [each for each in find_lab(lab).checks if each.id == check]
    return found.scenarios[0].run.__globals__[name]


def test_the_signal_queue_can_be_limited_under_a_sandboxs_lower_limit():
    limit_signals = part_of("07", "full_signal_queue", "_limit_signals")
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as child:
        resource.prlimit(child.pid, resource.RLIMIT_SIGPENDING, (64, 64))
        for count, expected in ((8, 8), (None, 64)):
            limit_signals(Mock(process=child), count)
            assert resource.prlimit(child.pid, resource.RLIMIT_SIGPENDING) == (expected, 64)


def test_a_client_that_left_before_it_was_accepted_did_connect():
    expect_reply = part_of("00", "one_request", "_expect_reply")
    run = SimpleNamespace(results=["kRefused "])
    with ScriptedServer(lambda _: iter(()), "127.0.0.1") as server:
        with pytest.raises(Failure, match="never connected"):
            expect_reply(run, server, "kClosed", b"")
        socket.create_connection((server.host, server.port)).close()
        assert select.select([server._listener], [], [], 60)[0]
        with pytest.raises(Failure, match="connected, but returned kRefused without waiting"):
            expect_reply(run, server, "kClosed", b"")
