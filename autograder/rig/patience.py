"""How long to wait for a program, on a clock that a busy machine does not advance.

The program is charged for the CPU time that it uses, and for time during which all of it is seen
asleep. Time that it or the grader spends waiting for a CPU is free. So a check gives up on a
program that is stuck, and never on one that is merely being starved. On a slow machine the clock
runs slower: see system/slowness.py.
"""

import select
import time
from collections.abc import Callable
from typing import ClassVar

from autograder.errors import Cause, Failure, Unavailable
from autograder.system import procfs, slowness
from autograder.system.process import Process

PATIENCE = 2.0  # charged seconds without progress
CHECK_SECONDS = 40.0  # charged seconds for one run of a program
SPINNER_SECONDS = 400.0  # the same for one that is meant to spin, and so runs while the grader does
WALL_SECONDS = 600.0
OUTPUT_BYTES = 64 * 2**20
MEMORY_BYTES = 2**30
THREADS = 1000
ABANDONED = "The run was abandoned, because it was slow."

_SAMPLE_SECONDS = 0.02
# A VM's host must find each page that is touched for the first time, and the guest counts that as
# the program's time. So up to this much is free for each new byte: 5 s for all of MEMORY_BYTES.
_SECONDS_PER_NEW_BYTE = 5 / MEMORY_BYTES


class Clock:
    """Charges a program for time, and stops one that is running away with the machine."""

    # Where no grade is given, a run may be abandoned after this share of its allowance.
    share: ClassVar[float] = float("inf")

    def __init__(
        self, process: Process, *, spins: bool = False, seconds: float = CHECK_SECONDS
    ) -> None:
        self.held_by = 0  # while this process is stopped, it is the grader that keeps it waiting
        self._allowance = SPINNER_SECONDS if spins else seconds
        self._process = process
        self._started = self._sampled = time.monotonic()
        self._cpu: dict[int, float] = {}
        self._charged = 0.0
        self._most_held = 0

    def now(self) -> float:
        """Seconds charged so far. Raises Failure if the program is over one of its limits."""
        self._process.stdout.drain()
        self._process.stderr.drain()
        if (elapsed := time.monotonic() - self._sampled) >= _SAMPLE_SECONDS:
            threads = self._process.threads()
            used = sum(each.cpu_seconds - self._cpu.get(each.tid, 0) for each in threads)
            self._cpu = {each.tid: each.cpu_seconds for each in threads}
            asleep = all(
                each.state not in ("RDT" if each.pid == self.held_by else "RD") for each in threads
            )
            # More than this at once is a pause of the grader, or of the whole machine.
            spent = min(max(used, elapsed * asleep), 2 * _SAMPLE_SECONDS)
            held = sum(map(procfs.held_bytes, {each.pid for each in threads}))
            free = max(0, held - self._most_held) * _SECONDS_PER_NEW_BYTE
            self._most_held = max(held, self._most_held)
            self._charged += max(0, spent - free) / slowness.measure()
            self._sampled = time.monotonic()
            self._enforce_limits(threads)
        return self._charged

    def _enforce_limits(self, threads: list[procfs.Thread]) -> None:
        if self._process.stdout.size + self._process.stderr.size > OUTPUT_BYTES:
            raise Failure(
                f"The program printed more than {OUTPUT_BYTES >> 20} MiB, and was stopped.",
                likely=Cause(
                    "endless_output",
                    "A message is printed in a loop that does not end or does not wait.",
                ),
            )
        if self._most_held > MEMORY_BYTES:
            raise Failure(
                f"The program took over {MEMORY_BYTES >> 20:,} MiB of memory, and was stopped.",
                likely=Cause("endless_growth", "Something grows in a loop that does not end."),
            )
        if len(threads) > THREADS:
            raise Failure(
                f"The program had more than {THREADS:,} threads and processes, and was stopped.",
                likely=Cause(
                    "endless_threads",
                    "They are started in a loop, or never end, or are never reaped.",
                ),
            )
        if self._charged > self.share * self._allowance:
            raise Unavailable(ABANDONED)
        if self._charged > self._allowance:
            raise Failure(
                f"The program was still working after {self._allowance:.0f} s, and was stopped.",
                likely=Cause(
                    "too_slow",
                    "It sleeps between steps, or moves only a few bytes in each system call.",
                ),
                guessed=True,
            )
        if self._sampled - self._started > WALL_SECONDS:
            raise Unavailable(
                f"The program had {self._charged:.0f} s of its own in {WALL_SECONDS:.0f} s: this "
                "machine is too busy. Run the check again when it is quieter."
            )


class Patience:
    """Runs out when `seconds` have been charged since the last progress."""

    def __init__(self, clock: Callable[[], float], seconds: float = PATIENCE) -> None:
        self._clock = clock
        self._seconds = seconds
        self.renew()

    def renew(self) -> None:
        self._deadline = self._clock() + self._seconds
        self._nap = 0.0002

    def wait(self, sockets: "select.poll | None" = None) -> bool:
        """Naps, waking early for `sockets`. Returns False instead if patience has run out."""
        if self._clock() > self._deadline:
            return False
        if sockets is None:
            time.sleep(self._nap)
        else:
            sockets.poll(self._nap * 1000)
        self._nap = min(2 * self._nap, _SAMPLE_SECONDS / 2)
        return True
