"""All that marking a lab takes from the course, read once, so that an edit cannot split a class."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from autograder.classroom.marking import hidden
from autograder.classroom.records import Files, digest
from autograder.course import ROOT, Check, Lab, with_earlier
from autograder.errors import naming_the_file
from autograder.sources import COMMON, EXTERNAL
from autograder.staff.release import matching
from autograder.staff.starters import starter_of
from autograder.toolchain import ENVIRONMENT, course_flags

_GRADER = [".bazelrc", "tools/launch.py", "autograder/*.py", "autograder/classroom/__init__.py"]
_GRADER += [f"autograder/{name}/*.py" for name in ("checks", "observe", "order", "rig")]
_GRADER += ["autograder/classroom/marking/*.py"]
_CPP = ("*.cc", "*.h")
# As in tools/environment.bzl.
_HEADERS = {
    "crypto": [],
    "doctest": ["doctest/doctest.h"],
    "uring": ["liburing.h", "liburing/**/*.h"],
}


@dataclass(frozen=True)
class Kit:
    lab: Lab  # with the hidden checks after its own
    hidden: tuple[Check, ...]
    grader: Files  # none of it is secret
    given: Files  # the C++ that is not the student's
    reference: Files  # of this lab and the earlier ones, at the student's paths
    hidden_files: Files  # by name

    @cached_property
    def starter(self) -> Files:
        return {
            path: starter_of(content.decode(), path).encode()
            for path, content in self.reference.items()
        }

    @cached_property
    def fingerprint(self) -> str:
        """It changes with anything that could change a mark."""
        parts = (self.grader, self.given, self.reference, self.hidden_files)
        return digest({}, ENVIRONMENT.name, *course_flags(), *map(digest, parts))

    def key(self, work: Files) -> str:
        return digest(work, self.fingerprint)

    def around(self, *, hidden_tests: bool) -> Files:
        """The tree that a student's files are laid over."""
        if not hidden_tests:
            return self.given
        tests = f"{self.lab.package()}/tests"
        kept = {
            path: content
            for path, content in self.given.items()
            if not (path.startswith(f"{tests}/") and path.endswith(".cc"))
        }
        cpp = [name for name in self.hidden_files if name.endswith((".cc", ".h"))]
        return kept | {f"{tests}/{name}": self.hidden_files[name] for name in cpp}


def load_kit(lab: Lab) -> Kit:
    ours = lab.package()
    with naming_the_file():
        labs = with_earlier(lab)
        # A lab is loaded in the sandbox too, and knows its given programs by their files.
        grader = _read([*_GRADER, f"{ours}/scenarios/graded.toml", f"{ours}/given/*.cc"])
        grader |= _read(f"{e.package()}/{n}" for e in labs for n in ("lab.toml", "checks.py"))
        folders = (f"{COMMON}/**", f"{ours}/given", f"{ours}/tests")
        given = _read(f"{folder}/{kind}" for folder in folders for kind in _CPP)
        given |= _external(["doctest", *(name for each in labs for name in each.libraries)])
        reference = {
            f"{each.package()}/{name}": (ROOT / each.package(reference=True) / name).read_bytes()
            for each in labs
            for name in each.files
            if each is lab or name != "server.cc"
        }
        secret = _read(f"{hidden.folder(lab)}/{kind}" for kind in (*_CPP, "*.toml", "*.py"))
    hidden_files = {path.rpartition("/")[2]: content for path, content in secret.items()}
    more = hidden.hidden_checks(lab, hidden_files)
    return Kit(replace(lab, checks=lab.checks + more), more, grader, given, reference, hidden_files)


def of_lab(files: Files, lab: Lab) -> Files:
    return {path: files[path] for path in files if path.startswith(f"{lab.package()}/")}


def _external(libraries: Iterable[str]) -> Files:
    top = ENVIRONMENT / "include"
    headers = matching(top, (pattern for name in libraries for pattern in _HEADERS[name]))
    return {f"{EXTERNAL}/{path.relative_to(top)}": path.read_bytes() for path in headers}


def _read(patterns: Iterable[str]) -> Files:
    return {str(path.relative_to(ROOT)): path.read_bytes() for path in matching(ROOT, patterns)}
