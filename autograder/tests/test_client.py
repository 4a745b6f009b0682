"""`./lab client`, against a server: from a script, at the prompt, and with the server in gdb."""

import re
import socket
import subprocess
import sys
from contextlib import contextmanager

import pytest

from autograder.paths import ROOT, TOOLS
from autograder.tests.terminal import ESCAPE, on_a_terminal
from autograder.tests.workspace import Workspace

pytestmark = pytest.mark.integration
HERE = Workspace(ROOT)  # The client builds nothing, and changes nothing.
SERVER = [sys.executable, ROOT / "autograder/tests/servers/faulty_echo.py"]
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}


def line_with(pattern, stream):
    return next(found for line in stream if (found := re.search(pattern, line)))


@contextmanager
def running(command, **options):
    with subprocess.Popen(command, **PIPES, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def serving(fault=""):
    with running([*SERVER, "--fault", fault]) as server:
        yield line_with(r"listening on .*:(\d+)", server.stdout)[1]


def talk(steps, *options, fault=""):
    with serving(fault) as port:
        return HERE.lab("client", port, "-c", steps, *options)


def test_each_step_says_what_happened():
    steps = r"""
        say a hello; read_line a
        send b "x\x1b\n"; expect b "x\x1b"; read b
        echo c1..c50 100000; reset c1..c25; read_all_and_close c26..c50; server_holds 2
        back_up d; echo a 5; resume_reading d; read_all d; close d
        together: send b 5; half_close b
        read_to_end b; server_sleeps; stop_reading a; status
    """
    done = talk(steps)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.splitlines() == [
        r'a sent "hello\n"',
        r'a got "hello\n"',
        r'b sent "x\x1b\n"',
        r'b got "x\x1b"',
        r'b got "\n"',
        "c1..c50 sent 100,000 bytes, and got the same back",
        "c1..c25 closed with a reset",
        "c26..c50 got back all that it had sent",
        "c26..c50 closed",
        "the server holds 2 connections",
        "d stopped reading, and sent until its socket was full",
        "a sent 5 bytes, and got the same back",
        "d resumed reading",
        "d got back all that it had sent",
        "d closed",
        "the server is paused",
        "b sent 5 bytes",
        "b half-closed, and will send no more",
        "the server goes on",
        'b got ":abcd"',
        "b got the end of the stream",
        "the server is asleep",
        "a stopped reading",
        "a: sent 11 bytes, got 11, not reading",
        "b: sent 8 bytes, got 8, half-closed, closed by the server",
    ]


@pytest.mark.parametrize(
    ("fault", "steps", "said"),
    [
        ("shouts", "echo a hi", 'a got "HI" in place of "hi", after 0 right bytes.'),
        ("shouts", "send a hi; expect a hi", 'a got "HI" in place of "hi".'),
        ("swallows", "echo a 5", "gave up waiting for the last 5 of the 5 bytes that a sent."),
        ("swallows", "back_up a", "the server still takes more."),
        ("leaks", "echo a 1; half_close a; read_all a", "waiting for the server to close a"),
        ("leaks", "echo a 1; reset a; server_holds 0", "to close 1 of its 1 connection."),
        ("spins", "echo a 1; close a; server_sleeps", "the server spins"),
        ("dies", "send a 1", "the server has ended."),
        ("shouts", "repeat 9: echo a 1", 'in round 1, a got "A"'),
    ],
)
def test_a_fault_fails_its_step(fault, steps, said):
    done = talk(steps, "--timeout", "0.5", fault=fault)
    assert done.returncode == 1, done.stdout + done.stderr
    assert done.stdout.splitlines()[-1].startswith("FAILED at line 1: ")
    assert said in done.stdout


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_script_may_be_saved_on_windows(tmp_path, encoding):
    script = tmp_path / "steps.txt"
    script.write_text("say a café\nread_line a\n", encoding=encoding, newline="\r\n")
    with serving() as port:
        done = HERE.lab("client", port, script)
    assert done.stdout.splitlines()[-1] == r'a got "caf\xc3\xa9\n"'


def test_bad_input_gets_a_sentence(tmp_path):
    (tmp_path / "latin.txt").write_text("say a café", encoding="latin-1")
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        port = unused.getsockname()[1]
        for arguments, said in [
            ([port, "-c", "connect a"], f"nothing listens on port {port}"),
            ([port, tmp_path / "latin.txt"], "not in UTF-8"),
            ([port, tmp_path / "none.txt"], "No such file"),
            ([port], "no steps"),
            ([70000, "-c", "status"], "from 1 to 65535"),
        ]:
            done = HERE.lab("client", *arguments)
            assert (done.returncode, done.stdout) == (2, "")
            assert said in done.stderr


def test_the_prompt_shows_what_arrives_and_survives_mistakes():
    with serving() as port, on_a_terminal(HERE, "client", port) as screen:
        screen.until("client> ")
        for typed, shown in [
            ("say a hello", r'a got "hello\n"'),
            ("sya a hello", "is not a step"),
            ("help", "read_all_and_close NAME"),
            ("half_cl\ta", "a got the end of the stream"),
        ]:
            screen.type(f"{typed}\n")
            screen.until(shown)
            screen.until("client> ")
        screen.type("connect b; read b\n")
        screen.until("Ctrl-C ends the wait")
        screen.process.send_signal(2)
        screen.until("client> ")
        screen.type("status\nquit\n")
        assert "b: sent 0 bytes, got 0, open" in ESCAPE.sub("", screen.until())
        assert screen.process.wait() == 0


def test_a_failed_file_leaves_its_connections_open_at_the_prompt(tmp_path):
    script = tmp_path / "steps.txt"
    script.write_text("connect a\necho a hi\n")
    with serving("shouts") as port, on_a_terminal(HERE, "client", port, script) as screen:
        assert "FAILED at line 2" in screen.until("client> ")
        screen.type("say a more\n")
        screen.until(r'a got "MORE\n"')
        screen.type("quit\n")
        screen.until()
        assert screen.process.wait() == 1


@pytest.mark.parametrize(
    ("breakpoint_", "steps", "stop"),
    [
        ("tbreak send", "echo a 5", "Temporary breakpoint 1, "),
        ("", "together: send a 5; half_close a\nread_all a", "received signal SIGINT"),
    ],
)
def test_a_script_outwaits_its_timeout_while_the_server_is_in_gdb(breakpoint_, steps, stop):
    debugger = [TOOLS / "gdb", "--quiet", "--nx", "-ex", "set breakpoint pending on"]
    with running([*debugger, "--args", *SERVER], stderr=subprocess.STDOUT) as gdb:
        print(breakpoint_, "run", sep="\n", file=gdb.stdin, flush=True)
        port = line_with(r"listening on .*:(\d+)", gdb.stdout)[1]
        command = HERE.command("client", port, "--timeout", "0.3", "-c", steps)
        with running(command, stderr=subprocess.PIPE) as client:
            line_with(stop, gdb.stdout)
            line_with("The server is stopped: `continue` resumes it", client.stderr)  # after 0.5 s
            print("continue", file=gdb.stdin, flush=True)
            assert client.wait() == 0, client.stdout.read()
