"""Many idle connections, beside one that is in use."""

import select

from autograder.errors import Cause, Failure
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
                Cause(
                    "fixed_table",
                    f"The server has no room for {count:,} connections. Look for a table of fixed "
                    "size.",
                ),
            )
            self.idle += self._connect(batch)
            self.idle[-1].echo()  # Clients are accepted in order, so now they all have been.
        poller = select.poll()
        for client in self.idle:
            poller.register(client.socket, select.POLLIN)
        if dropped := poller.poll(0):
            raise Failure(f"The server had closed {len(dropped):,} of the idle ones.")
        self._rig.step(f"sent 64 bytes at a time, beside {count:,} idle connections.")

    def _connect(self, count: int) -> list[Client]:
        """A server that arms its sockets must have armed them all before one sends. So many can
        take it longer than keep_pace() waits."""
        server = self._rig.server
        wanted = server.descriptor_count() + count if server.arms else 0
        clients = [self._rig.connect() for _ in range(count)]
        if server.arms:
            server.comes_to(
                lambda: (server.spins or server.is_asleep()) and server.descriptor_count() >= wanted
            )
        return clients
