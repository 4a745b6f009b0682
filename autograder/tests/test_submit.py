"""A submission has the student's own files, byte for byte, and nothing else."""

import json
import zipfile

import pytest

from autograder.course.labs import find_lab
from autograder.tests.workspace import solved

SERVER = "labs/04_poll/server.cc"
WORK = b"\xef\xbb\xbf// caf\xe9\r\n"


def contents(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_it_has_the_lab_the_earlier_ones_and_added_files(workspace, tmp_path):
    added = workspace.root / "labs/02_nonblocking/my aid.h"
    added.write_bytes(b"// added")
    try:
        with workspace.changed({SERVER: WORK}):
            done = workspace.lab("submit", "4", "--out", "work.zip", cwd=tmp_path)
    finally:
        added.unlink()
    assert done.returncode == 0, done.stderr
    labs = map(find_lab, ("02", "03", "04"))
    own = {f"{lab.package()}/{name}" for lab in labs for name in lab.files}
    packed = contents(tmp_path / "work.zip")
    assert set(packed) == own | {"labs/02_nonblocking/my aid.h"}
    assert packed[SERVER] == WORK
    assert "labs/04_poll/poll_set.cc  (still has a todo for task 1, 2)" in done.stdout
    assert f"{SERVER}\n" in done.stdout


def test_labs_that_are_needed_only_through_another_go_in_too(workspace, tmp_path):
    workspace.lab("submit", "12", "--out", tmp_path / "12.zip")
    numbers = {name[5:7] for name in contents(tmp_path / "12.zip")}
    assert numbers == {"02", "03", "04", "05", "09", "10", "12"}


def test_it_replaces_only_a_zip_of_its_own(workspace, tmp_path):
    out = tmp_path / "04.zip"
    workspace.lab("submit", "04", "--out", out)
    with workspace.changed({SERVER: WORK}):
        assert workspace.lab("submit", "04", "--out", out).returncode == 0
    assert contents(out)[SERVER] == WORK

    with zipfile.ZipFile(out, "w") as archive:
        archive.writestr("essay", "mine")
    done = workspace.lab("submit", "04", "--out", out)
    assert done.returncode == 2 and "did not make it" in done.stderr
    assert contents(out) == {"essay": b"mine"}
    assert "must end in .zip" in workspace.lab("submit", "04", "--out", SERVER).stderr


def test_missing_file_or_folder_is_named(workspace, tmp_path):
    with workspace.changed({"labs/03_select/acceptor.h": None}):
        done = workspace.lab("submit", "04", "--out", tmp_path / "04.zip")
    assert done.returncode == 2 and "./lab reset 03 acceptor.h" in done.stderr
    assert not (tmp_path / "04.zip").exists()
    done = workspace.lab("submit", "04", "--out", tmp_path / "nowhere/04.zip")
    assert done.returncode == 2 and "No such file or directory" in done.stderr


HELPERS = {
    "aid.hpp": b'int aid();\n#include "aid.inl"\n',
    "aid.inl": b"inline int twice() { return 2 * aid(); }\n",
    "aid.cpp": b'#include "aid.hpp"\nint aid() { return 1; }\n',
}


@pytest.mark.rotated
def test_helpers_with_other_endings_are_built_packed_and_graded(workspace, tmp_path):
    files = solved("01") | {f"labs/01_blocking/{name}": text for name, text in HELPERS.items()}
    files["labs/01_blocking/echo.cc"] += b'#include "aid.hpp"\nint used = twice();\n'
    (tmp_path / "in").mkdir()
    with workspace.changed(files):
        assert workspace.check("01", only=["send_all", "binary_data"]).status == 0
        assert workspace.lab("submit", "01", "--out", tmp_path / "in/ann.zip").returncode == 0
    assert contents(tmp_path / "in/ann.zip") == files
    done = workspace.lab("grade", "01", tmp_path / "in", "--out", tmp_path / "out")
    assert json.loads((tmp_path / "out/details/ann.json").read_text())["score"] == 100, done.stdout


def test_copy_under_another_ending_is_named(workspace):
    with workspace.changed({"labs/01_blocking/echo.cpp": b""}):
        done = workspace.lab("check", "01")
    assert done.returncode == 2 and "echo.cpp is not built, because" in done.stderr


ANSWERS = "labs/05_epoll_lt/answers.md"


def submitted(workspace, tmp_path, files):
    with workspace.changed(files):
        done = workspace.lab("submit", "05", "--out", tmp_path / "05.zip")
    assert done.returncode == 0, done.stderr
    return contents(tmp_path / "05.zip"), " ".join(done.stdout.split())


def test_answers_are_packed_and_the_blank_ones_named(workspace, tmp_path):
    text = (workspace.root / ANSWERS).read_bytes().replace(b"## Question 2", b"A.\r\n## Question 2")
    others = {"answers.md": b"1. top", "labs/04_poll/answers.md": b"1. poll"}
    packed, said = submitted(workspace, tmp_path, {ANSWERS: text, **others})
    assert {name: packed[name] for name in packed if "answers" in name} == {ANSWERS: text}
    assert "No answer to questions 2, 3" in said and "left out: answers.md (answers to" in said


def test_answers_under_another_name_are_packed_too(workspace, tmp_path):
    name = "labs/05_epoll_lt/Answers.docx"
    packed, said = submitted(workspace, tmp_path, {name: b"PK\0"})
    assert packed[name] == b"PK\0" and "Answers.docx is not plain text" in said


def test_a_file_that_the_answers_may_need_is_named(workspace, tmp_path):
    name = "labs/05_epoll_lt/diagram.png"
    packed, said = submitted(workspace, tmp_path, {ANSWERS: b"1. ![](diagram.png)", name: b"PNG"})
    assert name not in packed and f"left out: {name} (to hand it in," in said
