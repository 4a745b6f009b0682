"""`./lab update`: finds the edition and the folder, and takes the one into the other."""

import os
import shlex
from dataclasses import replace
from itertools import count
from pathlib import Path

from autograder.course import edition_record
from autograder.course.edition_record import RECORD, Edition
from autograder.errors import UsageError, naming_the_file
from autograder.model.text import printable
from autograder.paths import ROOT
from autograder.student.updating import applying, holdings, journal, planning, reading
from autograder.student.updating.holdings import Holdings
from autograder.student.updating.journal import Step
from autograder.student.updating.summary import summary


def update(source: Path | None, into: Path | None) -> int:
    """The source is by default this copy of the course, and so is the folder to update."""
    with naming_the_file():
        root = Path(os.path.realpath(into)) if into else ROOT
        _expect_a_students_folder(root)
        if not source and root == ROOT:
            return _show_edition()
        if not source and _is_full_repository(ROOT):
            raise UsageError("name the edition too: ./lab update FILE.tar.gz --into FOLDER")
        if source and not into:
            _expect_the_right_way_round(source)
        incoming = reading.read(source or ROOT)
        with applying.locked(root):
            was_under_way = (root / applying.JOURNAL).exists()
            applying.finish(root)
            _expect_no_merge(root)
            held = holdings.of_folder(root)
            _expect_to_fit(held, incoming.edition)
            plan = planning.plan(held, incoming)
            if plan.steps:
                _begin(held, incoming, plan)
                applying.finish(root)
            elif not was_under_way:
                print(printable(f"{root} already has edition {incoming.edition.name}."))
    return 0


def _begin(held: Holdings, incoming: reading.Incoming, plan: planning.Plan) -> None:
    name = incoming.edition.name
    folders = (f".lab/updates/{name}" + f"-{number}" * (number > 1) for number in count(1))
    folder = next(each for each in folders if not os.path.lexists(held.root / each))
    said = summary(plan, incoming, held.root, folder, is_here=held.root == ROOT)
    # First `lab`, which is what finishes an interrupted update. Then the copies.
    script = [each for each in plan.steps if each.path == "lab"]
    copies = [replace(each, path=f"{folder}/yours/{path}") for path, each in plan.yours.items()]
    copies += [Step(f"{folder}/changes/{path}.diff", "", each) for path, each in plan.diffs.items()]
    copies.append(Step(f"{folder}/summary.txt", "", f"{said}\n".encode()))
    steps = [*copies, *script] if "lab" in plan.yours else [*script, *copies]
    steps += [each for each in plan.steps if each.path != "lab"]
    journal.begin(held.root, steps, f"{folder}/yours", said)


def _show_edition() -> int:
    edition = edition_record.of_folder(ROOT)
    print(f"This is edition {edition.name}." if edition else f"This folder has no {RECORD}.")
    print("To bring a newer edition in here:     ./lab update FILE.tar.gz")
    print("To bring this one to an older folder: ./lab update --into FOLDER")
    return 0


def _is_full_repository(root: Path) -> bool:
    return any(
        (root / "autograder" / each / "release.py").exists() for each in ("authoring", "staff")
    )


def _expect_a_students_folder(root: Path) -> None:
    if _is_full_repository(root):
        raise UsageError(
            f"{root} is the full course, which git updates. To update a student edition, add "
            "--into FOLDER."
        )
    if not (reading.is_course(root) or (root / applying.JOURNAL).exists()):
        raise UsageError(f"{root} is not a folder of the course. That has `lab` and labs/ in it.")


def _expect_the_right_way_round(source: Path) -> None:
    """They may be in the new edition, and have named the folder that has their work."""
    if not reading.is_course(source) or not (ours := edition_record.of_folder(ROOT)):
        return
    theirs = edition_record.of_folder(source)
    if not theirs or theirs.released < ours.released:
        command = shlex.join([os.path.relpath(ROOT / "lab"), "update", "--into", str(source)])
        raise UsageError(
            f"{source} has an older edition than {ours.name}, so nothing was changed. If your work "
            f"is in {source}, update it with:\n  {'./' * command.startswith('lab ')}{command}"
        )


def _expect_no_merge(root: Path) -> None:
    if any(
        (root / ".git" / each).exists() for each in ("MERGE_HEAD", "rebase-merge", "rebase-apply")
    ):
        raise UsageError(
            "git is in the middle of a merge or a rebase here. Finish or abort that (`git status` "
            "says how), and run this again."
        )


def _expect_to_fit(held: Holdings, new: Edition) -> None:
    old = held.edition
    if old and new.released < old.released:
        lacking = ", ".join(name[:2] for name in new.labs if name not in held.labs)
        raise UsageError(
            f"edition {new.name} is older than yours, {old.name}, so nothing was changed."
            + f" For its labs {lacking}, ask your instructor for a new edition." * bool(lacking)
        )
    others = ", ".join(name[:2] for name in held.labs if name not in new.labs)
    if others and not (old and old.version == new.version):
        raise UsageError(
            f"edition {new.name} does not have your labs {others}, and its grader is of another "
            "version, which could not run them. Nothing was changed. Ask your instructor for an "
            "edition that has those labs too."
        )
