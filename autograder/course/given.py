"""The files that a student is given and does not hand in. Grading uses the course's own.

`./lab release` puts a list in each lab, in labs/common and in tools, so that a lab's folder can be
handed out later by itself. The full repository has no lists, so authors may edit anything.
"""

import codecs
import hashlib
import json
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from autograder.course.edition_record import RESTORING
from autograder.course.labs import earlier_labs
from autograder.course.sources import COMMON, COMPILER_SCRIPT
from autograder.errors import UsageError, naming_the_file
from autograder.model.cpp_files import SUFFIXES
from autograder.model.lab import Lab
from autograder.paths import ROOT

_LIST = ".given.json"
_CPP = [f"[!.]*{suffix}" for suffix in SUFFIXES]
_BUILD = ("BUILD", "BUILD.bazel")
_SHARED = {
    "tools": [".bazelrc", "WORKSPACE", *_BUILD, "tools/BUILD", "tools/[!.]*.bzl"],
    COMMON: [
        COMPILER_SCRIPT,
        *(f"{COMMON}/{folder}{name}" for folder in ("", "*/") for name in (*_CPP, *_BUILD)),
    ],
}
_FOR_LATER_LABS = ("lab.toml", *_BUILD)
_OF_A_LAB = [*_FOR_LATER_LABS, "checks.py", "scenarios/graded.toml"]
_OF_A_LAB += [f"{folder}/{name}" for folder in ("given", "tests") for name in (*_CPP, *_BUILD)]


@dataclass(frozen=True)
class Change:
    path: str
    original: bytes | None  # None if the file was added

    def describe(self, lab: Lab) -> str:
        command = shlex.join(["./lab", "reset", lab.number, self.path])
        if self.original is None:
            return f"{self.path} was added among the given files. `{command}` moves it aside."
        if not (ROOT / self.path).is_file():
            return f"{self.path} is a given file, and is missing. `{command}` restores it."
        return (
            f"{self.path} is a given file, and was changed. `{command}` restores it, and keeps a "
            "copy of yours."
        )


def lists(labs: Sequence[Lab], edition: Mapping[Path, bytes]) -> dict[Path, str]:
    """The lists for a student edition that has these labs and these files."""
    owners = _SHARED | {lab.package(): _in_lab(lab, _OF_A_LAB) for lab in labs}
    return {
        ROOT / owner / _LIST: json.dumps(
            {
                name: {
                    "sha256": text_digest(content),
                    "text": content.decode(errors="surrogateescape"),
                }
                for name in sorted(_found(patterns))
                if (content := edition.get(ROOT / name)) is not None
            },
            indent=1,
        )
        for owner, patterns in owners.items()
    }


def changes(lab: Lab) -> list[Change]:
    """How the given files that the lab's checks depend on differ from those that were released."""
    owners = _SHARED | {lab.package(): _in_lab(lab, _OF_A_LAB)}
    found: list[Change] = []
    with naming_the_file():
        for owner, patterns in owners.items():
            found += _compare(owner, patterns)
        for each in earlier_labs(lab):
            wanted = _in_lab(each, _FOR_LATER_LABS)
            found += (one for one in _compare(each.package(), wanted) if one.path in wanted)
    return found


def _compare(owner: str, patterns: Sequence[str]) -> Iterator[Change]:
    if not (ROOT / owner / _LIST).exists():
        return
    originals = _read_list(f"{owner}/{_LIST}")
    for name in sorted({*originals, *_found(patterns)}):
        original, path = originals.get(name), ROOT / name
        is_there = original is not None and path.is_file()
        if not (is_there and text_digest(path.read_bytes()) == text_digest(original or b"")):
            yield Change(name, original)


def _read_list(name: str) -> dict[str, bytes]:
    try:
        originals = {}
        for path, entry in json.loads((ROOT / name).read_bytes()).items():
            originals[path] = entry["text"].encode(errors="surrogateescape")
            if text_digest(originals[path]) != entry["sha256"]:
                raise ValueError(path)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise UsageError(f"{name} is damaged. {RESTORING}") from error
    return originals


def _in_lab(lab: Lab, names: Sequence[str]) -> list[str]:
    return [f"{lab.package()}/{name}" for name in names]


def _found(patterns: Sequence[str]) -> set[str]:
    paths = (path for pattern in patterns for path in ROOT.glob(pattern))
    return {str(path.relative_to(ROOT)) for path in paths if path.is_file()}


def text_digest(content: bytes) -> str:
    """Line endings and a byte order mark are set aside: an editor may change them unasked."""
    lines = content.removeprefix(codecs.BOM_UTF8).splitlines()
    return hashlib.sha256(b"\n".join(lines)).hexdigest()
