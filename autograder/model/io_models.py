"""The I/O models that a server can be graded in."""

from dataclasses import dataclass

from autograder.model import syscalls


@dataclass(frozen=True)
class Model:
    """How a server is meant to wait."""

    name: str
    arguments: tuple[str, ...] = ()  # what selects it on the server's command line
    waits_in: frozenset[str] = (
        frozenset()
    )  # the calls that it sleeps in, unless it blocks in its I/O
    single_threaded: bool = True  # one thread serves many nonblocking sockets
    concurrent: bool = True
    echoes: bool = True  # If it does not, the lab has its own checks.
    spins: bool = False
    arms: bool = False  # it hears of a socket only by signals, once it has armed that
    asynchronous: bool = False  # the kernel does its reads and writes, so they are not in its trace
    windows: bool = False  # it is a Windows program, and runs under Wine
    needs: tuple[str, ...] = ()  # the names of probes that the machine must pass


def _blocking(name: str, *, concurrent: bool = True) -> Model:
    return Model(name, ("--model", name), single_threaded=False, concurrent=concurrent)


MODELS = {
    model.name: model
    for model in (
        _blocking("iterative", concurrent=False),
        _blocking("thread"),
        _blocking("process"),
        Model("nonblocking", spins=True),
        Model("select", waits_in=syscalls.SELECTS),
        Model("poll", waits_in=syscalls.POLLS),
        Model("epoll", waits_in=syscalls.EPOLL_WAITS),
        Model("sigio", waits_in=syscalls.SIGNAL_WAITS, arms=True, needs=("signal_queue",)),
        Model(
            "io_uring",
            waits_in=syscalls.RING_WAITS,
            asynchronous=True,
            needs=("io_uring", "socket_diag"),
        ),
        Model(
            "multishot",
            waits_in=syscalls.RING_WAITS,
            asynchronous=True,
            needs=("io_uring", "socket_diag", "multishot"),
        ),
        Model("iocp", asynchronous=True, windows=True, needs=("wine", "socket_diag")),
        Model("lines", single_threaded=False, echoes=False),
    )
} | {"loop_on_poll": Model("poll", ("--model", "poll"), waits_in=syscalls.POLLS)}
