"""labs/common/building/compile.sh saves time, and changes nothing about what compiles."""

import subprocess
from dataclasses import replace

import pytest

from autograder.build import objects, recipe
from autograder.course.labs import find_lab
from autograder.course.sources import COMMON, read_tree

pytestmark = pytest.mark.integration

OWN, TEST = "labs/01_blocking/server.cc", "labs/01_blocking/tests/mine.cc"
BOTH = "#include <chrono>\n#include <functional>\n"
HAS_THE_HEADER = "#ifndef _GLIBCXX_CHRONO\n#error no header\n#endif\n"


def run(source, path=OWN):
    """Compiles it as the file at that path would be, in place of lab 01's server."""
    lab = find_lab("01")
    tree = {name: text for name, text in read_tree(lab).items() if name.startswith(COMMON)}
    tree[path] = source.encode()
    program = recipe.program(lab, "server", tree)
    *libraries, server = program.units
    program = replace(program, units=(*libraries, replace(server, source=path)))
    return subprocess.check_output([objects.linked(program, tree)], text=True, timeout=60)


def test_a_test_gets_the_header_and_so_does_a_file_that_includes_the_same():
    assert run(HAS_THE_HEADER + "int main() {}", TEST) == ""
    assert (
        run(
            "#ifdef _GLIBCXX_CHRONO\n#define EARLY\n#endif\n"
            + BOTH
            + "#ifdef EARLY\nint main() {}\n#endif"
        )
        == ""
    )


@pytest.mark.parametrize(
    ("includes", "use"),
    [
        ("", "std::vector<int>"),
        ("#include <memory>\n", "std::function<void()>"),
        ("#include <functional>\n", "std::chrono::seconds"),
        (BOTH, "std::deque<int>"),
    ],
)
def test_a_missing_include_is_still_an_error(includes, use):
    with pytest.raises(objects.CompileError, match=r"server\.cc:\d+:\d+: error") as error:
        run(f"{includes}{use} missing;\nint main() {{}}\n")
    assert "precompiled" not in str(error.value) and "fatal-errors" not in str(error.value)


def test_code_that_the_header_would_break_still_compiles():
    source = "namespace std {}\nusing namespace std;\nint function = 0;\nint copy = function;\n"
    assert run(source + BOTH + "int main() { return ::copy; }") == ""


def test_std_format_still_works():
    source = r"""
        #include <format>
        #include <iostream>
        #include <print>
        int main() {
          std::println("{:>4} {:.1f} {}", 7, 2.25, std::format(L"{}", 123).size());
          std::cout << std::chrono::milliseconds(5);
        }
    """
    assert run(BOTH + source) == "   7 2.2 3\n5ms"
