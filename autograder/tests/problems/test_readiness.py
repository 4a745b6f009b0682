"""The problems about select, poll and epoll have the kernel's answers."""

import select

from autograder.problems.kinds import edges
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
