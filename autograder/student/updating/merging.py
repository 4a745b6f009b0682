"""A three-way merge of a starter's changes into a student's file. It is all or nothing."""

import codecs
import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

_MAX_LINES = 20_000  # The comparison is quadratic at worst.


@dataclass(frozen=True)
class _Hunk:
    """These lines stand in place of base[start:end]."""

    start: int
    end: int
    lines: tuple[bytes, ...]

    def touches(self, other: "_Hunk") -> bool:
        return self.start <= other.end and other.start <= self.end


def merged(base: bytes, yours: bytes, new: bytes) -> bytes | None:
    """None if both changed the same or neighbouring lines. It has your line endings."""
    old, own = _lines(base), _lines(yours)
    if b"\0" in yours or len(own) > _MAX_LINES:
        return None
    edits = _hunks(old, own)
    changes = [each for each in _hunks(old, _lines(new)) if each not in edits]
    if any(one.touches(other) for one in changes for other in edits):
        return None
    # A declaration that both have added, in different places, would be there twice.
    if _novel(changes, old) & {line.strip() for each in edits for line in each.lines}:
        return None
    if not changes:
        return yours
    for each in sorted([*edits, *changes], key=lambda each: -each.start):
        old[each.start : each.end] = each.lines
    ending = b"\r\n" if b"\r\n" in yours else b"\n"
    mark = codecs.BOM_UTF8 * yours.startswith(codecs.BOM_UTF8)
    return mark + b"".join(line + ending for line in old)


def differs_in_code(one: bytes, other: bytes) -> bool:
    """As opposed to only in `//` comments and layout."""

    def tokens(text: bytes) -> list[bytes]:
        found = re.findall(rb'"(?:\\.|[^"\\\n])*"|//[^\n]*|\w+|\S', text)
        return [each for each in found if not each.startswith(b"//")]

    return tokens(one) != tokens(other)


def _lines(content: bytes) -> list[bytes]:
    return content.removeprefix(codecs.BOM_UTF8).splitlines()


def _hunks(old: Sequence[bytes], new: Sequence[bytes]) -> list[_Hunk]:
    steps = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    return [_Hunk(a, b, tuple(new[c:d])) for kind, a, b, c, d in steps if kind != "equal"]


def _novel(hunks: Sequence[_Hunk], old: Sequence[bytes]) -> set[bytes]:
    added = {line.strip() for each in hunks for line in each.lines if re.search(rb"\w", line)}
    return added - {line.strip() for line in old}
