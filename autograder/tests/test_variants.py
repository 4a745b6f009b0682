"""The reference loses nothing by a change that its handout allows."""

import tomllib
from pathlib import Path

import pytest

from autograder.authoring.wrong import edited, edits_of
from autograder.course.labs import find_lab
from autograder.tests.workspace import needing

TEXT = (Path(__file__).parent / "solutions" / "variants.toml").read_text(encoding="utf-8")
VARIANTS = {f"{each['lab']}-{each['name']}": each for each in tomllib.loads(TEXT)["variants"]}


def files_of(name):
    return edited(name, edits_of(find_lab(VARIANTS[name]["lab"]).name, VARIANTS[name]))


def test_edits_of_every_variant_still_apply():
    assert all(files_of(name) for name in VARIANTS)


@pytest.mark.rotated
@pytest.mark.parametrize("name", VARIANTS)
def test_variant_of_the_reference_passes(workspace, name):
    lab, checks = find_lab(VARIANTS[name]["lab"]), VARIANTS[name]["checks"]
    needing(lab)
    with workspace.changed(files_of(name)):
        graded = workspace.check(lab.name, "--reference", only=checks)
    assert graded.status == 0, graded.text
    assert graded.having("passed") >= set(checks), graded.text
