"""Whatever replaces a student's file keeps a copy of it."""

import re

ECHO = "labs/01_blocking/echo.cc"
SERVER = "labs/01_blocking/server.cc"
WORK = b"// an evening's work, caf\xe9\r\n"


def kept(workspace, done):
    assert done.returncode == 0, done.stderr
    folder = workspace.root / re.search(r"kept the old files in (\S+)", done.stdout)[1]
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def test_reset_restores_the_starter_and_keeps_changed_and_added_files(workspace):
    starter = {name: (workspace.root / name).read_bytes() for name in (ECHO, SERVER)}
    added, notes = (workspace.root / "labs/01_blocking" / name for name in ("my own.h", "notes.md"))
    added.write_bytes(b"// added")
    notes.write_bytes(b"predictions")
    with workspace.changed({ECHO: WORK, SERVER: None}):
        done = workspace.lab("reset", "1")
        assert {name: (workspace.root / name).read_bytes() for name in starter} == starter
    assert kept(workspace, done) == {ECHO: WORK, "labs/01_blocking/my own.h": b"// added"}
    assert not added.exists()
    notes.unlink()
    assert "Nothing differs" in workspace.lab("reset", "1").stdout


def test_reset_of_one_file_leaves_the_others_and_the_earlier_copies(workspace):
    with workspace.changed({ECHO: WORK, SERVER: WORK}):
        first = workspace.lab("reset", "01", "echo.cc")
        (workspace.root / ECHO).write_bytes(b"// a second try")
        second = workspace.lab("reset", "01", ECHO)
        assert (workspace.root / SERVER).read_bytes() == WORK
    assert kept(workspace, first) == {ECHO: WORK}
    assert kept(workspace, second) == {ECHO: b"// a second try"}


def test_nothing_is_replaced_if_no_copy_can_be_kept(workspace):
    obstacle = workspace.root / ".lab"
    obstacle.write_text("not a folder")
    try:
        with workspace.changed({ECHO: WORK}):
            done = workspace.lab("reset", "01")
            assert (workspace.root / ECHO).read_bytes() == WORK
    finally:
        obstacle.unlink()
    assert done.returncode == 2 and ".lab: File exists" in done.stderr


def test_generate_keeps_a_copy_too(workspace):
    with workspace.changed({ECHO: WORK}):
        done = workspace.lab("generate")
        assert b"todo(1);" in (workspace.root / ECHO).read_bytes()
    assert kept(workspace, done) == {ECHO: WORK}


def test_written_answers_are_reset_only_by_name(workspace):
    answers, server = "labs/05_epoll_lt/answers.md", "labs/05_epoll_lt/server.cc"
    with workspace.changed({answers: WORK, server: WORK}):
        assert kept(workspace, workspace.lab("reset", "05")) == {server: WORK}
        assert kept(workspace, workspace.lab("reset", "05", "answers.md")) == {answers: WORK}
        assert b"## Question 1" in (workspace.root / answers).read_bytes()
