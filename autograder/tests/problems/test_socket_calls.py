"""The problems about accept, recv and send have the kernel's answers."""

import os
import socket

from autograder.problems.kinds import byte_stream, descriptor_numbers, stream_endings, sweeps
from autograder.problems.posing import listed
from autograder.problems.socket_script import Act
from autograder.problems.stream_calls import WAITS
from autograder.tests.problems.comparing import compare
from autograder.tests.problems.loopback import Loopback, result_of


def stream_results(script):
    """By `man 2 recv`, a nonblocking call fails with EAGAIN just when a blocking one waits."""
    with Loopback() as net:
        ends, results = {who: net.accepted(who) for who in "AB"}, []
        for step in script:
            if step.is_by_client:
                net.take(step)
            elif step.act is Act.RECV:
                results.append(result_of(ends[step.who].recv, step.size))
            else:
                results.append(result_of(ends[step.who].send, bytes(step.size)))
    return [WAITS if each == "EAGAIN" else each for each in results]


def test_a_stream_of_bytes():
    compare(byte_stream, stream_results)


def test_a_half_close_and_a_reset():
    compare(stream_endings, stream_results)


def numbers_given(script):
    with Loopback() as net, socket.create_server(("127.0.0.1", 0)) as listener:
        assert listener.fileno() == 3
        net.address, ends, numbers = listener.getsockname(), {}, {}
        for step in script[:-1]:
            if step.act is Act.ACCEPT:
                net.connect(step.who)
                ends[step.who] = net.enter_context(listener.accept()[0])
                numbers[step.who] = ends[step.who].fileno()
            elif step.act is Act.CLOSE:
                ends[step.who].close()
            else:
                net.take(step)
        sent = result_of(os.write, numbers[script[-1].who], b".")
        [reached] = [descriptor_numbers.NOBODY] if sent == "EBADF" else net.answered()
    return [*map(str, list(numbers.values())[descriptor_numbers.AT_FIRST :]), reached]


def test_descriptor_numbers():
    compare(descriptor_numbers, numbers_given, in_child=True)


def sweep_results(situation):
    with Loopback() as net:
        ends = {who: net.accepted(who, full=who in situation.full) for who in sweeps.CLIENTS}
        results, unsent = {who: [] for who in ends}, dict.fromkeys(ends, 0)
        for steps in situation.before:
            for step in steps:
                net.take(step)
            for who, end in ends.items():
                results[who].append(got := result_of(end.recv, sweeps.ROOM))
                unsent[who] += int(got) if got.isdecimal() else 0
                if unsent[who] and (sent := result_of(end.send, bytes(unsent[who]))).isdecimal():
                    unsent[who] -= int(sent)
    last = {who: its[-1] for who, its in results.items()}
    finished = (
        who for who in ends if last[who] == "ECONNRESET" or last[who] == str(unsent[who]) == "0"
    )
    return [*map(listed, results.values()), listed(finished)]


def test_sweeps():
    compare(sweeps, sweep_results)
