"""answers.html, on which staff mark the answers; and the files that the answers came from."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from markdown_it import MarkdownIt
from markupsafe import Markup

from autograder.classroom.output.files import file_names
from autograder.classroom.output.pages import render, with_script
from autograder.classroom.outputs import ANSWER_FILES
from autograder.classroom.records import Submission
from autograder.classroom.rules.grades import figure
from autograder.classroom.written import sheets
from autograder.classroom.written.merging import described
from autograder.classroom.written.pile import Pile, Response
from autograder.classroom.written.records import Entry
from autograder.course.answers import DOCUMENTS

MAX_SHOWN = 20_000  # characters of one answer

_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
for _rule in ("link_open", "link_close"):  # A link is relative to the handout.
    _MARKDOWN.add_render_rule(_rule, lambda *_: "")


@dataclass(frozen=True)
class Card:
    response: Response
    entry: Entry
    mark: str  # out of the question's points as they are now
    key: str
    source: str
    earlier: str  # what an answer of theirs that this one replaced was given


def files_of(
    submissions: Sequence[Submission], names: Mapping[str, str]
) -> dict[str, dict[str, bytes]]:
    """By student, and by path in the grading folder. A browser shows a .txt, and runs nothing."""
    found = {}
    for each in submissions:
        files = each.upload.answers.files if each.upload.answers else {}
        stems, folder = file_names(files), f"{ANSWER_FILES}/{names[each.student.id]}"
        found[each.student.id] = {
            f"{folder}/{stems[name]}{_ending(name, stems[name])}": content
            for name, content in files.items()
        }
    return found


def _ending(name: str, safe: str) -> str:
    suffix = PurePosixPath(name).suffix.casefold()
    wanted = suffix if suffix in DOCUMENTS else ".txt"
    return "" if safe.casefold().endswith(wanted) else wanted


def html(pile: Pile, files: Mapping[str, Mapping[str, bytes]]) -> bytes:
    cards = list(_cards(pile))
    return render(
        "written/page.html.j2",
        lab=pile.lab,
        pile=pile,
        cards=cards,
        files=files,
        most=MAX_SHOWN,
        max_comment=sheets.MAX_COMMENT,
        markdown=lambda text: Markup(_MARKDOWN.render(text)),
        **with_script(Path(__file__).with_name("page.js")),
    )


def _cards(pile: Pile) -> Iterator[Card]:
    replaced = defaultdict(list)
    for name, entry in pile.ledger.entries.items():
        subject = pile.ledger.subjects[name]
        for student in subject.students if entry.code and name not in pile.responses else ():
            replaced[subject.question, student].append(described(entry))
    for each in pile.responses.values():
        entry, points = pile.entry(each.id), pile.points[each.number - 1]
        earlier = [e for student in each.students for e in replaced[each.number, student.id]]
        yield Card(
            each,
            entry,
            figure(entry.scaled(points) if points else entry.mark),
            sheets.key_of(each.id, entry),
            pile.ledger.sources.get(each.id, ""),
            earlier[-1] if earlier and not entry.code else "",
        )
