"""The written answers that `./lab submit` packs, and what it says of them."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from autograder.course import answers
from autograder.course.answers import ANSWERS, MAX_BYTES
from autograder.course.questions import quiz_of
from autograder.errors import UsageError
from autograder.model.lab import Lab
from autograder.paths import ROOT


def packed(lab: Lab) -> dict[str, bytes]:
    """Each file in the lab's folder that may have answers."""
    found = {str(e.relative_to(ROOT)): _content(e) for e in _with_answers(ROOT / lab.package())}
    return {name: e for name, e in found.items() if len(e) <= MAX_BYTES and name.isprintable()}


def left_out(lab: Lab, files: Mapping[str, bytes]) -> Iterator[str]:
    """Each with the reason."""
    folder = ROOT / lab.package()
    inner = sorted(each for each in folder.glob("[!.]*") if each.is_dir())
    for path in (
        e for place in (folder, *inner, ROOT / "labs", ROOT) for e in _with_answers(place)
    ):
        if (name := str(path.relative_to(ROOT))) in files:
            continue
        if path.stat().st_size > MAX_BYTES:
            yield f"{name}  (it is larger than {MAX_BYTES >> 20} MiB)"
        else:
            yield f"{name}  (answers to this lab go in {lab.package()}/{ANSWERS})"
    for path in sorted(folder.iterdir()):
        is_unnamed = answers.is_prose(path.name) and not answers.could_have_answers(path.name)
        if is_unnamed and _may_be_needed(path.name, lab, files):
            yield f'{path.relative_to(ROOT)}  (to hand it in, put "answers" in its name)'


def _may_be_needed(name: str, lab: Lab, files: Mapping[str, bytes]) -> bool:
    try:
        return answers.may_go_on_in(name, files, quiz_of(lab).questions)
    except UsageError:
        return True


def remarks(lab: Lab, files: Mapping[str, bytes]) -> Iterator[str]:
    """No fault in the quiz's file may stop a student from handing in."""
    try:
        found = answers.read(files, quiz_of(lab).questions)
    except UsageError as error:
        yield f"Your answers were not looked at, because {error}"
        return
    path = f"{lab.package()}/{ANSWERS}"
    if blank := [str(number) for number, each in enumerate(found, 1) if each.is_blank]:
        yield f"No answer to question{'s' * (len(blank) > 1)} {', '.join(blank)} in {path}."
    doubts: dict[str, list[str]] = {}
    for number, each in enumerate(found, 1):
        doubts.setdefault(each.doubt, []).append(str(number))
    for doubt, numbers in doubts.items():
        if doubt:
            yield (
                f"No clear answer to question{'s' * (len(numbers) > 1)} {', '.join(numbers)}. "
                f"{doubt} The marker will see all that you wrote. To be sure, put each answer "
                f"under its own heading, such as `## Question {numbers[0]}`, in {path}, and save "
                "that as UTF-8 text."
            )
    for name, content in files.items():
        if (other := answers.lab_named_in(content)) not in {"", lab.name}:
            yield f"{name} has the questions of lab {other[:2]}. Is it the right file?"


def _with_answers(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.glob("*")):
        is_likely = answers.could_have_answers(path.name) and path.is_file()
        if is_likely and not (os.access(path, os.R_OK) and answers.is_untouched(_content(path))):
            yield path


def _content(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(MAX_BYTES + 1)
