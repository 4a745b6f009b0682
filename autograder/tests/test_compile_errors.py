"""A compile error shows the student's own line first, with advice for the common ones."""

import subprocess

import pytest

from autograder.build.messages import tidy
from autograder.course.labs import find_lab
from autograder.model.compile_advice import advice
from autograder.model.compile_errors import first_error
from autograder.paths import ROOT, TOOLS
from autograder.report.wording import Wording
from autograder.system.process import compiler_environment

pytestmark = pytest.mark.integration

FILE = "labs/02_nonblocking/server.cc"
OWNER, MUTABLE = "copies_a_descriptor", "lambda_needs_mutable"
# The headers that it needs, a faulty statement, and the advice for it.
FAULTS = [
    ("", "Fd other = fd;", OWNER),
    ("vector", "std::vector<Fd> all; all.push_back(fd);", OWNER),
    ("vector", "std::vector<Connection> a; auto b = a;", OWNER),
    ("vector", "std::vector<Connection> all; all.emplace_back(fd);", OWNER),
    ("map", "std::map<int, Fd> all; all.insert({1, fd});", OWNER),
    ("thread", "std::thread([](Fd) {}, fd).detach();", OWNER),
    ("", "auto later = [fd] {};", OWNER),
    ("", "auto later = [fd = std::move(fd)] { Fd mine = std::move(fd); };", MUTABLE),
    ("", "int n = 0; auto later = [n] { ++n; };", MUTABLE),
    ("string", "std::string s; auto later = [s] { s.clear(); };", MUTABLE),
    ("functional", "std::move_only_function<void()> f; [f = std::move(f)] { f(); }();", MUTABLE),
    ("functional", "std::move_only_function<void()> f; auto g = f;", "copies_a_callback"),
    (
        "functional",
        "std::function<void()> f = [fd = std::move(fd)] {};",
        "function_must_be_copyable",
    ),
    ("unistd.h", "::close(fd);", "fd_is_not_an_int"),
    ("map", "std::map<int, Connection> all; all[1];", "map_needs_a_default"),
    ("", "::epoll_create1(0);", "missing_include"),
    ("", "const int n = 0; n = 1;", None),
    ("algorithm", "Fd a[2]; std::sort(a, a + 2);", None),
]


def compiler_output(folder, text, *options):
    (folder / FILE).parent.mkdir(parents=True)
    (folder / FILE).write_text(text)
    includes = [f"-I{ROOT}", f"-I{ROOT}/labs/02_nonblocking/.starter"]
    done = subprocess.run(
        [TOOLS / "g++", "-std=c++23", *includes, *options, FILE],
        cwd=folder,
        env=compiler_environment(str(folder)),
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 1
    return tidy(done.stderr)


@pytest.mark.parametrize(("header", "statement", "cause"), FAULTS)
def test_own_line_is_first_and_the_advice_fits(tmp_path, header, statement, cause):
    text = f"""#include <{header or "utility"}>
#include "connection.h"
using namespace course;
void serve(Fd fd) {{
{statement}
}}
"""
    output = compiler_output(tmp_path, text, "-fsyntax-only")
    found = advice(first_error(output))
    assert (found and found.id) == cause, output
    shown = Wording(find_lab("02")).unbuilt(output, brief=True)
    assert shown[0] == f"  {FILE}:5" and statement in shown[1], output
    assert len(shown) <= 16 and shown[-1].endswith("./lab check 02 --all")


def test_function_that_is_never_defined(tmp_path):
    output = compiler_output(tmp_path, "int helper();\nint main() { return helper(); }\n", "-g")
    error = first_error(output)
    assert (error.place, advice(error).id) == (f"{FILE}:2", "never_defined"), output


def test_message_that_is_not_the_compilers_is_shown_whole():
    assert Wording(find_lab("02")).unbuilt("a.h is missing.", brief=True) == ["  a.h is missing."]
