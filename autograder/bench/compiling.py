"""Builds what is measured, as Bazel would under --config=bench."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from autograder.bench.programs import Broken, Unwritten
from autograder.build import objects, recipe
from autograder.build.bazel import Source
from autograder.course import borrowing
from autograder.course.labs import all_labs, load_lab
from autograder.course.restoring import is_begun
from autograder.course.sources import COMMON, read_tree
from autograder.errors import Unavailable
from autograder.model.lab import Lab
from autograder.paths import ROOT

NATIVE = "autograder/bench/native"

_FAULT = re.compile("error|undefined reference|multiple definition")


def generator(name: str) -> Path:
    try:
        return _on_common(f"{NATIVE}/{name}.cc")
    except Broken as error:
        raise Unavailable(f"{NATIVE}/{name}.cc: {error}") from error


def peer(name: str, library: str, environment: Path) -> Path:
    linking = [f"{environment}/lib/lib{library}.so", f"-Wl,-rpath,{environment}/lib"]
    return _on_common(f"{NATIVE}/peers/{name}.cc", [f"-idirafter{environment}/include"], linking)


def on_boost(name: str) -> Path:
    """The environment has Boost's headers, and the program needs none of its libraries."""
    return _on_common(f"{NATIVE}/peers/{name}.cc")


def on_liburing(name: str) -> Path:
    return _on_common(f"{NATIVE}/peers/{name}.cc", linking=["-luring"])


def on_lab(lab: Lab, source: Source, main: str = "") -> Path:
    """The lab's server; or `main`, on the lab's code."""
    if source is not Source.REFERENCE and not is_begun(lab):
        raise Unwritten(f"lab {lab.number} is not begun.")
    if source is Source.ON_REFERENCE:
        borrowing.expect_borrowable(lab)
    borrowed = source.borrowed(lab)
    libraries = borrowing.libraries(map(load_lab, borrowed), "bench")
    return _program(lab, read_tree(lab, ROOT, borrowed) | libraries, main)


def of_optional_task(lab: Lab, source: Source) -> Path:
    """The given program that the checks of the lab's optional task run."""
    check = lab.optional_checks[0]
    if source is not Source.REFERENCE:
        is_there = all((ROOT / lab.package() / name).is_file() for name in lab.optional_files)
        if not (is_there and is_begun(replace(lab, files=lab.optional_files))):
            raise Unwritten(f"lab {lab.number}'s optional task {check.task.number} is not begun.")
    return on_lab(lab.with_optional, source, f"{lab.package()}/given/{check.program}.cc")


def _on_common(main: str, options: Sequence[str] = (), linking: Sequence[str] = ()) -> Path:
    """It is built as the first lab's program is, with none of that lab's files."""
    lab = all_labs()[0]
    tree = {path: text for path, text in read_tree(lab).items() if path.startswith(COMMON)}
    return _program(lab, tree, main, options, linking)


def _program(
    lab: Lab,
    tree: dict[str, bytes],
    main: str,
    options: Sequence[str] = (),
    linking: Sequence[str] = (),
) -> Path:
    program = recipe.program(lab, lab.program, tree, "bench")
    if main:
        paths = [ROOT / main, *sorted(ROOT.glob(f"{NATIVE}/**/[!.]*.h"))]
        native = {str(path.relative_to(ROOT)): path.read_bytes() for path in paths}
        *libraries, server = program.units
        *archiving, link = program.linking
        headers = (*server.headers, *native)
        unit = replace(server, source=main, options=(*server.options, *options), headers=headers)
        program = replace(
            program, units=(*libraries, unit), linking=(*archiving, (*link, *linking))
        )
        tree = tree | native
    try:
        return objects.linked(program, tree)
    except objects.CompileError as error:
        first = next(filter(_FAULT.search, str(error).splitlines()), error)
        raise Broken(f"it does not compile: {first}") from error
