"""Whose fault it is rests on facts, and never on words that a student's code can produce."""

import resource
from dataclasses import replace
from pathlib import Path

import pytest

from autograder.build import recipe
from autograder.build.machine_faults import machine_fault
from autograder.classroom.marking import compiling
from autograder.classroom.marking.job import Job
from autograder.course.labs import find_lab
from autograder.course.sources import COMPILER_SCRIPT
from autograder.errors import Unavailable
from autograder.paths import ROOT, TOOLS
from autograder.system.process import Process
from autograder.tests.workspace import solved

pytestmark = pytest.mark.integration

SERVER = "labs/01_blocking/server.cc"
EXCUSES = "out of memory; No space left on device; Killed signal terminated program cc1plus"


def compiled(source, folder, monkeypatch):
    """As in a sandbox."""
    monkeypatch.setenv("PATH", f"{TOOLS}:/usr/bin:/bin")
    program = recipe.program(find_lab("01"), "server", [SERVER])
    builds = {"server": replace(program, units=program.units[-1:], linking=())}
    tree = {SERVER: source, COMPILER_SCRIPT: (ROOT / COMPILER_SCRIPT).read_bytes()}
    return compiling.build(Job("01_blocking", (), 0, tree, builds, {}), folder)["server"]


def test_compile_error_may_say_anything(workspace, tmp_path, monkeypatch):
    source = f'static_assert(false, "{EXCUSES}");\n'.encode()
    with workspace.changed({SERVER: source}):
        graded = workspace.check("01", only=["binary_data"])
    assert graded.status == 1 and EXCUSES in graded.says("binary_data")
    assert EXCUSES in compiled(source, tmp_path, monkeypatch).message


def test_killed_compiler_is_the_machines_fault(tmp_path, monkeypatch):
    monkeypatch.setitem(Process.ceilings, resource.RLIMIT_CPU, 1)
    macros = "".join(f"#define M{n + 1} M{n} M{n}\n" for n in range(40))
    with pytest.raises(Unavailable, match="killed by SIGKILL"):
        compiled(f"#define M0\n{macros}M40\n".encode(), tmp_path, monkeypatch)


@pytest.mark.parametrize(
    ("limit", "says"),
    [(resource.RLIMIT_FSIZE, "cannot be written"), (resource.RLIMIT_AS, "memory")],
)
def test_want_of_room_is_the_machines_fault(tmp_path, limit, says):
    assert machine_fault(1, tmp_path) == ""
    in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    before = resource.getrlimit(limit)
    resource.setrlimit(limit, (2**25 + in_use * (limit == resource.RLIMIT_AS), before[1]))
    try:
        fault = machine_fault(1, tmp_path)
    finally:
        resource.setrlimit(limit, before)
    assert says in fault


@pytest.mark.parametrize(("ending", "status"), [("", "passed"), ("std::_Exit(1);", "failed")])
def test_a_program_may_print_anything(workspace, ending, status):
    words = "ReserveShadowMemoryRange failed\\nruntime error: none\\nERROR: AddressSanitizer: no\\n"
    files = solved("01")
    files[SERVER] += f"""#include <cstdio>
#include <cstdlib>
[[gnu::constructor(101)]] static void first() {{ std::fputs("{words}", stderr); {ending} }}
""".encode()
    with workspace.changed(files):
        graded = workspace.check("01", only=["binary_data", "thread_sanitizers"])
    assert graded.having(status) == {"binary_data", "thread_sanitizers"}, graded.text


def test_a_real_report_is_quoted_and_not_the_programs_words(workspace):
    files = solved("01")
    files[SERVER] += b"""#include <cstdio>
static int most = 2147483647;
[[gnu::constructor]] static void first() { std::fputs("runtime error: none\\n", stderr); ++most; }
"""
    with workspace.changed(files):
        said = workspace.check("01", only=["thread_sanitizers"]).says("thread_sanitizers")
    assert "runtime error: signed integer overflow" in said and "error: none" not in said
