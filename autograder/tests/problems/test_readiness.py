"""The problems about select, poll and epoll have the kernel's answers."""

import ctypes
import os
import select
from itertools import count

from autograder.problems.kinds import edges, interest_list, poll_array, select_sets
from autograder.problems.posing import listed
from autograder.problems.socket_script import Act
from autograder.tests.problems.comparing import compare
from autograder.tests.problems.loopback import Loopback


def rounds_reported(script, flags):
    with Loopback() as net, select.epoll() as epoll:
        end, reports = net.accepted(""), []
        epoll.register(end, flags)
        for step in script:
            if step.is_by_client:
                net.take(step)
            elif step.act is Act.RECV:
                end.recv(step.size)
            else:
                reports.append(epoll.poll(0))
    return listed(number for number, report in enumerate(reports, 1) if report)


def test_level_and_edge():
    modes = (select.EPOLLIN, select.EPOLLIN | select.EPOLLET)
    compare(edges, lambda script: [rounds_reported(script, flags) for flags in modes])


def test_the_interest_list():
    def reports(situation):
        with Loopback() as net, select.epoll() as epoll:
            ends = {
                fd: net.accepted(fd, full=fd == situation.full) for fd in interest_list.DESCRIPTORS
            }
            names = {end.fileno(): fd for fd, end in ends.items()}
            for step in situation.script:
                if step.is_by_client:
                    net.take(step)
                elif step.act is Act.RECV:
                    ends[step.who].recv(step.size)
                elif step.act is Act.WAIT:
                    yield listed(names[fd] for fd, _ in epoll.poll(0))
                elif step.act is Act.DEL:
                    epoll.unregister(ends[step.who])
                else:
                    control = epoll.register if step.act is Act.ADD else epoll.modify
                    control(ends[step.who], mask("EPOLL", step.events))

    compare(interest_list, lambda situation: list(reports(situation)))


def mask(prefix, events):
    return sum(getattr(select, prefix + event) for event in events)


def set_up(net, sockets):
    """Gives each socket its state, and its number."""
    for each in sockets:
        net.callback(
            os.close, os.dup2(net.accepted(str(each.fd), full=each.full).fileno(), each.fd)
        )
        if each.latest:
            net.take(each.latest)


def poll_results(entries):
    with Loopback() as net:
        set_up(net, entries)
        array = select.poll()
        for each in entries:
            array.register(each.fd, mask("POLL", each.events))
        ready = dict(array.poll(0))
    revents = [ready.get(each.fd, 0) for each in entries[: poll_array.ASKED]]
    flags = [[name for name in poll_array.FLAGS if e & getattr(select, name)] for e in revents]
    assert [mask("", each) for each in flags] == revents
    return [*map(listed, flags), str(len(ready))]


def test_the_array_of_poll():
    compare(poll_array, poll_results, in_child=True)


def fits(fd):
    """Python holds a descriptor to the C library's FD_SETSIZE."""
    try:
        select.select([fd], [], [], 0)
    except ValueError:
        return False
    return True


def call_select(nfds, *sets):
    """Its result, and what its two sets hold afterwards."""
    bits = [sum(1 << fd for fd in each).to_bytes(128, "little") for each in sets]
    buffers = [ctypes.create_string_buffer(each) for each in bits]
    result = ctypes.CDLL(None).select(nfds, *buffers, None, (ctypes.c_long * 2)())
    assert result >= 0
    after = [int.from_bytes(each.raw, "little") for each in buffers]
    return result, *([fd for fd in range(1024) if each >> fd & 1] for each in after)


def smallest_that_covers(numbers):
    """It makes each descriptor ready, and asks with ever larger first arguments."""
    with open(os.devnull) as always_ready:
        for fd in numbers:
            os.dup2(always_ready.fileno(), fd)
    return next(
        n for n in count(max(numbers) - 1) if call_select(n, numbers, [])[0] == len(numbers)
    )


def select_results(situation):
    with Loopback() as net:
        set_up(net, situation.sockets)
        fitting = [each for each in situation.sockets if fits(each.fd)]
        asked = ([each.fd for each in fitting if event in each.events] for event in ("IN", "OUT"))
        _, *first = call_select(1024, *asked)
        os.read(situation.drained, 1000)
        net.take(situation.arrival)
        _, again, _ = call_select(1024, *first)
        smallest = smallest_that_covers([each.fd for each in fitting])
    return [str(smallest), *map(listed, first), listed(again)]


def test_the_sets_of_select():
    compare(select_sets, select_results, in_child=True)
