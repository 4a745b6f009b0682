"""Sets one generated problem, and marks it."""

from functools import partial

from autograder.model.lab import Lab
from autograder.problems.problem import Blank, Kind, Problem
from autograder.student.quiz import record, replies
from autograder.student.quiz.screen import Screen


def ask(screen: Screen, lab: Lab, kind: Kind, problem: Problem) -> None:
    """No answer is marked until all are given, since one could give away the next."""
    screen.show(problem.text)
    answers = [_read(screen, place + 1, problem) for place in range(len(problem.blanks))]
    given = list(zip(problem.blanks, answers, strict=True))
    record.note_problem(lab, is_solved=all(blank.is_right(answer) for blank, answer in given))
    screen.gap()
    for number, (blank, answer) in enumerate(given, 1):
        said = "" if blank.is_right(answer) else f"you said {answer}, but the answer is "
        screen.verdict(f"Part {number}: {said}**{blank.answer}**", is_right=not said)
    for belief in likeliest_beliefs(given):
        screen.gap()
        screen.show(kind.beliefs[belief], "  ")
    screen.gap()
    source = f"The answers come from a model that is tested against {kind.tested_against}."
    screen.show(f"{problem.working}\n\n{source}", "  ")


def likeliest_beliefs(given: list[tuple[Blank, str]]) -> list[str]:
    """For each wrong answer, the belief behind it that best fits the other answers too.

    One that fits under half of the answers is more likely to be chance.
    """

    def fit(belief: str) -> int:
        return sum(b.agree(answer, b.mistakes.get(belief, b.answer)) for b, answer in given)

    found: list[str] = []
    for blank, answer in given:
        beliefs = [each for each in blank.beliefs_behind(answer) if 2 * fit(each) >= len(given)]
        if beliefs and set(found).isdisjoint(beliefs):
            found.append(max(beliefs, key=fit))
    return found


def _read(screen: Screen, number: int, problem: Problem) -> str:
    blank = problem.blanks[number - 1]
    is_new = number == 1 or blank.vocabulary != problem.blanks[number - 2].vocabulary
    screen.gap()
    screen.show(f"{blank.ask} {blank.vocabulary * is_new}", f"{number}. ", "bold")
    words = f"these: {', '.join(blank.options)}" if blank.options else "whole numbers"
    advice = f"Type {blank.wants}. Use only {words}."
    return screen.read(
        f"   Your answer ({blank.wants}):", partial(replies.answer_to, blank), advice
    )
