"""`./lab quiz`: the handout's predictions and questions, and then generated problems."""

import secrets
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import count, islice
from random import Random

from autograder.course.questions import quiz_of
from autograder.errors import UsageError
from autograder.model import seeds
from autograder.model.lab import Lab
from autograder.model.questions import Group, Numbered, Question
from autograder.problems.catalogue import kinds_for
from autograder.student.quiz import problems, questions, record
from autograder.student.quiz.screen import Quit, Screen, Skip

type Turn = tuple[str, Callable[[], None]]  # its heading, and what asks it

_ADVICE = {
    Group.PREDICTION: "Predictions are best made before you do the lab. Guess if you do not know.",
    Group.QUESTION: "The questions are best left until you have done the lab. Think of your own "
    "answer before you read the choices.",
}


def quiz(lab: Lab, seed: str | None, *, again: bool, practice: bool) -> int:
    first_seed = secrets.randbelow(seeds.LIMIT) if seed is None else seeds.parse(seed)
    every, kinds, screen = quiz_of(lab).numbered(), kinds_for(lab), Screen()
    if not (kinds or (every and not practice)):
        raise UsageError(f"lab {lab.number} has no {'generated problems' if every else 'quiz'}.")
    wanted = [] if practice else record.answerable(lab) if again else record.unanswered(lab)
    asked = [each for each in every if each.question.id in wanted]
    screen.show(f"**Lab {lab.number}: {lab.title}**")
    screen.show("Nothing here is graded. At any prompt, you can type `skip` or `quit`.")
    generated = islice(_problems(screen, lab, first_seed), None if practice else len(kinds))
    with suppress(Quit):
        _take(screen, _questions(screen, lab, asked, Random(first_seed)), generated)
    _close(screen, lab, [each for each in every if not (each.question.right or practice)])
    return 0


def _take(screen: Screen, *runs: Iterator[Turn]) -> None:
    has_explained = False
    for heading, ask in (turn for run in runs for turn in run):
        if has_explained:
            screen.pause()
        screen.heading(heading)
        has_explained = False
        with suppress(Skip):
            ask()
            has_explained = True


def _questions(
    screen: Screen, lab: Lab, asked: list[Numbered[Question]], random: Random
) -> Iterator[Turn]:
    def ask(each: Numbered[Question]) -> None:
        if each.number == 1 and each.group in _ADVICE:
            screen.show(f"*{_ADVICE[each.group]}*")
            screen.gap()
        questions.ask(screen, lab, each.question, random)

    for place, each in enumerate(asked, 1):
        yield f"{each.label}  ({place} of {len(asked)})", partial(ask, each)


def _problems(screen: Screen, lab: Lab, first_seed: int) -> Iterator[Turn]:
    """A seed decides the kind too, so the one in a heading brings that problem back."""
    kinds = kinds_for(lab)
    for seed in (each % seeds.LIMIT for each in count(first_seed)):
        kind = kinds[seed % len(kinds)]
        problem = kind.problem(Random(seed))
        yield f"{kind.title}  (seed {seed})", partial(problems.ask, screen, lab, kind, problem)


def _list_withheld(screen: Screen, lab: Lab, withheld: list[Numbered[Question]]) -> None:
    screen.heading("Not explained in this edition")
    if withheld[0].group is Group.PREDICTION:
        screen.show(f"The predictions are in `{lab.handout}`, which says how to test them.")
        screen.gap()
    if written := [each for each in withheld if each.group is Group.QUESTION]:
        for each in written:
            screen.show(each.question.whole_text, f"{each.number}. ", "bold")
            screen.gap()
        screen.show(f"Write your answers to these questions in `{lab.package()}/answers.md`.")


def _close(screen: Screen, lab: Lab, withheld: list[Numbered[Question]]) -> None:
    if withheld:
        _list_withheld(screen, lab, withheld)
    screen.heading("So far")
    done, ids = record.of(lab), record.answerable(lab)
    results = [done.answered[name] for name in ids if name in done.answered]
    command = f"./lab quiz {lab.number}"
    if ids:
        right = f", and got {sum(results)} right" * bool(results)
        said = f"You have answered {len(results)} of the {len(ids)} questions{right}."
        more = f"`{command}` asks the rest." if len(results) < len(ids) else ""
        screen.show(f"{said} {more or f'`{command} --again` asks them again.'}")
    if kinds_for(lab):
        said = f"Problems solved: {done.problems_solved} of {done.problems_tried}. "
        screen.show(f"{said * bool(done.problems_tried)}`{command} --practice` makes new problems.")
