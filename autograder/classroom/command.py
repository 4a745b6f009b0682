"""`./lab grade`: from a download of submissions to a filled gradebook."""

import argparse
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from autograder.classroom import cluster, display
from autograder.classroom.admission import admit
from autograder.classroom.books.grades import Grade
from autograder.classroom.books.moves import remember
from autograder.classroom.books.policy import Policy
from autograder.classroom.books.publishing import publish
from autograder.classroom.marking.crew import Crew, LocalCrew, default_jobs
from autograder.classroom.marking.kit import Kit, load_kit
from autograder.classroom.marking.sandbox import choose_sandbox
from autograder.classroom.records import Files, Mark, Outcome
from autograder.classroom.settings import FILES, read_settings
from autograder.classroom.store import Store, open_store
from autograder.course import Lab
from autograder.errors import UsageError
from autograder.wording import printable


def grade(lab: Lab, options: argparse.Namespace) -> int:
    """Returns 3 if the grader failed anyone, and otherwise 0."""
    if not options.submissions.exists():
        raise UsageError(f"there is no {options.submissions}.")
    if options.out.resolve() == options.submissions.resolve():
        raise UsageError("--out must not be the folder of submissions itself.")
    kit = load_kit(lab)
    with open_store(options.out, lab) as store:
        given = {name: getattr(options, name) for name in (*FILES, "column")}
        settings = read_settings(store, kit.lab, given)
        students, strays, remarks = admit(store, kit, settings, options)
        store.state.settings = settings.chosen
        store.save_state()
        display.say(f"Lab {lab.number}: {lab.title}")
        for remark in (*settings.remarks, *remarks):
            print(printable(remark))
        regraded = _mark(store, kit, students, options)
        grades, remarks = publish(store, kit, students, strays, settings.policy, settings.gradebook)
        display.show_class(grades, strays, store.state)
        remember(grades, store.state)
        store.save_state()
    _close(grades, settings.policy, remarks, options)
    blank = any(each.status is Outcome.GRADER_ERROR and not each.override for each in grades)
    return 3 if blank or not regraded else 0


def _mark(store: Store, kit: Kit, students: Sequence[str], options: argparse.Namespace) -> bool:
    """Marks each set of sources that has no mark yet. A grader error is not a mark, and never
    replaces one: returns False if it would have."""
    for name in set(options.again) - set(students):
        raise UsageError(f"--again: there is no student {name!r}.")
    owners: dict[str, str] = {}
    kept = 0
    for submission in filter(None, map(store.submission, students)):
        if not submission.problem:
            key = kit.key(submission.files)
            if _is_final(store.mark(key)) and submission.student.id not in options.again:
                kept += 1
            else:
                owners.setdefault(key, submission.student.id)
    display.say(f"{len(owners)} to grade" + f"; {kept} already graded, and unchanged" * bool(kept))
    if not owners:
        return True

    def load(key: str) -> Files:
        submission = store.submission(owners[key])
        assert submission is not None
        return submission.files

    failed_again: list[str] = []
    with _crew(kit, options) as crew:
        display.say("Grading the reference first…")
        for caveat in crew.prove():
            display.say(caveat)
        with display.progress_of(len(owners)) as advance:

            def done(key: str, mark: Mark) -> None:
                if _is_final(mark) or not _is_final(store.mark(key)):
                    store.record(key, mark)
                else:
                    failed_again.append(owners[key])
                advance(owners[key], mark)

            try:
                crew.mark(list(owners), load, done)
            except KeyboardInterrupt:
                display.say("What is graded is kept. The same command goes on from here.")
                raise
    for name in sorted(failed_again):
        display.say(f"The grader failed on {name} this time, so their earlier grade stands.")
    return not failed_again


def _is_final(mark: Mark | None) -> bool:
    return mark is not None and mark.outcome is not Outcome.GRADER_ERROR


@contextmanager
def _crew(kit: Kit, options: argparse.Namespace) -> Iterator[Crew]:
    if options.scheduler:
        with cluster.connected(options.scheduler) as client:
            yield cluster.ClusterCrew(
                kit, client, or_no_sandbox=options.no_sandbox, allow_network=options.allow_network
            )
    else:
        secrets = [options.submissions, options.out]
        sandbox = choose_sandbox(
            kit.grader, secrets, or_none=options.no_sandbox, allow_network=options.allow_network
        )
        yield LocalCrew(kit, sandbox, options.jobs or default_jobs())


def _close(
    grades: Sequence[Grade], policy: Policy, remarks: Sequence[str], options: argparse.Namespace
) -> None:
    untimed = [e for e in grades if e.earned is not None and not (e.submitted or e.days_late)]
    if policy.deadline and untimed:
        display.say(
            f"Taken to be on time, for want of a time of submission: {len(untimed)} of the class. "
            "A roster can give times, in a column called `submitted`."
        )
    if any(each.status is Outcome.GRADER_ERROR for each in grades):
        display.say("A grader error leaves the score blank. The same command tries those again.")
    print(printable(f"Wrote grades.csv, report.html, feedback/ and more in {options.out}"))
    if remarks:
        display.say(" ".join(["gradebook.csv is ready to import.", *remarks]))
