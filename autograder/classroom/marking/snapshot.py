"""All that marking a lab takes from the course, read once, so that an edit cannot split a class."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from autograder.build import action_graph, recipe
from autograder.classroom.records import Files
from autograder.course import hidden
from autograder.course.editions import for_the_sandbox, given_code, matching
from autograder.course.labs import with_earlier
from autograder.course.starters import starter_of
from autograder.errors import naming_the_file
from autograder.model.digests import digest
from autograder.model.lab import Check, Lab
from autograder.paths import ENVIRONMENT, ROOT


@dataclass(frozen=True)
class Snapshot:
    lab: Lab  # with the hidden checks after its own
    hidden: tuple[Check, ...]
    grader: Files  # none of it is secret
    given: Files  # the C++ that is not the student's
    reference: Files  # of this lab and the earlier ones, at the student's paths
    hidden_files: Files  # by name
    build_files: Files  # Bazel's, for this lab and the earlier ones

    @cached_property
    def starter(self) -> Files:
        return {
            path: starter_of(content.decode(), path).encode()
            for path, content in self.reference.items()
        }

    @cached_property
    def fingerprint(self) -> str:
        """It changes with anything that could change a mark."""
        parts = (self.grader, self.given, self.reference, self.hidden_files, self.build_files)
        return digest({}, ENVIRONMENT.name, *map(digest, parts))

    @cached_property
    def _external(self) -> Files:
        return recipe.external_headers(self.lab)

    def key(self, work: Files) -> str:
        """The name of its mark, in a grading folder."""
        return f"{digest(work)}/{self.fingerprint}"

    def around(self, *, hidden_tests: bool) -> Files:
        """The tree that a student's files are laid over."""
        tree = self.given | self._external
        return hidden.with_tests(self.lab, tree, self.hidden_files) if hidden_tests else tree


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
        build_files = _read(action_graph.build_files(labs))
    hidden_files = hidden.read_files(lab)
    more = hidden.hidden_checks(lab, hidden_files)
    whole = replace(lab, checks=lab.checks + more)
    return Snapshot(whole, more, grader, given, reference, hidden_files, build_files)


def of_lab(files: Files, lab: Lab) -> Files:
    return {path: files[path] for path in files if path.startswith(f"{lab.package()}/")}


def _read(patterns: Iterable[str]) -> Files:
    return {str(path.relative_to(ROOT)): path.read_bytes() for path in matching(ROOT, patterns)}
