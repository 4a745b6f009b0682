"""A group's code side by side, with the matching passages marked."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from autograder.classroom.output.pages import render
from autograder.classroom.similarity.groups import Group
from autograder.classroom.similarity.passages import Side, Stretch
from autograder.model.lab import Lab

_MAX_LINES = 3_000  # of one side

type Line = list[tuple[Stretch, bool]]  # True where a passage first appears


def page(
    lab: Lab,
    group: Group,
    summary: str,
    pairs: Sequence[Sequence[Side]],
    names: Mapping[str, str],
) -> bytes:
    """`names` has the name of each student's files in the grading folder."""
    shown = [[(side, _files(side)) for side in pair] for pair in pairs]
    values = {"lab": lab, "group": group, "summary": summary, "names": names}
    return render("similarity/page.html.j2", pairs=shown, **values)


def _files(side: Side) -> dict[str, tuple[list[Line], int]]:
    """The lines that are shown, and how many more there are."""
    files, room = {}, _MAX_LINES
    for name in sorted(side.work.texts, key=lambda name: side.work.texts[name].count("\n")):
        lines = list(_lines(side.stretches(name)))
        files[name] = (lines[:room], len(lines[room:]))
        room -= len(lines[:room])
    return files


def _lines(stretches: Iterator[Stretch]) -> Iterator[Line]:
    line: Line = []
    seen = {0}
    for stretch in stretches:
        for at, text in enumerate(stretch.text.split("\n")):
            if at:
                yield line
                line = []
            if text:
                line.append((replace(stretch, text=text), stretch.passage not in seen))
                seen.add(stretch.passage)
    if line:
        yield line
