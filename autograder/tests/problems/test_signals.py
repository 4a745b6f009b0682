"""The problems about pending signals have the kernel's answers."""

import ctypes
import fcntl
import os
import resource
import signal
import struct
import subprocess
from dataclasses import replace
from functools import cache

import pytest

from autograder.course.labs import find_lab
from autograder.problems.kinds import pending_signals
from autograder.problems.posing import listed
from autograder.problems.socket_script import Act
from autograder.tests.problems.comparing import compare
from autograder.tests.problems.loopback import Loopback
from autograder.tests.workspace import needing

SIGNALS = (signal.SIGIO, signal.SIGRTMIN)
UNUSED_USER = 49_999  # below those that class grading's sandbox uses
SI_FD = struct.Struct("=24xi")  # of siginfo_t. Python's has no si_fd.


@cache
def count_signals_alone():
    """All of a user's processes share the limit. So this becomes a user that has no others."""
    try:
        os.unshare(os.CLONE_NEWUSER)
    except OSError:
        os.setuid(UNUSED_USER)


def take_one(names):
    wanted = sum(1 << (each - 1) for each in SIGNALS).to_bytes(128, "little")
    info = ctypes.create_string_buffer(128)
    number = ctypes.CDLL(None).sigtimedwait(wanted, info, (ctypes.c_long * 2)())
    if number == signal.SIGRTMIN:
        return names[SI_FD.unpack_from(info)[0]]
    return signal.Signals(number).name if number > 0 else None


def pending_after(situation, number, room):
    def arm(end):
        fcntl.fcntl(end, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(end, fcntl.F_SETSIG, number)
        fcntl.fcntl(end, fcntl.F_SETFL, fcntl.fcntl(end, fcntl.F_GETFL) | os.O_ASYNC)

    _, most = resource.getrlimit(resource.RLIMIT_SIGPENDING)
    resource.setrlimit(resource.RLIMIT_SIGPENDING, (room, most))
    with Loopback() as net:
        ends = {fd: net.accepted(fd) for fd in pending_signals.DESCRIPTORS}
        names = {end.fileno(): fd for fd, end in ends.items()}
        for fd in ends.keys() - {situation.late}:
            arm(ends[fd])
        for step in situation.script:
            if step.is_by_client:
                net.take(step)
            elif step.act is Act.ARM:
                arm(ends[step.who])
            elif step.act is Act.CLOSE:
                ends[step.who].close()
            else:
                assert take_one(names)
        pending = list(iter(lambda: take_one(names), None))
        for end in ends.values():  # before their clients, which would send more signals
            end.close()
    return pending


def answers(situation):
    count_signals_alone()
    signal.pthread_sigmask(signal.SIG_BLOCK, SIGNALS)
    script = situation.script
    starts = (replace(situation, script=script[: at + 1]) for at in range(len(script)))
    plain = [len(pending_after(each, 0, pending_signals.PLENTY)) for each in starts]
    rooms = (pending_signals.PLENTY, situation.room)
    queued = (pending_after(situation, signal.SIGRTMIN, room) for room in rooms)
    return [listed(pending_signals.rises(plain)), *map(listed, queued)]


def test_pending_signals():
    needing(find_lab("07"))
    try:
        subprocess.run(["true"], preexec_fn=count_signals_alone, check=True)
    except subprocess.SubprocessError:
        pytest.skip("It needs root or a user namespace, to have a signal queue of its own.")
    compare(pending_signals, answers, in_child=True)
