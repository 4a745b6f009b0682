"""Runs a program under strace, and reads back its system calls."""

import re
import subprocess
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from autograder.model.syscalls import (
    POLLS,
    SELECTS,
    WRITES,
)
from autograder.paths import TOOLS
from autograder.system import processor

STRACE = TOOLS / "strace"


_LINE = re.compile(r"(\d+) +(?:(\w+)\(|<\.\.\. (\w+) resumed>)(.*)")
_ENDING = re.compile(r"(.*)\) += (-?\d+|0x\w+|\?)(?: (E[A-Z_]+))?")
_UNFINISHED = " <unfinished ...>"
_INJECTED = ("(INJECTED)", "(INJECTED) (DELAYED)")
_EAGAIN = b"EAGAIN (Resource temporarily unavailable)"
_TAIL_BYTES = 256 * 1024


@dataclass(frozen=True, slots=True)
class Call:
    tid: int
    name: str
    arguments: str  # as strace prints them
    result: int | None = None  # None until the call returns
    error: str = ""
    injected: bool = False  # strace made it fail

    @property
    def fd(self) -> int | None:
        """The first argument, if it is a number."""
        first = self.arguments.partition(",")[0]
        return int(first) if first.removeprefix("-").isdigit() else None

    @property
    def is_logging(self) -> bool:
        """A write to standard output or error, which a student may make freely."""
        return self.name in WRITES and self.fd in {1, 2}

    @property
    def succeeded(self) -> bool:
        """For a read, a write or a wait: whether it came back with anything."""
        return self.result is not None and self.result > 0

    @property
    def timeout(self) -> float | None:
        """For a wait that has returned: its limit in seconds, or None for no limit."""
        if span := re.search(r"\{tv_sec=(\d+), tv_([nu])sec=(\d+)\}", self.arguments):
            return int(span[1]) + int(span[3]) / (1e9 if span[2] == "n" else 1e6)
        if self.name not in {"poll", "epoll_wait", "epoll_pwait"}:
            return None
        milliseconds = int(self._after_array()[1])
        return None if milliseconds < 0 else milliseconds / 1000

    @property
    def descriptors_handed_in(self) -> int:
        """How many descriptors the kernel has to go through for this wait."""
        if self.name in SELECTS:
            return self.fd or 0
        return int(self._after_array()[0]) if self.name in POLLS else 0

    def _after_array(self) -> list[str]:
        arguments = re.sub(r"\[[^\]]*\]", "_", self.arguments).split(", ")
        return arguments[1:] if self.name in POLLS else arguments[2:]


class Parser:
    """Turns strace's lines into calls, joining the halves of one that another thread split."""

    def __init__(self) -> None:
        self.unfinished: dict[int, Call] = {}

    def feed(self, lines: Iterable[str]) -> Iterator[Call]:
        for line in lines:
            if not (match := _LINE.match(line)):
                continue  # A signal, or an exit.
            tid, text = int(match[1]), match[4]
            name = match[2] or match[3]
            if (start := self.unfinished.pop(tid, None)) and match[3]:
                text = start.arguments + text
            if ending := _ENDING.match(text):
                result = None if ending[2] == "?" else int(ending[2], 0)
                yield Call(tid, name, ending[1], result, ending[3] or "", text.endswith(_INJECTED))
            else:
                self.unfinished[tid] = Call(tid, name, text.removesuffix(_UNFINISHED))


@cache
def _if_known(option: str) -> tuple[str, ...]:
    """On Arm, strace is the machine's own, and may be older than the course's."""
    usage = subprocess.run([STRACE, "--help"], capture_output=True, text=True, check=False).stdout
    return (option,) * (option in usage)


def _portable(option: str) -> str:
    """strace refuses the name of a call that this processor lacks, unless it has `?` before it."""
    return re.sub(
        r"(?<=[=,])\w+", lambda name: "?" * (name[0] in processor.THIS.lacks) + name[0], option
    )


class Trace:
    """The log of one traced program, read as it grows."""

    def __init__(self, log: Path, offset: int = 0, skip: tuple[bytes, ...] = ()) -> None:
        self._log = log
        self._offset = offset
        self._skip = skip
        self._parser = Parser()
        self._calls: list[Call] = []

    def command(self, options: Iterable[str] = ()) -> list[str]:
        """What to put before a command to trace it. The program stays its starter's child."""
        fixed = [
            "--daemonize",
            "--follow-forks",
            "--quiet=all",
            "-s0",
            *_if_known("--kill-on-exit"),
        ]
        return [str(STRACE), *fixed, *map(_portable, options), f"--output={self._log}", "--"]

    def has_begun(self) -> bool:
        return self._log.exists()

    def calls(self, since: int = 0) -> list[Call]:
        """The calls that have returned, in that order. `since` is an earlier mark()."""
        self._catch_up()
        return self._calls[since:]

    def work(self, since: int) -> list[Call]:
        """The same, less the program's logging. These are the calls that a cost is counted in."""
        return [call for call in self.calls(since) if not call.is_logging]

    def mark(self) -> int:
        self._catch_up()
        return len(self._calls)

    def from_now_on(self) -> "Trace":
        """A reader of the calls that return from now on, less those that meet EAGAIN.

        On a busy machine a spinning server makes those faster than they can be parsed.
        """
        start, end = self._end()
        return Trace(self._log, start + end.rfind(b"\n") + 1, skip=(_EAGAIN,))

    def tail(self) -> tuple[list[Call], list[Call]]:
        """The latest calls that returned, and those that have not. Quick however long the log."""
        start, end = self._end()
        lines = end.decode(errors="replace").split("\n")
        parser = Parser()
        finished = list(parser.feed(lines[1:] if start else lines))
        return finished, list(parser.unfinished.values())

    def _end(self) -> tuple[int, bytes]:
        with self._log.open("rb") as log:
            start = log.seek(max(0, self._log.stat().st_size - _TAIL_BYTES))
            return start, log.read(_TAIL_BYTES)

    def _catch_up(self) -> None:
        with self._log.open("rb") as log:
            log.seek(self._offset)
            data = log.read()
        *lines, unfinished = data.split(b"\n")
        self._offset += len(data) - len(unfinished)
        kept = (line for line in lines if not line.endswith(self._skip))
        self._calls += self._parser.feed(line.decode(errors="replace") for line in kept)
