"""Finds the numbers that divide a student's text: `## Question 1`, `**Q1**`, `1.` and the like."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_HEADING = re.compile(
    r" ?(?P<hashes>#{1,6} *)?(?P<bold>[*_]{1,3})?"
    r"(?:(?P<word>question|answer|ans|problem|q|a(?=\d))[ .#\u00a0]{0,3})?"
    r"\(?(?P<number>[1-9]\d?)(?![^\W_]|[.,:]\d)"
    r"[*_]{0,3}(?P<sign>[.):\u3001\uff09\uff0e\uff1a]{1,2}| [-\u2013\u2014](?= ))?[*_]{0,3}",
    re.IGNORECASE,
)
_FENCE = re.compile(r"\s*(`{3,}+(?=[^`]*$)|~{3,})")
_TEMPLATES = ("#", "", "q", "")


@dataclass(frozen=True)
class Heading:
    number: int
    start: int
    end: int  # The answer may begin on the same line.
    style: tuple[str, str, str, str]
    is_named: bool  # It has a word such as "Question".

    @property
    def is_a_list_item(self) -> bool:
        return not any(self.style[:3])


def outermost(text: str, count: int) -> list[Heading]:
    """Those of `count` questions; or none, if a list inside an answer could be taken for them."""
    found = list(headings(text))
    styles = [each.style for each in found if each.number <= count]
    if not styles:
        return []
    style = _TEMPLATES if _TEMPLATES in styles else styles[0]
    chosen = [each for each in found if each.style == style]
    numbers = [each.number for each in chosen]
    is_jumbled = chosen[0].is_a_list_item and numbers != sorted(numbers)
    return [] if is_jumbled or len(set(numbers)) < len(numbers) or max(numbers) > count else chosen


def headings(text: str) -> Iterator[Heading]:
    for start, line in _outside_code(text):
        if not (match := _HEADING.match(line)):
            continue
        word, hashes = (match["word"] or "")[:1].lower(), "#" * bool(match["hashes"])
        bold = "*" * bool(match["bold"] and not hashes)
        is_marked = bool(word or hashes or bold)
        if is_marked or match["sign"]:
            style = hashes, bold, word, "" if is_marked else match["sign"]
            yield Heading(int(match["number"]), start, start + match.end(), style, bool(word))


def _outside_code(text: str) -> Iterator[tuple[int, str]]:
    """Each line, after its offset. A fence that is never closed hides nothing."""
    fence, start = "", 0
    inside: list[tuple[int, str]] = []
    for line in text.split("\n"):
        mark = found[1] if (found := _FENCE.match(line)) else ""
        if not fence:
            fence = mark
            yield start, line
        elif mark.startswith(fence) and line.strip() == mark:
            fence, inside = "", []
        else:
            inside.append((start, line))
        start += len(line) + 1
    yield from inside
