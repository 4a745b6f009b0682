"""A crash, an exception and a hang each name the student's own line."""

import textwrap

import pytest

from autograder.tests.workspace import solved

ECHO = "labs/01_blocking/echo.cc"
SERVER = "labs/01_blocking/server.cc"
HEADERS = "#include <unistd.h>\n#include <vector>\n"
HEADERS += "int deeper(int n) { volatile int kept = n; return n < 0 ? 0 : deeper(n + 1) + kept; }\n"

FAULTS = {
    "null": ("*static_cast<volatile int*>(nullptr) = 1;", "SIGSEGV"),
    "index": ("socket += std::vector<int>()[socket];", "Assertion"),
    "exception": ("socket += std::vector<int>().at(socket);", "exception was thrown at"),
    "asleep": ("::pause();", "asleep"),
    "spinning": ("for (volatile bool on = true; on;) {}", "running"),
}


def with_fault(statement):
    """Lab 01, solved but for one line at the start of echo_until_closed(); and that line."""
    files = solved("01")
    source = HEADERS + files[ECHO].decode().replace("// SOLUTION task 2", statement)
    line = source[: source.index(statement)].count("\n") + 1
    return {**files, ECHO: source.encode()}, f"{ECHO}:{line}"


@pytest.mark.parametrize(
    "fault", ["null", *(pytest.param(name, marks=pytest.mark.deep) for name in list(FAULTS)[1:])]
)
def test_fault_is_placed_in_a_server_and_in_a_unit_test(workspace, fault):
    statement, says = FAULTS[fault]
    files, place = with_fault(statement)
    checks = ["echo_until_closed", "binary_data"]
    with workspace.changed(files):
        graded = workspace.check("01", only=checks)
    for check in checks:
        assert f"at {place}" in graded.says(check), graded.text
        assert says in graded.says(check), graded.text
    assert f"{place}, from {SERVER}:" in graded.says("binary_data")
    assert "lab-stack" not in graded.text


@pytest.mark.deep
def test_crash_is_placed_in_a_thread_a_child_and_a_sanitized_build(workspace):
    files, place = with_fault(FAULTS["null"][0])
    checks = ["thread_crowd", "process_crowd", "thread_sanitizers"]
    with workspace.changed(files):
        graded = workspace.check("01", only=checks)
    for check in checks:
        assert f"at {place}" in graded.says(check), graded.text


@pytest.mark.deep
def test_endless_recursion_is_placed(workspace):
    with workspace.changed(with_fault("socket += deeper(socket);")[0]):
        graded = workspace.check("01", only=["binary_data"])
    assert f"at {ECHO}:3" in graded.says("binary_data"), graded.text


def test_values_are_shown_past_a_nul(workspace):
    files, name = solved("02"), "labs/02_nonblocking/buffer.cc"
    files[name] = files[name].replace(b".append(bytes);", b".append(bytes).append(1, 0);")
    with workspace.changed(files):
        graded = workspace.check("02", only=["buffer"])
    assert 'found: "hello \\x00world\\x00" wanted: "hello world"' in graded.says("buffer"), (
        graded.text
    )


def test_bazels_log_has_the_same_text(workspace):
    with workspace.changed(with_fault(FAULTS["null"][0])[0]):
        graded = workspace.check("01", only=["short_writes", "echo_until_closed"])
        test = ["//labs/01_blocking:checks", "--test_filter=short_writes echo_until_closed"]
        assert workspace.lab("bazel", "test", *test).returncode == 3
    log = (workspace.root / "bazel-testlogs/labs/01_blocking/checks/test.log").read_text()
    assert f"(seed {graded.report['seed']})" in log
    message = graded.checks["echo_until_closed"]["message"]
    assert "Likely" in message and textwrap.indent(message, "  ") in log
    assert "✗ short_writes" in log and "./lab check 01 --all" in log
