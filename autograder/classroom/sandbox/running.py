"""Runs a job in the best isolation that this machine allows."""

import os
import pickle
import shlex
import subprocess
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from autograder.classroom.marking.job import Job
from autograder.classroom.records import Files
from autograder.classroom.sandbox import confinement, landlock, network, users
from autograder.classroom.sandbox.confinement import JOB_SECONDS
from autograder.classroom.sandbox.network import Network
from autograder.classroom.sandbox.stage import Stage, set_stage
from autograder.errors import Unavailable
from autograder.paths import ROOT, cache_folder
from autograder.system import windows
from autograder.system.machine import NAMESPACE_REMEDY
from autograder.system.process import describe_exit

_PARTING_SECONDS = 5
_INSIDE = "autograder.classroom.marking.inside"


class Stopped(Exception):
    """The grader is being interrupted. This job has no result."""


class NetworkOpen(Unavailable):
    """Students' code would have the machine's network, and nobody has allowed that."""


@dataclass(frozen=True)
class Isolation:
    namespaces: bool
    other_user: bool
    network: Network

    @property
    def caveat(self) -> str:
        if self.namespaces:
            return ""
        who = (
            "This machine has no user namespaces, so each submission runs as a user of its own."
            if self.other_user
            else "There is no sandbox: students' code runs as you."
        )
        reach = {
            Network.OWN_LOOPBACK: "It has no network but a loopback of its own.",
            Network.SHARED_LOOPBACK: "It has no network but this machine's loopback.",
            Network.OPEN: "It can reach the network.",
        }[self.network]
        files = "" if landlock.version() else " It can reach every file that is open to that user."
        return f"{who} {reach}{files}"


_BEST_FIRST = [
    Isolation(namespaces=True, other_user=True, network=Network.OWN_LOOPBACK),
    Isolation(namespaces=True, other_user=False, network=Network.OWN_LOOPBACK),
    *(Isolation(namespaces=False, other_user=True, network=each) for each in Network),
]
_NONE = Isolation(namespaces=False, other_user=False, network=Network.OPEN)


class Sandbox:
    """It may be used from many threads."""

    def __init__(self, isolation: Isolation, stage: Stage) -> None:
        self.isolation = isolation
        self.stage = stage
        self._lock = threading.Lock()
        self._running: set[subprocess.Popen[bytes]] = set()
        self._stopped = False
        self._more_paths: list[Path] = []
        self._more_env: dict[str, str] = {}

    def admit_windows_tools(self) -> None:
        """From now on, a job has MinGW and Wine."""
        self.stage.add_mingw()
        self._more_paths = [self.stage.mingw, *windows.wine_folders()]
        self._more_env = {
            "PATH": f"{self.stage.tools}/bin:{self.stage.mingw}/bin:/usr/bin:/bin",
            "LAB_MINGW": str(self.stage.mingw),
            "LAB_WINE": windows.loader(),
        }

    def run(self, job: Job) -> bytes:
        """What inside.py printed. Raises Unavailable if that did not end well."""
        program = [str(self.stage.grader / "tools/launch.py"), _INSIDE]
        if self.isolation.namespaces or self.isolation.other_user:
            program.append("--own-count")
        if not self.isolation.namespaces:
            paths = confinement.readable(self.stage.tools, self.stage.grader, self._more_paths)
            program += ["--readable", *paths]
        return self.python(program, pickle.dumps(job))

    def python(self, arguments: Sequence[str], given: bytes = b"") -> bytes:
        command = [str(self.stage.tools / "bin/python"), "-I", "-B", "-X", "utf8", *arguments]
        with self._room() as (before, options), self._start([*before, *command], options) as child:
            try:
                output, errors = child.communicate(given, JOB_SECONDS)
            except subprocess.TimeoutExpired:
                raise Unavailable(f"It was not done after {JOB_SECONDS // 60} minutes.") from None
        if self._stopped:
            raise Stopped
        if child.returncode:
            last = errors.decode(errors="replace").strip().rpartition("\n")[2]
            raise Unavailable(f"The sandbox {describe_exit(child.returncode)} {last}".strip())
        return output

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            for child in self._running:
                child.terminate()

    @contextmanager
    def _start(
        self, command: list[str], options: dict[str, Any]
    ) -> Iterator[subprocess.Popen[bytes]]:
        pipes: dict[str, Any] = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        with self._lock:
            if self._stopped:
                raise Stopped
            # bubblewrap makes a network for itself.
            with (
                nullcontext()
                if self.isolation.namespaces
                else network.entered(self.isolation.network)
            ):
                child = subprocess.Popen(command, start_new_session=True, **pipes, **options)
            self._running.add(child)
        with child:
            try:
                yield child
            finally:
                with self._lock:
                    self._running.remove(child)
                child.terminate()
                try:
                    child.wait(_PARTING_SECONDS)
                except subprocess.TimeoutExpired:
                    child.kill()

    @contextmanager
    def _room(self) -> Iterator[tuple[list[str], dict[str, Any]]]:
        """What to put before a command, and Popen's options."""
        with self._occupant() as (user, folder):
            # Nothing of the instructor's environment goes in: it may hold tokens.
            env = {"PATH": f"{self.stage.tools}/bin:/usr/bin:/bin", "TMPDIR": "/tmp"}
            env |= self._more_env
            options: dict[str, Any] = {"env": env, "cwd": "/", "umask": 0o077}
            if user is not None:
                options |= {"user": user, "group": user, "extra_groups": []}
            if self.isolation.namespaces:
                stage = self.stage
                yield confinement.bubblewrap(stage.tools, stage.grader, self._more_paths), options
                return
            for name in ("build", "tmp"):
                (folder / name).mkdir()
                if user is not None:
                    os.chown(folder / name, user, user)
            env["TMPDIR"] = str(folder / "tmp")
            yield [], options | {"cwd": folder / "build"}

    @contextmanager
    def _occupant(self) -> Iterator[tuple[int | None, Path]]:
        if self.isolation.other_user:
            with users.borrowed_user() as borrowed:
                yield borrowed
        else:
            home = self.stage.grader.parent
            with tempfile.TemporaryDirectory(dir=home, ignore_cleanup_errors=True) as folder:
                yield None, Path(folder)


def choose_sandbox(
    grader: Files, secrets: Sequence[Path], *, or_none: bool, allow_network: bool
) -> Sandbox:
    """`secrets` are what students' code must not read, besides the course and the cache.

    `or_none` and `allow_network` only permit weaker isolation. The best that can be had is used.
    """
    refusal = ""
    for isolation in (each for each in _BEST_FIRST if os.geteuid() == 0 or not each.other_user):
        try:
            sandbox = Sandbox(isolation, set_stage(grader, for_others=isolation.other_user))
            sandbox.python(["-S", "-c", "pass"])
        except (OSError, Unavailable) as error:
            refusal = str(error) if isolation.namespaces else refusal
            continue
        if isolation.network is Network.OPEN and not (allow_network or or_none):
            raise NetworkOpen(
                "students' code would have this machine's network, so nobody was graded. Keeping "
                "it out needs one of these:\n"
                f"- User namespaces. {NAMESPACE_REMEDY}\n"
                "- Root with CAP_SYS_ADMIN and CAP_NET_ADMIN, to make a network namespace.\n"
                "- A container that has only loopback, as with Docker's --network none.\n"
                "Or, if that code may reach all that this machine can, add --allow-network."
            )
        if not (isolation.namespaces or landlock.version() or or_none):
            _expect_closed([ROOT, cache_folder(), *secrets])
        return sandbox
    if or_none:
        return Sandbox(_NONE, set_stage(grader, for_others=False))
    raise Unavailable(
        f"students' code needs a sandbox, and this machine cannot make one. {refusal}\n"
        f"A sandbox needs user namespaces. {NAMESPACE_REMEDY}\n"
        "Or grade as root, which lends each submission a user of its own. Or, on a machine with "
        "nothing to lose, add --no-sandbox."
    )


def _expect_closed(paths: list[Path]) -> None:
    if exposed := [str(path) for path in paths if users.open_to_others(path)]:
        raise Unavailable(
            "this machine has neither user namespaces nor Landlock, so only permissions can keep "
            "students' code from the reference and from each other's work. Run this, or add "
            f"--no-sandbox:\n{shlex.join(['chmod', 'o-rwx', *exposed])}"
        )
