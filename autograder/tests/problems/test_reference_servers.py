"""The problems about whole servers have the answers that the reference's servers give."""

import re
import subprocess
from contextlib import contextmanager
from dataclasses import replace

import pytest

from autograder.problems import server_traces
from autograder.problems.kinds import trace_of_epoll, trace_without_a_wait, who_is_served
from autograder.problems.posing import listed
from autograder.problems.server_traces import EDGE, ITERATIVE, LEVEL, SWEEP, THREADS, Call
from autograder.problems.socket_script import Act, Step
from autograder.system import procfs
from autograder.system.trace import Trace
from autograder.tests.problems.comparing import compare
from autograder.tests.problems.loopback import Loopback
from autograder.tests.workspace import wait_for

pytestmark = pytest.mark.deep

SERVERS = {
    ITERATIVE: ("01", "--model", "iterative"),
    THREADS: ("01", "--model", "thread"),
    SWEEP: ("02",),
    LEVEL: ("05",),
    EDGE: ("06",),
}
NAMES = {
    "accept4": "accept",
    "recvfrom": "recv",
    "sendto": "send",
    "close": "close",
    "epoll_ctl": "epoll_ctl",
    "epoll_wait": "epoll_wait",
    "epoll_pwait": "epoll_wait",
}


@pytest.fixture
def commands(references):
    return {model: [references[lab], *options] for model, (lab, *options) in SERVERS.items()}


@contextmanager
def serving(command):
    with Loopback() as net, subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            net.address = ("127.0.0.1", int(server.stdout.readline().rpartition(b":")[2]))
            yield net, server.pid
        finally:
            server.kill()


def wait_until_asleep(net, pid):
    """Every thread has slept since before the last packet was delivered."""

    def threads():
        return [(each.state, procfs.times_slept(each.tid)) for each in procfs.threads(pid)]

    def is_asleep():
        before = threads()
        net.deliver()
        return {state for state, _ in before} == {"S"} and before == threads()

    wait_for(is_asleep)


def wait_for_idle_sweeps(log, clients):
    """The server that never sleeps has tried every socket in vain, more than once."""
    mark, enough = log.mark(), 3 * (clients + 1)
    wait_for(lambda: [call.error for call in log.calls(mark)[-enough:]] == ["EAGAIN"] * enough)


def test_who_is_served(commands):
    def echoed(script, model):
        with serving(commands[model]) as (net, pid):
            so_far = set()
            for step in script:
                net.take(step)
                wait_until_asleep(net, pid)
                so_far |= net.answered()
                yield listed(so_far)

    def answers(script):
        iterative, threads = (list(echoed(script, model)) for model in (ITERATIVE, THREADS))
        return [iterative[who_is_served.EARLY - 1], iterative[-1], threads[who_is_served.EARLY - 1]]

    compare(who_is_served, answers, share=0.5)


class Renamer:
    """Writes real calls as a problem does: each socket by its client."""

    def __init__(self, script):
        self.coming = (step.who for step in script if step.act is Act.CONNECT)
        self.clients = {}

    def __call__(self, call):
        name, who, result = NAMES[call.name], self.clients.get(call.fd, ""), call.error
        if name == "accept" and not call.error:
            result = self.clients[call.result] = next(self.coming)
        elif name == "epoll_ctl":
            _, operation, fd, *_ = call.arguments.split(", ")
            who = f"{operation.removeprefix('EPOLL_CTL_')}, {self.clients[int(fd)]}, ..."
        elif name == "epoll_wait":
            [(flags, fd)] = re.findall(r"events=([\w|]+), data=(?:\{u32=)?(\w+)", call.arguments)
            socket = self.clients.get(int(fd, 0), server_traces.LISTENER)
            result = " ".join([socket, *flags.replace("EPOLL", "").split("|")])
        elif name != "close":
            result = call.error or str(call.result)
        return Call(name, who, result, call.tid)


def renumbered(trace):
    """Its threads are numbered in the order in which they appear."""
    seen = {}
    return [
        [replace(call, thread=seen.setdefault(call.thread, len(seen))) for call in calls]
        for calls in trace
    ]


def real_trace(commands, path, situation):
    path.unlink(missing_ok=True)
    log, renamed, trace = Trace(path), Renamer(situation.script), []
    tracing = log.command([f"--trace={','.join(NAMES)}", "--abbrev=none", "-s4"])
    with serving([*tracing, *commands[situation.model]]) as (net, pid):
        for step in [Step(Act.WAIT), *situation.script]:
            mark = log.mark()
            if step.is_by_client:
                net.take(step)
            if situation.model == SWEEP:
                wait_for_idle_sweeps(log, len(net.clients))
            else:
                wait_until_asleep(net, pid)
            if step.is_by_client:
                trace.append([renamed(call) for call in log.calls(mark)])
    return trace


def test_traces_without_a_wait(commands, tmp_path):
    def answers(situation):
        whole = real_trace(commands, tmp_path / "log", situation)
        trace = [[call for call in calls if call.result != "EAGAIN"] for calls in whole]
        modelled = server_traces.without_a_wait(situation.script, situation.model)
        assert renumbered(trace) == renumbered(modelled)
        return [situation.model, *map(server_traces.names, trace[trace_without_a_wait.SHOWN :])]

    compare(trace_without_a_wait, answers, share=0.5)


def test_traces_of_epoll(commands, tmp_path):
    def trace_of(situation):
        whole = real_trace(commands, tmp_path / "log", situation)
        trace = [[call for call in calls if not call.who.startswith("DEL")] for calls in whole]
        modelled = server_traces.with_epoll(situation.script, situation.model)
        assert renumbered(trace) == renumbered(modelled)
        return trace

    def answers(situation):
        asked = enumerate(situation.supposed, trace_of_epoll.SHOWN.stop)
        calls = [trace_of(replace(situation, model=model))[at] for at, model in asked]
        return [situation.model, *map(server_traces.names, calls)]

    compare(trace_of_epoll, answers, share=0.5)
