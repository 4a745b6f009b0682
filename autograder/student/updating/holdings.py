"""What the folder that is to be updated was given, and so which of its files are untouched."""

import json
import re
from dataclasses import dataclass, replace
from pathlib import Path

from autograder.course import edition_record
from autograder.course.edition_record import Edition
from autograder.course.given import text_digest

# An edition of the course's first release has no record. This has the start of each digest.
_FIRST_RELEASE = Path(__file__).with_name("first_release.json")
_FIRST_LINKS = {"tools/bin/bazel": "../bazel"}
_ABOUT_ITS_LABS = re.compile(rb"^(\| \[|\./lab (check|submit) ).*\n", re.MULTILINE)


@dataclass(frozen=True)
class Holdings:
    root: Path
    edition: Edition | None
    digests: dict[str, str]
    links: dict[str, str]

    @property
    def labs(self) -> list[str]:
        """A student's spare copy of a lab, such as 03_old, is not one."""
        given = {name.split("/")[1] for name in self.digests if name.endswith("/lab.toml")}
        numbers = {name[:2] for name in given}
        found = (each.parent.name for each in self.root.glob("labs/[0-9][0-9]_*/lab.toml"))
        return sorted(name for name in found if name in given or name[:2] not in numbers)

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
    first = Holdings(root, None, json.loads(_FIRST_RELEASE.read_bytes()), _FIRST_LINKS)
    if not (edition := edition_record.of_folder(root)):
        return first
    if first.is_untouched("lab"):
        # The record is not true. `git stash` undoes an update but leaves its new files, and a copy
        # that skips existing files brings only those.
        return replace(first, digests=edition.files | first.digests)
    return Holdings(root, edition, edition.files, edition.links)
