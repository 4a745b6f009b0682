"""The steps that open a connection, and those that end one."""

import errno
import os

from autograder.client.connection import Connection
from autograder.client.context import Context, Group
from autograder.client.reading import read_all
from autograder.errors import UsageError
from autograder.system import loopback

_FROM_ONE_ADDRESS = 500


def named(context: Context, name: str) -> Connection:
    if name not in context.connections:
        narrow = context.step.narrow or context.step.verb == "back_up"
        _open(context, name, narrow=name in {"a", "b"} if context.explored else narrow)
    return context.connections[name]


def _open(context: Context, name: str, *, narrow: bool) -> None:
    few = context.opened < _FROM_ONE_ADDRESS
    source = "127.0.0.1" if few else loopback.source_address(context.opened)
    connection = Connection(name, source, narrow=narrow)
    connection.reading = not context.explored
    error = connection.connect(context.port)

    def has_an_answer() -> bool:
        nonlocal error
        if error == errno.EINPROGRESS:
            error = connection.connect(context.port)
        return error != errno.EINPROGRESS

    context.waiter.until(has_an_answer, lambda: f"room for {name} in the server's listen queue")
    if error:
        connection.socket.close()
    if error == errno.ECONNREFUSED and not context.opened:
        raise UsageError(
            f"nothing listens on port {context.port}. Start a server in another terminal, as "
            f"with `./lab run LAB -- --port {context.port}`. In gdb, type `run` too."
        )
    if error:
        full = error == errno.EINPROGRESS
        why = "the server's listen queue stays full" if full else os.strerror(error).lower()
        raise context.failure(f"{name} could not connect: {why}.")
    context.opened += 1
    context.connections[name] = connection
    context.pump.update(connection)


def connect(context: Context, group: Group) -> None:
    context.output.each(group, lambda _: "connected")


def half_close(context: Context, group: Group) -> None:
    for each in group:
        each.half_close()
    context.output.each(group, lambda _: "half-closed, and will send no more")


def close(context: Context, group: Group) -> None:
    _drop(context, group)
    context.output.each(group, lambda _: "closed")


def reset(context: Context, group: Group) -> None:
    for each in group:
        loopback.reset_on_close(each.socket)
    _drop(context, group)
    context.output.each(group, lambda _: "closed with a reset")


def _drop(context: Context, group: Group) -> None:
    for each in group:
        context.pump.forget(each)
        context.connections.pop(each.name).socket.close()


def read_all_and_close(context: Context, group: Group) -> None:
    read_all(context, group)
    close(context, group)
