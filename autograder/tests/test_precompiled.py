"""labs/common/building/compile.sh saves time, and changes nothing about what compiles."""

import re
import subprocess
from dataclasses import replace

import pytest

from autograder.build import objects, recipe
from autograder.classroom.sandbox import stage
from autograder.course.labs import find_lab
from autograder.course.sources import COMMON, COMPILER_SCRIPT, read_tree
from autograder.system.process import compiler_environment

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


def test_a_sandboxs_copy_of_the_tools_gets_the_headers_that_were_made_since(tmp_path, monkeypatch):
    tools, copy, name = tmp_path / "tools", tmp_path / "copy", "libexec/precompiled/0123"
    (tools / name).mkdir(parents=True)
    (copy / "libexec").mkdir(parents=True)
    for file in ("precompiled.h.gch", "lock"):
        (tools / name / file).write_text(file)
    monkeypatch.setattr(stage, "ENVIRONMENT", tools)
    stage.Stage(copy, tmp_path).add_precompiled_headers()
    assert [each.read_text() for each in (copy / name).iterdir()] == ["precompiled.h.gch"]


def test_gcc_loads_the_header_that_was_precompiled(tmp_path):
    """With -H, GCC marks a precompiled header that it has used with `!`."""
    lab = find_lab("01")
    tree = read_tree(lab) | {TEST: b"int main() {}"}
    unit = replace(recipe.program(lab, "server", tree).units[-1], source=TEST)
    objects.lay_out(tree, [unit.command], tmp_path)
    folder = tmp_path / "kept"  # in place of the tools' own, for which other tests may compete
    script = tmp_path / COMPILER_SCRIPT
    script.write_text(re.sub(r"folder=.*", f"folder='{folder}'", script.read_text()))
    env = compiler_environment(str(tmp_path))
    done = subprocess.run(
        [*unit.command, "-H"], cwd=tmp_path, env=env, capture_output=True, text=True, check=True
    )
    assert f"! {folder}/precompiled.h.gch" in done.stderr
