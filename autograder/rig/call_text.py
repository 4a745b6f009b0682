"""System calls, as a student would write them."""

import re
import signal
from collections import Counter
from collections.abc import Iterable
from itertools import groupby

from autograder.model.syscalls import ACCEPTS, READS, WAITS, WRITES
from autograder.system.trace import Call

IO = READS | WRITES | ACCEPTS
SHOWN_CALLS = 6

_LIBRARY_NAMES = {
    "recvfrom": "recv",
    "sendto": "send",
    "pselect6": "select",
    "ppoll": "poll",
    "epoll_pwait": "epoll_wait",
    "openat": "open",
    "rt_sigtimedwait": "sigtimedwait",
    "rt_sigsuspend": "sigsuspend",
}


def name_of(call: Call) -> str:
    return _LIBRARY_NAMES.get(call.name, call.name)


def brief(call: Call) -> str:
    """One call: `recv(7) → 4096`."""
    name = name_of(call) + _arguments(call)
    if call.error.startswith("ERESTART"):  # The kernel's own word, which no program sees.
        return f"{name} → interrupted"
    if call.error:
        return f"{name} → {call.error}" + " (injected)" * call.injected
    if call.result and call.name == "rt_sigtimedwait":
        return f"{name} → {_signal(call.result)}"
    if call.result is None or call.name not in IO | WAITS | {"openat"}:
        return name
    return f"{name} → {call.result}" + (" ready" if call.name in WAITS else "")


def recount(calls: list[Call]) -> str:
    """The last few, with repeats run together."""
    runs = [(text, len(list(run))) for text, run in groupby(map(brief, calls))]
    shown = [f"{text} ({n} times)" if n > 1 else text for text, n in runs[-SHOWN_CALLS:]]
    return "; ".join(shown)


def _arguments(call: Call) -> str:
    if change := re.search(r"EPOLL_CTL_(\w+), (\d+)(?:, \{events=([\w|]+))?", call.arguments):
        shown = change.groups()[: 2 if change[1] == "DEL" else 3]
        return f"({', '.join(filter(None, shown))})"
    if call.name == "io_uring_enter" and (counts := re.match(r"\d+, (\d+), (\d+)", call.arguments)):
        return f"(submit {counts[1]}, await {counts[2]})"
    if call.name in IO | {"close", "shutdown"} and call.fd is not None:
        return f"({call.fd})"
    return ""


def _signal(number: int) -> str:
    if number >= signal.SIGRTMIN:
        return f"SIGRTMIN+{number - signal.SIGRTMIN}".removesuffix("+0")
    return "SIGIO" if number == signal.SIGIO else f"signal {number}"


def tally(calls: Iterable[Call]) -> str:
    """As in `2 read, 1 write, 1 poll`."""
    counts = Counter(call.name for call in calls).most_common()
    return ", ".join(f"{count:,} {name}" for name, count in counts) or "no calls"


def typical(trials: Iterable[list[Call]]) -> list[Call]:
    """The trial whose number of calls is the median."""
    ordered = sorted(trials, key=len)
    return ordered[(len(ordered) - 1) // 2]
