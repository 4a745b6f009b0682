"""Reads a program's output and exit status for the reason that it stopped."""

import re
import signal
from dataclasses import dataclass, field

from autograder.errors import Likely, Unavailable, causes_in, finding
from autograder.model.results import Diagnosis, Gap
from autograder.rig import stacks
from autograder.system.machine import SANITIZER_REMEDY
from autograder.system.process import SANITIZER_OPTIONS, Process, describe_exit

# What a program must be started with, to leave the traces that are read here.
ENVIRONMENT = SANITIZER_OPTIONS | {"LAB_STACKS": "1"}

GAP = re.compile(r"^(?:\./)?(labs/\w+/[\w.]+):(\d+): task (\d+) is not written yet$", re.MULTILINE)
_REPORT = re.compile(r"(?:ERROR|WARNING): (\w+Sanitizer: .*)|(runtime error: .*)")
_TSAN_STATUS = 66
_HEADING = re.compile(r"\s*(freed|previously allocated|allocated|Previous \w+) .*:")
_NOISE = re.compile(r"==|AddressSanitizer:DEADLYSIGNAL")
_QUOTED_LINES = 5


@dataclass
class Postmortem:
    lines: list[str] = field(default_factory=list)
    likely: Likely = ""
    gap: Gap | None = None
    conclusive: bool = False  # a fault for certain, even if every client was served
    thrown: list[str] = field(default_factory=list)  # where, if an exception ended a unit test

    def diagnosis(self, story: str, likely: Likely = "") -> Diagnosis:
        causes = causes_in((self.likely, likely))
        return Diagnosis(story, self.lines, causes, self.gap, certain=self.conclusive)


def examine(process: Process) -> Postmortem:
    """Raises Unavailable if it was the machine that kept the program from starting."""
    if stacks.never_began(process):
        said = re.sub(r"==\d+==", "", process.stderr.text()).strip().partition("\n")[0]
        raise Unavailable(
            f"The program ended before any of its own code had run ({_shorten(said) or 'silently'}"
            f"). That is usually a sanitizer that cannot start here. {SANITIZER_REMEDY}"
        )
    printed = process.stderr.text()
    errors = stacks.without(printed)
    if gap := GAP.search(errors):
        return Postmortem(gap=Gap(gap[1], int(gap[2]), int(gap[3])), conclusive=True)
    if report := _report(printed, process.status):
        headline = report[1] or report[2]
        places = _places(process, errors[report.end() :])
        # Here the sanitizer only passes on an abort(), whose reason was printed before.
        if headline.startswith("AddressSanitizer: ABRT"):
            before = errors[: report.start()].splitlines()
            reason = _quote([line for line in before if not _NOISE.match(line)])
            return Postmortem(reason + places, _cause(signal.SIGABRT, errors), conclusive=True)
        threads = headline.startswith("ThreadSanitizer")
        kind = "A fault between threads" if threads else "A memory error or undefined behaviour"
        return Postmortem(
            [re.sub(r" (on (unknown )?address|\(pid=).*", "", headline), *places],
            finding(
                "sanitizer_report",
                f"{kind}, at the line shown. It is a bug even if the program seems to work "
                "without the sanitizers.",
            ),
            conclusive=True,
        )
    found = Postmortem()
    if (status := process.status) is not None:
        found.lines.append(f"It {describe_exit(status)}")
        found.likely = _cause(-status, errors)
    found.lines += _quote(errors.splitlines())
    if place := stacks.crash(process):
        found.lines.append(f"The signal came at {place}.")
    elif status == 1 and "server: " in errors:  # run_server() caught an exception.
        found.lines += stacks.last_throw(process)
    return found


def _report(printed: str, status: int | None) -> re.Match[str] | None:
    """A sanitizer's headline. A program may print the same words, so they alone show nothing."""
    before, errors = stacks.before_report(printed), stacks.without(printed)
    if before is None and status != _TSAN_STATUS:  # TSan has no hook for a fatal signal.
        return None
    # TSan prints first, and the others call their hook first.
    return _REPORT.search(errors, len(before or "")) or _REPORT.search(errors)


def _cause(number: int, errors: str) -> Likely:
    if number == signal.SIGABRT and "terminate called without an active exception" in errors:
        said = "A std::thread was destroyed, or assigned to, before it was joined or detached."
        return finding("thread_not_joined", said)
    return (
        finding(signal.Signals(number).name.lower(), _CAUSES[number]) if number in _CAUSES else ""
    )


def _quote(lines: list[str]) -> list[str]:
    return [f"stderr: {_shorten(line)}" for line in lines[-_QUOTED_LINES:]]


def _shorten(line: str) -> str:
    # libstdc++ names its header and the whole template before it says what failed.
    line = re.sub(r"^/\S+/include/c\+\+/.*?(std::\w+)<.*(: Assertion)", r"\1\2", line)
    return line if len(line) <= 200 else f"{line[:100]} ... {line[-100:]}"


def _places(process: Process, report: str) -> list[str]:
    """For each of the report's stacks, where it is in the student's own files."""
    labelled: dict[str, list[str]] = {"at": []}
    frames = labelled["at"]
    for line in report.splitlines():
        if heading := _HEADING.match(line):
            frames = labelled.setdefault(f"{heading[1].lower()} at", [])
        elif not line.strip() and frames:
            frames = []  # The stack has ended. What follows, up to a heading, is not shown.
        elif line.lstrip().startswith("#"):
            frames.append(line)
    places = {label: stacks.in_report(process, each) for label, each in labelled.items()}
    return [f"{label} {place}" for label, place in places.items() if place]


_CRASH = (
    "A bad pointer was followed, or a recursion did not end. The mistake may have been made before "
    "the line that crashed; a check that uses the sanitizers can then name it."
)
_CAUSES: dict[int, str] = {
    signal.SIGPIPE: "The program writes to a peer that has gone, and the SIGPIPE kills it. send() "
    "has a flag that turns the signal into an error.",
    signal.SIGIO: "SIGIO is neither blocked nor handled, so it ends the process. It comes from a "
    "socket with no F_SETSIG, and in place of any signal that the queue has no room for.",
    signal.SIGRTMIN: "The real-time signal is neither blocked nor handled, so it ends the process. "
    "Block it before arming the first socket, and keep it blocked.",
    signal.SIGSEGV: _CRASH,
    signal.SIGBUS: _CRASH,
    signal.SIGFPE: "An integer was divided by zero.",
    signal.SIGILL: "A function that should return a value reached its end without doing so.",
    signal.SIGABRT: "It aborted, for the reason on stderr: a failed assertion, an index out of "
    "range, or an exception that nothing caught.",
}
