"""A server that is a Windows program, running under Wine.

Its wineserver does a part of each call, so the time of both is charged. But the sockets, threads
and memory that count are only the program's own.
"""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from autograder.errors import Failure, Unavailable
from autograder.rig.journal import Journal
from autograder.rig.server import Server
from autograder.system import machine, procfs, windows
from autograder.system.process import Process

_WINES_OWN_DESCRIPTORS = 400  # It takes a few for each thread too.


class WindowsServer(Server):
    def __init__(
        self,
        program: Path,
        arguments: Sequence[str],
        folder: Path,
        sockets: int,
        env: Mapping[str, str],
    ) -> None:
        """The grader's half lets it have that many `sockets`. It starts in its drive C."""
        descriptors = sockets + _WINES_OWN_DESCRIPTORS
        machine.require_descriptors(descriptors)
        self._prefix = prefix = windows.Prefix(folder, program)
        self.journal = Journal(prefix.drive_c)
        env = {**prefix.environment, "LAB_CALLS": "journal", "LAB_SOCKETS": str(sockets), **env}
        command = [*prefix.command, *arguments]
        # The oral check switches statements off with a variable of the course's own.
        the_users = [name for name in os.environ if not name.startswith("COURSE_")]
        process = Process(command, prefix.drive_c, descriptors, env, without=the_users)
        process.program = str(program)
        super().__init__(process, None, spins=False, arms=False)

    def await_announcement(self) -> None:
        try:
            # The time that Wine takes to start is not the student's.
            self.comes_to(lambda: bool(self.journal.mark()), seconds=20)
            if self.journal.mark():
                return super().await_announcement()
        except Failure:
            if self.journal.mark():
                raise
        said = self.process.stderr.text().strip().rpartition("\n")[2] or "nothing"
        raise Unavailable(
            f"Wine could not start the program (it said: {said[:200]}). {machine.WINE_REMEDY}"
        )

    def pids(self) -> list[int]:
        return [self.process.pid]

    def is_asleep(self) -> bool:
        """The two processes wake each other in turn, so one look could find each of them asleep."""

        def sleeps_taken() -> list[int]:
            return [procfs.times_slept(tid) for tid in procfs.thread_ids(self.process.pid)]

        before = sleeps_taken()
        others = (each for each in self.process.threads() if each.pid != self.process.pid)
        is_all_asleep = super().is_asleep() and all(each.state in "SZ" for each in others)
        return is_all_asleep and super().is_asleep() and sleeps_taken() == before

    def client_sockets(self) -> set[int]:
        return set(self.journal.read().clients)

    def descriptor_count(self) -> int:
        return len(self.journal.read().open)

    def kill(self) -> None:
        super().kill()
        self._prefix.remove_socket()
        self.journal.close()
