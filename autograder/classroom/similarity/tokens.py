"""Reduces C++ to what renaming, reformatting and recommenting leave alone."""

import re
from functools import lru_cache
from typing import Any
from zlib import crc32

from pygments.lexers.c_cpp import CppLexer
from pygments.token import Error, Name, Number, String

from autograder.classroom.text import marked

# Pygments says what kind each word is. It is asked once for each different word, because a class
# has few of those, and to give it every file whole takes many times as long.
_WORD = re.compile(
    r"""//[^\n]* | /\*.*?(?:\*/|\Z) | \#[^\n]*
    | ( R"\(.*?(?:\)"|\Z) | "(?:\\.|[^"\\\n])*+"? | '(?:\\.\w*+|.)' | \d[\w.']* | \w+ | \S )""",
    re.DOTALL | re.VERBOSE,
)
_ENOUGH = 40  # characters of a word, to tell its kind
# These can be added or removed all over a program without understanding it.
_OPTIONAL = {"{", "}", ":", "const", "constexpr", "inline", "static", "noexcept", "std"}
_LEXER: Any = CppLexer(  # type: ignore[no-untyped-call]
    stdlibhighlighting=False,
    c99highlighting=False,
    c11highlighting=False,
    platformhighlighting=False,
)


def decoded(content: bytes) -> str:
    """C++'s own words are ASCII, so bytes in an unknown encoding need only be shown."""
    text = content.decode(marked(content) or "utf-8", "backslashreplace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def tokens(text: str) -> list[int]:
    """All names have one number, as have all numbers and all strings."""
    return list(filter(None, map(_token, _WORD.findall(text))))


def spans(text: str) -> list[tuple[int, int]]:
    """Where each of the tokens starts and ends."""
    return [each.span() for each in _WORD.finditer(text) if _token(each[1])]


@lru_cache(maxsize=50_000)
def _token(word: str | None) -> int:
    """0 for what is left out."""
    if not word or word in _OPTIONAL:
        return 0
    _, kind, _ = next(_LEXER.get_tokens_unprocessed(word[:_ENOUGH], ("function",)))
    if kind in Error:
        return 0
    general = (str(each) for each in (Name, Number, String) if kind in each)
    return crc32(next(general, word).encode())
