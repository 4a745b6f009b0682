"""Who is in the term, and which row of each lab's folder is theirs."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches

from autograder.classroom.people.matching import Match, match
from autograder.classroom.records import Student
from autograder.classroom.rules.policy_file import PolicyFile
from autograder.classroom.rules.term_policy import StudentTable
from autograder.classroom.term.folders import Folder, Row
from autograder.errors import UsageError


@dataclass
class Member:
    student: Student
    rows: dict[str, list[Row]] = field(default_factory=lambda: defaultdict(list))  # by lab
    lookalikes: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # likewise
    tables: list[StudentTable] = field(default_factory=list)  # the policy's, under any id of theirs


@dataclass(frozen=True)
class Members:
    everyone: list[Member]  # in the order of their ids
    has_roster: bool
    strangers: dict[str, list[Row]]  # by lab: work that is of nobody on the roster
    remarks: list[str]


def find_members(roster: Sequence[Student], folders: Sequence[Folder], file: PolicyFile) -> Members:
    """With no roster, the class is everyone in any folder."""
    tables = file.term.students
    members = {each.id: Member(each) for each in roster}
    aliases = _aliases(file, folders)
    strangers: dict[str, list[Row]] = defaultdict(list)
    remarks: dict[str, None] = {}
    for folder in sorted(folders, key=lambda each: each.lab.number):
        number = folder.lab.number
        found = _matches(folder.rows, members, aliases)
        for row, each in zip(folder.rows, found, strict=True):
            name = aliases.get(row.student, row.student)
            for other in () if row.is_blank else each.candidates:
                members[other.id].lookalikes[number].append(row.student)
            if each.student:
                members[each.student.id].rows[number].append(row)
                remarks |= dict.fromkeys(filter(None, [each.remark]))
            elif not (roster or name in members):
                members[name] = Member(replace(_claim(row), id=name))
                members[name].rows[number].append(row)
            elif not (row.is_blank or file.term.student(name).withdrawn):
                strangers[number].append(row)
    for member in members.values():
        others = {row.student for rows in member.rows.values() for row in rows} - members.keys()
        member.tables = [tables[e] for e in (member.student.id, *sorted(others)) if e in tables]
    _check_names(file, members, folders)
    gone = {name for name, each in members.items() if any(e.withdrawn for e in each.tables)}
    absent = {_claim(row).label: None for rows in strangers.values() for row in rows}
    lists = {
        "Withdrawn, and so left out": [members[name].student.label for name in sorted(gone)],
        "Graded, but not on the roster, and so left out": list(absent),
    }
    remarks |= {f"{title}: {', '.join(names)}.": None for title, names in lists.items() if names}
    everyone = [members[name] for name in sorted(members.keys() - gone)]
    return Members(everyone, bool(roster), strangers, list(remarks))


def _claim(row: Row) -> Student:
    return Student(row.student, row.name, row.email, row.other_ids)


def _matches(
    rows: Sequence[Row], members: Mapping[str, Member], aliases: Mapping[str, str]
) -> list[Match]:
    def plainly(row: Row) -> Match | None:
        member = members.get(aliases.get(row.student, row.student))
        if row.student in aliases:
            return Match(member.student if member else None)
        is_same = member and (member.student.name, member.student.email) == (row.name, row.email)
        return Match(member.student) if member and is_same else None

    plain = list(map(plainly, rows))
    if all(plain):
        return [each for each in plain if each]
    # All of them are matched, so that a loose match cannot take a student who has a row already.
    claims = list(map(_claim, rows))
    found = match(claims, [each.student for each in members.values()])
    return [sure or found[claim] for sure, claim in zip(plain, claims, strict=True)]


def _aliases(file: PolicyFile, folders: Sequence[Folder]) -> dict[str, str]:
    ids = {row.student for folder in folders for row in folder.rows}
    owners: dict[str, str] = {}
    for name, table in file.term.students.items():
        for alias in table.aliases:
            if alias not in ids:
                raise UsageError(f"{file.path}: {name} has the alias {alias!r}, but no lab has it.")
            if owners.setdefault(alias, name) != name:
                raise UsageError(f"{file.path}: {owners[alias]} and {name} both have {alias!r}.")
    return owners


def _check_names(
    file: PolicyFile, members: Mapping[str, Member], folders: Sequence[Folder]
) -> None:
    in_folders = {row.student for folder in folders for row in folder.rows}
    for name, table in file.term.students.items():
        if name in members or table.withdrawn or (name in in_folders and not table.aliases):
            continue
        near = get_close_matches(name, members, 1)
        advice = f"Did you mean {near[0]!r}?" if near else "Use an id from term.csv."
        raise UsageError(
            f"{file.path}: no student {name!r} is in the class. {advice} If they have left, put "
            f'withdrawn = true under [students."{name}"].'
        )
