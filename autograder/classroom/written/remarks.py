"""What `./lab grade` says on the terminal about the written answers."""

from collections import Counter
from collections.abc import Iterator, Sequence

from autograder.classroom.output.pages import counted
from autograder.classroom.written.merging import described
from autograder.classroom.written.pile import Pile
from autograder.classroom.written.sheets import SHEET
from autograder.course import released

_MAX_SHOWN = 10


def remarks(pile: Pile) -> Iterator[str]:
    yield from _about_editions(pile)
    for name in pile.passed_over:
        yield f"{name} lacks the column `mark` or `key`, so no marks were taken from it."
    yield from _about_changes(pile)
    entries = [(pile.entry(e.id), pile.points[e.number - 1]) for e in pile.responses.values()]
    if count := sum(bool(points) and e.out_of not in {0, points} for e, points in entries):
        yield (
            f"The policy's points have changed since {counted(count, 'answer')} had a mark. Each "
            f"such mark is scaled from its `out_of` in {SHEET}."
        )
    if not entries:
        return
    if not any(pile.points):
        yield (
            f"answers.html has {counted(len(entries), 'written answer')}. They have no points, "
            "unless you set question_points in the policy. Comments go into the feedback."
        )
    elif left := Counter(each.number for each in pile.unmarked()):
        counts = ", ".join(f"{left[number]} to question {number}" for number in sorted(left))
        yield f"Answers to mark, in answers.html or {SHEET}: {counts}."


def _about_changes(pile: Pile) -> Iterator[str]:
    before, ledger = pile.before.entries, pile.ledger
    changed = [each for each in ledger.entries if ledger.entries[each] != before.get(each)]
    for name, count in Counter(ledger.sources[each] for each in changed).items():
        yield f"Took marks or comments for {counted(count, 'answer')} from {name}."
    replaced = [
        f"question {ledger.subjects[each].question} of {ledger.subjects[each].students[0]}, "
        f"{described(before[each])} → {described(ledger.entries[each])}"
        for each in changed
        if each in before and before[each].mark not in {None, ledger.entries[each].mark}
    ]
    if replaced:
        more = f"; and {len(replaced) - _MAX_SHOWN} more" * (len(replaced) > _MAX_SHOWN)
        yield f"Marks that changed: {'; '.join(replaced[:_MAX_SHOWN])}{more}."


def _about_editions(pile: Pile) -> Iterator[str]:
    counted_ones = {number for number, points in enumerate(pile.points, 1) if points}
    for edition in released.editions() if counted_ones else ():
        if numbers := sorted(counted_ones.intersection(edition.explained.get(pile.lab.name, ()))):
            yield (
                f"The quiz in edition {edition.name} explains {_questions(numbers)}, which the "
                "policy gives points for. Students could read that before they answered."
            )
            counted_ones -= set(numbers)


def _questions(numbers: Sequence[int]) -> str:
    return f"question{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}"
