"""`--times`: when each student handed in, from Canvas or from any sheet of ids and times."""

import re
from dataclasses import replace

from pydantic import AwareDatetime, BaseModel, TypeAdapter, ValidationError

from autograder.classroom.records import Student, Timing, Witness
from autograder.classroom.rules.policy import Policy
from autograder.classroom.sheets import roster, worksheet
from autograder.classroom.sheets.tables import MAX_BYTES, Sheet, heading
from autograder.classroom.sheets.time_columns import TimeReader
from autograder.classroom.sheets.titles import for_lab
from autograder.classroom.sheets.workbooks import is_one as is_workbook
from autograder.classroom.text import Source
from autograder.errors import UsageError
from autograder.model.lab import Lab


class _Attachment(BaseModel):
    id: int


class _Submission(BaseModel):
    """As both Canvas's API and SpeedGrader give it."""

    user_id: int | None = None
    anonymous_id: str | None = None
    assignment_id: int | None = None
    submitted_at: AwareDatetime | None
    cached_due_date: AwareDatetime | None = None
    late_policy_status: str | None = None
    points_deducted: float | None = None
    attachments: list[_Attachment] | None = None


class _SpeedGrader(BaseModel):
    id: int | None = None
    submissions: list[_Submission]


def read_times(source: Source, policy: Policy, lab: Lab, title: str) -> list[Student]:
    """Who each time is about. `title` is that of the gradebook's column, if there is one."""
    data = source.read(MAX_BYTES)
    text = "" if is_workbook(data) else source.text(data).strip().removeprefix("while(1);")
    if re.match(r'\[\s*[{\]]|\{\s*"', text):
        return _from_json(source, text, title)
    sheet = roster.read_people(source, policy)
    if None not in map(sheet.column, ("studentid", "assignmentname", "submitteddate")):
        return _late_assignments(sheet, policy, lab, title)
    if worksheet.is_one(sheet):
        return list(roster.people(sheet, policy).values())
    people = list(roster.listed(sheet, policy).values())
    if not any(each.timing.submitted or each.timing.unread for each in people):
        example = next((each.timing.column for each in people if each.timing.column), "When")
        raise UsageError(
            f"{source.path} has no times in a column called `submitted`. If yours has another "
            f'heading, give that in the policy, as in columns.submitted = "{example}".'
        )
    return people


def _from_json(source: Source, text: str, title: str) -> list[Student]:
    try:
        if text.startswith("["):
            found = TypeAdapter(list[_Submission]).validate_json(text)
            assignments = {each.assignment_id for each in found}
        else:
            page = _SpeedGrader.model_validate_json(text)
            found, assignments = page.submissions, {page.id}
    except ValidationError as error:
        first = error.errors()[0]
        fault = f"{'.'.join(map(str, first['loc'])) or 'JSON'}: {first['msg']}"
        raise UsageError(f"{source.path} is not Canvas's list of submissions ({fault}).") from error
    ours = re.search(r"\((\d+)\)$", title)
    if len((assignments - {None}) | ({int(ours[1])} if ours else set())) > 1:
        raise UsageError(f"{source.path} has the times of another assignment than this one.")
    return [_canvas_student(each) for each in found]


def _canvas_student(each: _Submission) -> Student:
    name = str(each.user_id or f"anon_{each.anonymous_id}")
    is_waived = each.late_policy_status in {"none", "extended"}  # by hand, in Canvas's gradebook
    timing = Timing(
        Witness.CANVAS,
        each.submitted_at,
        due=each.submitted_at if is_waived else each.cached_due_date,
        is_charged=bool(each.points_deducted),
        attachments=tuple(one.id for one in each.attachments or ()),
    )
    return Student(name, lms_id=name, timing=timing)


def _late_assignments(sheet: Sheet, policy: Policy, lab: Lab, title: str) -> list[Student]:
    """The report of Course Analytics, which has a row for each late submission in the course."""
    titles = sheet.cells(sheet.column("assignmentname"))
    wanted = heading(re.sub(r" \(\d+\)$", "", title))
    ours = {each for each in titles if heading(each) == wanted} if title else for_lab(titles, lab)
    if titles and len(ours) != 1:
        names = "".join(f"\n  {each}" for each in sorted(set(titles)))
        raise UsageError(
            f"{sheet.path} should have the rows of {title or 'this lab'} alone. It has:{names}"
        )
    reader, found = TimeReader(sheet, policy), []
    dues = sheet.cells(sheet.column("duedate"))
    for index, row in roster.listed(sheet, policy).items():
        if titles[index] in ours:
            due = reader.read(index, dues[index])
            timing = replace(row.timing, witness=Witness.CANVAS)
            if due and not due.is_day_only:
                timing = replace(timing, due=due.when)
            elif not (due and policy.deadline and due.when.date() <= policy.deadline.date()):
                timing = replace(timing, unread_due=dues[index])
            found.append(Student(row.id, row.name, lms_id=row.id, timing=timing))
    return found
