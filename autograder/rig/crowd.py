"""Many idle connections, beside one that is in use."""

import select

from autograder.errors import Failure
from autograder.rig.client import Client
from autograder.rig.rig import Rig


class Crowd:
    """One active client, and a growing number that connect and say nothing."""

    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        self.active = rig.first_client()
        self.idle: list[Client] = []

    def grow_to(self, count: int) -> None:
        while len(self.idle) < count:
            batch = min(250, count - len(self.idle))
            self._rig.step(
                f"connected after {len(self.idle) + batch:,} idle others, and sent 64 bytes.",
                f"The server must hold {count:,} connections. Look for a table of fixed size.",
            )
            self.idle += [self._rig.connect() for _ in range(batch)]
            self.idle[-1].echo()  # Clients are accepted in order, so now they all have been.
        poller = select.poll()
        for client in self.idle:
            poller.register(client.socket, select.POLLIN)
        if dropped := poller.poll(0):
            raise Failure(f"The server had closed {len(dropped):,} of the idle ones.")
        self._rig.step(f"sent 64 bytes at a time, beside {count:,} idle connections.")
