"""`./lab gradescope-run`: marks one submission in Gradescope's container."""

import os
import re
import threading
import time
from pathlib import Path

from autograder.classroom.gradescope import results
from autograder.classroom.intake import members
from autograder.classroom.intake.collecting import collect
from autograder.classroom.intake.entries import Entry, Item
from autograder.classroom.marking.mark import Mark
from autograder.classroom.marking.marker import Marker
from autograder.classroom.marking.snapshot import Snapshot, take_snapshot
from autograder.classroom.old_editions import Editions
from autograder.classroom.records import Choice, Files, Outcome, Student
from autograder.classroom.sandbox.running import NetworkOpen, Sandbox, Stopped, choose_sandbox
from autograder.errors import Unavailable, UsageError
from autograder.model.lab import Lab
from autograder.model.text import printable

_SPARE_SECONDS = 30  # At its own timeout, Gradescope gives 0 and discards our results.


def prepare(lab: Lab) -> int:
    """Compiles all that is not the student's. The image's builder may forbid what a check needs."""
    snapshot = take_snapshot(lab)
    # The builder has a network, and no student's code runs in it.
    Marker(
        snapshot, choose_sandbox(snapshot.grader, [], or_none=False, allow_network=True)
    ).prepare(1)
    return 0


def run(lab: Lab, folder: Path, out: Path, minutes: int, *, allow_network: bool) -> int:
    """run_autograder has already written `results.unfinished()` to `out`."""
    started = time.monotonic()
    timeout = _timeout_seconds(minutes)
    deadline = started + timeout - min(_SPARE_SECONDS, timeout / 2)
    try:
        snapshot = take_snapshot(lab)
        work, notes = _handed_in(snapshot, folder)
        if work is None:
            verdict = results.nothing_to_grade(lab, notes)
        else:
            sandbox = choose_sandbox(
                snapshot.grader, [folder, out.parent], or_none=False, allow_network=allow_network
            )
            verdict = results.scored(_mark(snapshot, sandbox, work, deadline), notes)
    except Stopped:
        verdict = results.out_of_time(lab, timeout)
    except NetworkOpen:
        verdict = results.network_refused(lab)
    except (Unavailable, UsageError) as reason:
        _log(str(reason))
        verdict = results.grader_error()
    draft = out.with_suffix(".draft")
    draft.write_text(results.as_json(verdict, round(time.monotonic() - started)))
    draft.replace(out)
    return 0


def _timeout_seconds(minutes: int) -> int:
    """Gradescope's harness takes its own limit from TIMEOUT_SECONDS, but does not document that."""
    given = os.environ.get("TIMEOUT_SECONDS", "")
    if re.fullmatch(r"[1-9][0-9]{0,5}", given):
        _log(f"The timeout is {given} s, from TIMEOUT_SECONDS.")
        return int(given)
    _log(f"The timeout is {minutes * 60} s, from the bundle's --timeout.")
    return minutes * 60


def _handed_in(snapshot: Snapshot, folder: Path) -> tuple[Files | None, tuple[str, ...]]:
    """The student's sources, or None if there are none to grade, and what to tell the student."""
    entry = Entry(Student(""), Item("", True, lambda: members.in_folder(folder)))
    upload = collect("", [entry], snapshot.lab, snapshot.starter, Choice())
    if not upload.problem:
        return upload.files, Editions(snapshot.lab).noted(upload).notes
    return None, (upload.doubt.reason,) if upload.doubt else upload.notes


def _mark(snapshot: Snapshot, sandbox: Sandbox, work: Files, deadline: float) -> Mark:
    _log(sandbox.isolation.caveat or "Students' code runs in bubblewrap, with no network.")
    timer = threading.Timer(deadline - time.monotonic(), sandbox.stop)
    timer.start()
    try:
        marker = Marker(snapshot, sandbox)
        marker.prove(1)
        mark = marker.mark(work)
    finally:
        timer.cancel()
    if mark.outcome is Outcome.GRADER_ERROR:
        raise Unavailable("\n".join(mark.notes))
    return mark


def _log(text: str) -> None:
    """Only staff see this."""
    print(printable(text), flush=True)
