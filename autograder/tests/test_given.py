"""In the student edition, nothing passes `check` that would be dropped on the way to `grade`."""

import shlex
import zipfile

import pytest

from autograder.tests.test_release import unpacked
from autograder.tests.test_reset import kept
from autograder.tests.workspace import Workspace

LAB = "labs/07_sigio"
DRIVER = f"{LAB}/given/driver.cc"


@pytest.fixture(scope="module")
def student(shared_workspace, tmp_path_factory):
    return Workspace(unpacked(shared_workspace, tmp_path_factory.mktemp("edition"), "07"))


def submit(student):
    done = student.lab("submit", "07", "--out", "07.zip")
    with zipfile.ZipFile(student.root / "07.zip") as archive:
        assert f"{LAB}/server.cc" in archive.namelist()
    (student.root / "07.zip").unlink()
    return done


def test_edit_is_refused_named_and_restored(student):
    original = (student.root / DRIVER).read_bytes()
    (student.root / DRIVER).write_bytes(b"// mine")
    checked, packed = student.lab("check", "07"), submit(student)
    assert (checked.returncode, checked.stdout, packed.returncode) == (2, "", 1)
    command = f"./lab reset 07 {DRIVER}"
    assert f"`{command}`" in checked.stderr and f"`{command}`" in packed.stderr
    assert "Hand that in" not in packed.stdout
    assert kept(student, student.lab(*shlex.split(command)[1:])) == {DRIVER: b"// mine"}
    assert (student.root / DRIVER).read_bytes() == original


def test_every_kind_of_given_file_counts_and_reset_restores_them_all(student):
    edited = [".bazelrc", "labs/common/fd.h", f"{LAB}/BUILD", "labs/03_select/lab.toml"]
    added = [f"{LAB}/tests/my_test.cc", "labs/common/mine.h", f"{LAB}/BUILD.bazel"]
    for name in edited + added:
        with (student.root / name).open("a") as file:
            file.write("# mine\n")
    (student.root / DRIVER).unlink()
    done = student.lab("watch", "07", "--once")
    named = {line.split()[0] for line in done.stderr.splitlines()[1:]}
    assert (done.returncode, named) == (2, {*edited, *added, DRIVER})
    assert set(kept(student, student.lab("reset", "07"))) == {*edited, *added}
    assert submit(student).returncode == 0


def test_line_endings_and_files_that_the_lab_does_not_use_do_not_count(student):
    windows = b"\xef\xbb\xbf" + (student.root / DRIVER).read_bytes().replace(b"\n", b"\r\n")
    unused = {"labs/03_select/tests/acceptor_test.cc": b"", "labs/03_select/server.cc": None}
    with student.changed({DRIVER: windows, **unused}):
        assert submit(student).returncode == 0


def test_damaged_list_is_named(student):
    with student.changed({f"{LAB}/.given.json": b"[1"}):
        done = student.lab("check", "07")
    assert done.returncode == 2 and f"{LAB}/.given.json is damaged" in done.stderr


def test_authors_may_edit_anything(workspace, tmp_path):
    with workspace.changed({DRIVER: b"// a new driver"}):
        assert workspace.lab("submit", "07", "--out", tmp_path / "07.zip").returncode == 0


def test_what_grading_would_not_take_in_is_named(student):
    names = ["a:b.h", "a\\b.h", "e\u0301.h", "caf\udce9.h", "bazel-aid.h", "big.h"]
    folder = student.root / LAB
    for name in names:
        (folder / name).write_bytes(b" " * (2**20 + 1) if name == "big.h" else b"")
    (folder / "link.h").symlink_to("signal_queue.h")
    (folder / "dangling.h").symlink_to("nowhere")
    (folder / "folder.h").mkdir()
    (folder / "folder.h/aid.cpp").write_bytes(b"")
    checked, packed = student.lab("check", "07"), submit(student)
    assert student.lab("reset", "07").returncode == 0
    assert (checked.returncode, packed.returncode) == (2, 1)
    for said in (checked.stderr, packed.stderr):
        counts = [said.count(each) for each in ("has a name", "is larger", "is a link")]
        assert counts == [5, 1, 2], said
    assert f"left out: {LAB}/folder.h/aid.cpp" in packed.stdout
    assert submit(student).returncode == 0
