"""Finds each student's oral check, from the folders that `./lab grade` wrote."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from autograder.classroom.exam.oral.items import Oral
from autograder.classroom.records import Student
from autograder.classroom.term.folders import Folder, read_folder
from autograder.errors import UsageError
from autograder.model.lab import Lab


def expect_usable(folders: Sequence[Path], labs: Sequence[Lab]) -> None:
    _read(folders, labs)


def orals(
    folders: Sequence[Path],
    labs: Sequence[Lab],
    students: Sequence[Student],
    seed: int,
    options: argparse.Namespace,
) -> dict[str, list[Oral]]:
    """By student id. Each student has one for each folder, in the order of the labs."""
    found = [Oral(each.lab.name, remark="No line was tried.") for each in _read(folders, labs)]
    return {each.id: found for each in students}


def _read(paths: Sequence[Path], labs: Sequence[Lab]) -> list[Folder]:
    found: dict[str, Folder] = {}
    for path in paths:
        folder = read_folder(path, ())
        number = folder.lab.number
        if number not in (each.number for each in labs):
            raise UsageError(
                f"{path} has the grades of lab {number}, which is not in this exam. Add that lab, "
                "or leave the folder out."
            )
        if folder.is_unfinished:
            raise UsageError(f"the grading in {path} did not finish. Run ./lab grade on it again.")
        if (other := found.setdefault(number, folder)).path.resolve() != path.resolve():
            raise UsageError(f"{other.path} and {path} are both for lab {number}. Give only one.")
    return [found[number] for number in sorted(found)]
