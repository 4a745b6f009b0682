"""An edition that is kept in git is updated by the commands that docs/commands.md gives."""

import os
import re
import shutil
import subprocess

import pytest

from autograder.errors import UsageError
from autograder.paths import ROOT
from autograder.student.updating.command import update
from autograder.tests.updating.editions import (
    FIRST,
    HANDOUT,
    HEADER,
    MERGED,
    SECOND,
    WORK,
    archive,
    edit,
    tree,
    unpack,
)

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="git is not on PATH.")

MINE = {name: content for name, content in WORK.items() if name != HANDOUT}
ENVIRONMENT = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"} | {
    f"GIT_{who}_{what}": "a@example.edu"
    for who in ("AUTHOR", "COMMITTER")
    for what in ("NAME", "EMAIL")
}


def run(folder, script):
    done = subprocess.run(
        ["bash", "-ec", script], cwd=folder, env=ENVIRONMENT, capture_output=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.decode()


def documented(word):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/commands.md").read_text(), re.DOTALL)
    [block] = [each for each in blocks if word in each]
    return block


@pytest.mark.parametrize("made_by", ["fork", "template"])
def test_merge_gives_what_update_gives(student, tmp_path, made_by):
    course = unpack(archive(tmp_path, 1, FIRST), tmp_path / "course")
    run(course, "git init -b main; git add -A; git commit -m One; git tag day1")
    if made_by == "fork":
        run(tmp_path, f"git clone {course} theirs")
    else:
        shutil.copytree(student.root, tmp_path / "theirs", symlinks=True)
        run(tmp_path / "theirs", "git init -b main; git add -A; git commit -m 'Initial commit'")
    theirs = edit(tmp_path / "theirs", MINE)
    run(theirs, "git add -A; git commit -m Work")
    second = archive(tmp_path, 2, SECOND)
    update(second, course)
    run(course, "git add -A; git commit -m Two; git tag day2")

    run(theirs, documented("git remote add").replace("URL", str(course)))
    if made_by == "template":
        run(theirs, documented("--allow-unrelated-histories").replace("EDITION", "day1"))
    run(theirs, documented("git pull"))
    edit(student.root, MINE)
    student.update(second)
    assert tree(theirs) == tree(student.root) and tree(theirs)[HEADER] == MERGED


def test_update_leaves_its_changes_to_be_committed_and_waits_for_a_merge(student):
    run(edit(student.root, MINE), "git init -b main; git add -A; git commit -m Work")
    head = run(student.root, "git rev-parse HEAD")
    edit(student.root, {".git/MERGE_HEAD": head.encode()})
    with pytest.raises(UsageError, match="in the middle of a merge"):
        student.update()
    edit(student.root, {".git/MERGE_HEAD": None})
    assert "git add -A" in student.update()
    assert run(student.root, "git rev-parse HEAD") == head
    status = run(student.root, "git status --short")
    assert f" M {HEADER}" in status and ".lab" not in status
