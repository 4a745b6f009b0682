"""The given C++ warns, stops a misuse, and survives signals."""

import shutil
import signal
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.deep


@pytest.fixture
def misuse(workspace, tmp_path):
    source = Path(__file__).with_name("misuses.cc").read_bytes()
    with workspace.changed({"labs/11_thread_pool/given/server.cc": source}):
        program = shutil.copy(workspace.build("//reference/11_thread_pool:server"), tmp_path)

    def run(what):
        command = [program, what]
        return subprocess.run(
            command, cwd=tmp_path, capture_output=True, text=True, timeout=60, check=False
        )

    return run


def test_a_misused_loop_stops_with_a_sentence(misuse):
    for what, says in {"thread": "from a thread other", "nested": "inside run()"}.items():
        done = misuse(what)
        assert done.returncode == -signal.SIGABRT and says in done.stderr


def test_a_file_is_read_through_signals(misuse):
    assert misuse("signals").stdout == "whole\n"


def test_a_students_header_draws_warnings(workspace):
    name = "labs/01_blocking/echo.h"
    header = (workspace.root / name).read_bytes() + b"inline int no_return() {}\n"
    with workspace.changed({name: header}):
        graded = workspace.check("01", only=["binary_data"])
    assert name in graded.text and "-Wreturn-type" in graded.text
