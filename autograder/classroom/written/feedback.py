"""What a student is told about their written answers."""

from collections.abc import Iterator

from autograder.classroom.rules.grades import figure
from autograder.classroom.written.records import Part, Written
from autograder.model.text import wrap


def lines(written: Written) -> list[str]:
    """None, if the questions have no points and nobody has marked them."""
    body = [line for part in written.parts for line in _about(part)]
    if written.points and written.note:
        body += wrap(written.note, 2)
    title = "Written answers" if written.points else "Written answers (not part of the grade)"
    if written.points and written.score is not None:
        title += f": {figure(written.score)}/{written.points}"
    return ["", title, *body] if body else []


def _about(part: Part) -> Iterator[str]:
    entry, mark = part.entry, ""
    if part.points and part.score is not None:
        mark = f"{figure(part.score)}/{part.points}.{' No answer was found.' * part.is_blank}"
    elif entry.mark is not None:
        mark = f"{figure(entry.mark)}{f'/{entry.out_of}' * bool(entry.out_of)}, not counted."
    if mark or entry.comment or part.shown:
        yield f"  Question {part.number}: {mark}".rstrip()
    for each in (entry.comment, *part.shown):
        yield from wrap(each, 4)
