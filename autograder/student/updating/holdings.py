"""What the folder that is to be updated was given, and so which of its files are untouched."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from autograder.course import edition_record
from autograder.course.edition_record import Edition
from autograder.course.given import text_digest

# An edition of the course's first release has no record. This has the start of each digest.
_FIRST_RELEASE = Path(__file__).with_name("first_release.json")
_ABOUT_ITS_LABS = re.compile(rb"^(\| \[|\./lab (check|submit) ).*\n", re.MULTILINE)


@dataclass(frozen=True)
class Holdings:
    root: Path
    edition: Edition | None
    digests: dict[str, str]
    links: dict[str, str]
    labs: list[str]

    def content(self, name: str) -> bytes | None:
        path = self.root / name
        return path.read_bytes() if path.is_file() else None

    def was_given(self, name: str, content: bytes) -> bool:
        if name == "README.md" and not self.edition:
            content = _ABOUT_ITS_LABS.sub(b"", content)
        return name in self.digests and text_digest(content).startswith(self.digests[name])

    def is_untouched(self, name: str) -> bool:
        if (self.root / name).is_symlink():
            return str((self.root / name).readlink()) == self.links.get(name)
        content = self.content(name)
        return content is not None and self.was_given(name, content)


def of_folder(root: Path) -> Holdings:
    present = sorted(each.parent.name for each in root.glob("labs/*/lab.toml"))
    if edition := edition_record.of_folder(root):
        return Holdings(root, edition, edition.files, edition.links, present)
    digests = json.loads(_FIRST_RELEASE.read_bytes())
    return Holdings(root, None, digests, {"tools/bin/bazel": "../bazel"}, present)
