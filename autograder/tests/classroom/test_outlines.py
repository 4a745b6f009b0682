"""Which edits to a file of the course leave its code as it was."""

import subprocess

import pytest

from autograder.classroom.marking.cpp_outline import of_cpp
from autograder.classroom.marking.outline import Phrase, of_python, of_toml
from autograder.course.editions import matching
from autograder.paths import ROOT, TOOLS


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("int a;\n", "// It's new, and has a \" in it.\n\nint a;  // So is this.\n\n"),
        ("int a;\n", "/* Two\n   lines. */\nint /* a name */ a;"),
        ("int a; // één\nint b;\n", "\ufeffint a;\r\nint b;\r\n"),
        ("int a = 1'000; // x\n", "int a = 1'000; // y\n"),
        ("char q = '\"'; // x\n", "char q = '\"'; // y\n"),
        ('auto s = R"x(")")x"; // x\n', 'auto s = R"x(")")x"; // y\n'),
        ("#define A 1 \\\n  + 2\nint a;\n", "#define A 1 \\\n  + 2  // sum\n\nint a;\n"),
    ],
)
def test_cpp_that_is_the_same(old, new):
    assert of_cpp(old.encode()).code == of_cpp(new.encode()).code


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"int a = 1;", b"int a = 2;"),
        (b"int a;", b"// int a;"),
        (b"ab", b"a/**/b"),
        (b"#define F(x)", b"#define F/**/(x)"),
        (b'f("http://a");', b'f("http://b");'),
        (b'f("/* a */");', b'f("/* b */");'),
        (b'f("a b");', b'f("a  b");'),
        (b'R"(\n// a\n)"', b'R"(\n// b\n)"'),
        (b'R"(a\nb)"', b'R"(a\n\nb)"'),
        (b'R"(a\nb)"', b'R"(a \nb)"'),
        (b"// a\nint a;", b"// a \\\nint a;"),
        (b"// a\nint a;", b"// a \\ \nint a;"),
        (b"// a\nint a;", b"// \x95\\\nint a;"),
        (b"// a\nint a;", b"// a\0\nint a;"),
        (b"// a\n", b"// a\rint a;\n"),
        (b"/* a */ int a;", b"/* a *\\\n/ int b; /* */ int a;"),
        (b"int a;\n", b"int a;\n/* never closed"),
        (b"#define A \\\nint a;", b"#define A \\\n\nint a;"),
        (b"#define A \\\nint a;", b"#define A \\\n// b\nint a;"),
        (b"#define A \\\nint a;", b"#define A \\  // b\nint a;"),
        (b"#define A \\\nint a;", b"#define A \\/* b */\nint a;"),
        (b"#define A\nint a;", b"#define A /*\n*/int a;"),
        (b"#include <a//b.h>", b"#include <a//c.h>"),
        (b"f();\ncase 2:", b"f();  // Falls through.\ncase 2:"),
        (b"int a;", b'int a;  // TEST_SUITE("b")'),
        (b'likely("id", "a");', b'likely("id", "b");'),  # It is not in a test.
    ],
)
def test_cpp_that_may_differ(old, new):
    assert of_cpp(old).code != of_cpp(new).code


def test_each_line_of_code_keeps_its_number():
    outline = of_cpp(b'// a\nint a;\n\n/* b\n */\nauto s = R"(\n\n)";\nint b;\n')
    assert [each.number for each in outline.lines] == [2, 6, 7, 8, 9]


def test_a_unit_tests_likely_cause_is_a_phrase():
    old = of_cpp(b'  likely("id", "One.");\n  f();\n', is_test=True)
    new = of_cpp(b'  likely("id",\n         "One, "\n         "two.");\n  f();\n', is_test=True)
    assert old.code == new.code and [each.number for each in new.lines] == [1, 4]
    assert (old.phrases, new.phrases) == ([Phrase("id", "One.")], [Phrase("id", "One, two.")])
    assert of_cpp(b'  likely("other", "One.");\n  f();\n', is_test=True).code != old.code


SCENARIO = '''
@scenario("behaviour")
def one(rig):
    """Serves one."""
    rig.step("sent.", Cause("lost", "It is lost."))
    rig.connect().send("# a")
'''


@pytest.mark.parametrize(
    ("old", "new", "is_same"),
    [
        ("Serves one.", "Serves a client.\n\n    At length.", True),
        ("    rig.connect", "\n    # Why.\n    rig.connect", True),
        ("sent.", "sent a byte.", True),
        ("It is lost.", "It has gone.", True),
        ("It is lost.", "", False),
        ('"lost"', '"gone"', False),
        ("# a", "# b", False),
        ("    rig.connect", "    # rig.connect", False),
        ("    rig.connect", "rig.connect", False),
        ("(rig):", "(rig:", False),
    ],
)
def test_python(old, new, is_same):
    codes = {of_python(each.encode()).code for each in (SCENARIO, SCENARIO.replace(old, new))}
    assert (len(codes) == 1) == is_same


def test_a_docstring_that_is_read_is_code():
    reading = f"{SCENARIO}\nDATA = one.__doc__\n".encode()
    assert of_python(reading).code != of_python(reading.replace(b"Serves", b"Has")).code


def test_toml():
    assert of_toml(b"a = 1") == of_toml(b"# Why.\r\na  =  1\r\n") != of_toml(b"a = true")
    assert of_toml(b'project = "a"') != of_toml(b'project = "b"')


@pytest.mark.deep
def test_the_compiler_agrees_on_what_is_a_comment():
    """Each file has the same code as what is left of it once GCC has taken its comments out."""
    paths = list(matching(ROOT, ["labs/05*/**/*.cc", "labs/common/**/*.h", "reference/1[03]*/*.h"]))
    compared = 0
    for path in (each for each in paths if b"\\\n" not in each.read_bytes()):
        text = path.read_bytes().replace(b"#", b"@")  # GCC would act on some directives.
        command = [TOOLS / "gcc", "-xc++", "-std=c++23", "-fpreprocessed", "-E", "-P", "-"]
        bare = subprocess.run(command, input=text, capture_output=True, check=True).stdout
        assert of_cpp(bare).code == of_cpp(text).code, path
        compared += 1
    assert compared > 30
