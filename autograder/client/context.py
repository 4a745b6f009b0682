"""What every step works with: the open connections, the means to wait, and the output."""

from collections.abc import Callable, Sequence

from autograder.client.connection import Connection
from autograder.client.output import Output
from autograder.client.quoting import amount
from autograder.client.script import Step
from autograder.client.waiting import Pump, Waiter

type Group = Sequence[Connection]


class StepFailed(Exception):
    """The server did not do what a step needs."""

    def __init__(self, step: Step, seen: str) -> None:
        super().__init__(seen)
        self.step = step


class Context:
    def __init__(self, port: int, seconds: float, output: Output) -> None:
        self.port = port
        self.output = output
        self.connections: dict[str, Connection] = {}
        self.opened = 0  # connections so far, including those that have been closed
        self.pump = Pump()
        self.waiter = Waiter(self.pump, seconds, lambda text: output.note(self.step.line, text))
        self.step = Step("")  # the one that is being taken
        self.explored = False  # the script follows the rules of `model echo`
        self.paused = False  # the server is, by `together`

    def failure(self, seen: str) -> StepFailed:
        server = self.waiter.server
        return StepFailed(
            self.step, seen + " The server has ended." * bool(server and server.has_ended())
        )

    def wait_for(
        self, group: Group, done: Callable[[Connection], bool], what: Callable[[Connection], str]
    ) -> None:
        """Waits until each is `done` or has ended. `what` says what one is still waiting for."""
        pending = list(reversed(group))

        def all_done() -> bool:
            while pending and (done(pending[-1]) or pending[-1].ended):
                pending.pop()
            return not pending

        for each in group:
            self.pump.update(each)
        if not self.waiter.until(all_done, lambda: what(pending[-1]), group):
            others = sum(not done(each) and not each.ended for each in pending) - 1
            raise self.failure(
                f"gave up waiting for {what(pending[-1])}."
                + f" {amount(others, 'other connection')} waited too." * bool(others)
            )
