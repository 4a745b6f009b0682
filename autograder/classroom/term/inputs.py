"""Reads all that `./lab term` is given. What it is not given, it takes from the labs' folders."""

import argparse
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from autograder.classroom import text
from autograder.classroom.people.matching import match
from autograder.classroom.records import Student
from autograder.classroom.rules.policy import Policy
from autograder.classroom.rules.policy_file import PolicyFile, read_policy
from autograder.classroom.sheets import roster, worksheet
from autograder.classroom.sheets.gradebooks import Gradebook
from autograder.classroom.term.folders import Folder, is_unrelated, read_folder
from autograder.classroom.term.gradebook import CourseGradebook, is_moodles
from autograder.classroom.term.labs import TermLab, term_labs
from autograder.classroom.term.members import Members, find_members
from autograder.classroom.text import Source
from autograder.errors import UsageError


@dataclass(frozen=True)
class Inputs:
    policy: PolicyFile
    labs: list[TermLab]
    members: Members
    gradebook: CourseGradebook | Gradebook | None
    rows: dict[str, int]  # each student's in the gradebook
    paths: list[Path]  # of all that was read
    remarks: list[str]


def read_inputs(options: argparse.Namespace) -> Inputs:
    encodings = text.stated({}, options.encoding)
    given = {
        kind: Source(Path(name), kind, text.encoding_of(kind, encodings))
        for kind in ("policy", "roster", "gradebook")
        if (name := getattr(options, kind))
    }
    if options.column and "gradebook" not in given:
        raise UsageError("--column goes with --gradebook.")
    folders, unrelated = _folders(options.folders, options.out, options.encoding)
    file = _policy(given.get("policy"), folders, options.out)
    labs, term = term_labs(folders, file), file.term
    remarks = [f"Not grading folders, and so passed over: {', '.join(unrelated)}"] * bool(unrelated)
    no_policy = "The term has no policy, so the labs count equally."
    remarks.append(f"Using the policy {file.path}" if file.path.exists() else no_policy)
    remarks += [
        f"Lab {e.number} also follows {e.own_policy}"
        for e in labs
        if e.policy != Policy() and e.own_policy
    ]
    # The labs' own policies may name the roster's columns, and the zone of its times.
    reading = next(each for each in labs if each.folder).policy.model_copy(
        update={
            key: getattr(term, key)
            for key in ("columns", "timezone", "date_order")
            if key in term.model_fields_set
        }
    )
    source = given.get("roster") if options.roster is not None else _shared_roster(folders)
    people: list[Student] = []
    if source:
        people = list(roster.people(roster.read_people(source, reading), reading).values())
        remarks.append(f"Using the roster {source.path}")
    book = None
    rows: dict[str, int] = {}
    if "gradebook" in given:
        book = _gradebook(given["gradebook"], reading, labs, file, options.column)
        people, rows = _with_gradebook(people, book, remarks)
    members = find_members(people, folders, file)
    paths = [file.path, *(each.path for each in (source, *given.values(), *folders) if each)]
    return Inputs(file, labs, members, book, rows, paths, remarks)


def _folders(
    paths: Sequence[Path], out: Path, encodings: Sequence[str]
) -> tuple[list[Folder], list[str]]:
    """Also gives the names that it passed over."""
    if (out / ".grading").exists():
        raise UsageError(f"{out} is a lab's grading folder. Give the term another --out.")
    distinct = {each.resolve(): each for each in paths if each.resolve() != out.resolve()}
    unrelated = list(filter(is_unrelated, distinct.values()))
    # If none is a grading folder, reading the first says so.
    wanted = [each for each in distinct.values() if each not in unrelated] or paths
    return [read_folder(each, encodings) for each in wanted], list(map(str, unrelated))


def _policy(given: Source | None, folders: Sequence[Folder], out: Path) -> PolicyFile:
    if given:
        return read_policy(given)
    for each in folders:
        each.check_it_has("policy", "Give the term's as --policy.")
    usual = Source(out / "policy.toml", "policy")
    sources = {source.path: source for each in folders if (source := each.source("policy"))}
    files = [each for each in map(read_policy, sources.values()) if each.is_a_terms]
    if usual.path.exists() and usual.path.resolve() not in sources:
        files.append(read_policy(usual))
    if any(each.tables != files[0].tables for each in files):
        names = " and ".join(str(each.path) for each in files)
        raise UsageError(f"there are several policies for the term: {names}. Give one as --policy.")
    return files[0] if files else PolicyFile(usual.path, {})


def _shared_roster(folders: Sequence[Folder]) -> Source | None:
    """If the labs were graded with different rosters, none of them is the term's."""
    for each in folders:
        each.check_it_has("roster", 'Give the term\'s as --roster, or --roster "" to do without.')
    sources = {source.path: source for each in folders if (source := each.source("roster"))}
    return next(iter(sources.values())) if len(sources) == 1 else None


def _gradebook(
    source: Source, reading: Policy, labs: Sequence[TermLab], file: PolicyFile, column: str
) -> CourseGradebook | Gradebook:
    sheet = roster.read_people(source, reading)
    if roster.is_canvas(sheet) or is_moodles(sheet):
        people = roster.distinct(sheet, roster.listed(sheet, reading))
        return CourseGradebook(sheet, people, labs, file.term, column)
    if not worksheet.has_its_shape(sheet):
        raise UsageError(
            f"{source.path} is not a gradebook from Canvas or Moodle, nor Moodle's grading "
            "worksheet. Give the export with all its columns as they were. If it is a list of "
            "students, give it as --roster."
        )
    book = Gradebook(source, reading, labs[0].lab, column)
    for each in labs:
        if each.folder and _is_the_labs(book, each.folder):
            raise UsageError(
                f"{source.path} is the worksheet of lab {each.number}, so the total would replace "
                "that lab's grades. Give the worksheet of an assignment that is for the total."
            )
    return book


def _is_the_labs(worksheet: Gradebook, folder: Folder) -> bool:
    """Moodle numbers the participants anew for each assignment, and names its folders by that."""
    theirs = folder.source("gradebook")
    origins = " ".join(each.origin for each in folder.rows)
    return bool(theirs and theirs.path.samefile(worksheet.sheet.path)) or any(
        f"{each.name}_{each.lms_id}_assignsubmission_" in origins
        for each in worksheet.people.values()
    )


def _with_gradebook(
    people: list[Student], book: CourseGradebook | Gradebook, remarks: list[str]
) -> tuple[list[Student], dict[str, int]]:
    """Each student gains the ids of their row, which a lab's folder may have them by."""
    if not people:
        return list(book.people.values()), {each.id: row for row, each in book.people.items()}
    found = match(list(book.people.values()), people)
    owners = {row: student.id for row, e in book.people.items() if (student := found[e].student)}
    claims = Counter(owners.values())
    rows = {name: row for row, name in owners.items() if claims[name] == 1}
    remarks += [f"In the gradebook, {e.remark}" for e in found.values() if e.student and e.remark]

    def with_ids(student: Student) -> Student:
        theirs = book.people[rows[student.id]]
        return replace(student, other_ids=(*student.other_ids, theirs.id, *theirs.other_ids))

    return [with_ids(each) if each.id in rows else each for each in people], rows
