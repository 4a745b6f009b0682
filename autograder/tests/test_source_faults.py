"""A file that the compiler would misread is named, if a program is really made of it."""

import pytest

from autograder.build.source_faults import fault_of, faults_by_role
from autograder.course.labs import find_lab
from autograder.course.sources import read_tree
from autograder.model.cpp_files import is_cpp

WIDE = "int aid;\n".encode("utf-16")


@pytest.mark.parametrize(
    ("content", "line", "says"),
    [
        (WIDE, 1, "saved as UTF-16"),
        ("int a;".encode("utf-32"), 1, "saved as UTF-32"),
        ("int a;".encode("utf-16-le"), 1, "NUL byte"),
        (b"int a;\r\nint b;\0", 2, "NUL byte"),
        ("int a;\n// 誠\nint b;".encode("gbk"), 2, "backslash"),
        ("int a;  // 成功 \r\nint b;".encode("big5"), 1, "backslash"),
        ("// 表\r// 表\rint b;".encode("shift_jis"), 2, "backslash"),
        ("int a = 1'000; char b = '\"'; // 表\n}".encode("shift_jis"), 1, "backslash"),
    ],
)
def test_fault_has_the_file_the_line_and_the_remedy(content, line, says):
    fault = fault_of("a.cc", content)
    assert fault.startswith(f"a.cc:{line}: ") and says in fault and "as UTF-8" in fault


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf// caf\xe9\r\nint a;",
        "// 表\nint a;".encode(),
        "// 表\\\nmore of the comment".encode(),
        "// 表.\nint a;".encode("shift_jis"),
        "// 表\n\nint a;".encode("shift_jis"),
        "// 表\n  // more\nint a;".encode("shift_jis"),
        "/* http://a 表\n more */ int a;".encode("shift_jis"),
        'auto a = R"x(" // 表\n)x";'.encode("shift_jis"),
        "int a; // 表".encode("shift_jis"),
    ],
)
def test_what_the_compiler_reads_as_meant_is_no_fault(content):
    assert fault_of("a.cc", content) == ""


@pytest.mark.integration
def test_only_the_files_of_each_program_count():
    lab = find_lab("03")
    wide = ["unused.h", "off.h", "my $aid #1.h", "../02_nonblocking/server.cc"]
    tree = {name: b"" if is_cpp(name) else text for name, text in read_tree(lab).items()}
    tree |= {f"labs/03_select/{name}".replace("03_select/../", ""): WIDE for name in wide}
    tree["labs/03_select/server.cc"] = b'#include "../03_select/between.h"\n'
    tree["labs/03_select/between.h"] = b'#if 0\n#include "off.h"\n#endif\n#include <my $aid #1.h>\n'
    faults = faults_by_role(lab, ["sanitized_server", "unit_test"], tree)
    assert faults["unit_test"] == []
    [fault] = faults["sanitized_server"]
    assert fault.startswith("labs/03_select/my $aid #1.h:1: ")

    tree["labs/02_nonblocking/added.cc"] = WIDE
    [fault] = faults_by_role(lab, ["unit_test"], tree)["unit_test"]
    assert fault.startswith("labs/02_nonblocking/added.cc:1: ")
