"""Brings what a stored result quotes of the course up to date: line numbers, and phrases."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from autograder.classroom.marking.outline import Line, Outline, Phrase
from autograder.errors import Cause, Likely
from autograder.model.results import CheckResult, Diagnosis

_PLACE = re.compile(r"(?<![\w./+-])(?P<path>[\w./+-]++):(?P<line>\d{1,9})(?P<column>:\d+)?")
_QUOTED = re.compile(r"(?P<margin> *\d+) \|")  # as GCC quotes a line of the source
_IN_A_QUOTATION = re.compile(r"[ \d+]*\||\.{3}")
_CUT = " ... "  # as rig/postmortem.py shortens a line


class Outdated(Exception):
    """Only running the checks can tell what they would say now. The message says what changed."""


class Quotations:
    """Each method raises Outdated unless it is certain of the new text."""

    def __init__(
        self, files: Mapping[str, tuple[Outline, Outline]], others: Collection[str]
    ) -> None:
        """`files` has the outline then and now of each that had a part in the result, by the path
        that the compiler knew. `others` are the paths of the student's own files."""
        self._known = {*files, *others}
        self._moves: dict[str, dict[int, tuple[Line, Line]]] = {}
        wordings: dict[Phrase, set[str]] = defaultdict(set)
        for path, (then, now) in files.items():
            if then.whole != now.whole:
                pairs = zip(then.lines, now.lines, strict=True)
                self._moves[path] = {old.number: (old, new) for old, new in pairs}
            for old, new in zip(then.phrases, now.phrases, strict=True):
                wordings[old].add(new.text)
        self._reworded = {old: texts for old, texts in wordings.items() if texts != {old.text}}

    def updated(self, result: CheckResult) -> CheckResult:
        if not (self._moves or self._reworded):
            return result
        return replace(
            result,
            remark="\n".join(self._compilers(result.remark.split("\n"))),
            diagnosis=result.diagnosis and self._diagnosis(result.diagnosis),
            tables=[replace(e, notes=list(map(self._text, e.notes))) for e in result.tables],
        )

    def _diagnosis(self, old: Diagnosis) -> Diagnosis:
        if (gap := old.gap) and gap.file in self._moves:
            gap = replace(gap, line=self._move(gap.file, gap.line)[1].number)
        return replace(
            old,
            client=self._text(old.client),
            server=list(map(self._text, old.server)),
            likely=self._likely(old.likely),
            gap=gap,
            exhibit=tuple(map(self._text, old.exhibit)),
            steps=tuple(map(self._text, old.steps)),
        )

    def _likely(self, likely: Likely) -> Likely:
        if isinstance(likely, tuple):
            return tuple(map(self._likely, likely))
        if not isinstance(likely, Cause):
            return self._text(likely)
        texts = self._reworded.get(Phrase(likely.id, likely.text), ())
        if likely.id and len(texts) == 1:
            return replace(likely, text=next(iter(texts)))
        return replace(likely, text=self._text(likely.text))

    def _text(self, text: str) -> str:
        """A phrase with no id may be another's that only reads the same, so it is not replaced."""
        if any(each.text in text for each in self._reworded):
            raise Outdated("the wording of a failure of theirs has changed")
        if _CUT in text and any(self._file_of(each["path"]) for each in _PLACE.finditer(text)):
            raise _lines_changed()
        return _PLACE.sub(self._place, text)

    def _place(self, place: re.Match[str]) -> str:
        if not (path := self._file_of(place["path"])):
            return place[0]
        old, new = self._move(path, int(place["line"]))
        if place["column"] and old.checksum != new.checksum:
            raise _lines_changed()
        return f"{place['path']}:{new.number}{place['column'] or ''}"

    def _compilers(self, lines: list[str]) -> Iterator[str]:
        """The lines that it quotes under a message must all be as they were, and as far apart."""
        if self._moves and _IN_A_QUOTATION.match(lines[0]):  # It was shortened, and names no file.
            raise _lines_changed()
        path, shift = "", 0
        for line in lines:
            if not (quoted := _QUOTED.match(line)):
                if (place := _PLACE.match(line)) and (path := self._file_of(place["path"])):
                    old, new = self._move(path, int(place["line"]))
                    shift = new.number - old.number
                elif not _IN_A_QUOTATION.match(line):
                    path = ""
                yield self._text(line)
            elif path:
                old, new = self._move(path, int(quoted["margin"]))
                if (new.number - old.number, new.checksum) != (shift, old.checksum):
                    raise _lines_changed()
                yield str(new.number).rjust(quoted.end("margin")) + line[quoted.end("margin") :]
            else:
                yield line

    def _file_of(self, named: str) -> str:
        """The file that is meant, if its lines have changed."""
        path = posixpath.normpath(named).removeprefix("/proc/self/cwd/")
        if path in self._known:
            return path if path in self._moves else ""
        name = posixpath.basename(path)
        if "." in name and any(each.endswith(name) for each in self._moves):
            raise _lines_changed()  # It may be one of those, under a part of its path.
        return ""

    def _move(self, path: str, number: int) -> tuple[Line, Line]:
        if number not in self._moves[path]:
            raise _lines_changed()
        return self._moves[path][number]


def _lines_changed() -> Outdated:
    return Outdated("a line that their feedback quotes has changed")
