"""Timers and the thread pool beside libuv's. Their programs time themselves."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from benchmarks.pairing import Round, Row, interleave, summarise
from benchmarks.programs import on_cores, started

_TIMER_FIGURES = {
    "arm": "Timer arm, both read the clock",
    "arm_cached": "Timer arm, libuv's time cached",
    "arm_scattered": "Timer arm, both read it, handles shuffled",
    "cancel": "Timer cancel",
    "fire": "Timer fire",
}


def timers(programs: Path, quick: bool) -> Iterator[Row]:
    # The timers that fire have delays of up to span_ms, which is long beside the time to arm them.
    for size, live, batches, span_ms, starts, rounds in [
        ("few", 100, 1, 2, 1, 2) if quick else ("few", 1000, 10, 10, 4, 6),
        ("many", 2000, 1, 2, 1, 2) if quick else ("many", 1_000_000, 1, 500, 1, 4),
    ]:
        with on_cores(1):
            start = partial(_side, programs / "timers", live=live, batches=batches, span_ms=span_ms)
            pairs = interleave(start, starts=starts, rounds=rounds)
        for figure, name in _TIMER_FIGURES.items():
            yield summarise(pairs, figure, id=f"{figure}_{size}", measure=f"{name}, {live:,}")


def pool(programs: Path, quick: bool) -> Iterator[Row]:
    starts, rounds = (1, 2) if quick else (6, 5)
    # One core shows the work that a trip takes. Two add contention, and wake-ups across cores.
    two = min(2, len(os.sched_getaffinity(0)))
    for place, cores in [("one_core", 1), ("two_cores", two)]:
        for size, in_flight, count in [("one", 1, 1000), ("many", 1000, 50_000)]:
            flags = {"threads": 4, "in_flight": in_flight, "count": count // 20 if quick else count}
            with on_cores(cores):
                start = partial(_side, programs / "pool", **flags)
                pairs = interleave(start, starts=starts, rounds=rounds)
            where = "1 core" if cores == 1 else f"{cores} cores"
            measure = f"Pool trip, {in_flight:,} in flight, {where}"
            yield summarise(pairs, "round_trip", id=f"pool_{size}_{place}", measure=measure)


@contextmanager
def _side(path: Path, libuv: bool, /, **flags: int) -> Iterator[Round]:
    with started(path, libuv=int(libuv), **flags) as program:
        yield program.round
