"""`./lab grade`: from a download of submissions to a filled gradebook."""

import argparse
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from autograder.classroom import cluster
from autograder.classroom.admission import admit
from autograder.classroom.marking.mark import Mark
from autograder.classroom.marking.snapshot import Snapshot, take_snapshot
from autograder.classroom.marking.workers import LocalWorkers, Workers, default_jobs
from autograder.classroom.output import display
from autograder.classroom.output.closing import close
from autograder.classroom.output.moves import remember
from autograder.classroom.output.publishing import publish
from autograder.classroom.records import Files, Submission
from autograder.classroom.sandbox.running import choose_sandbox
from autograder.classroom.settings import FILES, read_settings
from autograder.classroom.store import Store, open_store
from autograder.classroom.triage import Marks
from autograder.classroom.written.pile import Pile
from autograder.classroom.written.remarks import remarks
from autograder.errors import UsageError
from autograder.model.lab import Lab
from autograder.model.text import printable


def grade(lab: Lab, options: argparse.Namespace) -> int:
    """Returns 3 if the grader failed anyone, 1 if something is left to settle, and otherwise 0."""
    if not options.submissions.exists():
        raise UsageError(f"there is no {options.submissions}.")
    if options.out.resolve() == options.submissions.resolve():
        raise UsageError("--out must not be the folder of submissions itself.")
    snapshot = take_snapshot(lab)
    with open_store(options.out, lab) as store:
        given = {name: getattr(options, name) for name in (*FILES, "column")}
        settings = read_settings(store, snapshot.lab, given, options.encoding)
        admitted = admit(store, snapshot, settings, options)
        store.state.settings, store.state.encodings = settings.chosen, settings.encodings
        store.state.downloaded = max(store.state.downloaded, options.submissions.stat().st_mtime)
        store.save_state()
        display.say(f"Lab {lab.number}: {lab.title}")
        for remark in (*settings.remarks, *admitted.remarks):
            print(printable(remark))
        submissions, strays = admitted.submissions, admitted.strays
        pile = Pile(store, snapshot.lab, submissions, settings)
        pile.take_marks()  # A bad one is named before the checks run.
        regraded = _mark(store, snapshot, submissions, options)
        grades, filled = publish(
            store, snapshot, submissions, strays, settings.policy, settings.gradebook, pile
        )
        display.show_class(grades, strays, store.state, settings.policy_path)
        for remark in remarks(pile):
            display.say(remark)
        remember(grades, store.state)
        store.state.is_unfinished = False
        store.save_state()
    status = close(grades, filled, options.out, has_matches=admitted.has_matches)
    return status if regraded else 3


def _mark(
    store: Store, snapshot: Snapshot, submissions: Sequence[Submission], options: argparse.Namespace
) -> bool:
    """Marks each set of sources that has no mark yet. Returns False if the grader failed on one
    that it was asked to grade again."""
    uploads = {each.student.id: each.upload for each in submissions}
    for name in set(options.again) - set(uploads):
        raise UsageError(f"--again: there is no student {name!r}.")
    marks = Marks(store, snapshot)
    works = {name: upload.files for name, upload in uploads.items() if not upload.problem}
    triage = marks.triage(works, options.again)
    for line in triage.lines():
        display.say(line)
    if not (owners := triage.owners):
        return True

    def load(key: str) -> Files:
        return uploads[owners[key]].files

    failed_again: list[str] = []
    with _workers(snapshot, options) as workers:
        display.say("Grading the reference first…")
        for caveat in workers.prove():
            display.say(caveat)
        with display.progress_of(len(owners)) as advance:

            def done(key: str, mark: Mark) -> None:
                if not marks.record(key, mark):
                    failed_again.append(owners[key])
                advance(owners[key], mark)

            try:
                workers.mark(list(owners), load, done)
            except KeyboardInterrupt:
                display.say("What is graded is kept. The same command goes on from here.")
                raise
    for name in sorted(failed_again):
        display.say(f"The grader failed on {name} this time, so their earlier grade stands.")
    return not failed_again


@contextmanager
def _workers(snapshot: Snapshot, options: argparse.Namespace) -> Iterator[Workers]:
    if options.scheduler:
        with cluster.connected(options.scheduler) as client:
            yield cluster.ClusterWorkers(
                snapshot,
                client,
                or_no_sandbox=options.no_sandbox,
                allow_network=options.allow_network,
            )
    else:
        secrets = [options.submissions, options.out]
        sandbox = choose_sandbox(
            snapshot.grader,
            secrets,
            or_none=options.no_sandbox,
            allow_network=options.allow_network,
        )
        yield LocalWorkers(snapshot, sandbox, options.jobs or default_jobs())
