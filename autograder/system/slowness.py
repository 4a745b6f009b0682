"""How much slower than usual this machine is just now.

An emulator is slow, and so is a VM whose host is busy. Such a guest counts the time that it was
kept waiting as CPU time of whatever was running. So the grader times a small, fixed piece of work
by its own CPU clock, again and again, and divides a program's time by the result.
"""

import os
import time
from collections import deque

_ORDINARY_SECONDS = 0.0003  # about three times what a recent laptop takes, with cold caches
_recent: deque[float] = deque(maxlen=50)


def measure() -> float:
    """Takes one more sample, and returns the factor, which is never below 1.

    It is a mean, since a host takes its time in rare, long pieces.
    """
    began = time.thread_time()
    for _ in range(20):
        os.stat("/")
        sum(range(100))
    _recent.append(time.thread_time() - began)
    return max(1.0, sum(_recent) / len(_recent) / _ORDINARY_SECONDS)
