"""Behaviour: resets and SIGPIPE."""

from autograder.errors import Cause
from autograder.rig.backlog import Backlog
from autograder.rig.rig import Rig
from autograder.scenarios import scenario
from autograder.system import machine

_RESET = Cause(
    "reset_not_handled",
    "A connection whose read or write fails is not closed. Close that one connection, and carry "
    "on.",
)


@scenario("behaviour")
def resets(rig: Rig) -> None:
    """Closes a connection that the client has reset, and keeps serving. The client may have been
    idle, sending without reading, or not yet accepted."""
    server = rig.start()
    client = rig.first_client()
    rig.step("had an echo, then reset the connection.", _RESET)
    client.reset()
    server.expect_open_sockets(0)
    rig.expect_service()

    rig.step("connected, sent 100 bytes and reset, all before it was accepted.", _RESET)
    clients = []
    with server.held(lambda: clients.append(rig.connect())):
        clients += [rig.connect() for _ in range(2)]
        for client in clients:
            client.push(100)
            client.reset()
    rig.expect_service()
    server.expect_open_sockets(0)

    rig.step(
        "sent without reading until the server was backed up, then reset the connection.",
        Cause(
            "reset_while_paused",
            "The failure of a connection that is not being read goes unnoticed. The wait reports "
            "it as an error or a hang-up, which need not come with 'readable'; only a write will "
            "then meet the error.",
        ),
    )
    other = rig.served_client() if rig.model.single_threaded else None
    backlog = Backlog(rig, other)
    backlog.fill()
    backlog.client.reset()
    server.expect_open_sockets(1 if other else 0)
    rig.expect_service()


@scenario("behaviour")
def sigpipe(rig: Rig) -> None:
    """Keeps running after it writes to a client that has gone. (By default, SIGPIPE would kill
    it.)"""
    machine.require_tracing()  # Only a tracer can hold the server between its wait and its write.
    server = rig.start()
    client = rig.first_client()
    rig.step("sent 100 bytes, and was gone before the server could answer.", _RESET)
    with server.held(lambda: client.push(100)):
        # A reset alone gives ECONNRESET. It is a reset after a FIN that gives EPIPE and the signal.
        client.half_close()
        client.reset()
    server.expect_open_sockets(0)
    rig.expect_service()
