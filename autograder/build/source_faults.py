"""Finds the files that the compiler would misread without saying why.

`check`, `submit` and `grade` all ask here. No encoding is guessed, and a file is never converted.
"""

import codecs
import os
import re
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path

from autograder.build import recipe
from autograder.build.cpp_tokens import TOKEN
from autograder.build.recipe import Program, Unit
from autograder.course.sources import write_tree
from autograder.model.cpp_files import is_cpp
from autograder.model.lab import Lab
from autograder.system.process import compiler_environment

type Run = Callable[[tuple[str, ...], Path], object]  # runs a command in a folder

_WIDE_MARKS = {
    codecs.BOM_UTF32_LE: "UTF-32",
    codecs.BOM_UTF32_BE: "UTF-32",
    codecs.BOM_UTF16_LE: "UTF-16",
    codecs.BOM_UTF16_BE: "UTF-16",
}
_ENDS_IN_HALF_A_CHARACTER = re.compile(rb"[\x80-\xff]\\[ \t]*$")


def fault_of(name: str, content: bytes) -> str:
    """Names the file, the line and the remedy. Empty if the compiler will read it as meant."""
    for mark, encoding in _WIDE_MARKS.items():
        if content.startswith(mark):
            return (
                f"{name}:1: error: {Path(name).name} was saved as {encoding}, which the compiler "
                "cannot read. Save it as UTF-8."
            )
    text = b"\n".join(content.splitlines())
    if (at := text.find(b"\0")) >= 0:
        return (
            f"{name}:{_line_at(text, at)}: error: this line has a NUL byte, as a file in UTF-16 "
            "does. Save the file as UTF-8, or delete that byte."
        )
    if not _is_utf8(text) and (line := _comment_that_hides_code(text)):
        return (
            f"{name}:{line}: error: this file is not UTF-8, and the last byte of this comment is a "
            "backslash to the compiler, which then takes the next line for part of the comment. "
            "Save the file as UTF-8, or end the comment with a full stop."
        )
    return ""


def _line_at(text: bytes, offset: int) -> int:
    return text.count(b"\n", 0, offset) + 1


def _is_utf8(text: bytes) -> bool:
    try:
        text.decode()
    except UnicodeDecodeError:
        return False
    return True


def _comment_that_hides_code(text: bytes) -> int:
    """In GBK, Big5 and Shift-JIS, the second byte of a character can be that of a backslash."""
    for token in TOKEN.finditer(text):
        lines = (token["comment"] or b"").split(b"\n")
        for index, following in enumerate(each.strip() for each in lines[1:]):
            is_code = following and not following.startswith(b"//")
            if is_code and _ENDS_IN_HALF_A_CHARACTER.search(lines[index]):
                return _line_at(text, token.start()) + index
    return 0


def _run_here(command: tuple[str, ...], folder: Path) -> None:
    subprocess.run(
        command,
        cwd=folder,
        env=compiler_environment(str(folder)),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=False,
    )


def faults_by_role(
    lab: Lab, roles: Iterable[str], tree: Mapping[str, bytes]
) -> dict[str, list[str]]:
    if not _faults(tree):
        return {role: [] for role in roles}
    return faults_of({role: recipe.program(lab, role, tree) for role in roles}, tree)


def faults_of(
    programs: Mapping[str, Program], tree: Mapping[str, bytes], run: Run = _run_here
) -> dict[str, list[str]]:
    """For each program, the faults of the files that it is really made of.

    The preprocessor says which headers those are. It is run only if some header has a fault.
    """
    faults = _faults(tree)

    @cache
    def files_of(unit: Unit) -> set[str]:
        if (
            unit.source not in tree
            or unit.source in faults
            or faults.keys().isdisjoint(unit.headers)
        ):
            return {unit.source}
        visible = tree.keys() & {unit.source, *unit.headers}
        return _included(unit, {n: b"" if n in faults else tree[n] for n in visible}, run)

    used = {role: set().union(*map(files_of, each.units)) for role, each in programs.items()}
    return {role: [faults[name] for name in faults if name in used[role]] for role in programs}


def _faults(tree: Mapping[str, bytes]) -> dict[str, str]:
    names = sorted(filter(is_cpp, tree))
    return {name: fault for name in names if (fault := fault_of(name, tree[name]))}


def _included(unit: Unit, tree: Mapping[str, bytes], run: Run) -> set[str]:
    with tempfile.TemporaryDirectory(prefix="lab-") as name:
        folder = Path(name)
        write_tree(tree, folder)
        run((unit.compiler, *unit.options, "-M", "-MG", "-MF", "used.d", unit.source), folder)
        # If there is no list, the build will fail too, and say why.
        rule = os.fsdecode((folder / "used.d").read_bytes()) if (folder / "used.d").exists() else ""
    words = re.findall(r"(?:\\[ #]|\S)+", rule)  # in make's syntax
    return {os.path.normpath(re.sub(r"\\(?=[ #])|\$(?=\$)", "", word)) for word in words}
