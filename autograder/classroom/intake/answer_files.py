"""Picks the files with this lab's written answers out of all that a student handed in."""

import html
import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from autograder.classroom.intake.lms_names import is_moodles
from autograder.classroom.intake.members import Member, Unreadable
from autograder.classroom.records import AnswerFiles
from autograder.course import answers
from autograder.course.labs import all_labs
from autograder.course.questions import key_of
from autograder.model.cpp_files import is_cpp
from autograder.model.lab import Lab

MAX_FILES = 10

_THE_COURSES = re.compile(r"(^|/)(reference/\w+|autograder|examples|docs|slides)/")
_LAB_NUMBER = re.compile(r"lab[ _-]?(\d\d?)(?!\d)|^(\d\d)(?:_|$|\.zip)", re.IGNORECASE)
_ELSEWHERE = "The file is not in the lab's folder, so it may be for another lab."
_STAMPED = "The file has another lab's questions."
_UNNAMED = f"The file is not called {answers.ANSWERS}, so it may not have answers."


def answer_files(members: Sequence[Member], folder: str, lab: Lab) -> AnswerFiles:
    """`folder` has the code that is graded. A doubtful file counts only if it may be needed."""
    home = PurePosixPath(folder)
    # The other copies of the lab, and the top of the course, which every lab shares.
    apart = {each.path.parent for each in members if is_cpp(each.path.name)} - {home}
    apart |= set(home.parents[:2] if home.parent.name == "labs" else ())
    found: dict[str, dict[str, bytes]] = {}  # by what is in doubt about them
    note = ""
    for member in _likely(members, home, lab)[:MAX_FILES]:
        (name, content), place = _read(member), member.path.parent
        if answers.is_untouched(content):
            continue
        named = answers.lab_named_in(content)
        if named == lab.name:
            doubt = _ELSEWHERE * (place in apart and place not in home.parents)
        elif not named:
            doubt = _ELSEWHERE * (place in apart) if answers.could_have_answers(name) else _UNNAMED
        elif place.name == lab.name:
            doubt = _STAMPED
        else:
            note = f"{name} has the questions of lab {named[:2]}, so it was not marked."
            continue
        files = found.setdefault(doubt, {})
        files[f"{len(files) + 1}-{name}" if name in files else name] = content
    for doubt in ("", _STAMPED, _ELSEWHERE):
        if files := found.get(doubt, {}):
            more = {
                name: content
                for name, content in found.get(_UNNAMED, {}).items()
                if answers.may_go_on_in(name, files, key_of(lab).questions)
            }
            return AnswerFiles(more | files, doubt)
    return AnswerFiles(found[_UNNAMED], _UNNAMED) if found else AnswerFiles(note=note)


def _read(member: Member) -> tuple[str, bytes]:
    """An LMS makes a page of its text box, even if nothing was typed there."""
    name = member.path.name
    try:
        content = member.read(answers.MAX_BYTES)
    except Unreadable as reason:
        return f"{name}.txt", f"{reason} Open it in the download ({member.size:,} bytes).".encode()
    if not name.casefold().endswith(".html"):
        return name, content
    text = re.sub(r"(?i)</(p|div|li|h\d)>|<br */?>", "\n", answers.text_of(content)[0])
    return name, html.unescape(re.sub(r"</?[!a-zA-Z][^<>]*>", "", text)).encode()


def _likely(members: Sequence[Member], home: PurePosixPath, lab: Lab) -> list[Member]:
    """The likeliest is first."""

    def is_likely(path: PurePosixPath) -> bool:
        is_near = home.is_relative_to(path.parent) or is_moodles(path.parent.name)
        is_named = answers.could_have_answers(path.name) or (
            is_near and answers.is_prose(path.name)
        )
        return is_named and (path.parent.name == lab.name or not _is_foreign(path, home, lab))

    def rank(member: Member) -> tuple[bool, bool, PurePosixPath]:
        path = member.path
        return not answers.could_have_answers(path.name), path.parent != home, path

    return sorted((each for each in members if is_likely(each.path)), key=rank)


def _is_foreign(path: PurePosixPath, home: PurePosixPath, lab: Lab) -> bool:
    """Whether the part of its path that it does not share with the code is another lab's."""
    shared = next(each for each in (home, *home.parents) if path.is_relative_to(each))
    rest = path.relative_to(shared)
    if lab.name in rest.parts:
        return False
    numbers = {int(m[1] or m[2]) for part in rest.parts for m in _LAB_NUMBER.finditer(part)}
    others = {int(each.number) for each in all_labs()} - {int(lab.number)}
    return bool(_THE_COURSES.match(str(rest)) or (numbers and numbers <= others))
