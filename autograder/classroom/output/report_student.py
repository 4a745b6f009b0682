"""The page, for staff, of one student's grade, feedback and source."""

import re
from collections.abc import Iterator, Mapping, Sequence

from autograder.classroom.marking.mark import Mark
from autograder.classroom.output.pages import render
from autograder.classroom.output.report import Row
from autograder.classroom.output.sources import Listing, listings
from autograder.model.lab import Lab


def student_page(
    lab: Lab,
    row: Row,
    mark: Mark,
    feedback: str,
    theirs: Mapping[str, str],
    starter: Mapping[str, str],
) -> bytes:
    files = list(listings(theirs, starter))
    checks = mark.report.get("checks", ())
    return render(
        "output/report_student.html.j2",
        lab=lab,
        row=row,
        feedback=list(_with_places(feedback, lab, files)),
        # The student is not shown these, so the feedback does not have them.
        withheld=mark.feedback if row.grade.holds else "",
        hidden=[each for each in checks if each.get("hidden") and each["status"] != "passed"],
        files=sorted(files, key=lambda each: each.is_unchanged),
        stand_ins=list(listings({e: starter[e] for e in row.absent if e in starter}, starter)),
    )


def _with_places(text: str, lab: Lab, files: Sequence[Listing]) -> Iterator[tuple[str, str]]:
    """The text in pieces, each with the id of the line that it names, as `server.cc:28` does."""
    lengths = {each.name: len(each.lines) for each in files}
    start = 0
    for place in re.finditer(
        rf"(?<![\w/.-])(?:{lab.package()}/)?([\w.-]+):([1-9]\d{{0,5}})\b", text
    ):
        if int(place[2]) <= lengths.get(place[1], 0):
            yield text[start : place.start()], ""
            yield place[0], f"{place[1]}:{place[2]}"
            start = place.end()
    yield text[start:], ""
