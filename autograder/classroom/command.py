"""`./lab grade`: from a download of submissions to a filled gradebook."""

import argparse
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from autograder.classroom import cluster, display
from autograder.classroom.books.enrolment import Place, enrol
from autograder.classroom.books.grades import Grade
from autograder.classroom.books.policy import Policy
from autograder.classroom.books.publishing import publish
from autograder.classroom.intake.collecting import collect
from autograder.classroom.intake.downloads import read_download
from autograder.classroom.intake.locating import Locator
from autograder.classroom.marking.crew import Crew, LocalCrew, default_jobs
from autograder.classroom.marking.kit import Kit, load_kit
from autograder.classroom.marking.sandbox import choose_sandbox
from autograder.classroom.records import Files, Mark, Outcome, Stray, Submission
from autograder.classroom.settings import FILES, Settings, read_settings
from autograder.classroom.store import Store, open_store
from autograder.course import Lab
from autograder.errors import UsageError
from autograder.wording import printable

_CARRIED = "It is not in this download, so the earlier submission stands."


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
        students, strays = _take_in(store, kit, settings, options)
        store.state.settings = settings.chosen
        store.save_state()
        display.say(f"Lab {lab.number}: {lab.title}")
        for name, path in settings.paths.items():
            print(printable(f"Using the {name} {path}"))
        _mark(store, kit, students, options)
        grades, remarks = publish(store, kit, students, strays, settings.policy, settings.gradebook)
        display.show_class(grades, strays, store.state.standings)
        store.state.standings = {each.student.id: each.standing for each in grades}
        store.save_state()
    _close(grades, settings.policy, remarks, options)
    return (
        3
        if any(each.status is Outcome.GRADER_ERROR and not each.override for each in grades)
        else 0
    )


def _take_in(
    store: Store, kit: Kit, settings: Settings, options: argparse.Namespace
) -> tuple[list[str], list[Stray]]:
    """Stores a submission for everyone in the class, and returns their ids."""
    locator = Locator(kit.lab, kit.starter)
    with ExitStack() as stack:
        ours = [options.out, *settings.paths.values()]
        entries, strays = read_download(options.submissions, stack, skip=ours, plain=options.plain)
        if not entries:
            raise UsageError(f"{options.submissions} has no student's folder, zip or tarball.")
        known = [] if options.drop_absent else store.students()
        places, unmatched = enrol(entries, settings.roster, known, settings.policy)
        students = []
        for place in places:
            submission = _submission(store, place, locator, settings.policy, options.drop_absent)
            if settings.roster or submission.origin:
                _expect_zone(submission, settings.policy)
                store.keep(submission)
                students.append(place.student.id)
    for student in {each.id for each in store.students() if options.drop_absent} - set(students):
        store.drop(student)
    return students, [*strays, *unmatched]


def _submission(
    store: Store, place: Place, locator: Locator, policy: Policy, drop_absent: bool
) -> Submission:
    student = place.student
    if place.entries:
        found = collect(student, place.entries, locator, policy.terms(student.id).folder)
        return replace(found, notes=(*place.notes, *found.notes))
    earlier = None if drop_absent else store.submission(student.id)
    if not (earlier and earlier.origin):
        return Submission(student, problem=Outcome.MISSING)
    student = replace(student, submitted=student.submitted or earlier.student.submitted)
    return replace(earlier, student=student, notes=tuple(dict.fromkeys([*earlier.notes, _CARRIED])))


def _expect_zone(submission: Submission, policy: Policy) -> None:
    """Now, rather than after half an hour of grading."""
    student = submission.student
    try:
        if student.submitted and not policy.terms(student.id).submitted:
            policy.days_late(student.id, student.submitted)
    except ValueError as error:
        raise UsageError(f"the time at which {student.id} handed in: {error}") from error


def _mark(store: Store, kit: Kit, students: Sequence[str], options: argparse.Namespace) -> None:
    """Marks each set of sources that has no mark yet. A grader error is not a mark."""
    owners: dict[str, str] = {}
    kept = 0
    for submission in filter(None, map(store.submission, students)):
        if not submission.problem:
            mark = store.mark(key := kit.key(submission.files))
            if mark and mark.outcome is not Outcome.GRADER_ERROR:
                kept += 1
            else:
                owners.setdefault(key, submission.student.id)
    display.say(f"{len(owners)} to grade" + f"; {kept} already graded, and unchanged" * bool(kept))
    if not owners:
        return

    def load(key: str) -> Files:
        submission = store.submission(owners[key])
        assert submission is not None
        return submission.files

    with _crew(kit, options) as crew:
        display.say("Grading the reference first…")
        for caveat in crew.prove():
            display.say(caveat)
        with display.progress_of(len(owners)) as advance:

            def done(key: str, mark: Mark) -> None:
                store.record(key, mark)
                advance(owners[key], mark)

            try:
                crew.mark(list(owners), load, done)
            except KeyboardInterrupt:
                display.say("What is graded is kept. The same command goes on from here.")
                raise


@contextmanager
def _crew(kit: Kit, options: argparse.Namespace) -> Iterator[Crew]:
    if options.scheduler:
        with cluster.connected(options.scheduler) as client:
            yield cluster.ClusterCrew(kit, client, or_no_sandbox=options.no_sandbox)
    else:
        secrets = [options.submissions, options.out]
        sandbox = choose_sandbox(kit.grader, secrets, or_none=options.no_sandbox)
        yield LocalCrew(kit, sandbox, options.jobs or default_jobs())


def _close(
    grades: Sequence[Grade], policy: Policy, remarks: Sequence[str], options: argparse.Namespace
) -> None:
    untimed = [e for e in grades if e.earned is not None and not (e.submitted or e.days_late)]
    if policy.deadline and untimed:
        display.say(
            f"No time of submission is known for {len(untimed)}, who are taken to be on time. "
            "docs/policy.md says where times come from."
        )
    if any(each.status is Outcome.GRADER_ERROR for each in grades):
        display.say("A grader error leaves the score blank. The same command tries those again.")
    print(printable(f"Wrote grades.csv, report.html, feedback/ and more in {options.out}"))
    if remarks:
        display.say(" ".join(["gradebook.csv is ready to import.", *remarks]))
