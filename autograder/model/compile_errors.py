"""Reads GCC's output for the first error, and for the student's own line that led to it."""

import re
from dataclasses import dataclass, replace
from itertools import takewhile

_PLACE = r"(?:\./)?(?P<file>[^:\n]+):(?P<line>\d+):(?:\d+:)?"
_ERROR = re.compile(rf"{_PLACE} (?:fatal )?error: (?P<text>.*)")
_LINK_ERROR = re.compile(r"(?:undefined reference to|multiple definition of) .*")
_LINKED_PLACE = re.compile(r"(?P<file>(?:labs|reference)/[^:\n]+):(?P<line>\d+):")
_REQUIRED = re.compile(rf"{_PLACE} +(?:required|in .constexpr. expansion)")
_BEGINS = re.compile(r"[^:\s]+: (?:In|At) ")
_IN_A_FUNCTION = re.compile(r"[^:\s]+: In (?!instantiation|substitution)")
_QUOTED = re.compile(r"[ \d]+\|")
_OWN = re.compile(r"(?:labs|reference)/(\d\d_\w+)/[^/]+")


@dataclass(frozen=True)
class CompilerError:
    place: str  # as in labs/02_nonblocking/server.cc:30; the student's own line, if any is involved
    text: str
    quoted: tuple[str, ...]  # that line, and the marks under it
    context: str = ""  # all that the compiler said of it, but for the name of the function around
    is_in_a_lambda: bool = False
    is_in_a_template: bool = False  # which was used at `place`

    @property
    def lab(self) -> str:
        """The lab whose file it is in, if that file is the student's."""
        found = _OWN.fullmatch(self.place.rpartition(":")[0])
        return found[1] if found else ""


def is_error(line: str) -> bool:
    return bool(_ERROR.match(line) or _LINK_ERROR.search(line))


def first_error(output: str) -> CompilerError | None:
    """An error in the student's own files comes first: those in the tests follow from it."""
    lines = output.splitlines()
    at = [index for index, line in enumerate(lines) if is_error(line)]
    bounds = zip([-1, *at], at, [*at[1:], len(lines)], strict=False)
    errors = [_error(lines[last + 1 : this], lines[this:next_]) for last, this, next_ in bounds]
    return next((each for each in errors if each.lab), errors[0] if errors else None)


def _error(before: list[str], rest: list[str]) -> CompilerError:
    """`rest` begins with the error. `before` is all that was said since the one before it."""
    starts = [index for index, line in enumerate(before) if _BEGINS.match(line)]
    before = before[starts[-1] :] if starts else []
    if not (error := _ERROR.match(rest[0])):
        place, text = _LINKED_PLACE.search(rest[0]), _LINK_ERROR.findall(rest[0])[0]
        return CompilerError(_place(place) if place else "the linker", text, ())
    said = [*before, *takewhile(lambda line: ": In " not in line or line is rest[0], rest)]
    found = CompilerError(
        _place(error),
        error["text"],
        _quoted(rest[1:]),
        "\n".join(line for line in said if not _IN_A_FUNCTION.match(line)),
        is_in_a_lambda=any("In lambda function" in line for line in before),
    )
    for index, line in enumerate([] if found.lab else before):  # The innermost use is first.
        if (use := _REQUIRED.match(line)) and _OWN.fullmatch(use["file"]):
            quoted = _quoted(before[index + 1 :])
            return replace(found, place=_place(use), quoted=quoted, is_in_a_template=True)
    return found


def _place(found: re.Match[str]) -> str:
    return f"{found['file']}:{found['line']}"


def _quoted(lines: list[str]) -> tuple[str, ...]:
    return tuple(takewhile(_QUOTED.match, lines))
