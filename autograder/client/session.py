"""Takes the steps of a script in order, on connections to one server."""

from collections.abc import Callable, Sequence

from autograder.client import connecting, names, reading, sending, watching
from autograder.client.connection import Connection
from autograder.client.context import Context, Group, StepFailed
from autograder.client.output import Output
from autograder.client.script import SENDING, Script, Step, check_names
from autograder.client.server import ServerProcess
from autograder.system import machine

_ROUNDS_SHOWN = 10
_SPARE_DESCRIPTORS = 100


class Session:
    def __init__(self, port: int, seconds: float, output: Output) -> None:
        self.context = Context(port, seconds, output)
        self.paced = True  # After each step, the server may finish its work.
        self._actions: dict[str, Callable[[Context, Group], None]] = {
            "connect": connecting.connect,
            "half_close": connecting.half_close,
            "close": connecting.close,
            "reset": connecting.reset,
            "read_all_and_close": connecting.read_all_and_close,
            "say": sending.send,
            "send": sending.send,
            "echo": sending.echo,
            "back_up": sending.back_up,
            "read": reading.read,
            "read_line": reading.read_line,
            "read_all": reading.read_all,
            "read_to_end": reading.read_to_end,
            "expect": reading.expect,
            "stop_reading": reading.stop_reading,
            "resume_reading": reading.resume_reading,
            "server_sleeps": watching.server_sleeps,
            "server_holds": watching.server_holds,
            "status": _status,
            "sleep": _sleep,
            "repeat": self._repeat,
            "together": self._together,
        }

    def close(self) -> None:
        for connection in self.context.connections.values():
            connection.socket.close()
        self.context.pump.close()

    def play(self, script: Script) -> None:
        context = self.context
        room = machine.raise_descriptor_limit() - _SPARE_DESCRIPTORS
        finished = (name for name, each in context.connections.items() if each.half_closed)
        check_names(script, context.connections, finished, min(room, names.MAX_CONNECTIONS))
        if not context.waiter.server or context.waiter.server.has_ended():
            context.waiter.server = ServerProcess.on(context.port)
        context.explored = script.explored
        self._take_all(script.steps)
        if script.explored:
            context.step = Step("read_all", line=context.step.line)
            reading.read_all(context, list(context.connections.values()))

    def finish(self) -> None:
        """Shows what no step has read, and checks that the server has survived."""
        context = self.context
        context.waiter.settle()
        context.pump.turn(0)
        left = [each for each in context.connections.values() if each.reading and each.untaken]
        context.output.each(left, lambda each: reading.take_bytes(each, each.untaken))
        if (server := context.waiter.server) and server.has_ended():
            raise StepFailed(context.step, "the server has ended.")

    def _take_all(self, steps: Sequence[Step]) -> None:
        context = self.context
        for step in steps:
            context.step = step
            group = [connecting.named(context, name) for name in step.names]
            if context.explored and step.verb in SENDING:
                group = [each for each in group if not each.half_closed]
            try:
                self._actions[step.verb](context, group)
            finally:
                for each in group:
                    if each.name in context.connections:
                        each.queue(0)
                        each.wanted = 0
                        context.pump.update(each)
            if self.paced and not context.paused and group:
                context.waiter.settle()

    def _together(self, context: Context, _: Group) -> None:
        server, step = watching.watched_server(context), context.step
        if self.paced:
            context.waiter.settle()
        if server.is_a_shells_job() and not server.is_stopped():
            context.output.note(step.line, "the server's shell will say Stopped. Type `fg` there.")
        with server.paused():
            if not context.waiter.until(server.is_still, lambda: "the server to pause"):
                raise context.failure("the server could not be paused.")
            context.output.line("the server is paused")
            context.paused = True
            try:
                self._take_all(step.body)
            finally:
                context.paused = False
        context.step = step
        if self.paced:
            context.waiter.settle()
        state = "is still stopped" if server.is_stopped() else "goes on"
        context.output.line(f"the server {state}")

    def _repeat(self, context: Context, _: Group) -> None:
        step, rounds = context.step, context.step.count or 0
        for round_ in range(rounds):
            with context.output.silent(round_ >= _ROUNDS_SHOWN):
                try:
                    self._take_all(step.body)
                except StepFailed as failure:
                    raise StepFailed(failure.step, f"in round {round_ + 1:,}, {failure}") from None
        if rounds > _ROUNDS_SHOWN:
            context.output.line(f"... and so on, for {rounds:,} rounds in all")


def _sleep(context: Context, _: Group) -> None:
    context.waiter.pass_time(context.step.seconds)


def _status(context: Context, _: Group) -> None:
    context.pump.turn(0)
    context.output.each(list(context.connections.values()), Connection.state, joint=": ")
    if not context.connections:
        context.output.line("no connection is open")
