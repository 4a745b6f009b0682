"""Ways to change a copy. They use none of the code that finds copies, and need not compile."""

import random
import re
from collections.abc import Callable
from typing import Protocol

from autograder.classroom.records import Files

_NOT_CODE = r"""//[^\n]*|\#[^\n]*|"(?:\\.|[^"\\])*"|'\\?.'"""
_DECLARED = re.compile(r"\b(?!return|else|case|new|co_\w+)\w+[>&*]* (\w+)(?= =| :|[;,){\[])")
_KEYWORDS = {"const", "override", "noexcept", "int", "long", "char", "course", "mutable", "final"}


class Disguise(Protocol):
    def __call__(self, files: Files, seed: int = 0) -> Files: ...


def _each_file(change: Callable[[str, random.Random], str]) -> Disguise:
    def changed(files: Files, seed: int = 0) -> Files:
        chance = random.Random(seed)
        return {path: change(text.decode(), chance).encode() for path, text in files.items()}

    return changed


def renamed(files: Files, seed: int = 0) -> Files:
    """Every variable, parameter, member and constant."""
    chance = random.Random(seed)
    code = re.sub(_NOT_CODE, "", b"".join(files.values()).decode())
    names = sorted(set(_DECLARED.findall(code)) - _KEYWORDS)
    new = {name: f"{chance.choice(['my', 'the', 'cur'])}_{at}" for at, name in enumerate(names)}
    return {
        path: re.sub(rf"{_NOT_CODE}|\w+", lambda m: new.get(m[0], m[0]), text.decode()).encode()
        for path, text in files.items()
    }


@_each_file
def recommented(text: str, chance: random.Random) -> str:
    text = re.sub(_NOT_CODE, lambda found: "" if found[0][:2] == "//" else found[0], text)
    notes = ["", "", "  // it's {needed}", ' /* see "notes"\n   for (;;) */']
    return re.sub(r";$", lambda _: f";{chance.choice(notes)}", text, flags=re.MULTILINE)


@_each_file
def reformatted(text: str, chance: random.Random) -> str:
    def spaced(found: re.Match[str]) -> str:
        return found[0] if len(found[0]) > 1 else chance.choice([" ", "\n\t", ""]) + f"{found[0]} "

    text = re.sub(r"\{\n( +[^\n;{}/]*;)\n +\}\n", r"\n\1\n", text)  # braces that are not needed
    return re.sub(rf"{_NOT_CODE}|[(){{}},]", spaced, text).replace("\n", "\r\n")


@_each_file
def reordered(text: str, chance: random.Random) -> str:
    """The functions, and the members of a class."""
    parts = text.split("\n\n")
    whole = [at for at, part in enumerate(parts) if part.count("{") == part.count("}") > 0]
    moved = dict(zip(whole, chance.sample(whole, len(whole)), strict=True))
    return "\n\n".join(parts[moved.get(at, at)] for at in range(len(parts)))


@_each_file
def padded(text: str, chance: random.Random) -> str:
    """As much again, in functions that nothing calls."""
    more = (
        f"int spare_{at}(int a, int b) {{\n  return {_expression(chance, 12)};\n}}\n"
        for at in range(text.count(";") // 3)
    )
    return "\n".join([text, *more])


@_each_file
def edited(text: str, chance: random.Random) -> str:
    """One statement in five is changed, swapped with the next, or has another put after it."""
    lines = text.split("\n")
    for at, line in enumerate(lines[:-1]):
        if line.startswith("  ") and line.endswith(";") and chance.random() < 0.2:
            changed = re.sub(r"\b(auto|int|bool|std::\w+_t) ", "decltype(auto) ", line)
            if changed != line:
                lines[at] = changed
            elif lines[at + 1].endswith(";") and chance.random() < 0.5:
                lines[at], lines[at + 1] = lines[at + 1], line
            else:
                lines[at] += f"\n  debug({_expression(chance, 2)});"
    return "\n".join(lines)


def _expression(chance: random.Random, size: int) -> str:
    terms = ["a", "b", "1", "(a)", "f(b)", "sizeof(a)", "t[a]", "!b"]
    signs = ["+", "-", "*", "/", "%", "^", "|", "&", "<<"]
    return "".join(f"{chance.choice(terms)} {chance.choice(signs)} " for _ in range(size)) + "a"


def disguised(files: Files, seed: int = 0) -> Files:
    return reformatted(recommented(reordered(renamed(files, seed), seed), seed), seed)


def reworked(files: Files, seed: int = 0) -> Files:
    return disguised(edited(files, seed), seed)


DISGUISES: dict[str, Disguise] = {
    "renamed": renamed,
    "reformatted": reformatted,
    "recommented": recommented,
    "reordered": reordered,
    "disguised": disguised,
    "padded": padded,
    "reworked": reworked,
}
