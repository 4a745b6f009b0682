"""A group's code side by side, with the matching passages marked."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from autograder.classroom.marking.snapshot import Snapshot, of_lab
from autograder.classroom.output.pages import render
from autograder.classroom.similarity.groups import Group
from autograder.classroom.similarity.passages import Passage, Side
from autograder.classroom.similarity.tokens import decoded

_MAX_LINES = 3_000  # of one side
_SHORTEST_FOLD = 6  # lines
_LEAD = 3  # lines

type Stretch = tuple[str, Passage | None]


class Line(NamedTuple):
    number: int
    parts: list[Stretch]
    starting: list[Passage]  # Those that first appear here.
    is_given: bool  # It is blank or in the starter, and is not marked.


class Block(NamedTuple):
    lines: list[Line]
    is_folded: bool


def page(
    snapshot: Snapshot,
    group: Group,
    summary: str,
    pairs: Sequence[Sequence[Side]],
    names: Mapping[str, str],
) -> bytes:
    """`names` has the name of each student's files in the grading folder."""
    starter = set(decoded(b"\n".join(of_lab(snapshot.starter, snapshot.lab).values())).split("\n"))
    return render(
        "similarity/page.html.j2",
        lab=snapshot.lab,
        group=group,
        summary=summary,
        names=names,
        pairs=[(pair, _worth_showing(pair), [_files(e, starter) for e in pair]) for pair in pairs],
    )


def _worth_showing(pair: Sequence[Side]) -> list[str]:
    names = sorted({name for side in pair for name in side.work.texts})
    return [e for e in names if len(pair) == 1 or any(side.has_own_code(e) for side in pair)]


def _files(side: Side, starter: Container[str]) -> dict[str, tuple[list[Block], int]]:
    """The lines that are shown, and how many more there are."""
    files, room = {}, _MAX_LINES
    for name in sorted(side.work.texts, key=lambda name: side.work.texts[name].count("\n")):
        lines = list(_lines(side.stretches(name), starter))
        files[name] = (list(_blocks(lines[:room])), len(lines[room:]))
        room -= len(lines[:room])
    return files


def _lines(stretches: Iterable[Stretch], starter: Container[str]) -> Iterator[Line]:
    rows: list[list[Stretch]] = [[]]
    for stretch, passage in stretches:
        first, *rest = stretch.split("\n")
        rows[-1].append((first, passage))
        rows += ([(text, passage)] for text in rest)
    seen: set[Passage] = set()
    for number, row in enumerate(rows, 1):
        text = "".join(text for text, _ in row)
        if number == len(rows) and not text:
            return
        # A comment is not compared, so it must not look as if it matched.
        is_code = text.strip() and not text.lstrip().startswith("//")
        parts: list[Stretch] = [each for each in row if each[0]] if is_code else [(text, None)]
        passages = [passage for _, passage in parts if passage]
        starting = [each for each in dict.fromkeys(passages) if each not in seen]
        seen.update(starting)
        yield Line(number, parts, starting, not passages and (text in starter or not text.strip()))


def _blocks(lines: Sequence[Line]) -> Iterator[Block]:
    """A long stretch of the starter is folded, but for its last lines, which lead to the code."""
    shown: list[Line] = []
    for is_given, its in groupby(lines, lambda each: each.is_given):
        shown += (stretch := list(its))
        if is_given and len(stretch) >= _SHORTEST_FOLD + _LEAD:
            if before := shown[: -len(stretch)]:
                yield Block(before, is_folded=False)
            yield Block(stretch[:-_LEAD], is_folded=True)
            shown = stretch[-_LEAD:]
    if shown:
        yield Block(shown, is_folded=False)
