"""Takes turns between our side and libuv's, so that whatever disturbs one disturbs the other."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from statistics import median, quantiles

from benchmarks.programs import Figures

type Round = Callable[[], Figures]
type Pair = tuple[Figures, Figures]  # ours, libuv's


def interleave(
    start: Callable[[bool], AbstractContextManager[Round]], *, starts: int, rounds: int
) -> list[Pair]:
    """`start(libuv)` sets a side up. The first round of each is a warm-up, and is not counted.

    A process keeps its luck in memory layout for life, so both are started afresh `starts` times.
    """
    pairs: list[Pair] = []
    for _ in range(starts):
        with start(False) as ours, start(True) as libuv:
            ours()
            libuv()
            for _ in range(rounds):
                if len(pairs) % 2 == 0:
                    pairs.append((ours(), libuv()))
                else:
                    theirs = libuv()
                    pairs.append((ours(), theirs))
    return pairs


@dataclass(frozen=True)
class Row:
    id: str
    measure: str
    unit: str
    ours: float  # the median
    libuv: float
    ratio: float  # the median of the pairs' ratios, so not quite ours / libuv
    quartiles: tuple[float, float]  # of those ratios
    pairs: int
    verified: tuple[int, int]  # operations checked on each side
    target_of: str  # "ratio" or "ours"
    target: float  # the most that it may be

    @property
    def met(self) -> bool:
        return (self.ratio if self.target_of == "ratio" else self.ours) <= self.target


def summarise(
    pairs: list[Pair],
    figure: str,
    *,
    id: str,
    measure: str,
    unit: str = "ns",
    target_of: str = "ratio",
    target: float = 1.0,
) -> Row:
    ours, libuv = zip(*pairs, strict=True)
    low, middle, high = quantiles((a[figure] / b[figure] for a, b in pairs), method="inclusive")
    return Row(
        id=id,
        measure=measure,
        unit=unit,
        ours=median(each[figure] for each in ours),
        libuv=median(each[figure] for each in libuv),
        ratio=middle,
        quartiles=(low, high),
        pairs=len(pairs),
        verified=(_verified(ours), _verified(libuv)),
        target_of=target_of,
        target=target,
    )


def _verified(rounds: tuple[Figures, ...]) -> int:
    return int(sum(each["verified"] for each in rounds))
