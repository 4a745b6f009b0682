"""./lab as a student types it."""

import os
import re
import signal
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from autograder.tests.workspace import solved

SERVER = "labs/01_blocking/server.cc"
ECHO = "labs/01_blocking/echo.cc"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("check 99", "there is no lab '99'"),
        ("check", "required: LAB"),
        ("chek 05", "invalid choice"),
        ("check 05 -k nonsense", "They are: epoll_set_changes"),
        ("check 05 --binary nowhere", "there is no file nowhere"),
        ("check 05 --binary WORKSPACE", "not executable"),
        ("check 05 --binary lab --reference", "not both"),
        ("check 10 --reference --on-reference", "not allowed with"),
        ("run 05 --port 9000", "go after `--`"),
        ("run 05 --driver", "lab 05 has no driver"),
        ("scenario nowhere", "no such file"),
        ("check 05 --seed -1", "a seed is a whole number"),
        ("watch 05 -k nonsense", "They are: epoll_set_changes"),
        ("hint 05 -k flat", "could be flat_in_kernel, flat_in_own_code"),
        ("reset", "required: LAB"),
        ("reset 05 BUILD", "It has epoll_set.h"),
        ("reset 05 labs/04_poll/server.cc", "It has epoll_set.h"),
        ("repeatability --runs 1", "from 2 to"),
        ("crowd 70000 1", "a port from 1 to 65535"),
    ],
)
def test_wrong_usage(workspace, arguments, message):
    done = workspace.lab(*arguments.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_compile_error_is_the_compilers_message_once(workspace):
    files = solved("01")
    files[SERVER] += b"int broken = ;\n"
    with workspace.changed(files):
        graded = workspace.check("01")
    line = files[SERVER].count(b"\n")
    assert graded.text.count(f"{SERVER}:{line}\n") == graded.text.count("expected primary-") == 1
    assert f"{SERVER}:{line}:14: error: expected primary-" in graded.says("binary_data")
    assert not re.search("bazel|sandbox|INFO", graded.text), graded.text
    assert graded.having("passed") == {"send_all", "echo_until_closed"}
    assert (graded.status, graded.report["unjudged"]) == (1, 0)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda source: None, "echo.cc is missing"),
        (lambda source: b"", "undefined reference to `course::echo_until_closed(int)'"),
        (lambda source: source.decode().encode("utf-16"), "saved as UTF-16"),
        (lambda source: b'#include "/dev/null/x"\n' + source, "/dev/null/x"),
    ],
    ids=["deleted", "emptied", "utf16", "bad_include"],
)
def test_source_that_cannot_be_built(workspace, change, message):
    files = solved("01")
    with workspace.changed({**files, ECHO: change(files[ECHO])}):
        graded = workspace.check("01", only=["binary_data"])
    assert graded.having("failed") == {"binary_data"}, graded.text
    assert message in graded.says("binary_data")


def test_a_lambda_that_lacks_mutable_is_named(workspace):
    name = "labs/01_blocking/echo.cc"
    lacking = b"""#include <functional>
void call(std::move_only_function<void()> done) { [done = std::move(done)] { done(); }(); }"""
    with workspace.changed({name: solved("01")[name] + lacking}):
        assert "must be `mutable`" in workspace.check("01", only=["send_all"]).says("send_all")


def test_warning_is_shown_once_and_costs_nothing(workspace):
    files = solved("01")
    files[ECHO] += b"int no_return() {}\n"
    with workspace.changed(files):
        graded = workspace.check("01", only=["binary_data", "thread_sanitizers"])
    assert graded.text.count("warning: no return statement") == 1, graded.text
    assert graded.status == 0


def test_source_saved_on_windows(workspace):
    windows = {
        name: b"\xef\xbb\xbf" + source.replace(b"\n", b"\r\n") + b"// caf\xe9"
        for name, source in solved("01").items()
    }
    with workspace.changed(windows):
        assert workspace.check("01", only=["send_all", "binary_data"]).status == 0


def test_users_environment_and_folder_change_nothing(workspace, references):
    env = {
        **os.environ,
        "LC_ALL": "C",
        "PYTEST_ADDOPTS": "--collect-only",
        "PYTHONHOME": "/nonexistent",
        "CC": "/bin/false",
    }
    folder = workspace.root / "labs" / "04_poll"
    assert workspace.check(".", "--reference", only=["fragments"], cwd=folder, env=env).status == 0
    relative = os.path.relpath(references["04"], folder)
    assert workspace.check("4", "--binary", relative, only=["resets"], cwd=folder).status == 0


@contextmanager
def running(workspace, *arguments):
    command = workspace.command("run", *arguments)
    with subprocess.Popen(command, cwd=workspace.root, stdout=subprocess.PIPE, text=True) as server:
        try:
            announcement = re.fullmatch(r"listening on 127.0.0.1:(\d+)\n", server.stdout.readline())
            yield server, announcement[1]
        finally:
            server.terminate()


def test_run_becomes_the_server_and_crowd_finds_selects_wall(workspace):
    with running(workspace, "03", "--reference", "--", "--port", "0") as (server, port):
        assert os.readlink(f"/proc/{server.pid}/exe").endswith("reference/03_select/server")
        status = Path(f"/proc/{server.pid}/status").read_text()
        assert status.startswith("Name:\tserver\n")  # The handouts say `ps -C server`.
        ignored = int(re.search(r"SigIgn:\s*(\w+)", status)[1], 16)
        assert not ignored >> (signal.SIGPIPE - 1) & 1
        done = workspace.lab("crowd", port, 1100)
    assert re.search(r"Client 1,0\d\d was turned away", done.stdout), done.stdout + done.stderr
    assert "An echo now takes" in done.stdout
    assert server.returncode == -signal.SIGTERM


def test_run_under_strace(workspace):
    done = workspace.lab("run", "01", "--strace", "--", "--model", "iterative")
    assert re.search(r"listen\(3, \d+\) += 0", done.stderr), done.stderr
    assert "task 3 is not written yet" in done.stderr


@pytest.mark.deep
def test_run_under_gdb_shows_source_and_variables(workspace):
    script = "break course::serve_iteratively\nrun\nprint listener\nlist\n"
    arguments = ["run", "01", "--reference", "--gdb", "--", "--model", "iterative"]
    done = workspace.lab(*arguments, cwd="/", stdin=None, input=script)
    assert "fd_ = 3" in done.stdout, done.stdout + done.stderr
    assert "echo_until_closed(client.get());" in done.stdout


@pytest.mark.deep
def test_gdb_shows_what_is_in_a_container(workspace):
    name = "labs/01_blocking/server.cc"
    program = b"#include <map>\nstd::map<int, int> owed{{7, 42}};\nint main() {}\n"
    with workspace.changed({name: program}):
        done = workspace.lab("run", "01", "--gdb", stdin=None, input="start\nprint owed\n")
    assert "std::map with 1 element = {[7] = 42}" in done.stdout, done.stdout + done.stderr
    assert "warning: File" not in done.stderr


def test_table_of_system_calls_names_them_and_leaves_out_logging(workspace):
    files = solved("02", "03")
    name = "labs/02_nonblocking/connection.cc"
    logging = b"#include <sys/socket.h>\n#include <unistd.h>\n"
    logging += b'#define recv(...) recv((::write(2, "in\\n", 3) < 0 ? -1 : 0) + __VA_ARGS__)\n'
    assert b"::recv(" in files[name]
    with workspace.changed(files | {name: logging + files[name]}):
        [table] = workspace.check("03", only=["select_cost"]).checks["select_cost"]["tables"]
    assert all("recvfrom" in note and "write" not in note for note in table["notes"]), table
    for row, note in zip(table["rows"], table["notes"], strict=True):
        assert row[1] == sum(map(int, re.findall(r"\b\d+", note)))


@pytest.mark.deep
def test_status_flag_breaks_in_four_ways_and_the_coalescer_in_none(workspace):
    flag, coalescer = (
        re.split(r"^\d\. ", told.stdout, flags=re.MULTILINE)[1:]
        for which in ("flag", "coalescer")
        for told in [workspace.lab("run", "12", "--reference", "--driver", "--", which)]
    )
    assert [a == b for a, b in zip(flag, coalescer, strict=True)] == [True] + [False] * 4
    assert "B gets the value of x" in flag[1] and "B gets the value of y" in coalescer[1]
    assert all("never answered" in story for story in flag[2:])
    assert not any("never answered" in story for story in coalescer)


@pytest.mark.deep
@pytest.mark.parametrize(
    ("model", "line", "answer"),
    [
        ("epoll", b"WORKSPACE\n", b"ERROR epoll_ctl: Operation not permitted\n"),
        ("pool", b"WORKSPACE\r\n", b"OK workspace("),
        ("pool", b"../WORKSPACE\n", b"ERROR a name has no slash"),
        ("pool", b"WORKSPACE", b"ERROR the line has no newline\n"),
        ("pool", b"x" * 2000, b"ERROR the line is too long\n"),
    ],
    ids=["epoll_refuses", "crlf", "outside", "no_newline", "too_long"],
)
def test_file_server(workspace, model, line, answer):
    with (
        running(workspace, "11", "--reference", "--", "--model", model) as (_, port),
        socket.create_connection(("127.0.0.1", int(port)), timeout=60) as client,
    ):
        client.sendall(line)
        client.shutdown(socket.SHUT_WR)
        with client.makefile("rb") as stream:
            assert stream.read().startswith(answer)
