"""answers.md: its template, and each question's answer in what a student made of it.

An answer is blank only if nothing in the file could be it. Where that is not sure, the answer is
the whole text, with the reason.
"""

import codecs
import re
import textwrap
import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import PurePosixPath

from autograder.course import numbering
from autograder.course.numbering import Heading
from autograder.model.lab import Lab
from autograder.model.questions import Question, without_links

ANSWERS = "answers.md"
MAX_BYTES = 5 * 2**20

_PICTURES = (".heic", ".jpeg", ".jpg", ".png")
DOCUMENTS = (".doc", ".docx", ".odt", ".pages", ".pdf", ".rtf", *_PICTURES)
_TEXTS = (".html", ".md", ".markdown", ".org", ".rst", ".tex", ".text", ".txt")
# It names the lab, and has a checksum of the opening and of each question. So a later edition can
# tell this edition's wording from an answer.
_STAMP = re.compile(r"<!-- Keep this line: (\d\d_\w+)((?:\s+[0-9a-f]{8})+) -->")
_WORD = re.compile(r"\]\([^)\s]{0,200}\)|([^\W_]+)")  # An edition may take a link's target out.
_AFTER_THE_LAST_WORD = re.compile(
    r"(\]\([^)\s]{0,200}\)|[^\w\s]|_)*+([^\w\n]*$)?(\n>[^\w\n]*$)*", re.MULTILINE
)
_QUOTE = re.compile(r"\A(?:>.*\n?)+")
_FILLER = re.compile(r"\s*(>[>\s]*|[-*_=]{3,}\s*)?")
_TITLE = re.compile(r"#.{,60}|\W*(name|student|id|student id|date|email)\W*:.{,60}", re.IGNORECASE)
_MAX_CHARACTERS = 200_000
_QUESTION_WORDS = 2000
_OPENING_WORDS = 30  # More than these above the first answer may be a part of any answer.


@dataclass(frozen=True)
class Answer:
    text: str = ""
    doubt: str = ""  # why the text may be more than this answer, or not all of it

    @property
    def is_blank(self) -> bool:
        return not (self.text or self.doubt)


def template(lab: Lab, questions: Sequence[Question]) -> str:
    opening = (
        f"# Lab {lab.number}: written answers\n\n"
        "Write each answer below its question, and keep the headings.\n"
        f"`./lab submit {lab.number}` hands this file in with your code.\n"
    )
    texts = [without_links(each.text) for each in questions]
    checksums = " ".join(map(_checksum, [opening, *texts]))
    parts = [f"{opening}\n<!-- Keep this line: {lab.name} {checksums} -->\n"]
    for number, text in enumerate(texts, 1):
        quoted = "".join(f"> {line}".rstrip() + "\n" for line in text.splitlines())
        parts.append(f"## Question {number}\n\n{quoted}\n\n")
    return "\n".join(parts)


def could_have_answers(name: str) -> bool:
    """As `Answers.MD`, `answers.md.txt` and `lab5 answers.docx` could."""
    return "answer" in name.casefold() and is_prose(name)


def is_prose(name: str) -> bool:
    """Whether it is a text, a document or a picture that a student may have written."""
    name = name.casefold()
    is_given = name in {"readme.md", "cmakelists.txt"} or name.startswith((".", "~$"))
    return (name.endswith(_TEXTS + DOCUMENTS) or name == "answers") and not is_given


def lab_named_in(content: bytes) -> str:
    """The lab whose template it was made from, if it says."""
    stamp = _STAMP.search(text_of(content)[0])
    return stamp[1] if stamp else ""


def is_untouched(content: bytes) -> bool:
    """Whether it is empty, or any edition's template with nothing added."""
    text, doubt = text_of(content)
    stamp = _STAMP.search(text)
    if doubt or not stamp:
        return not (doubt or text.strip())
    opening, sections = _sections(text, [""] * (len(stamp[2].split()) - 1))
    return sections is not None and not (opening or any(sections.values()))


def read(files: Mapping[str, bytes], questions: Sequence[Question]) -> list[Answer]:
    """One for each question. `files` are all that may have answers, by their names."""
    texts: dict[str, tuple[str, str]] = {}
    for name in sorted(name for name in files if not is_untouched(files[name])):
        text, doubt = text_of(files[name])
        if name.casefold().endswith(DOCUMENTS):
            text = f"(A file of {len(files[name]):,} bytes, {zlib.crc32(files[name]):08x}.)"
            doubt = "is not plain text"
        texts.setdefault(text.strip(), (name, doubt))
    if not texts:
        return [Answer()] * len(questions)
    if len(texts) > 1:
        whole = "\n\n".join(f"==> {name} <==\n{text}" for text, (name, _) in texts.items())
        return [Answer(whole, "More than one file has answers.")] * len(questions)
    [(text, (name, doubt))] = texts.items()
    if doubt:
        return [Answer(text, f"{PurePosixPath(name).name} {doubt}.")] * len(questions)
    return list(_divided(text, [each.text for each in questions]))


def may_go_on_in(name: str, files: Mapping[str, bytes], questions: Sequence[Question]) -> bool:
    """Whether the answers in `files` mention that other file, or leave a question for it."""
    return any(each.is_blank or name in each.text for each in read(files, questions))


def reworded(files: Mapping[str, bytes], questions: Sequence[Question]) -> set[int]:
    """The numbers of the questions that a file's template had in other words."""
    stamps = filter(None, (_STAMP.search(text_of(each)[0]) for each in files.values()))
    return {
        number
        for stamp in stamps
        for number, (old, now) in enumerate(zip(stamp[2].split()[1:], questions, strict=False), 1)
        if old != _checksum(now.text)
    }


def text_of(content: bytes) -> tuple[str, str]:
    """The text, and what is wrong with the file. A byte that cannot be read is shown as \\xe9."""
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    encoding, doubt = "utf-16" if is_wide else "utf-8-sig", ""
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError:
        text, doubt = content.decode(encoding, "backslashreplace"), "is not in UTF-8"
    if text.startswith("{\\rtf") or "\0" in text:
        text, doubt = text.replace("\0", ""), "is not plain text"
    elif len(text) > _MAX_CHARACTERS:
        doubt = "is too long to divide into answers"
    return re.sub(r"\r\n?", "\n", text), doubt


def _divided(text: str, questions: Sequence[str]) -> Iterator[Answer]:
    opening, sections = _sections(text, questions)
    whole = _STAMP.sub("", text).strip()
    last = len(questions)
    for number in range(1, last + 1):
        if sections is None:
            yield Answer(whole, "The file does not show clearly where each answer begins.")
        elif number not in sections:
            yield Answer(whole, "A question has no heading or number in the file.")
        elif len(opening.split()) > _OPENING_WORDS or (
            # If the last is empty, each answer may be above its heading.
            opening and not (sections[number] and sections.get(last) != "")
        ):
            yield Answer(whole, "There is text above the first question.")
        elif not sections[number] and _may_be_elsewhere(number, sections):
            yield Answer(whole, "An answer may be under another question's heading.")
        else:
            yield Answer(sections[number])


def _sections(text: str, questions: Sequence[str]) -> tuple[str, dict[int, str] | None]:
    """What the student wrote above the first heading, and under each, if that is clear."""
    stamped = stamp[2].split() if (stamp := _STAMP.search(text)) else []
    text = _STAMP.sub("", text)
    if not (found := numbering.outermost(text, len(questions))):
        return text, None
    sections = {}
    for heading, end in zip(found, [*(each.start for each in found[1:]), len(text)], strict=True):
        number = heading.number
        wordings = [*stamped[number : number + 1], _checksum(questions[number - 1])]
        sections[number] = _tidied(_without(wordings, text[heading.end : end]))
    above = _without(stamped[:1], text[: found[0].start]).split("\n")
    return _tidied("\n".join(e for e in above if not _TITLE.fullmatch(e))), sections


def _may_be_elsewhere(number: int, sections: Mapping[int, str]) -> bool:
    """As when they typed all their answers at the end, or in one place with their own numbers."""
    used = [each for each in sections if sections[each]]
    if used == [max(sections)]:
        return True

    def is_a_sign(heading: Heading, under: int) -> bool:
        is_likely = heading.is_named or used == [under] or under == max(sections)
        return heading.number == number and is_likely

    return any(is_a_sign(e, under) for under in used for e in numbering.headings(sections[under]))


def _without(checksums: Collection[str], text: str) -> str:
    """Less its first words, if they have one of the checksums."""
    ends = [end for checksum, end in _running_checksums(text) if checksum in checksums]
    if not ends:
        return text
    after = _AFTER_THE_LAST_WORD.match(text, ends[-1])
    assert after is not None
    line, _, rest = text[after.end() :].partition("\n")
    unquoted = _QUOTE.sub(lambda quote: re.sub(r"(?m)^> ?", "", quote[0]), rest)
    return f"{line.lstrip()}\n{unquoted}"


def _running_checksums(text: str) -> Iterator[tuple[str, int]]:
    checksum = 0
    for word in islice((each for each in _WORD.finditer(text) if each[1]), _QUESTION_WORDS):
        checksum = zlib.crc32(f"{word[1]} ".encode(), checksum)
        yield f"{checksum:08x}", word.end()


def _checksum(text: str) -> str:
    return ["", *(checksum for checksum, _ in _running_checksums(text))][-1]


def _tidied(text: str) -> str:
    lines = text.lstrip(" \t").split("\n")
    kept = [i for i, line in enumerate(lines) if not _FILLER.fullmatch(line.strip())]
    return textwrap.dedent("\n".join(lines[kept[0] : kept[-1] + 1])).rstrip() if kept else ""
