"""Writes compile_commands.json, from which clangd learns how each file is compiled."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from autograder.build import action_graph
from autograder.build.recipe import options_of
from autograder.course.labs import lab_names
from autograder.errors import Unavailable
from autograder.model.cpp_files import HEADERS, SOURCES
from autograder.paths import ENVIRONMENT, ROOT
from autograder.system import processor

_TARGET = processor.THIS.triple
_LANGUAGES = dict.fromkeys(SOURCES, "c++") | dict.fromkeys(HEADERS, "c++-header")
_FOR_CLANG = re.compile(r"-[DIU]|-std=|-W(?!no-error=changes-meaning)")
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
    options = {name: _options(name) for name in lab_names()}
    # labs/common has headers that include the student's, for whichever lab includes them.
    anywhere = list(dict.fromkeys(word for each in options.values() for word in each))
    for file, language in _files():
        tree, folder, *_ = file.split("/")
        words = (each.replace("-Ilabs/", f"-I{tree}/") for each in options.get(folder, anywhere))
        arguments = [
            *_toolchain(),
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


def _options(lab: str) -> list[str]:
    """Those of its unit tests, which see all that its other files do."""
    graph = action_graph.load()
    compiling = graph.before(graph.linking(f"labs/{lab}", "unit_test"))[0]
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
