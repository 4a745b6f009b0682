"""Writes compile_commands.json, from which clangd learns how each file is compiled."""

import json
import os
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from autograder.build.toolchain import course_flags
from autograder.course.labs import lab_names
from autograder.paths import ENVIRONMENT, ROOT

_TARGET = "x86_64-conda-linux-gnu"
_LANGUAGES = {".cc": "c++", ".h": "c++-header"}
# A starter has constants for code that is not written yet, and only clang's -Wall minds.
_AS_GCC_DOES = "-Wno-unused-const-variable"


def write_compile_commands() -> None:
    """It is a convenience, so a course that is read-only or damaged just goes without."""
    path = ROOT / "compile_commands.json"
    with suppress(OSError, ValueError):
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
    command = [*_toolchain(), *course_flags(), _AS_GCC_DOES, "-iquote", "."]
    uses = {name: _uses(name) for name in lab_names()}
    for file, language in _files():
        tree, folder, *_ = file.split("/")
        # labs/common has headers that include the student's, for whichever lab includes them.
        seen = _with_earlier(folder, uses) if folder in uses else list(uses)
        folders = [f"-I{tree}/{name}" for name in seen]
        arguments = [*command, *folders, "-x", language, "-c", file]
        yield {"directory": str(ROOT), "file": file, "arguments": arguments}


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


def _uses(name: str) -> list[str]:
    # Only the keys above the first table: loading every lab would slow each command down.
    manifest = (ROOT / "labs" / name / "lab.toml").read_text(encoding="utf-8-sig")
    return list(tomllib.loads(manifest.partition("\n[")[0]).get("uses", ()))


def _with_earlier(name: str, uses: Mapping[str, Sequence[str]]) -> list[str]:
    names = [name]
    for each in names:
        names.extend(earlier for earlier in uses.get(each, ()) if earlier not in names)
    return names
