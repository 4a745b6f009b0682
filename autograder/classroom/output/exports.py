"""Grades as CSV and JSON, and as each student's feedback."""

import json
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any

from autograder.classroom.marking.mark import Mark
from autograder.classroom.records import Outcome, Stray
from autograder.classroom.rules.grades import Grade, adjusted, figure, signed
from autograder.classroom.sheets.tables import inert, written
from autograder.classroom.written import feedback as written_feedback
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
    has_written = any(each.written.points for each in grades)
    header += " written" * has_written
    rows = [
        [
            *(each.student.id, each.status, figure(each.score), figure(each.max_score)),
            *(each.student.name, each.student.email, figure(each.earned)),
            *(figure(each.days_late), figure(each.penalty), each.override, _notes(each)),
            figure(sum(e.points for e in each.adjustments)),
            "; ".join(f"{e.reason} ({signed(e.points)})" for e in each.adjustments),
            *(each.due.isoformat() if each.due else "", each.extension),
            *[figure(each.written_score)] * has_written,
        ]
        for each in grades
    ]
    cells = [[inert(printable(cell.replace("\n", " "))) for cell in row] for row in rows]
    return written([header.split(), *cells])


def _notes(grade: Grade) -> str:
    holds = (
        each.reason + f" In the policy: {' OR '.join(each.lines)}" * bool(each.lines)
        for each in grade.holds
    )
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
            **_about_answers(each),
        }
        for each in grades
    ]
    unmatched = list(map(vars, strays))
    return _json({"lab": lab.name, "students": students, "unmatched": unmatched})


def _about_answers(grade: Grade) -> dict[str, Any]:
    questions = [
        {"points": e.points, "score": _number(e.score), "comment": e.entry.comment}
        for e in grade.written.parts
    ]
    found = {"written": _number(grade.written_score), "questions": questions}
    return found if grade.written.points else {}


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
    if grade.earned is not None:
        lines += written_feedback.lines(grade.written)
    return "\n".join([*lines, "", mark.feedback]).rstrip().encode() + b"\n"


def _working(grade: Grade) -> Iterator[str]:
    """How the score comes from what the checks gave."""
    start = "" if grade.earned is None else f"The checks gave {grade.earned}. "
    earned = (grade.earned or 0) + (grade.written_score or 0)
    if grade.written_score is not None:
        start = (
            f"The checks gave {grade.earned}, and your written answers "
            f"{figure(grade.written_score)}, which makes {figure(earned)}. "
        )
    if grade.override:
        yield f"Your instructor set this grade. {start}Reason: {grade.override}"
    if grade.adjustments and grade.earned is not None:
        yield f"{start}Your instructor adjusted that:"
        yield from (f"{signed(each.points)}: {each.reason}" for each in grade.adjustments)
        is_floored = earned + sum(each.points for each in grade.adjustments) < 0
        floor = ", because a score is never below 0" * is_floored
        start = f"That makes {figure(adjusted(earned, grade.adjustments))}{floor}. "
    if grade.penalty:
        days = f"{grade.days_late} day{'s' * (grade.days_late > 1)}"
        yield f"{start}{figure(grade.penalty)} was taken off for being {days} late."
    elif grade.adjustments or (grade.written_score is not None and not grade.override):
        yield start.strip()


def _number(amount: Decimal | None) -> float | None:
    return None if amount is None else int(amount) if amount == int(amount) else float(amount)


def _json(content: dict[str, Any]) -> bytes:
    return (
        json.dumps({"format": FORMAT, "version": version(), **content}, indent=1).encode() + b"\n"
    )
