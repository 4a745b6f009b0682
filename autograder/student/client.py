"""`./lab client`: talks to a server on this machine, from a prompt or from a script."""

import codecs
import os
import signal
import sys
from contextlib import closing
from pathlib import Path

from autograder.client.context import StepFailed
from autograder.client.output import Output
from autograder.client.script import MAX_SECONDS, Script, parse
from autograder.client.session import Session
from autograder.errors import UsageError, naming_the_file
from autograder.model.text import printable

_MAX_SCRIPT_BYTES = 2**20


def talk(port: int, file: Path | None, steps: str | None, seconds: float) -> int:
    if not 0 < port < 2**16:
        raise UsageError("client takes a port from 1 to 65535.")
    if not 0 < seconds <= MAX_SECONDS:
        raise UsageError(f"--timeout takes more than 0 and at most {MAX_SECONDS:,} seconds.")
    if file and steps is not None:
        raise UsageError("give the steps in a file or after -c, but not both.")
    on_a_terminal = sys.stdin.isatty() and sys.stdout.isatty()
    script = None
    if file or steps is not None or not on_a_terminal:
        script = parse(_read(file) if steps is None else steps)
        if not script.steps:
            raise UsageError("the script has no steps. docs/client.md has examples.")
    output = Output(_write, _note)
    with closing(Session(port, seconds, output)) as session:
        if not script:
            print(f"A client of 127.0.0.1:{port}. Try `say a hello`, `help` or `quit`.")
        elif _passes(session, script):
            return 0
        elif not (on_a_terminal and file and session.context.connections):
            return 1
        else:
            print("The connections are still open, so you can look at the server. `quit` leaves.")
        # Not at the top, because readline may write to the terminal as it loads.
        from autograder.client.prompt import Prompt

        output.note = lambda _, text: _write(f"{text} Ctrl-C ends the wait.")
        Prompt(session, output).run()
        return 1 if script else 0


def _passes(session: Session, script: Script) -> bool:
    try:
        session.play(script)
        session.finish()
    except StepFailed as failure:
        _write(printable(f"FAILED at line {failure.step.line}: {failure}"))
        return False
    return True


def _write(text: str) -> None:
    try:
        print(text, flush=True)
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(128 + signal.SIGPIPE)


def _note(line: int, text: str) -> None:
    print(f"line {line}: {text}", file=sys.stderr, flush=True)


def _read(file: Path | None) -> str:
    if file and file != Path("-"):
        with naming_the_file(), file.open("rb") as opened:
            content = opened.read(_MAX_SCRIPT_BYTES + 1)
    else:
        if sys.stdin.isatty():
            print("lab: type or paste the steps, and then press Ctrl-D.", file=sys.stderr)
        content = sys.stdin.buffer.read(_MAX_SCRIPT_BYTES + 1)
    if len(content) > _MAX_SCRIPT_BYTES:
        raise UsageError(f"the script is longer than {_MAX_SCRIPT_BYTES:,} bytes.")
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return content.decode("utf-16" if is_wide else "utf-8")
    except UnicodeDecodeError:
        raise UsageError("the script is not in UTF-8. Save it again in that encoding.") from None
