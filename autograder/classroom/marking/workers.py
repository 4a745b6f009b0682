"""Marks many submissions at once, on this machine."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import Protocol

from autograder.classroom.marking.mark import Mark
from autograder.classroom.marking.marker import Marker
from autograder.classroom.marking.snapshot import Snapshot
from autograder.classroom.records import Files
from autograder.classroom.sandbox.running import Sandbox
from autograder.system import limits

type Load = Callable[[str], Files]
type Done = Callable[[str, Mark], None]


class Workers(Protocol):
    def prove(self) -> list[str]:
        """Raises Unavailable unless the reference gets full marks. Returns warnings."""

    def mark(self, keys: Sequence[str], load: Load, done: Done) -> None:
        """Loads each only when its turn comes. `done` may be called from any thread."""


def default_jobs() -> int:
    """A check spends part of its time waiting. Each job is left 2 GiB."""
    return max(1, min(len(os.sched_getaffinity(0)) + 1, limits.total_bytes() >> 31))


class LocalWorkers:
    def __init__(self, snapshot: Snapshot, sandbox: Sandbox, jobs: int) -> None:
        self._sandbox = sandbox
        self._marker = Marker(snapshot, sandbox)
        self._jobs = jobs

    def prove(self) -> list[str]:
        self._marker.prove(self._jobs)
        return list(filter(None, [self._sandbox.isolation.caveat]))

    def mark(self, keys: Sequence[str], load: Load, done: Done) -> None:
        def one(key: str) -> None:
            done(key, self._marker.mark(load(key)))

        with ThreadPoolExecutor(self._jobs) as pool:
            try:
                for future in as_completed([pool.submit(one, key) for key in keys]):
                    future.result()
            finally:
                pool.shutdown(wait=False, cancel_futures=True)
                self._sandbox.stop()
