"""`./lab exam`: from a roster to a paper for each student, and the keys."""

import argparse
from collections.abc import Mapping, Sequence
from pathlib import Path

from autograder.classroom import text
from autograder.classroom.exam import printing
from autograder.classroom.exam.oral import command as oral
from autograder.classroom.exam.oral.items import Oral
from autograder.classroom.exam.papers import Plan, papers, plan
from autograder.classroom.output.display import say
from autograder.classroom.output.own_folder import open_own_folder
from autograder.classroom.output.pages import counted
from autograder.classroom.records import Student
from autograder.classroom.rules.policy import Policy
from autograder.classroom.rules.policy_file import read_policy
from autograder.classroom.sheets import roster
from autograder.classroom.text import Source
from autograder.errors import UsageError
from autograder.model.lab import Lab

MAX_STUDENTS = 5000


def exam(chosen: Sequence[Lab], options: argparse.Namespace) -> int:
    labs = sorted({lab.name: lab for lab in chosen}.values(), key=lambda lab: lab.name)
    students = _students(labs[0], options)
    outline = plan(labs, options.seed, options.problems, options.written)
    oral.expect_usable(options.grading, labs)
    inputs = [*filter(None, [options.roster, options.policy]), *options.grading]
    with open_own_folder(options.out, printing.LAYOUT, inputs) as folder:
        orals = {}
        if options.grading:
            orals = oral.orals(options.grading, labs, students, options.seed, options)
        title = options.title or _title(labs)
        replaced = folder.write(printing.pages(outline, title, papers(outline, students), orals))
        _tell(outline, len(students), options.out, has_orals=bool(orals))
        _tell_of_orals(students, orals)
        if changed := sum(name.startswith(f"{printing.PAPERS}/") for name in replaced):
            were = f"{counted(changed, 'paper')} had been written there before, and differed."
            say(f"{were} The old papers and keys are now in {folder.history}.")
    return 0


def _students(lab: Lab, options: argparse.Namespace) -> list[Student]:
    encodings = text.stated({}, options.encoding)

    def source(path: Path, kind: str) -> Source:
        return Source(path, kind, text.encoding_of(kind, encodings))

    policy = Policy()
    if options.policy:
        policy = read_policy(source(options.policy, "policy")).for_lab(lab.number, lab.max_score)
    sheet = roster.read_people(source(options.roster, "roster"), policy)
    students = list(roster.people(sheet, policy).values())
    if len(students) > MAX_STUDENTS:
        raise UsageError(f"{options.roster} has over {MAX_STUDENTS:,} students. Divide it.")
    for row in sheet.footers:
        say(f"Not a student, in {sheet.path.name}: {row}")
    return students


def _title(labs: Sequence[Lab]) -> str:
    return f"Exam on lab{'s' * (len(labs) > 1)} {', '.join(lab.number for lab in labs)}"


def _tell(outline: Plan, students: int, out: Path, *, has_orals: bool) -> None:
    hard = outline.difficulty
    say(
        f"Wrote {counted(students, 'paper')}. Each has {counted(len(outline.kinds), 'problem')} of "
        f"its own and {counted(len(outline.written), 'question')} from the handouts, for "
        f"{outline.marks} marks. The problems on each have {hard.steps} steps, {hard.blanks} "
        f"blanks and {counted(hard.traps, 'trap')}."
    )
    say(f"To print: {out / printing.ALL_PAPERS}, or each one in {out / printing.PAPERS}/")
    say(f"To mark:  {out / printing.KEY}" + f" and {out / printing.ORAL_KEY}" * has_orals)


def _tell_of_orals(students: Sequence[Student], orals: Mapping[str, Sequence[Oral]]) -> None:
    if without := [e.id for e in students if orals and not any(o.items for o in orals[e.id])]:
        more = f" and {len(without) - 10} more" * (len(without) > 10)
        say(f"No oral check for {', '.join(without[:10])}{more}. {printing.ORAL_KEY} says why.")
