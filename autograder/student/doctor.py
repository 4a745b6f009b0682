"""`./lab doctor`: what works on this machine, and for what does not, the cost and the remedy."""

import os
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from rich.text import Text

from autograder.build import cross
from autograder.build.bazel import build_sample_server
from autograder.checks.echo import binary_data
from autograder.course.labs import all_labs
from autograder.errors import Unavailable
from autograder.model.io_models import MODELS
from autograder.model.lab import Check, Task
from autograder.model.results import Status
from autograder.model.text import printable, wrap
from autograder.paths import ROOT
from autograder.report.terminal import console_on
from autograder.runner.one_check import run_check
from autograder.scenarios import SCENARIOS
from autograder.system import probes
from autograder.system.machine import FULL_GRADE_DESCRIPTORS, FULL_GRADE_SIGNALS

_LABEL = 11
_FOR_SOME_LABS = {"descriptors", "signal_queue", "io_uring", "socket_diag"}
_REAL_CHECK_REMEDY = (
    "Fix what that names. If it is not clear, run `./lab clean --all`, and then this again."
)
_NO_LAB_08 = "Lab 08 is unavailable. No other lab needs this."


@dataclass(frozen=True)
class Capability:
    name: str
    tried: str
    probe: Callable[[], None]
    affects: str
    needed: bool = True  # for a full grade
    note: str = "no check needs this"  # if it is not


def _capabilities() -> Iterator[Capability]:
    yield Capability(
        "tracing",
        "strace follows a child",
        probes.tracing,
        "The checks that watch system calls are unavailable, in most labs.",
    )
    yield Capability(
        "stepping",
        "ptrace counts a child's instructions",
        probes.stepping,
        "The checks that count a server's instructions cannot judge it.",
    )
    yield Capability(
        "asan",
        "ASan and UBSan report planted bugs",
        probes.address_sanitizer,
        "The checks for memory errors and undefined behaviour cannot judge your code.",
    )
    yield Capability(
        "tsan",
        "TSan reports a planted race",
        probes.thread_sanitizer,
        "The checks for data races cannot judge your code.",
    )
    yield Capability(
        "descriptors",
        f"a process may have {FULL_GRADE_DESCRIPTORS:,}",
        probes.descriptors,
        "The checks that need more than the limit are unavailable.",
    )
    yield Capability(
        "procfs",
        "/proc lists a process's children",
        probes.children,
        "Every check is unavailable.",
    )
    yield Capability(
        "loopback",
        "clients connect from across 127.0.0.0/8",
        probes.loopback,
        "No check that has clients can run.",
    )
    yield Capability(
        "signal_queue",
        f"{FULL_GRADE_SIGNALS:,} signals may wait",
        probes.signal_queue,
        "Lab 07 is unavailable.",
    )
    yield Capability("io_uring", "a ring can be set up and entered", probes.io_uring, _NO_LAB_08)
    yield Capability(
        "socket_diag", "the kernel reports on a connection", probes.socket_diag, _NO_LAB_08
    )
    yield Capability(
        "namespaces",
        "user, network and mount",
        probes.namespaces,
        "Only an instructor's ./lab grade, whose sandbox is made of them.",
        needed=False,
    )
    for lab in (each for each in all_labs() if each.is_for_windows):
        yield Capability(
            "wine",
            "Windows programs can be run",
            probes.wine,
            f"Lab {lab.number} is unavailable. No other lab needs this.",
            needed=False,
            note=f"only lab {lab.number} needs this",
        )
    if "microsoft" in os.uname().release.lower():
        yield Capability(
            "folder",
            "the course is on WSL's own disk",
            lambda: probes.linux_folder(ROOT),
            "Builds are slower there, and no file event arrives for an edit made from Windows.",
            needed=False,
        )


def _real_check() -> None:
    """With the build, the tracer and the clients of every other check."""
    scenarios, models = (SCENARIOS[binary_data.__name__],), (MODELS["iterative"],)
    task = Task(0, "", "")
    check = Check("sample", 1, task, "behaviour", "", "server", scenarios, models, False, "")
    try:
        result = run_check(check, {"server": build_sample_server()}, seed=0)
    except Unavailable as reason:
        raise probes.Lacking(printable(str(reason)), _REAL_CHECK_REMEDY) from reason
    if result.status is not Status.PASSED:
        seen = result.diagnosis.client if result.diagnosis else result.remark
        raise probes.Lacking(f"A right server did not pass. {seen}", _REAL_CHECK_REMEDY)


_LAST = Capability(
    "real_check", "Bazel builds a small server, which passes", _real_check, "Every check."
)


def examine() -> int:
    """Returns 0 if everything that the checks need works, and otherwise 3, as a check does."""
    console = console_on(sys.stdout)
    missing: list[str] = []
    for each in (*_capabilities(), _LAST):
        if each is _LAST and not _FOR_SOME_LABS.issuperset(missing):
            break  # It would only repeat that.
        mark, colour, details = "✓", "green", []
        try:
            each.probe()
        except probes.Lacking as lack:
            mark, colour = "✗", "red" if each.needed else "yellow"
            parts = {"Seen": lack.seen, "Affects": each.affects, "Remedy": lack.remedy}
            for label, text in parts.items():
                details += wrap(text, _LABEL, f"  {label}")
            if each.needed:
                missing.append(each.name)
        note = "" if each.needed else f" ({each.note})"
        console.print(Text.assemble((f"{mark} {each.name:<13}", colour), each.tried, (note, "dim")))
        for line in details:
            console.print(line)
    if missing:
        verdict = f"This machine cannot give a full grade. It lacks: {', '.join(missing)}."
        console.print("", *wrap(verdict), sep="\n", style="bold")
        return 3
    but = "".join(f", except for lab {e.number}" for e in all_labs() if cross.obstacle(e))
    console.print(f"\nEverything that the checks need works{but}.", style="bold green")
    return 0
