"""edition.json: which edition a student's folder or submission is, and what it was given."""

import os
import posixpath
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Annotated, Self

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    StringConstraints,
    ValidationError,
    model_validator,
)

from autograder.errors import UsageError

RECORD = "edition.json"
RECORD_BYTES = 4 * 2**20
FORMAT = 1
SUBMIT_MARK = b"Made by ./lab submit"  # The zip's comment. Before edition.json, it was all of it.
RESTORING = "Delete it, and run ./lab update FILE.tar.gz on the edition that you last got."

_OFF_LIMITS = {"..", ".git", ".lab", RECORD}


def _inside(name: str) -> str:
    path = PurePosixPath(name)
    is_plain = name.isprintable() and str(path) == name and path.parts and not path.is_absolute()
    is_plain = is_plain and not name.startswith("bazel-")  # Those links lead out of the folder.
    if not is_plain or _OFF_LIMITS & {part.lower() for part in path.parts}:
        raise ValueError(f"{name!r} is not a path that an edition may have")
    return name


type Word = Annotated[str, StringConstraints(pattern=r"^[0-9A-Za-z][0-9A-Za-z_.+-]{0,79}$")]
type CoursePath = Annotated[str, AfterValidator(_inside)]


@dataclass(frozen=True)
class Stamp:
    """The edition that one lab came in. After a partial edition, a folder's labs have several."""

    edition: Word
    released: AwareDatetime
    content: Word  # a digest of the lab, and of all that it is built and checked with


class Edition(BaseModel):
    format: int = FORMAT
    name: Word
    released: AwareDatetime
    version: Word  # of the course
    labs: dict[Word, Stamp]
    reveal: list[Word] = []  # as given to ./lab release
    explained: dict[Word, list[int]] = {}  # the written questions that each lab's quiz explains
    files: dict[CoursePath, Word] = {}  # each one's given.text_digest()
    links: dict[CoursePath, str] = {}  # where each one leads

    @model_validator(mode="after")
    def _is_a_tree(self) -> Self:
        for name, target in self.links.items():
            leads_to = posixpath.normpath(posixpath.join(posixpath.dirname(name), target))
            is_direct = posixpath.normpath(target) == target
            if name in self.files or leads_to not in self.files or not is_direct:
                raise ValueError(f"the link {name!r} does not lead to a file of the edition")
        names = {*self.files, *self.links}
        if both := names & {str(each) for name in names for each in PurePosixPath(name).parents}:
            raise ValueError(f"{min(both)!r} is both a file and a folder")
        return self

    def as_json(self) -> bytes:
        return self.model_dump_json(indent=1).encode() + b"\n"

    def in_brief(self) -> "Edition":
        return self.model_copy(update={"files": {}, "links": {}})


def parse(content: bytes) -> Edition:
    """Raises ValueError, with the reason."""
    try:
        edition = Edition.model_validate_json(content.removeprefix(b"\xef\xbb\xbf"))
    except ValidationError as error:
        first = error.errors()[0]
        reason = first["msg"].removeprefix("Value error, ")
        where = f"{first['loc'][0]}: " if first["loc"] else ""
        raise ValueError(f"{where}{reason}"[:200]) from None
    if edition.format != FORMAT:
        raise ValueError(f"it has format {edition.format}, which a later ./lab reads")
    return edition


def of_folder(root: Path) -> Edition | None:
    """The full repository has none, and nor has an edition of the course's first release."""
    if not os.path.lexists(root / RECORD):
        return None
    try:
        return parse((root / RECORD).read_bytes())
    except ValueError as error:
        said = f"{root / RECORD} is damaged ({error})."
        raise UsageError(f"{said} {RESTORING}") from None


def starters_among(names: Mapping[str, object]) -> dict[str, str]:
    """Each file that is the student's to write, and the path of its unchanged copy."""
    copies = (PurePosixPath(name) for name in names if "/.starter/" in name)
    return {str(each.parent.parent / each.name): str(each) for each in copies}
