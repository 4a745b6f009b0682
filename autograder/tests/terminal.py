"""Runs `./lab` on a pseudo-terminal of 80 columns."""

import os
import pty
import re
import select
import subprocess
import termios
from contextlib import contextmanager, suppress

ESCAPE = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")


class Screen:
    def __init__(self, process, ours):
        self.process = process
        self._ours = ours
        self._unread = b""

    def type(self, text):
        os.write(self._ours, text.encode())

    def until(self, text=None):
        """All that is written from here up to `text`, or to the end."""
        while text is None or text.encode() not in self._unread:
            assert select.select([self._ours], [], [], 900)[0], self._unread
            try:
                self._unread += os.read(self._ours, 65536)
            except OSError:  # EIO: nobody has the other end open.
                assert text is None, self._unread.decode()
                return self._unread.decode()
        before, found, self._unread = self._unread.partition(text.encode())
        return (before + found).decode()


@contextmanager
def on_a_terminal(workspace, *arguments, **env):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    inherited = {name: value for name, value in os.environ.items() if "COLOR" not in name}
    with subprocess.Popen(
        workspace.command(*arguments),
        cwd=workspace.root,
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        env={**inherited, "TERM": "xterm", **env},
    ) as process:
        os.close(theirs)
        try:
            yield Screen(process, ours)
        finally:
            with suppress(ProcessLookupError):
                process.terminate()
            process.wait()
            os.close(ours)
