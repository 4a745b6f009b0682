"""The last words of `./lab grade`, and its exit status."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from autograder.classroom.holds import Cause
from autograder.classroom.output.display import say
from autograder.classroom.records import Outcome
from autograder.classroom.rules.grades import Grade
from autograder.classroom.sheets.gradebooks import Filled
from autograder.model.text import printable


@dataclass(frozen=True)
class Published:
    """What there is to say about the files that were written."""

    gradebook: Filled | None
    about_feedback: list[str]
    similar: int  # pairs or groups


def close(grades: Sequence[Grade], published: Published, out: Path, *, has_matches: bool) -> int:
    filled = published.gradebook
    failed = any(each.status is Outcome.GRADER_ERROR and not each.override for each in grades)
    if failed:
        say("A grader error leaves the score blank. The same command tries those again.")
    print(printable(f"Wrote grades.csv, report.html, feedback/ and more in {out}"))
    if count := published.similar:
        groups = "pair or group has" if count == 1 else "pairs or groups have"
        say(f"{count} {groups} similar code: see report.html.")
    unsettled = []
    if not has_matches:
        unsettled.append("Nothing in this download matches anybody. Is the roster this class's?")
    causes = [{hold.cause for hold in each.holds} for each in grades]
    if unmarked := sum(Cause.UNMARKED in each for each in causes):
        unsettled.append(f"{unmarked} held, with no score until their answers are marked.")
    only_unmarked = causes.count({Cause.UNMARKED})
    if held := sum(each.status is Outcome.HELD for each in grades) - only_unmarked:
        unsettled.append(f"{held} held, with no score until the policy settles it.")
    absent = [e.student.id for e in grades if e.score is not None and not e.student.lms_id]
    if filled and absent:
        say(f"Graded, but not found in the gradebook: {', '.join(absent)}.")
        if filled.has_strangers:
            unsettled.append("Give them the gradebook's ids or email addresses in the roster.")
    if filled and not (filled.count or unsettled or failed):
        unsettled.append("There is no grade to import.")
    for each in unsettled:
        say(each)
    if filled:
        verdict = "is not complete" if unsettled or failed else "is ready to import"
        if filled.caution:
            say(filled.caution)
            verdict = verdict if unsettled or failed else "is written"
        say(" ".join([f"gradebook.csv {verdict}.", *filled.remarks]))
    for each in published.about_feedback:
        say(each)
    return 3 if failed else int(bool(unsettled))
