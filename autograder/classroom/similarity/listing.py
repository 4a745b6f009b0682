"""The list of similar submissions for the class report, and the files that it links to."""

from collections.abc import Sequence

from autograder.classroom.marking.snapshot import Snapshot
from autograder.classroom.output.files import file_names
from autograder.classroom.records import Submission
from autograder.classroom.sheets.tables import inert, written
from autograder.classroom.similarity.entries import Entry, Similar
from autograder.classroom.similarity.fingerprints import Fingerprinter, fingerprinter_for
from autograder.classroom.similarity.groups import Group, groups_of
from autograder.classroom.similarity.likeness import Likeness
from autograder.classroom.similarity.page import page
from autograder.classroom.similarity.passages import Side, match
from autograder.classroom.similarity.works import MAX_BYTES, works_of
from autograder.model.digests import digest
from autograder.model.text import printable

FOLDER = "similar"
MAX_PAIRS = 12  # on one page
_STANDS_OUT = 20  # percent by which a file matches more than the whole, for it to be named
_LITTLE = 60  # fingerprints; about ten lines


def similar_work(snapshot: Snapshot, submissions: Sequence[Submission]) -> Similar:
    works, fingerprinter = works_of(snapshot, submissions), fingerprinter_for(snapshot)
    likeness = Likeness(works, fingerprinter)
    names = file_names(each.student.id for each in submissions)
    entries, files = [], {}
    for group in groups_of(works, likeness):
        pairs = _pairs(group, fingerprinter, likeness)
        entries.append(entry := _entry(group, pairs[0], fingerprinter))
        files[entry.page] = page(snapshot, group, entry.summary, pairs, names)
    entries.sort(key=lambda e: (e.is_usual, not e.is_identical, -e.percent, e.students))
    files[f"{FOLDER}/similar.csv"] = _csv(entries, submissions)
    notes = [
        f"Only {MAX_BYTES >> 10} KiB of the files of {student.label} were compared."
        for work in works
        for student in work.students
        if work.is_cut
    ]
    return Similar(entries, files, notes, sum(len(each.students) for each in works))


def _pairs(group: Group, fingerprinter: Fingerprinter, likeness: Likeness) -> list[list[Side]]:
    """Identical files are shown once."""
    pairs = []
    for link in group.links[:MAX_PAIRS]:
        left, right = Side(link.first, fingerprinter), Side(link.second, fingerprinter)
        match(left, right, likeness.weight)
        pairs.append([left, right])
    return pairs or [[Side(group.works[0], fingerprinter)]]


def _entry(group: Group, closest: Sequence[Side], fingerprinter: Fingerprinter) -> Entry:
    ids = tuple(each.id for each in group.students)
    percent = 100 if group.is_identical else max(each.percent() for each in closest)
    name = digest({}, *ids, f"{group.is_usual} {group.is_identical}")[:12]
    return Entry(
        ids,
        _summary(group, closest, fingerprinter),
        f"{FOLDER}/{name}.html",
        percent,
        group.is_identical,
        group.has_reference,
        group.is_usual,
    )


def _summary(group: Group, closest: Sequence[Side], fingerprinter: Fingerprinter) -> str:
    count = len(group.students)
    if group.is_usual:
        like = "much the same code" + " as the reference solution" * group.has_reference
        return (
            f"Most of the class ({count} students) has {like}. It may be the natural answer, or "
            "have been shown to them."
        )
    identical = f"These {count} students' files are identical, byte for byte."
    if not group.links:
        size = sum(len(fingerprinter.of(each)) for each in group.works[0].texts.values())
        return identical + " They differ little from the starter." * (size < _LITTLE)
    least, percent = sorted(each.percent() for each in closest)
    extent = f"{least}% to " * (least < percent) + f"{percent}% of the code"
    files = ((len(text), e.percent(n), n) for e in closest for n, text in e.work.texts.items())
    if closer := max((each for each in files if each[1] > percent + _STANDS_OUT), default=None):
        extent += f", and {closer[1]}% of {closer[2]},"
    if len(group.works) > 2:
        like = ", like the reference solution's" * group.has_reference
        return f"{count} students have similar code{like}. In the closest pair, {extent} matches."
    if group.has_reference:
        return f"{identical} " * group.is_identical + f"{extent} matches the reference solution."
    return f"{extent} matches."


def _csv(entries: Sequence[Entry], submissions: Sequence[Submission]) -> bytes:
    """A row for each student of each entry."""
    names = {each.student.id: each.student.name for each in submissions}
    rows = [
        [
            *(str(number), student, names[student], _kind(each), str(each.percent)),
            *("yes" if each.has_reference else "no", each.page, each.summary),
        ]
        for number, each in enumerate(entries, 1)
        for student in each.students
    ]
    header = ["entry", "student", "name", "kind", "percent", "reference", "page", "summary"]
    cells = [[inert(printable(cell.replace("\n", " "))) for cell in row] for row in rows]
    return written([header, *cells])


def _kind(entry: Entry) -> str:
    return "usual" if entry.is_usual else "identical" if entry.is_identical else "similar"
