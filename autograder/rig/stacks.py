"""Finds the student's own lines in a stack. labs/common/grading/stacks.cc is the other half."""

import re
import signal
import subprocess
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import accumulate
from pathlib import Path

from autograder.errors import Failure
from autograder.paths import TOOLS
from autograder.rig.patience import Clock, Patience
from autograder.system import kernel, procfs
from autograder.system.process import Process

_ADDR2LINE = TOOLS / "addr2line"
_STACK = re.compile(r"\nlab-stack (\w+) (\d+)((?: [0-9a-f]{1,16}){0,64})\n")
_OWN_LINE = re.compile(r"((?:labs|reference)/\d\d_\w+/[\w.]+):([1-9]\d*)")
_UNPLACED = re.compile(r"([^/(]+)\+(0x[0-9a-f]+)\)")
_BEGAN, _REPORTED = "\nlab-stack began 0\n", "\nlab-stack reported 0\n"
_QUESTION = signal.SIGSTKFLT
_ANSWER_SECONDS = 0.5
_MAX_FILES = 3
_MAX_THREADS = 6


def without(errors: str) -> str:
    """A program's stderr as it would have been with no stacks in it."""
    return _STACK.sub("", errors)


def never_began(process: Process) -> bool:
    """Whether it is one of the course's programs, and ended before any of its own code ran."""
    if process.status is None or _BEGAN in process.stderr.text():
        return False
    return _BEGAN.encode() in Path(process.program).read_bytes()


def before_report(errors: str) -> str | None:
    """What a program had printed when a sanitizer found a fault in it, if one has."""
    before, reported, _ = errors.partition(_REPORTED)
    return without(before) if reported else None


def _own_lines(frames: Iterable[str]) -> str:
    """The innermost line of each of the student's files: `a.cc:12, from b.cc:34`."""
    lines: dict[str, str] = {}
    for found in filter(None, map(_OWN_LINE.search, frames)):
        lines.setdefault(found[1], found[0])
    return ", from ".join(list(lines.values())[:_MAX_FILES])


def in_report(process: Process, frames: Sequence[str]) -> str:
    """The same for a sanitizer's stack. It often gives only an address for an inline function."""
    names = {Path(process.program).name, Path(process.program).resolve().name}
    found = [None if _OWN_LINE.search(each) else _UNPLACED.search(each) for each in frames]
    addresses = {i: each[2] for i, each in enumerate(found) if each and each[1] in names}
    placed = dict(zip(addresses, _addr2line(process, list(addresses.values())), strict=False))
    return _own_lines(placed.get(i, frame) for i, frame in enumerate(frames))


def first_file(lines: Iterable[str]) -> str:
    return next((found[1] for found in map(_OWN_LINE.search, lines) if found), "")


def crash(process: Process) -> str:
    """Where a fatal signal came, in the program or in one of its children."""
    return look_up(process, next(iter(_printed(process, "crashed").values()), ""))


def last_throw(process: Process) -> list[str]:
    place = look_up(process, next(iter(_printed(process, "threw").values()), ""))
    return [f"The exception was thrown at {place}."] if place else []


def whereabouts(process: Process, doing: str) -> list[str]:
    """Completes `doing` with where each thread is. This leaves the program stuck for good."""
    threads = sorted(process.threads(), key=lambda each: (each.state != "R", each.tid))
    able = [
        each
        for each in threads
        if each.state in "RSDt" and procfs.would_handle(each.tid, _QUESTION)
    ][:_MAX_THREADS]
    for thread in able:
        with suppress(ProcessLookupError):
            kernel.tgkill(thread.pid, thread.tid, _QUESTION)
    with suppress(Failure):  # It may have been stopped for breaking a limit.
        patience = Patience(Clock(process).now, _ANSWER_SECONDS)
        while len(_printed(process, "is")) < len(able) and patience.wait():
            pass
    answers = _printed(process, "is")
    distinct = dict.fromkeys(answers.get(each.tid, "") for each in able)
    places = list(filter(None, dict.fromkeys(look_up(process, each) for each in distinct)))
    if len(places) > 1:
        return [f"{doing}.", *(f"A thread is at {place}." for place in places)]
    return [f"{doing}, at {places[0]}." if places else f"{doing}."]


def extra_work(process: Process, steps: Sequence[int], usual: Sequence[int]) -> str:
    """Names the student's line that accounts for most of the instructions beyond the usual."""
    size = Path(process.program).stat().st_size  # Anything past that is in a library.
    inside = sorted({each for each in (*steps, *usual) if 0 <= each < size})
    listing = "\n".join(_addr2line(process, list(map(hex, inside)), "--inlines", "--addresses"))
    places = (_own_lines(each.splitlines()) for each in listing.split("\n0x"))
    place_of = dict(zip(inside, places, strict=False))

    def profile(addresses: Sequence[int]) -> Counter[str]:
        """A library's work is put down to the line that came before it."""
        owners = accumulate(addresses, lambda last, each: place_of.get(each) or last, initial="")
        return Counter(filter(None, owners))

    busiest = (profile(steps) - profile(usual)).most_common(1)
    where = f", with most of the extra work at {busiest[0][0]}" if busiest else ""
    return f"It was still at work when the counting stopped{where}."


def _printed(process: Process, why: str) -> dict[int, str]:
    """The addresses in each thread's stack."""
    found = _STACK.finditer(process.stderr.text())
    return {int(each[2]): each[3] for each in found if each[1] == why}


def look_up(process: Process, addresses: str) -> str:
    return _own_lines(_addr2line(process, addresses.split(), "--inlines"))


def _addr2line(process: Process, addresses: Sequence[str], *options: str) -> list[str]:
    if not addresses:
        return []
    command = [str(_ADDR2LINE), *options, f"--exe={process.program}", *addresses]
    found = subprocess.run(command, capture_output=True, errors="replace", check=False)
    return found.stdout.splitlines()
