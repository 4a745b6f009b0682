"""From a model's answers to a problem's blanks and Markdown."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from autograder.problems.problem import NONE, Blank, Form


def question(ask: str, form: Form, options: Iterable[str] = ()) -> Blank:
    """A blank that has no answer yet."""
    return Blank(ask, form, "", options=tuple(options))


def answered(
    questions: Sequence[Blank], model: Callable[[str], Sequence[object]], beliefs: Iterable[str]
) -> tuple[Blank, ...]:
    """`model` gives all the answers under one belief. The empty belief is the truth."""
    right, wrong = map(str, model("")), {name: list(map(str, model(name))) for name in beliefs}
    return tuple(
        replace(each, answer=answer, mistakes={name: its[at] for name, its in wrong.items()})
        for at, (each, answer) in enumerate(zip(questions, right, strict=True))
    )


def all_differ(answers: Sequence[object]) -> bool:
    """If so, no answer can be copied from another blank, and one insight earns one mark."""
    return len(set(answers)) == len(answers)


def is_fair(model: Callable[[str], Sequence[object]], beliefs: Iterable[str]) -> bool:
    """The answers all differ, and every belief costs one of them. It gives up early."""
    right = model("")
    return all_differ(right) and all(model(name) != right for name in beliefs)


def listed(words: Iterable[object]) -> str:
    return " ".join(map(str, words)) or NONE


def numbered(lines: Iterable[str]) -> str:
    return "\n".join(f"{number}. {line}" for number, line in enumerate(lines, 1))


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    cells = ((str(cell).replace("|", r"\|") for cell in line) for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)
