"""Keeps a job off the network where bubblewrap cannot. The checks need only loopback."""

import fcntl
import os
import socket
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum, auto
from pathlib import Path

from autograder.errors import Unavailable

_SIOCGIFFLAGS, _SIOCSIFFLAGS = 0x8913, 0x8914
_IFF_UP, _IFF_LOOPBACK = 0x1, 0x8
_IFREQ = struct.Struct("16sH22x")  # an interface's name and flags


class Network(Enum):
    """What a job can reach, safest first."""

    OWN_LOOPBACK = auto()
    SHARED_LOOPBACK = auto()  # the machine's, which has no other interface
    OPEN = auto()


@contextmanager
def entered(network: Network) -> Iterator[None]:
    """A process that this thread starts meanwhile has that network. Raises if it could not."""
    if network is Network.OWN_LOOPBACK:
        with _new_namespace():
            yield
        return
    if network is Network.SHARED_LOOPBACK and (names := _outward_interfaces()):
        raise Unavailable(f"This machine has a network, through {', '.join(names)}.")
    yield


@contextmanager
def _new_namespace() -> Iterator[None]:
    """Only the calling thread moves. The namespace ends with the last process that is in it."""
    with Path("/proc/thread-self/ns/net").open("rb") as home:
        # Root in a container may be allowed to leave and not to return, so try the return first.
        os.setns(home, os.CLONE_NEWNET)
        os.unshare(os.CLONE_NEWNET)
        try:
            with socket.socket() as handle:
                fcntl.ioctl(handle, _SIOCSIFFLAGS, _IFREQ.pack(b"lo", _IFF_UP))
            yield
        finally:
            os.setns(home, os.CLONE_NEWNET)


def _outward_interfaces() -> list[str]:
    """Those that are up. Even a container with no network may list tunnels that are down."""
    with socket.socket() as handle:

        def flags(name: str) -> int:
            answer = fcntl.ioctl(handle, _SIOCGIFFLAGS, _IFREQ.pack(os.fsencode(name), 0))
            return int(_IFREQ.unpack(answer)[1])

        names = [name for _, name in socket.if_nameindex()]
        return [name for name in names if flags(name) & (_IFF_UP | _IFF_LOOPBACK) == _IFF_UP]
