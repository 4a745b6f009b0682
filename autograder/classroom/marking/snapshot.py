"""All that marking a lab takes from the course, read once, so that an edit cannot split a class."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from autograder.build import action_graph, recipe
from autograder.classroom.records import Files
from autograder.course import hidden
from autograder.course.editions import for_the_sandbox, given_code, matching
from autograder.course.labs import with_earlier
from autograder.course.sources import EXTERNAL
from autograder.course.starters import starter_of
from autograder.errors import naming_the_file
from autograder.model.digests import digest
from autograder.model.lab import Check, Lab
from autograder.paths import ENVIRONMENT, ROOT

_CPP = ("*.cc", "*.h")


@dataclass(frozen=True)
class Snapshot:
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
        return digest({}, action_graph.fingerprint(), *map(digest, parts))

    @cached_property
    def _external(self) -> Files:
        """The environment's headers that the lab may include. Its unit tests see them all."""
        units = recipe.program(self.lab, "unit_test", [f"{self.lab.package()}/tests/any.cc"]).units
        paths = {path for unit in units for path in unit.headers if path.startswith(EXTERNAL)}
        top = ENVIRONMENT / "include"
        return {path: (top / path.removeprefix(f"{EXTERNAL}/")).read_bytes() for path in paths}

    def key(self, work: Files) -> str:
        return digest(work, self.fingerprint)

    def around(self, *, hidden_tests: bool) -> Files:
        """The tree that a student's files are laid over."""
        if not hidden_tests:
            return self.given | self._external
        tests = f"{self.lab.package()}/tests"
        kept = {
            path: content
            for path, content in self.given.items()
            if not (path.startswith(f"{tests}/") and path.endswith(".cc"))
        }
        cpp = [name for name in self.hidden_files if name.endswith((".cc", ".h"))]
        return kept | self._external | {f"{tests}/{name}": self.hidden_files[name] for name in cpp}


def take_snapshot(lab: Lab) -> Snapshot:
    with naming_the_file():
        labs = with_earlier(lab)
        grader, given = _read(for_the_sandbox(lab)), _read(given_code(lab))
        reference = {
            f"{each.package()}/{name}": (ROOT / each.package(reference=True) / name).read_bytes()
            for each in labs
            for name in each.files
            if each is lab or name != "server.cc"
        }
        secret = _read(f"{hidden.folder(lab)}/{kind}" for kind in (*_CPP, "*.toml", "*.py"))
    hidden_files = {path.rpartition("/")[2]: content for path, content in secret.items()}
    more = hidden.hidden_checks(lab, hidden_files)
    return Snapshot(
        replace(lab, checks=lab.checks + more), more, grader, given, reference, hidden_files
    )


def of_lab(files: Files, lab: Lab) -> Files:
    return {path: files[path] for path in files if path.startswith(f"{lab.package()}/")}


def _read(patterns: Iterable[str]) -> Files:
    return {str(path.relative_to(ROOT)): path.read_bytes() for path in matching(ROOT, patterns)}
