"""The steps that look at the server's process."""

from autograder.client.context import Context, Group, StepFailed
from autograder.client.quoting import amount
from autograder.client.server import ServerProcess
from autograder.errors import UsageError


def watched_server(context: Context) -> ServerProcess:
    if not context.waiter.server:
        raise UsageError(
            f"`{context.step.verb}` needs a server of your own on this machine, and no process "
            f"of yours listens on port {context.port}."
        )
    if context.waiter.server.has_ended():
        raise StepFailed(context.step, "the server has ended.")
    return context.waiter.server


def server_sleeps(context: Context, _: Group) -> None:
    watched_server(context)
    if not context.waiter.settle(afresh=True):
        raise context.failure("the server spins: it uses the CPU, and does not go to sleep.")
    watched_server(context)
    context.output.line("the server is asleep")


def server_holds(context: Context, _: Group) -> None:
    server, most = watched_server(context), context.step.count or 0

    def what() -> str:
        held = server.connections_held()
        return f"the server to close {held - most:,} of its {amount(held, 'connection')}"

    if not context.waiter.until(lambda: server.connections_held() <= most, what):
        raise context.failure(f"gave up waiting for {what()}.")
    watched_server(context)
    context.output.line(f"the server holds {amount(server.connections_held(), 'connection')}")
