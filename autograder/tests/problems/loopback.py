"""Real TCP connections, on which a test takes the steps of a problem."""

import errno
import fcntl
import os
import socket
import struct
from contextlib import ExitStack, suppress

from autograder.problems.socket_script import Act

OUT_OF_THE_WAY = 200  # No problem has a descriptor from here to 900.


def moved_up(original):
    with original:
        return socket.socket(fileno=fcntl.fcntl(original, fcntl.F_DUPFD_CLOEXEC, OUT_OF_THE_WAY))


def result_of(call, *arguments):
    """As a problem writes it."""
    try:
        result = call(*arguments)
    except OSError as error:
        return errno.errorcode[error.errno]
    return str(len(result) if isinstance(result, bytes) else result)


class Loopback(ExitStack):
    """While it is open, this thread and the programs that it starts are on one processor."""

    def __enter__(self):
        processors = os.sched_getaffinity(0)
        os.sched_setaffinity(0, {sorted(processors)[os.getpid() % len(processors)]})
        self.callback(os.sched_setaffinity, 0, processors)
        self.clients = {}
        self.listener = self.keep(socket.create_server(("127.0.0.1", 0)))
        self._marker_out = self._connect(self.listener.getsockname())
        self._marker_in = self.keep(self.listener.accept()[0])
        self.address = self.listener.getsockname()
        return self

    def keep(self, original):
        return self.enter_context(moved_up(original))

    def _connect(self, address, *options):
        client = self.keep(socket.socket())
        for option in [(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1), *options]:
            client.setsockopt(*option)
        client.connect(address)
        return client

    def deliver(self):
        """Waits for all that has been sent. A processor delivers its loopback packets in order."""
        self._marker_out.send(b".")
        self._marker_in.recv(1)

    def connect(self, who, *options):
        self.clients[who] = self._connect(self.address, *options)

    def accepted(self, who, *, full=False):
        """Connects a client, and returns the server's end, which is nonblocking."""
        small_window = [(socket.SOL_SOCKET, socket.SO_RCVBUF, 1)] * full
        self.connect(who, *small_window)
        end = self.keep(self.listener.accept()[0])
        end.setblocking(False)
        if full:
            end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 32768)
            with suppress(BlockingIOError):
                while True:
                    end.send(bytes(500), socket.MSG_EOR)  # A later send cannot join this one.
            # Now no late acknowledgement can make room.
            end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 1)
        return end

    def take(self, step):
        """Takes a client's step, and returns when it has arrived."""
        if step.act is Act.CONNECT:
            self.connect(step.who)
        client = self.clients[step.who]
        if step.size:
            client.sendall(bytes(step.size), 0 if step.act is Act.SEND else socket.MSG_MORE)
        if step.act in {Act.HALF_CLOSE, Act.SEND_AND_HALF_CLOSE}:
            client.shutdown(socket.SHUT_WR)
        if step.act is Act.RESET:
            client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        if step.act in {Act.RESET, Act.LEAVE}:
            self.clients.pop(step.who).close()
        self.deliver()

    def answered(self):
        """Reads what the clients have been sent, and returns those that had any."""
        self.deliver()
        got = {
            who: result_of(client.recv, 1 << 20, socket.MSG_DONTWAIT)
            for who, client in self.clients.items()
        }
        return {who for who, result in got.items() if result.isdecimal() and result != "0"}
