"""Reduces C++ to what renaming, reformatting and recommenting leave alone. Pygments reads it."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple
from zlib import crc32

from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Keyword, Name, Number, Operator, Punctuation, String

from autograder.classroom.text import marked

# Pygments is given a line at a time. It is slow, and a class has the same lines many times over.
# Some of its patterns also take quadratic time, so a very long line is given in pieces.
_LINE = re.compile(r"\S.{0,3999}")
# These can be added or removed all over a program without understanding it.
_OPTIONAL = {"{", "}", ":", "const", "constexpr", "inline", "static", "noexcept", "std"}
_NAME, _NUMBER, _STRING = "n", "0", "s"
_LEXER: Any = get_lexer_by_name(  # `size_t` and the like are names, as an alias for one would be.
    "cpp",
    stdlibhighlighting=False,
    c99highlighting=False,
    c11highlighting=False,
    platformhighlighting=False,
)


class _Line(NamedTuple):
    tokens: str
    spans: tuple[tuple[int, int], ...]
    ends_in_comment: bool


def decoded(content: bytes) -> str:
    """C++'s own words are ASCII, so bytes in an unknown encoding need only be shown."""
    text = content.decode(marked(content) or "utf-8", "backslashreplace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def tokens(text: str) -> str:
    """A character for each. All names have the same one, as have all numbers and all strings."""
    return "".join(line.tokens for _, line in _lines(text))


def spans(text: str) -> list[tuple[int, int]]:
    """Where each of the tokens starts and ends."""
    return [(at + start, at + end) for at, line in _lines(text) for start, end in line.spans]


def _lines(text: str) -> Iterator[tuple[int, _Line]]:
    opening = ""
    for each in _LINE.finditer(text):
        line = _lexed(opening + each[0])
        yield each.start() - len(opening), line
        opening = "/* " * line.ends_in_comment


@lru_cache(maxsize=20_000)
def _lexed(line: str) -> _Line:
    found: list[str] = []
    places: list[tuple[int, int]] = []
    # Outside a function, this lexer takes `a::b` for one name or for two, by what follows it.
    for start, kind, word in _LEXER.get_tokens_unprocessed(f"{line}\n", ("function",)):
        end = min(start + len(word), len(line))
        for token in _tokens_of(kind, word):
            if token == _STRING and found[-1:] == [_STRING] and places[-1][1] == start:
                places[-1] = (places[-1][0], end)  # A string comes in parts.
            else:
                found.append(token)
                places.append((max(start, places[-1][1]) if places else start, end))
    return _Line("".join(found), tuple(places), kind is Comment.Multiline and word[-1] == "\n")


@lru_cache(maxsize=20_000)
def _tokens_of(kind: Any, word: str) -> str:
    if kind in String:
        return _STRING
    if word in _OPTIONAL:
        return ""
    if kind in Number:
        return "-" * word.startswith("-") + _NUMBER  # `n -1` is `n - 1`.
    if kind in Keyword:
        return chr(0x100 + crc32(word.encode()) % 0xD000)
    if kind in Name:
        return _NAME
    return word if kind in Operator or kind in Punctuation else ""
