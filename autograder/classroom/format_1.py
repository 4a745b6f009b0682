"""Reads a submission that a grading folder of format 1 has stored."""

from typing import Any

from autograder.classroom.records import Witness

# Format 1 kept these facts as sentences among the notes.
_STALE = "The files have changed since an earlier run, but the time of submission has not."
_PASSING = ("This download has no work of theirs", "If it was really", _STALE)
_ABSENT = "Not handed in, so taken from the starter: "


def migrated(stored: dict[str, Any]) -> dict[str, Any]:
    """Its notes mixed the student's with the staff's, so all of them become the staff's."""
    student, notes = dict(stored["student"]), stored["notes"]
    timing = {"submitted": student.pop("submitted"), "is_stale": _STALE in notes}
    if is_moodle := "_assignsubmission_" in stored["origin"]:
        timing["witness"] = Witness.MOODLE
    is_canvas = not is_moodle and f"_{student['lms_id']}_" in stored["origin"]
    upload = {
        "names": [stored["origin"]],
        "files": stored["files"],
        "problem": stored["problem"],
        "remarks": [each for each in notes if not each.startswith(_PASSING)],
        "absent": [
            name
            for each in notes
            if each.startswith(_ABSENT)
            for name in each.removeprefix(_ABSENT).removesuffix(".").split(", ")
        ],
        "marked_late": stored["marked_late"] if is_canvas or stored["marked_late"] else None,
        "attachment": _attachment(stored["origin"], student["lms_id"]) if is_canvas else 0,
        "timing": timing,
    }
    return {"student": student, "uploads": [upload] * bool(stored["origin"])}


def _attachment(origin: str, user: str) -> int:
    numbers = (each.partition("_")[0] for each in origin.split(f"_{user}_")[1:])
    return max((int(each) for each in numbers if each.isdecimal()), default=0)
