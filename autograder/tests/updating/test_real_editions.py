"""Editions that `./lab release` made, updated by their own `./lab`."""

import json
import shutil
import subprocess
import sys
import zipfile

import pytest

from autograder.paths import ROOT
from autograder.tests.updating.editions import edit, tree, unpack
from autograder.tests.workspace import Workspace

FIRST_RELEASE = "72de646"
ECHO, HANDOUT = "labs/01_blocking/echo.cc", "labs/01_blocking/README.md"


def released(workspace, folder):
    folder.mkdir()
    assert workspace.lab("release", "01", "--out", folder).returncode == 0
    [path] = folder.iterdir()
    return path


def test_fix_goes_from_the_course_to_a_submission(workspace, tmp_path):
    with workspace.changed({"editions.json": None}):
        first = released(workspace, tmp_path / "1")
        with workspace.changed({"labs/common/fd.h": b"// fixed\n"}):
            second = released(workspace, tmp_path / "2")
        old, new = json.loads((workspace.root / "editions.json").read_text())
    assert second.name == f"event-loop-labs-{new['name']}.tar.gz" != first.name
    assert old["labs"]["01_blocking"]["content"] != new["labs"]["01_blocking"]["content"]
    student = Workspace(edit(unpack(first, tmp_path / "我的 课程"), {ECHO: b"// mine\n"}))
    fresh = unpack(second, student.root.parent)
    done = student.lab("update", second)
    assert done.returncode == 0, done.stderr
    assert tree(student.root) == tree(fresh) | {ECHO: b"// mine\n"}
    assert student.lab("submit", "01", "--out", "01.zip").returncode == 0
    with zipfile.ZipFile(student.root / "01.zip") as packed:
        assert json.loads(packed.read("edition.json")) == new


def test_edition_of_the_first_release_is_updated_by_the_new_one(workspace, tmp_path):
    tar = subprocess.run(
        ["git", "archive", FIRST_RELEASE], cwd=ROOT, capture_output=True, check=False
    )
    if tar.returncode:
        pytest.skip("This copy of the course does not have its history.")
    subprocess.run(["tar", "x"], input=tar.stdout, cwd=tmp_path, check=True)
    release = [sys.executable, "tools/launch.py", "autograder", "release", "01", "--out", "a.tgz"]
    subprocess.run(release, cwd=tmp_path, check=True, capture_output=True)
    mine = {ECHO: (tmp_path / "reference/01_blocking/echo.cc").read_bytes(), HANDOUT: b"notes"}
    root = edit(unpack(tmp_path / "a.tgz", tmp_path / "home"), mine)
    with workspace.changed({"editions.json": None}):
        new = Workspace(unpack(released(workspace, tmp_path / "new"), root.parent))

    refused = new.lab("update", root)
    assert refused.returncode == 2 and f"./lab update --into {root}" in refused.stderr
    # As `git stash` leaves it after an update: with the old files, and all those that are new.
    mixed = shutil.copytree(root, tmp_path / "mixed", symlinks=True)
    edit(mixed, {name: e for name, e in tree(new.root).items() if not (root / name).exists()})
    for folder in (root, mixed):
        done = new.lab("update", "--into", folder)
        assert done.returncode == 0, done.stderr
        assert tree(folder) == tree(new.root) | {ECHO: mine[ECHO]}
        [kept] = folder.glob(".lab/updates/*/yours")
        assert tree(kept) == {HANDOUT: b"notes"}
