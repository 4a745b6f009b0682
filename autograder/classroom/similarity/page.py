"""A group's code side by side, as one HTML file that needs no network and runs no script."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import jinja2

from autograder.classroom.similarity.groups import Group
from autograder.classroom.similarity.passages import Side, Stretch
from autograder.model.lab import Lab
from autograder.model.text import printable

_TEMPLATE = Path(__file__).with_name("page.html.j2")
_MAX_LINES = 3_000  # of one side

type Line = list[tuple[Stretch, bool]]  # True where a passage first appears


def page(
    lab: Lab,
    group: Group,
    summary: str,
    pairs: Sequence[Sequence[Side]],
    folders: Mapping[str, str],
) -> bytes:
    """`folders` has each student's name under sources/."""
    shown = [[(side, _files(side)) for side in pair] for pair in pairs]
    values = {"lab": lab, "group": group, "summary": summary, "folders": folders}
    return _template().render(values, pairs=shown).encode()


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


def _shown(value: object) -> object:
    return printable(value) if type(value) is str and not value.isprintable() else value


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.from_string(_TEMPLATE.read_text(encoding="utf-8"))
