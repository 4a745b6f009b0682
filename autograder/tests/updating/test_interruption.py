"""An update may be killed at any moment. Running it again finishes it."""

import os
import shutil
import signal
import subprocess
from itertools import count

import pytest

from autograder.student.updating.applying import JOURNAL
from autograder.student.updating.command import update
from autograder.tests.updating.editions import HANDOUT, HEADER, SECOND, WORK, archive, edit, tree

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


def killed(source, root, at):
    """Updates in a child, which gets SIGKILL before its change number `at` to any folder."""
    if not (child := os.fork()):
        changes = count()

        def counted(call):
            def change(*arguments, **options):
                if next(changes) == at:
                    os.kill(os.getpid(), signal.SIGKILL)
                return call(*arguments, **options)

            return change

        try:
            for name in ("replace", "unlink", "rmdir"):
                setattr(os, name, counted(getattr(os, name)))
            os._exit(update(source, root))
        finally:
            os._exit(1)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in {0, -signal.SIGKILL}
    return status != 0


def lab(root, *arguments):
    return subprocess.run([root / "lab", *arguments], capture_output=True, text=True, check=False)


def test_killed_at_each_step_it_ends_as_if_it_had_not_been(student, tmp_path):
    source, root = archive(tmp_path, 2, SECOND), edit(student.root, WORK)
    start = shutil.copytree(root, tmp_path / "start", symlinks=True)
    student.update(source)
    expected, updated = tree(root, state=True), tree(root)
    for at in count():
        shutil.rmtree(root)
        shutil.copytree(start, root, symlinks=True)
        if not killed(source, root, at):
            break
        assert (root / JOURNAL).exists() or tree(root) in (tree(start), updated)
        student.update(source)
        assert tree(root, state=True) == expected, at
    assert at > 30


def test_the_script_finishes_it_alone_and_keeps_what_was_written_meanwhile(student, tmp_path):
    root = edit(student.root, WORK)
    assert killed(archive(tmp_path, 2, SECOND), root, 8)
    refused = lab(root, "check", "01")
    assert refused.returncode == 2 and "Run ./lab update to finish" in refused.stderr
    edit(root, {HEADER: b"later work", HANDOUT: b"later notes", "tools/launch.py": None})
    done = lab(root, "update")
    assert done.returncode == 0 and f"You changed {HEADER} while" in done.stdout, done.stderr
    assert student[HEADER] == b"later work" and student[HANDOUT] == SECOND[HANDOUT]
    assert {b"later notes", WORK[HANDOUT]} <= set(student.kept().values())
    assert student["tools/launch.py"] == b"# second\n" and lab(root).stdout == "set up\n"
