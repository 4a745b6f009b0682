"""Makes a question and its answer from a statement and the failure that its removal caused."""

import re
from collections.abc import Collection
from pathlib import PurePosixPath

from autograder.build.cpp_tokens import TOKEN
from autograder.classroom.exam.oral.candidates import Candidate
from autograder.classroom.exam.oral.items import Failed, Item, Line
from autograder.model.results import CheckResult
from autograder.model.text import printable

MAX_LINES = 16  # of an excerpt, besides those that mark a gap
MAX_COLUMNS = 110  # on each side of the statement
_TAB = 4
_PLACE = re.compile(r"(?:labs|reference)/(\d\d_\w+)/([\w.]+):(\d+)")
_THE_COURSES = "the course's code"
_OF_A_SERVER = [
    (r"^(?=\w+(\(| →))", "The server's last system calls: "),
    (r"^It ", "The server "),
]
_OF_ANY = [
    (rf"{_THE_COURSES}(, from {_THE_COURSES})+", _THE_COURSES),
    (r"^\S+: (?:FATAL )?ERROR: (?:REQUIRE|CHECK)\( (.*) \) is NOT correct!", r"It requires: \1"),
    (r"^values: (?:REQUIRE|CHECK)\( (.*) \)", r"With the values that it found, that reads: \1"),
    # Where a loop was caught, and after how many turns, is chance.
    (r"(running, and does not sleep), at .*", r"\1."),
    (r"\([\d,]{2,} times\)", "(many times)"),
]


def item(
    text: bytes, candidate: Candidate, failure: CheckResult, borrowed: Collection[str]
) -> Item:
    """`borrowed` are the earlier labs that were the reference's."""
    lines = excerpt(text, candidate)
    removed = [each for each in lines if each.removed]
    return Item(
        printable(PurePosixPath(candidate.path).name),
        removed[0].number,
        lines,
        " ".join(" ".join(each.removed for each in removed).split()),
        (Failed(failure.check.id, failure.check.grades),),
        _seen(failure, borrowed),
        _cause(failure),
    )


def excerpt(text: bytes, candidate: Candidate) -> tuple[Line, ...]:
    """The function, or its heading and the nearest lines. A comment might give the answer away."""
    first, last = candidate.function
    start = text.rfind(b"\n", 0, first) + 1
    margin = re.sub(rb"[^\t]", b" ", text[start:first])
    before, removed, after = (
        _shown(each).split("\n")
        for each in (
            margin + text[first : candidate.start],
            text[candidate.start : candidate.end],
            text[candidate.end : last],
        )
    )
    if candidate.is_a_body:  # Or it would seem that the next statement takes its place.
        before[-1], after[0] = f"{before[-1]}{{ ", f" }}{after[0]}"
    rows = [[each, "", ""] for each in before]
    rows[-1][1] = removed[0]
    rows += [[e.removesuffix(e.lstrip()), e.lstrip(), ""] for e in removed[1:]]
    rows[-1][2] = after[0]
    rows += [[each, "", ""] for each in after[1:]]
    numbered = enumerate(rows, text.count(b"\n", 0, first) + 1)
    return _fitted([Line(number, *row) for number, row in numbered if "".join(row).strip()])


def _shown(code: bytes) -> str:
    def without_comments(token: re.Match[bytes]) -> bytes:
        is_comment = token["comment"] or token["block_comment"]
        return b"\n" * token[0].count(b"\n") or b" " if is_comment else token[0]

    text = TOKEN.sub(without_comments, code).decode(errors="backslashreplace")
    return printable(text.expandtabs(_TAB))


def _fitted(lines: list[Line]) -> tuple[Line, ...]:
    marked = [at for at, each in enumerate(lines) if each.removed]
    middle = (marked[0] + marked[-1]) / 2
    nearest = sorted(range(len(lines)), key=lambda at: (at > 0, abs(at - middle)))
    kept = sorted(nearest[:MAX_LINES])
    texts = [lines[at].before + lines[at].removed for at in kept]
    indent = min(len(each) - len(each.lstrip()) for each in texts)
    found = []
    for at in kept:
        found += [Line(0, "...")] * (at > 0 and at - 1 not in kept)
        line = lines[at]
        before, after = line.before[indent:], line.after.rstrip()
        removed = line.removed if after else line.removed.rstrip()
        if not removed:
            before = _cut(before.rstrip())
        elif len(before) > MAX_COLUMNS:
            before = f"...{before[-MAX_COLUMNS:]}"
        found.append(Line(line.number, before, removed, _cut(after)))
    return (*found, *[Line(0, "...")] * (kept[-1] < len(lines) - 1))


def _cut(text: str) -> str:
    return text if len(text) <= MAX_COLUMNS else f"{text[:MAX_COLUMNS]}..."


def _seen(failure: CheckResult, borrowed: Collection[str]) -> tuple[str, ...]:
    def place(found: re.Match[str]) -> str:
        lab, file, line = found.groups()
        return _THE_COURSES if lab in borrowed else f"{file}:{line}"

    assert failure.diagnosis
    check, story = failure.check, failure.diagnosis.client
    first = f"The {'client' if check.has_clients else 'test'} {story}"
    if check.is_unit_test and story.startswith('"'):
        first = f"This test fails: {story}"
    rules = [*(_OF_A_SERVER if check.has_clients else ()), *_OF_ANY]

    def plainer(line: str) -> str:
        line = _PLACE.sub(place, line)
        for pattern, replacement in rules:
            line = re.sub(pattern, replacement, line)
        return line

    lines = list(dict.fromkeys([first, *map(plainer, failure.diagnosis.server)]))
    if check.has_clients and len(check.models) == 1 and (options := check.models[0].arguments):
        lines.insert(0, f"The server was started with {' '.join(options)}.")
    return tuple(map(printable, lines))


def _cause(failure: CheckResult) -> str:
    """Only what this run showed. The advice that follows it is for a fault that is not known."""
    shown = (each.text for each in failure.causes if each.evidence)
    return printable(" ".join(re.split(r"(?<=[.?])\s", each)[0] for each in shown))
