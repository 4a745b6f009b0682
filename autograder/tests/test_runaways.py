"""A program that misbehaves fails its check with the cause, and leaves nothing behind."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from autograder.tests.workspace import heed_sigint, wait_for

LISTEN = """
listener = socket.create_server(("127.0.0.1", 0))
print(f"listening on 127.0.0.1:{listener.getsockname()[1]}", flush=True)
client, _ = listener.accept()
"""
DETACH = "if not os.fork():\n    os.setsid()\n    os.fork()\n    signal.pause()\n"


def growing(step):
    """It echoes a byte at a time, so that it is stopped for its size and not for hanging."""
    loop = f"for _ in range(63):\n    client.send(client.recv(1)); {step}"
    return f"{LISTEN}kept = []\n{loop}\nsignal.pause()"


RUNAWAYS = {
    "exits_at_once": ("", "exited with status 0"),
    "never_announces": ("signal.pause()", "never printed `listening on"),
    "announces_port_0": ("print('listening on 127.0.0.1:0', flush=True); signal.pause()", "port 0"),
    "crashes": (LISTEN + "os.kill(os.getpid(), signal.SIGSEGV)", "was killed by SIGSEGV"),
    "sleeps": (LISTEN + "client.recv(99); client.recv(99)", "It is now asleep in recv(4)"),
    "loops": (LISTEN + "while True: pass", "It is running, and does not sleep"),
    "stops_itself": (LISTEN + "os.kill(os.getpid(), signal.SIGSTOP)", "and then nothing"),
    "prints": (growing("sys.stdout.buffer.write(bytes(2**21))"), "printed more than 64 MiB"),
    "allocates": (growing("kept.append(b'x' * 2**25)"), "over 1,024 MiB of memory"),
    "starts_threads": (
        growing("[threading.Thread(target=signal.pause).start() for _ in range(25)]"),
        "more than 1,000 threads",
    ),
    "detaches_children": (DETACH + LISTEN + "client.close(); signal.pause()", "the connection"),
    "writes_escapes": (r"os.write(2, b'\x1b[2J\xff\n'); sys.exit(7)", r"stderr: \x1b[2J\xff"),
}


def script(folder, body):
    path = folder / "server"
    path.write_text(f"#!{sys.executable} -IS\nimport os, signal, socket, sys, threading\n{body}\n")
    path.chmod(0o755)
    return path


def running(path):
    """The processes that are running the script, as opposed to naming it in an option."""
    found = []
    for entry in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            if os.fsencode(path) + b"\0--port" in entry.read_bytes():
                found.append(entry.parent.name)
        except (FileNotFoundError, ProcessLookupError):
            continue
    return found


@pytest.mark.parametrize("name", RUNAWAYS)
def test_runaway(workspace, tmp_path, name):
    body, cause = RUNAWAYS[name]
    server = script(tmp_path, body)
    graded = workspace.check("01", "--binary", server, only=["binary_data"])
    assert (graded.status, graded.having("failed")) == (1, {"binary_data"}), graded.text
    assert cause in graded.says("binary_data")
    assert "\x1b" not in graded.text
    assert running(server) == []


def test_crash_fails_only_the_check_that_met_it(workspace, references, tmp_path):
    once = tmp_path / "crashed"
    server = script(
        tmp_path,
        f"if not os.path.exists({str(once)!r}):\n    os.mkdir({str(once)!r}); os.abort()\n"
        f"os.execv({str(references['04'])!r}, sys.argv)",
    )
    graded = workspace.check("04", "--binary", server, only=["binary_data", "fragments", "resets"])
    assert graded.having("failed") == {"binary_data"}
    assert graded.having("passed") == {"fragments", "resets"}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_stopping_the_grader_stops_the_server(workspace, tmp_path, number):
    # A grader that is killed outright can take only the server itself with it.
    children = 0 if number == signal.SIGKILL else 2
    server = script(tmp_path, (DETACH if children else "") + LISTEN + "signal.pause()")
    with subprocess.Popen(
        workspace.command("check", "05", "--binary", server),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env={**os.environ, "TMPDIR": str(tmp_path)},
        preexec_fn=heed_sigint,  # noqa: PLW1509
    ) as grader:
        wait_for(lambda: len(running(server)) >= 2 + children)  # with the tracer
        grader.send_signal(number)
        output = grader.communicate(timeout=60)[0]
    assert "Traceback" not in output
    assert grader.returncode == (-number if number == signal.SIGKILL else 130)
    wait_for(lambda: not running(server))
