"""The score of late work whose penalty only Canvas knows."""

from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Decimal

from autograder.classroom.rules.grades import figure, out_of
from autograder.classroom.term.gradebook import Cell


def after_the_penalty(cell: Cell | None, score: Decimal, most: int) -> Decimal | None:
    """Canvas exports a score with its late penalty taken off, to two decimal places."""
    # A 0 there may be from Canvas's policy for missing work, before this came.
    if not (cell and cell.amount and cell.amount <= _imported(cell, score, most)):
        return None
    return min(score, (cell.amount * most / cell.out_of).quantize(Decimal("0.01"), ROUND_HALF_UP))


def rivals(
    cell: Cell, score: Decimal, most: int, given: Sequence[tuple[Decimal, int]]
) -> list[str]:
    """The other scores that they were ever given, of those from which the cell could have come."""
    now = _imported(cell, score, most)
    return [out_of(*each) for each in given if now != _imported(cell, *each) >= (cell.amount or 0)]


def confirmation(cell: Cell, score: Decimal, most: int) -> str:
    """It has both figures, so it holds for no later score and no other export."""
    return f"{out_of(score, most)} became {figure(cell.amount)}/{figure(cell.out_of)}"


def _imported(cell: Cell, score: Decimal, most: int) -> Decimal:
    return round(score * cell.out_of / most, 2)
