"""Reduces C++ to what renaming, reformatting and recommenting leave alone, with Pygments."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain

from pygments.lexers.c_cpp import CppLexer
from pygments.token import Comment, Error, Name, Number, String

from autograder.classroom.text import marked

# The lexer is given a line or a statement at a time. Most of those are the starter's or are
# written by many, so it is seldom called, and never on enough text for its patterns to be slow.
_PIECE = re.compile(
    r"""\s+ | //[^\n]* | /\*.*?(?:\*/|\Z) | \#[^\n]*
    | ( (?: "(?:\\.|[^"\\\n]){0,200}+" | '\\?.' | \w{1,80} | /(?![/*]) | [^\n/;] ){1,100}+ ;? | ; )
    """,
    re.DOTALL | re.VERBOSE,
)
# These can be added or removed all over a program without understanding it.
_OPTIONAL = {"{", "}", ":", "const", "constexpr", "inline", "static", "noexcept", "std"}
_LEXER = CppLexer(
    stdlibhighlighting=False,
    c99highlighting=False,
    c11highlighting=False,
    platformhighlighting=False,
)


def decoded(content: bytes) -> str:
    """C++'s own words are ASCII, so bytes in an unknown encoding need only be shown."""
    text = content.decode(marked(content) or "utf-8", "backslashreplace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def tokens(text: str) -> list[str]:
    """Every name is `$`, every number is `0`, and every string is `"`."""
    return list(chain.from_iterable(_lexed(piece)[0] for piece in _PIECE.findall(text) if piece))


def spans(text: str) -> Iterator[tuple[int, int]]:
    """Where each of the tokens starts and ends."""
    for piece in _PIECE.finditer(text):
        if piece[1]:
            at = piece.start()
            yield from ((at + start, at + end) for start, end in _lexed(piece[1])[1])


@lru_cache(maxsize=30_000)
def _lexed(piece: str) -> tuple[list[str], list[tuple[int, int]]]:
    found: list[str] = []
    places: list[tuple[int, int]] = []
    # That state is the inside of a function. The first one looks for definitions, slowly.
    for start, kind, word in _LEXER.get_tokens_unprocessed(piece, ("function",)):
        end = start + len(word)
        if kind in String and found[-1:] == ['"']:  # The lexer gives a string in parts.
            places[-1] = (places[-1][0], end)
        elif kind in Number and word[0] == "-":  # `n -1` is `n - 1`.
            found += ["-", "0"]
            places += [(start, start + 1), (start + 1, end)]
        elif token := _token(kind, word):
            found.append(token)
            places.append((start, end))
    return found, places


def _token(kind: tuple[str, ...], word: str) -> str:
    if kind in String:
        return '"'
    if word in _OPTIONAL or word.isspace() or kind in Comment or kind in Error:
        return ""
    if kind in Number:
        return "0"
    return "$" if kind in Name and kind is not Name.Builtin else word
