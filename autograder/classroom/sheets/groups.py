"""`--groups`: who hands in together. Canvas's CSV of a group set is one such file."""

from dataclasses import replace

from autograder.classroom.records import Student, Timing
from autograder.classroom.rules.policy import Policy
from autograder.classroom.sheets import headings, roster
from autograder.classroom.text import Source
from autograder.errors import UsageError


def read_groups(source: Source, policy: Policy) -> list[Student]:
    sheet = roster.read_people(source, policy)
    canvas = sheet.column("canvasuserid")
    rows = roster.distinct(sheet, roster.listed(sheet, policy, canvas)).values()
    if not any(each.group for each in rows):
        raise UsageError(
            f"{source.path} has no column called `group` or `team`. If yours has another heading, "
            'give that in the policy, as in columns.group = "Pair".'
        )
    return [
        replace(each, lms_id="" if canvas is None else each.id, is_in_team=True, timing=Timing())
        for each in rows
        if headings.says_something(each.group)
    ]
