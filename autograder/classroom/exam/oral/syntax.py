"""Divides C++ into functions and statements. It goes by tokens, so layout makes no difference.

This is no full parser: it knows no types, and expands no macros.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from autograder.build.cpp_tokens import TOKEN

_PIECE = re.compile(
    rb"(?P<directive>^[ \t]*\#(?:\\[ \t]*\n|/\*.*?\*/|[^\n])*+) | [\w\x80-\xff]*[\x80-\xff]\w* |"
    + TOKEN.pattern
    + rb"| :: | -> | \+\+ | -- | && | \|\| | (?:<<|>>|[-+*/%&|^<>=!])= | << | \S",
    TOKEN.flags | re.MULTILINE,
)
_CLOSING = {"(": ")", "[": "]", "{": "}"}
_QUALIFIERS = {"const", "noexcept", "override", "final", "mutable", "&", "&&"}
_SCOPES = {"namespace", "class", "struct", "union"}
_LOOPS = {"for", "while", "do"}


class Unparsable(Exception):
    """As when a macro, or one branch of an #if, has half of a pair of brackets."""


@dataclass(frozen=True)
class Token:
    text: str
    start: int
    end: int


@dataclass(eq=False)
class Statement:
    kind: str  # "simple", "block", "label", or its first keyword
    first: int  # among the tokens
    last: int
    parts: list["Statement"] = field(default_factory=list)

    def walk(self) -> Iterator["Statement"]:
        """It leaves out lambdas, which are functions of their own."""
        yield self
        for part in self.parts:
            yield from part.walk()


@dataclass(frozen=True)
class Function:
    first: int  # the token that its heading begins with
    body: Statement


class Syntax:
    """Of a text whose lines end in LF."""

    def __init__(self, text: bytes) -> None:
        self.text = text
        self.macros: dict[str, bytes] = {}
        self.tokens = list(self._tokens())
        self.words = [each.text for each in self.tokens]
        self.partner = _partners(self.words)
        self.functions: list[Function] = []
        try:
            self._declarations(0, len(self.words))
        except (IndexError, KeyError, RecursionError) as error:
            raise Unparsable from error

    def words_of(self, statement: Statement) -> list[str]:
        return self.words[statement.first : statement.last + 1]

    def outside_brackets(self, first: int, end: int) -> Iterator[int]:
        """Of each pair of brackets, it gives only the opening one."""
        while first < end:
            yield first
            first = max(first, self.partner.get(first, 0)) + 1

    def _tokens(self) -> Iterator[Token]:
        dead: list[bool] = []  # for each open #if, whether this is its `#if 0` branch
        for piece in _PIECE.finditer(self.text):
            if directive := re.match(rb"\s*#\s*(\w+)\s*(\w*)(.*)", piece["directive"] or b"", re.S):
                name, word, rest = directive.groups()
                if name in {b"else", b"elif", b"endif"}:
                    del dead[-1:]
                if name.startswith((b"if", b"el")):
                    dead.append((name, word) == (b"if", b"0"))
                if name == b"define":
                    self.macros[word.decode()] = rest
            elif not (any(dead) or piece.lastgroup in {"directive", "comment", "block_comment"}):
                yield Token(piece[0].decode(errors="replace"), piece.start(), piece.end())

    def _declarations(self, start: int, end: int) -> None:
        """Finds the functions in a file, a namespace or a class."""
        heading: list[int] = []
        for at in self.outside_brackets(start, end):
            words = [self.words[each] for each in heading]
            word = self.words[at]
            if word == ";" or (word == ":" and words in (["public"], ["private"], ["protected"])):
                heading = []
            elif word == "{" and _heads_a_function(words):
                self.functions.append(Function(heading[0], self._statement(at)))
                heading = []
            elif word == "{" and "(" not in words and _SCOPES.intersection(words):
                self._declarations(at + 1, self.partner[at])
                heading = []
            else:
                heading.append(at)

    def _statement(self, first: int) -> Statement:
        words, word = self.words, self.words[first]
        if word == "{":
            parts, at = [], first + 1
            while at < self.partner[first]:
                parts.append(self._statement(at))
                at = parts[-1].last + 1
            return Statement("block", first, self.partner[first], parts)
        if words[first : first + 2] == ["[", "["]:  # an attribute
            return self._statement(self.partner[first] + 1)
        if word in {"case", "default"} or (word.isidentifier() and words[first + 1] == ":"):
            return Statement("label", first, words.index(":", first))
        if word in {"if", "switch", "try", *_LOOPS}:
            return self._compound(first)
        for last in self.outside_brackets(first, len(words)):
            if words[last] == "}":
                break
            if words[last] == ";":
                self._lambdas(first, last)
                return Statement("simple", first, last)
        raise Unparsable

    def _compound(self, first: int) -> Statement:
        words, kind = self.words, self.words[first]
        at = first + 1
        if kind not in {"do", "try"}:
            at = self.partner[words.index("(", first)] + 1
        parts = [self._statement(at)]
        last = parts[0].last
        if kind == "if" and words[last + 1] == "else":
            parts.append(self._statement(last + 2))
        while kind == "try" and words[parts[-1].last + 1] == "catch":
            parts.append(self._statement(self.partner[parts[-1].last + 2] + 1))
        last = self.partner[last + 2] + 1 if kind == "do" else parts[-1].last
        return Statement(kind, first, last, parts)

    def _lambdas(self, at: int, end: int) -> None:
        while at < end:
            if self.words[at] == "[" and self.words[at - 1] in {"(", ",", "=", "{", "return"}:
                rest = self.outside_brackets(at, end + 1)
                body = next(each for each in rest if self.words[each] in {"{", ";", ")", ",", "}"})
                if self.words[body] == "{":
                    self.functions.append(Function(at, self._statement(body)))
                    at = self.partner[body]
            at += 1


def _heads_a_function(words: Sequence[str]) -> bool:
    """`words` come before a brace. In `Fd() : fd_{-1} {}`, only the second brace is a body's."""
    if "(" not in words:
        return False
    after = words[words.index("(") :]
    if ":" in after:
        return words[-1] in {"(", "{"}
    return words[-1] == "(" or words[-1] in _QUALIFIERS or "->" in after


def _partners(words: Sequence[str]) -> dict[int, int]:
    """Where each opening bracket closes."""
    found: dict[int, int] = {}
    open_: list[int] = []
    for at, word in enumerate(words):
        if word in _CLOSING:
            open_.append(at)
        elif word in _CLOSING.values():
            if not open_ or _CLOSING[words[open_[-1]]] != word:
                raise Unparsable
            found[open_.pop()] = at
    if open_:
        raise Unparsable
    return found
