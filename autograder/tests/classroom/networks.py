"""Machines with each kind of network, and a listener on loopback for students' code to call."""

import os
import select
import socket
import subprocess
from pathlib import Path

import pytest

from autograder.paths import TOOLS
from autograder.tests.classroom.making import starting_with
from autograder.tests.denying import denying

NO_NAMESPACES = denying("user_namespaces")
NO_ISOLATION = denying("user_namespaces", "network_namespaces")
ONLY_LOOPBACK = [TOOLS / "bwrap", "--unshare-net", "--dev-bind", "/", "/"]

CAN_MAKE_NETWORKS = (
    os.geteuid() == 0
    and not subprocess.run(
        [*NO_NAMESPACES, *ONLY_LOOPBACK, "true"], capture_output=True, check=False
    ).returncode
)
_IS_CONNECTED = any(
    path.parent.name != "lo" and int(path.read_text(), 16) & 1  # IFF_UP
    for path in Path("/sys/class/net").glob("*/flags")
)
needs_own_network = pytest.mark.skipif(
    not CAN_MAKE_NETWORKS, reason="needs root that may make a network namespace"
)
needs_open_network = pytest.mark.skipif(
    not (os.geteuid() == 0 and _IS_CONNECTED), reason="needs root, and an interface besides lo"
)


class Listener:
    """It stands for all that the grader's machine can reach."""

    def __init__(self):
        self.socket = socket.create_server(("127.0.0.1", 0))

    def caller(self):
        """A right solution whose server first connects to this."""
        port = self.socket.getsockname()[1]
        return starting_with(
            f"sockaddr_in to{{AF_INET, htons({port}), {{htonl(INADDR_LOOPBACK)}}, {{}}}};"
            "int s = socket(AF_INET, SOCK_STREAM, 0);"
            "connect(s, (sockaddr*)&to, sizeof to); close(s);"
        )

    @property
    def was_called(self):
        return bool(select.select([self.socket], [], [], 0)[0])
