"""After a failure, finds a script for `./lab client` that shows the same fault.

The script is tried on a new server, started as a student would start it. Only one that failed there
is said to show the fault. None of this has any part in the verdict.
"""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar
from dataclasses import replace
from functools import partial

from autograder.client.context import StepFailed
from autograder.client.output import Output
from autograder.client.script import parse
from autograder.client.server import ServerProcess
from autograder.client.session import Session
from autograder.errors import Failure, UsageError
from autograder.model.results import Reproduction
from autograder.rig import abridging
from autograder.rig.patience import Clock
from autograder.rig.recording import Event
from autograder.rig.rig import Launch, Rig
from autograder.rig.scripting import script_of
from autograder.rig.server import SPINS

_TRIAL_SECONDS = 3.0  # of the servers' own time, for all of one failure's scripts
_TRIAL_WALL_SECONDS = 60.0  # the same in real time, however busy the machine is
_STUCK_SECONDS = 0.3  # of the server's own time, with no byte moving
_OWN_DESCRIPTORS = 50  # more than a server has besides its clients'

_LOOKING = "what the check looked at or measured in the server"
_TIMING = "the exact timing of the check's clients"


is_wanted = ContextVar("is_wanted", default=False)


@contextmanager
def finding_scripts(wanted: bool = True) -> Iterator[None]:
    """The trials take time, so they are made only within this, by whoever will show a script."""
    token = is_wanted.set(wanted)
    try:
        yield
    finally:
        is_wanted.reset(token)


class _OutOfTime(Exception):
    pass


class _Budget:
    """The time left for one failure's trials. As in a check, waiting for a CPU is free."""

    def __init__(self) -> None:
        self._deadline = time.monotonic() + _TRIAL_WALL_SECONDS
        self._charged: dict[Clock, float] = {}

    def now(self, clock: Clock) -> float:
        self._charged[clock] = clock.now()
        if sum(self._charged.values()) > _TRIAL_SECONDS or time.monotonic() > self._deadline:
            raise _OutOfTime
        return self._charged[clock]


def reproduce(rig: Rig, failure: Failure, status: int | None) -> Reproduction | None:
    """`status` is how the server ended, if it did. If it did not, this ends it."""
    launch, recording = rig.launch, rig.server.recording
    has_files = any(rig.server.process.folder.iterdir())
    # Such a server's answers come from files or a backend that only the check has.
    needs_the_check = not rig.model.echoes and (has_files or bool(launch.arguments))
    if needs_the_check or not recording.events or not recording.is_whole:
        return None
    if has_files and not recording.left_out:
        recording.leave_out("the files that the check put in the server's folder")
    last = Event("server_sleeps") if failure.seen == SPINS else recording.step_that_shows(failure)
    scripts = [script_of(each, recording) for each in abridging.versions(recording, last)]
    can_show = last is not None or status is not None
    clients = sum(each.verb == "connect" for each in recording.events)
    whole = Reproduction(
        scripts[-2],  # all of it, with `back_up`
        (*rig.model.arguments, *launch.arguments),
        dict(launch.env),
        launch.descriptors if launch.descriptors < clients + _OWN_DESCRIPTORS else 0,
        tuple(recording.left_out) or (_TIMING if can_show else _LOOKING,),
    )
    budget = _Budget()
    try:
        for lines in filter(None, dict.fromkeys(scripts if can_show else [])):
            if _shows_the_fault(rig, launch, lines, status, budget):
                return replace(whole, lines=lines, left_out=())
    except _OutOfTime:
        pass
    return whole


def _shows_the_fault(
    rig: Rig, launch: Launch, lines: tuple[str, ...], status: int | None, budget: _Budget
) -> bool:
    """Whether a new server ends as the check's did, or else fails the script's last step."""
    try:
        server = rig.start(
            arguments=launch.arguments, descriptors=launch.descriptors, env=launch.env, traced=False
        )
        clock = Clock(server.process, spins=rig.model.spins)
        unheard = Output(lambda _: None, lambda *_: None)
        with closing(Session(server.port, _STUCK_SECONDS, unheard)) as session:
            waiter = session.context.waiter
            waiter.server = ServerProcess(server.process.pid)
            waiter.clock = partial(budget.now, clock)
            waiter.spins = rig.model.spins
            try:
                session.play(parse("\n".join(lines)))
                session.finish()
            except StepFailed as failed:
                if status is not None:  # It may still be writing its last words.
                    waiter.until(lambda: server.process.status is not None, str)
                is_last = failed.step.line == len(lines)
                return server.process.status == status and (is_last or status is not None)
    except (Failure, UsageError):  # It did not start, or went over one of its limits.
        pass
    return False
