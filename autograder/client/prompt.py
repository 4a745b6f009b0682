"""The client on a terminal: takes one line at a time, and meanwhile shows what arrives."""

import ctypes
import readline
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from queue import SimpleQueue

from autograder.client.connection import Connection
from autograder.client.context import StepFailed
from autograder.client.output import Output, arrival
from autograder.client.script import SENDING, STEPS, ScriptError, parse
from autograder.client.session import Session
from autograder.errors import UsageError
from autograder.model.text import printable

_PROMPT = "client> "
_GATHER_SECONDS = 0.05  # What arrives within this time is shown as one.
_NAMES = """
NAME is any name that you choose, such as a. The first step that sends on it
connects it. It may also be a list (a,b) or a crowd (c1..c100).
Ctrl-C ends a wait. `quit` or Ctrl-D leaves. docs/client.md has examples."""


class _Cancelled(Exception):
    """Ctrl-C, which here ends only the step or the line."""


def _cancel(*_: object) -> None:
    raise _Cancelled


def help_text() -> str:
    return "\n".join([*(f"{form:24}{text}" for form, text in STEPS.items()), _NAMES])


class Prompt:
    def __init__(self, session: Session, output: Output) -> None:
        self._session = session
        self._connections = session.context.connections
        self._output = output
        self._shown: dict[Connection, int] = {}
        session.paced = False

    def run(self) -> None:
        words = [form.replace(":", " ").split()[0] + " " for form in STEPS] + ["help", "quit"]
        readline.set_completer(lambda text, i: [*(e for e in words if e.startswith(text)), None][i])
        readline.parse_and_bind("tab: complete")
        before = signal.signal(signal.SIGINT, _cancel)
        try:
            while self._take_a_line():
                pass
        finally:
            signal.signal(signal.SIGINT, before)

    def _take_a_line(self) -> bool:
        try:
            with self._showing_arrivals():
                line = input(_PROMPT)
            if line.strip().lower() in {"quit", "exit", "q"}:
                return False
            if line.lower().split()[:1] in (["help"], ["?"]):
                print(help_text())
            else:
                self._play(line)
        except EOFError:
            print()
            return False
        except _Cancelled:
            print("\n(`quit` or Ctrl-D leaves)")
        except ScriptError as error:
            print(f"{printable(error.reason)}\n(`help` lists the steps)")
        except (StepFailed, UsageError) as error:
            print(printable(str(error)))
        return True

    def _play(self, line: str) -> None:
        """What has been shown can still be read or expected, until the connection sends again."""
        script = parse(line)
        for step in script.steps:
            if step.verb in SENDING | {"stop_reading"}:
                for each in filter(None, map(self._connections.get, step.names)):
                    each.taken = max(each.taken, self._shown.get(each, 0))
        self._session.play(script)

    @contextmanager
    def _showing_arrivals(self) -> Iterator[None]:
        """input() blocks, so another thread has the connections for as long as it does."""
        typed = threading.Event()
        prompted: SimpleQueue[None] = SimpleQueue()
        thread = threading.Thread(target=self._watch, args=[prompted, typed], daemon=True)
        # readline drops an exception from its hook. So the hook runs no Python code, in which a
        # signal's handler could raise one.
        readline.set_pre_input_hook(partial(prompted.put, None))
        thread.start()
        try:
            yield
        finally:
            typed.set()
            prompted.put(None)
            thread.join()

    def _watch(self, prompted: SimpleQueue[None], typed: threading.Event) -> None:
        prompted.get()
        library = ctypes.PyDLL(readline.__file__)  # The module has no way to redraw the line.
        active = set(self._connections.values())
        while not typed.is_set():
            end = time.monotonic() + _GATHER_SECONDS
            while (left := end - time.monotonic()) > 0 and not typed.is_set():
                active.update(self._session.context.pump.turn(min(left, 0.01)))
            if typed.is_set() or not active:
                continue
            group = [each for each in self._connections.values() if each in active]
            active.clear()
            got = [each for each in group if each.received > self._seen(each)]
            ended = [e for e in group if e.ended and e not in self._output.ends_shown]
            if got or ended:
                print("\r\x1b[K", end="")
                self._output.each(got, self._arrival)
                self._output.each(ended, self._output.ending)
                library.rl_forced_update_display()

    def _seen(self, connection: Connection) -> int:
        return max(connection.taken, self._shown.get(connection, 0))

    def _arrival(self, connection: Connection) -> str:
        start = self._seen(connection)
        self._shown[connection] = connection.received
        return arrival(connection.received - start, connection.since(start))
