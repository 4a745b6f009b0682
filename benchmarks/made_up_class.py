"""A class of made-up submissions of lab 05, no two of which share a .cc file."""

import random
import zipfile
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path

from autograder.authoring.wrong import wrong_solutions
from autograder.classroom.marking.snapshot import Snapshot
from autograder.classroom.records import Files
from autograder.course.labs import find_lab
from autograder.paths import ROOT

LAB = "05_epoll_lt"

_SERVER = f"labs/{LAB}/server.cc"
_TURN = b"    connection.receive();\n"
_RUNAWAYS = {
    "sleeps": b"for (;;) ::pause();",
    "crashes": b"*static_cast<volatile int*>(nullptr) = fd;",
    "spins": b"for (volatile int turn = 0;; turn = 1) {}",
    "floods": b'for (;;) std::printf("%4000d\\n", fd);',
    "throws": b"connections_.at(-1);",
}
_INCLUDES = b"#include <unistd.h>\n#include <cstdio>\n"


def _kinds(snapshot: Snapshot) -> Iterator[tuple[str, Files]]:
    """In each twenty: two runaways, five with a bug in this lab or an earlier one, and 13 right."""
    solutions = ROOT / "autograder" / "tests" / "solutions"
    other = {
        path: (solutions / path.removeprefix("labs/")).read_bytes() for path in snapshot.reference
    }
    right = cycle([("reference", snapshot.reference), ("other_style", other)])
    server = _INCLUDES + snapshot.reference[_SERVER]
    runaways = cycle(
        (name, snapshot.reference | {_SERVER: server.replace(_TURN, code + b"\n" + _TURN)})
        for name, code in _RUNAWAYS.items()
    )
    wrong = cycle(
        (
            each.name,
            snapshot.reference | {_as_students(p): text for p, text in each.files().items()},
        )
        for each in wrong_solutions(find_lab(LAB))
    )
    for source in cycle([runaways] * 2 + [wrong] * 5 + [right] * 13):
        yield next(source)


def _as_students(path: str) -> str:
    return path.replace("reference/", "labs/", 1)


def write_class(snapshot: Snapshot, count: int, folder: Path) -> dict[str, str]:
    """Returns each student's kind. Every second one has changed the headers too."""
    folder.mkdir(parents=True)
    names = [f"s{number:03}" for number in range(count)]
    random.Random(count).shuffle(names)
    kinds = {}
    for number, (name, (kind, files)) in enumerate(zip(names, _kinds(snapshot), strict=False)):
        kinds[name] = kind
        with zipfile.ZipFile(folder / f"{name}.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            for path, content in files.items():
                signed = path.endswith(".cc") or number % 2
                archive.writestr(path, content + f"// by {name}\n".encode() * signed)
    return kinds
