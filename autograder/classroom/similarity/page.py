"""A group's code side by side, with the matching passages marked."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from autograder.classroom.marking.snapshot import Snapshot, of_lab
from autograder.classroom.output.pages import render
from autograder.classroom.similarity.groups import Group
from autograder.classroom.similarity.passages import Passage, Side
from autograder.classroom.similarity.tokens import decoded

_MAX_LINES = 3_000  # of one side

type Line = list[tuple[str, Passage | None, bool]]  # True where that passage first appears


def page(
    snapshot: Snapshot,
    group: Group,
    summary: str,
    pairs: Sequence[Sequence[Side]],
    names: Mapping[str, str],
) -> bytes:
    """`names` has the name of each student's files in the grading folder."""
    starter = decoded(b"\n".join(of_lab(snapshot.starter, snapshot.lab).values()))
    return render(
        "similarity/page.html.j2",
        lab=snapshot.lab,
        group=group,
        summary=summary,
        names=names,
        starter=set(starter.split("\n")),
        pairs=[(pair, _worth_showing(pair), [_files(each) for each in pair]) for pair in pairs],
    )


def _worth_showing(pair: Sequence[Side]) -> list[str]:
    names = sorted({name for side in pair for name in side.work.texts})
    return [e for e in names if len(pair) == 1 or any(side.has_own_code(e) for side in pair)]


def _files(side: Side) -> dict[str, tuple[list[Line], int]]:
    """The lines that are shown, and how many more there are."""
    files, room = {}, _MAX_LINES
    for name in sorted(side.work.texts, key=lambda name: side.work.texts[name].count("\n")):
        lines = list(_lines(side.stretches(name)))
        files[name] = (lines[:room], len(lines[room:]))
        room -= len(lines[:room])
    return files


def _lines(stretches: Iterable[tuple[str, Passage | None]]) -> Iterator[Line]:
    line: Line = []
    seen: set[Passage | None] = {None}
    for stretch, passage in stretches:
        for at, text in enumerate(stretch.split("\n")):
            if at:
                yield line
                line = []
            if text:
                line.append((text, passage, passage not in seen))
                seen.add(passage)
    if line:
        yield line
