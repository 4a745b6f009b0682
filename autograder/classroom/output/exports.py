"""Grades as CSV and JSON, and as each student's feedback."""

import json
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any

from autograder.classroom.marking.mark import Mark
from autograder.classroom.records import Outcome, Stray
from autograder.classroom.rules.grades import Grade, adjusted, figure, signed
from autograder.classroom.sheets.tables import inert, written
from autograder.model.lab import Lab
from autograder.model.text import printable, wrap
from autograder.model.version import version

FORMAT = 1

_WHY_NO_SCORE = {
    Outcome.HELD: "Your instructor has something to settle first. That is not a zero.",
    Outcome.MISSING: "No work for this lab was found.",
    Outcome.UNREADABLE: "What was handed in could not be used.",
    Outcome.GRADER_ERROR: "The grader could not judge this. That is not a zero.",
}


def grades_csv(grades: Sequence[Grade]) -> bytes:
    header = (
        "student status score max_score name email earned days_late penalty override notes "
        "adjustment adjustment_reasons due extension"
    )
    rows = [
        [
            *(each.student.id, each.status, figure(each.score), figure(each.max_score)),
            *(each.student.name, each.student.email, figure(each.earned)),
            *(figure(each.days_late), figure(each.penalty), each.override, _notes(each)),
            figure(sum(e.points for e in each.adjustments)),
            "; ".join(f"{e.reason} ({signed(e.points)})" for e in each.adjustments),
            *(each.due.isoformat() if each.due else "", each.extension),
        ]
        for each in grades
    ]
    cells = [[inert(printable(cell.replace("\n", " "))) for cell in row] for row in rows]
    return written([header.split(), *cells])


def _notes(grade: Grade) -> str:
    holds = (f"{each.reason} In the policy: {' OR '.join(each.lines)}" for each in grade.holds)
    return " ".join([*grade.notes, *holds])


def grades_json(
    lab: Lab, grades: Sequence[Grade], strays: Sequence[Stray], names: Mapping[str, str]
) -> bytes:
    students = [
        {
            "student": each.student.id,
            "name": each.student.name,
            "email": each.student.email,
            "status": each.status,
            "score": _number(each.score),
            "max_score": each.max_score,
            "earned": each.earned,
            "submitted": each.submitted and each.submitted.isoformat(),
            "days_late": each.days_late,
            "penalty": _number(each.penalty),
            "override": each.override,
            "adjustments": [
                {"points": _number(e.points), "reason": e.reason} for e in each.adjustments
            ],
            "due": each.due and each.due.isoformat(),
            "extension": each.extension,
            "excused": each.is_excused,
            "late_in_lms": each.is_late_in_lms,
            "policy": each.policy,
            "other_ids": each.student.other_ids,
            "notes": each.notes,
            "holds": list(map(vars, each.holds)),
            "origin": each.origin,
            "file_name": names[each.student.id],
        }
        for each in grades
    ]
    unmatched = list(map(vars, strays))
    return _json({"lab": lab.name, "students": students, "unmatched": unmatched})


def details_json(grade: Grade, mark: Mark) -> bytes:
    return _json({"student": grade.student.id, **mark.report})


def feedback(lab: Lab, grade: Grade, mark: Mark, about_the_files: Sequence[str]) -> bytes:
    student = grade.student
    lines = wrap(f"{student.name} ({student.id})" if student.name else student.id)
    if grade.score is None:
        lines += wrap(f"Lab {lab.number}: no grade yet. {_WHY_NO_SCORE[grade.status]}")
    else:
        lines.append(f"Grade for lab {lab.number}: {figure(grade.score)}/{grade.max_score}")
    lines += ["You are excused from this lab, so it is not in your total."] * grade.is_excused
    if grade.holds:  # It may not even be their work.
        return "\n".join(lines).encode() + b"\n"
    lines += [line for each in (*_working(grade), *about_the_files) for line in wrap(each)]
    return "\n".join([*lines, "", mark.feedback]).rstrip().encode() + b"\n"


def _working(grade: Grade) -> Iterator[str]:
    """How the score comes from what the checks gave."""
    start = "" if grade.earned is None else f"The checks gave {grade.earned}. "
    if grade.override:
        yield f"Your instructor set this grade. {start}Reason: {grade.override}"
    if grade.adjustments and grade.earned is not None:
        yield f"{start}Your instructor adjusted that:"
        yield from (f"{signed(each.points)}: {each.reason}" for each in grade.adjustments)
        is_floored = grade.earned + sum(each.points for each in grade.adjustments) < 0
        floor = ", because a score is never below 0" * is_floored
        start = f"That makes {figure(adjusted(grade.earned, grade.adjustments))}{floor}. "
    if grade.penalty:
        days = f"{grade.days_late} day{'s' * (grade.days_late > 1)}"
        yield f"{start}{figure(grade.penalty)} was taken off for being {days} late."
    elif grade.adjustments:
        yield start.strip()


def _number(amount: Decimal | None) -> float | None:
    return None if amount is None else int(amount) if amount == int(amount) else float(amount)


def _json(content: dict[str, Any]) -> bytes:
    return (
        json.dumps({"format": FORMAT, "version": version(), **content}, indent=1).encode() + b"\n"
    )
