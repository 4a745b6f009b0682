"""The outline of a C++ file. Two with the same code compile alike, but for their line numbers."""

import codecs
import re
import zlib
from collections.abc import Iterator
from dataclasses import replace

from autograder.build.cpp_tokens import TOKEN
from autograder.classroom.marking.outline import Line, Outline, Phrase, of_bytes

USES_LINE_NUMBERS = re.compile(rb"__LINE__|__builtin_(?:LINE|COLUMN)|#\s*line\b")
# TOKEN does not follow the compiler through a NUL, a lone CR, a backslash that joins two lines in
# the middle of a token, or what looks like a comment in the name of a header. And a comment after a
# backslash keeps that from joining two lines.
_UNCLEAR = re.compile(rb"[\0\r]|\S\\\n|\\[ \t\f\v]+\n|<[^<>\s]*/[/*][^<>\s]*>|\\[ \t\f\v]*/[/*]")
# GCC warns of these in a comment, or takes one as leave to fall through. build/partial.py looks
# for the last.
_HEEDED = re.compile(
    rb"/\*|\\\n|\?\?/|\xe2\x80[\xaa-\xae]|\xe2\x81[\xa6-\xa9]"
    rb"|falls?[ \t-]*thr(?:ough|u)|test_suite",
    re.IGNORECASE,
)
# A whole call of labs/common/testing/likely.h, with no escape in its text.
_LIKELY = re.compile(rb'likely\(\s*(?:"(?P<cause>\w+)",\s*)?(?P<text>(?:"[^"\\\t\n]+"\s*)+)\);')


def of_cpp(content: bytes, *, is_test: bool = False) -> Outline:
    text = content.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
    if _UNCLEAR.search(text) or text.decode(errors="replace").encode() != text:
        return of_bytes(content)
    phrases: list[Phrase] = []
    code: dict[int, bytes] = {}
    number = 1
    for piece in _pieces(text, phrases if is_test else None):
        if piece is None:
            number += 1
        else:
            code[number] = code.get(number, b"") + piece
    originals = text.split(b"\n")
    kept: dict[int, bytes] = {}
    for number in range(1, len(originals) + 1):
        line, original = code.get(number, b"").strip(), originals[number - 1]
        if line or kept.get(number - 1, b"").endswith(b"\\"):  # A blank line can end a macro.
            indent = original.removesuffix(original.lstrip()) if line else b""
            kept[number] = indent + line
    lines = [Line(each, zlib.crc32(originals[each - 1])) for each in kept]
    outline = of_bytes(repr(list(kept.values())).encode())
    return replace(outline, phrases=phrases, lines=lines, whole=of_bytes(content).code)


def _pieces(text: bytes, phrases: list[Phrase] | None) -> Iterator[bytes | None]:
    """The code, with None where a line ends. A comment that does not matter is only a space."""
    at, between = 0, b""
    while token := TOKEN.search(text, at):
        between += text[at : token.start()]
        at, word = token.end(), token[0]
        if (token["comment"] or token["block_comment"]) and _is_inert(text, token):
            between += b" " + b"\n" * word.count(b"\n")
            continue
        yield from _spaced(between)
        between = b""
        call = _LIKELY.match(text, token.start()) if word == b"likely" else None
        said = b"".join(call["text"].split(b'"')[1::2]).decode() if call else ""
        if call and phrases is not None and said == said.strip():
            phrases.append(Phrase((call["cause"] or b"").decode(), said))
            at, between = call.end(), b"\n" * call[0].count(b"\n")
            yield b"likely(%s, \0);" % (call["cause"] or b"")
            continue
        first, *rest = word.split(b"\n")  # Only a literal or a comment has more than one line.
        yield first + b"\0" * bool(rest)
        for line in rest:
            yield from (None, b"\0" + line + b"\0")  # Its blank lines and its spaces count.
    yield from _spaced(between + text[at:])


def _spaced(between: bytes) -> Iterator[bytes | None]:
    for index, line in enumerate(between.split(b"\n")):
        yield from [None] * bool(index)
        yield re.sub(rb"[ \t]+", b" ", line)


def _is_inert(text: bytes, comment: re.Match[bytes]) -> bool:
    if _HEEDED.search(comment[0], 2) or not (comment["comment"] or comment[0][2:].endswith(b"*/")):
        return False
    if b"\n" not in comment[0]:
        return True
    # To the preprocessor, what follows it is still on the line where it began.
    end = text.find(b"\n", comment.end())
    return not text[comment.end() : end if end >= 0 else None].strip()
