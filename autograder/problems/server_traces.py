"""Models of five echo servers: the system calls that return after each step of a client."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from autograder.problems.posing import listed
from autograder.problems.socket_model import EAGAIN, Socket
from autograder.problems.socket_script import Act, Script, Step

ITERATIVE, THREADS, SWEEP = "iterative", "threads", "nonblocking"
LEVEL, EDGE = "level", "edge"
CHUNK = 16384  # the size of each recv
LISTENER = "listener"


@dataclass(frozen=True)
class Call:
    name: str
    who: str = ""  # the client whose socket it is called on
    result: str = ""
    thread: int = 1

    def __str__(self) -> str:
        return f"{self.name}({self.who})" + f" = {self.result}" * bool(self.result)


type Trace = Sequence[Sequence[Call]]  # for each step


def names(calls: Sequence[Call]) -> str:
    return listed(call.name for call in calls)


def _read(socket: Socket, who: str, thread: int = 1) -> list[Call]:
    """One recv, and what any echo server does about its result."""
    got = Call("recv", who, socket.recv(CHUNK), thread)
    if got.result == EAGAIN:
        return [got]
    if got.result == "0":
        return [got, Call("close", who, "", thread)]
    return [got, Call("send", who, got.result, thread)]


def without_a_wait(script: Script, model: str, belief: str = "") -> Iterator[list[Call]]:
    """The servers of labs 01 and 02. Calls that fail with EAGAIN are left out."""
    sockets, queue, threads = defaultdict[str, Socket](Socket), list[str](), dict[str, int]()
    for number, step in enumerate(script):
        if step.act is Act.CONNECT:
            queue.append(step.who)
        elif belief != "lost" or step.who in threads:
            sockets[step.who].arrive(step)
        calls: list[Call] = []
        while True:
            if ready := [who for who in threads if sockets[who].readable]:
                calls += _read(sockets[ready[0]], ready[0], threads[ready[0]])
                if calls[-1].name == "close":
                    del threads[ready[0]]
            elif queue and not (model == ITERATIVE and threads):
                earlier = sum(each.act is Act.CONNECT for each in script[:number])
                threads[queue[0]] = earlier + 2 if model == THREADS else 1
                calls.append(Call("accept", result=queue.pop(0)))
            else:
                break
        yield [call for call in calls if call.name != "close" or belief != "closes_itself"]


def with_epoll(script: Script, model: str, belief: str = "") -> Iterator[list[Call]]:
    """The servers of labs 05 and 06. Removing a socket from the interest list is left out."""
    sockets = defaultdict[str, Socket](Socket)
    for step in script:
        sockets[step.who].arrive(step)
        if step.act is Act.CONNECT:
            yield _admit(step, model)
        else:
            yield list(_serve(sockets[step.who], step.who, model, belief))


def _admit(step: Step, model: str) -> list[Call]:
    calls = [
        Call("epoll_wait", result=f"{LISTENER} IN"),
        Call("accept", result=step.who),
        Call("epoll_ctl", f"ADD, {step.who}, ..."),
        Call("accept", result=EAGAIN),
    ]
    if model == EDGE:  # It watches for room too, and a new socket has room.
        calls += [Call("epoll_wait", result=f"{step.who} OUT"), Call("recv", step.who, EAGAIN)]
    return calls


def _serve(socket: Socket, who: str, model: str, belief: str) -> Iterator[Call]:
    report = Call("epoll_wait", result=f"{who} IN OUT" if model == EDGE else f"{who} IN")
    yield report
    while True:
        calls = _read(socket, who)
        yield from calls
        if calls[-1].name != "send":
            return
        if model == EDGE and belief == "short_read" and int(calls[0].result) < CHUNK:
            return
        if model == LEVEL and belief != "must_drain":
            if not socket.readable:
                return
            yield report
