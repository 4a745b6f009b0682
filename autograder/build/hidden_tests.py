"""Builds an instructor's hidden unit tests as class grading does. Bazel does not know of them."""

import sys
from collections.abc import Mapping
from pathlib import Path

from autograder.build import objects, recipe
from autograder.build.bazel import Source
from autograder.build.source_faults import faults_by_role
from autograder.course import hidden
from autograder.course.sources import read_tree
from autograder.errors import naming_the_file
from autograder.model.lab import Lab
from autograder.model.results import NotBuilt
from autograder.report.terminal import console_on, show_progress


def build_hidden_tests(
    lab: Lab, role: str, source: Source, files: Mapping[str, bytes]
) -> Path | NotBuilt:
    """`files` are the hidden folder's. Messages give every file its path in the tree."""
    with naming_the_file():
        tree = read_tree(lab, borrowed=source.borrowed(lab)) | recipe.external_headers(lab)
    tree = hidden.with_tests(lab, tree, files)
    if faults := faults_by_role(lab, [role], tree)[role]:
        return NotBuilt("\n".join(faults))
    console = console_on(sys.stderr)
    try:
        show_progress(console, "… building the hidden tests")
        return objects.linked(recipe.program(lab, role, tree), tree)
    except objects.CompileError as error:
        return NotBuilt(str(error))
    finally:
        show_progress(console, "")
