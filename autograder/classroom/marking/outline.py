"""A file of the course, with what can change a verdict set apart from what cannot."""

import ast
import hashlib
import tomllib
from dataclasses import dataclass, field
from typing import NamedTuple

_STEPPERS = {"rig", "browser"}
_ONLY_FOR_SCORING = {"WRONG_MODEL_CAP"}
_MASK = "…"


class Phrase(NamedTuple):
    """Text that a check passes on to its report as it is, and never looks at."""

    cause: str  # the id of the cause whose text it is, if it has one
    text: str


class Line(NamedTuple):
    number: int
    checksum: int  # of the whole line, with any comment on it


@dataclass(frozen=True)
class Outline:
    code: str  # a digest of all but its comments, blank lines and phrases
    phrases: list[Phrase] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)  # of C++, those that have code
    whole: str = ""  # of C++, a digest of every byte


def of_bytes(content: bytes) -> Outline:
    """For a file in which nothing can safely be set apart."""
    return Outline(hashlib.sha256(content).hexdigest())


def of_toml(content: bytes) -> Outline:
    try:
        table = tomllib.loads(content.decode("utf-8-sig"))
    except ValueError:
        return of_bytes(content)
    if isinstance(project := table.get("project"), dict):
        project.pop("version", None)  # It is only shown.
    return of_bytes(repr(table).encode())


def of_python(content: bytes) -> Outline:
    """Bazel's files are read this way too: their syntax is a subset of Python's."""
    try:
        tree = ast.parse(content)
    except (SyntaxError, ValueError):
        return of_bytes(content)
    phrases: list[Phrase] = []
    reads_docstrings = b"__doc__" in content or b"getdoc" in content
    for node in ast.walk(tree):
        match node:
            case ast.Module() | ast.ClassDef() | ast.FunctionDef() | ast.AsyncFunctionDef():
                if ast.get_docstring(node, clean=False) is not None and not reads_docstrings:
                    del node.body[0]
            case ast.Assign([ast.Name(name)], ast.Constant() as value) if name in _ONLY_FOR_SCORING:
                value.value = _MASK
            case ast.Call(ast.Name("Cause" | "finding"), [ast.Constant(str(cause)), text, *_]):
                phrases += _taken_out(text, cause)
            case ast.Call(ast.Attribute(ast.Name(name), "step"), texts) if name in _STEPPERS:
                phrases += (phrase for text in texts for phrase in _taken_out(text))
    return Outline(of_bytes(ast.dump(tree).encode()).code, phrases)


def _taken_out(node: ast.expr, cause: str = "") -> list[Phrase]:
    """An empty text stays in, since the code tells it from any other."""
    if not (isinstance(node, ast.Constant) and isinstance(node.value, str) and node.value):
        return []
    phrase, node.value = Phrase(cause, node.value), _MASK
    return [phrase]
