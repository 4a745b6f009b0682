"""Writes compile_commands.json, from which clangd learns how each file is compiled."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from autograder.build import action_graph, cross
from autograder.build.recipe import options_of
from autograder.course.labs import all_labs
from autograder.errors import Unavailable
from autograder.model.cpp_files import HEADERS, SOURCES
from autograder.model.lab import Lab
from autograder.paths import ENVIRONMENT, ROOT, mingw_folder
from autograder.system import processor

_TARGET = processor.THIS.triple
_LANGUAGES = dict.fromkeys(SOURCES, "c++") | dict.fromkeys(HEADERS, "c++-header")
_FOR_CLANG = re.compile(r"-[DIU]|-std=|-W(?!no-error=changes-meaning)")
_FOR_WINDOWS = ("labs/common/windows/", "labs/common/wine/")
# A starter has constants for code that is not written yet, and only clang's -Wall minds.
_AS_GCC_DOES = "-Wno-unused-const-variable"


def write_compile_commands() -> None:
    """It is a convenience, so a course that is read-only or damaged just goes without."""
    path = ROOT / "compile_commands.json"
    with suppress(OSError, ValueError, Unavailable):
        content = ("[\n" + ",\n".join(map(json.dumps, _entries())) + "\n]\n").encode()
        # clangd reads it again whenever it is touched.
        if not path.exists() or path.read_bytes() != content:
            _replace(path, content)


def _replace(path: Path, content: bytes) -> None:
    draft = path.with_name(f"{path.name}.{os.getpid()}")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _entries() -> Iterator[dict[str, object]]:
    """Headers have entries too: clangd would guess from a similar name, perhaps in another lab."""
    options = {lab.name: _options(lab) for lab in all_labs()}
    crossed = [lab.name for lab in all_labs() if lab.is_for_windows]
    # labs/common has headers that include the student's, for whichever lab includes them.
    native = (options[name] for name in options if name not in crossed)
    anywhere = list(dict.fromkeys(word for each in native for word in each))
    for_windows, for_linux = _mingw(), _toolchain()
    for file, language in _files():
        tree, folder, *_ = file.split("/")
        if file.startswith(_FOR_WINDOWS):
            if not crossed:
                continue
            folder = crossed[0]
        words = (each.replace("-Ilabs/", f"-I{tree}/") for each in options.get(folder, anywhere))
        arguments = [
            *(for_windows if folder in crossed else for_linux),
            *words,
            _AS_GCC_DOES,
            "-iquote",
            ".",
            "-x",
            language,
            "-c",
            file,
        ]
        yield {"directory": str(ROOT), "file": file, "arguments": arguments}


def _options(lab: Lab) -> list[str]:
    """Those of its unit tests, which see all that its other files do. A Windows lab has none."""
    graph = action_graph.load()
    role = lab.program if lab.is_for_windows else "unit_test"
    compiling = graph.before(graph.linking(lab.package(), role))[0]
    return list(filter(_FOR_CLANG.match, options_of(compiling)))


def _files() -> list[tuple[str, str]]:
    """Each file's path in the course, and its language. In strings, since Path is far slower."""
    return sorted(
        (f"{folder}/{name}".removeprefix(f"{ROOT}/"), language)
        for tree in ("labs", "reference")
        for folder, _, names in os.walk(ROOT / tree)
        for name in names
        if (language := _LANGUAGES.get(os.path.splitext(name)[1]))
    )


def _toolchain() -> list[str]:
    """clangd takes the target from the compiler's name, and finds libstdc++ beside it."""
    return [
        f"{ENVIRONMENT}/bin/{_TARGET}-g++",
        f"--sysroot={ENVIRONMENT}/{_TARGET}/sysroot",
        f"-idirafter{ENVIRONMENT}/include",  # doctest
    ]


def _mingw() -> list[str]:
    """clangd does not know where conda-forge puts these headers."""
    top = mingw_folder()
    libraries = top.glob(f"lib/gcc/{cross.TARGET}/*/include/c++")
    return [
        f"{top}/bin/{cross.COMPILER}",
        *(f"-isystem{folder}" for each in libraries for folder in (each, each / cross.TARGET)),
        f"-idirafter{top}/{cross.TARGET}/sysroot/usr/include",
    ]
