"""`check`, `submit` and `grade` come to the same verdict on one folder."""

from autograder.classroom.intake import locating
from autograder.course import handing_in
from autograder.tests.classroom.making import LAB, SERVER, grade, right

ADDED = {
    f"{LAB}/wide.h": "int wide();\n".encode("utf-16"),
    f"{LAB}/my aid.cc": b"inline int aid() { return 1; }\n",
}
# What is put at the top of the server, and what is then said of it.
FOLDERS = {
    "unused": (b"", ""),
    "used": (b'#include "wide.h"\n', f"{LAB}/wide.h:1: error: wide.h was saved as UTF-16"),
    "gbk": ("\n// 誠\nint lost;\n".encode("gbk"), f"{SERVER}:2: error: this file is not UTF-8"),
    "source": (b'#include "my aid.cc"\n', "cc: No such file"),
    "undeclared": (b'#include "labs/common/http/url.h"\n', "url.h: No such file"),
}


def test_the_same_folders(short, tmp_path):
    submissions = tmp_path / "in"
    submissions.mkdir()
    try:
        for name, content in ADDED.items():
            (short.root / name).write_bytes(content)
        for name, (top, says) in FOLDERS.items():
            with short.changed(right() | {SERVER: top + right()[SERVER]}):
                checked = short.check("05", only=["binary_data"])
                packed = short.lab("submit", "05", "--out", submissions / f"{name}.zip")
            assert checked.status == bool(says), checked.text
            assert says in checked.says("binary_data")
            # It does not compile anything, so an ordinary error is not its to find.
            named = says if ": error: " in says else ""
            assert packed.returncode == bool(named) and named in packed.stderr
    finally:
        for name in ADDED:
            (short.root / name).unlink()
    grades = grade(short, submissions, tmp_path / "out")
    assert grades.scores == dict.fromkeys(FOLDERS, "0") | {"unused": "30"}
    for name, (_, says) in FOLDERS.items():
        assert says in grades.feedback(name)


def test_the_same_limits():
    for name in ("SOURCE_BYTES", "MAX_SOURCES"):
        assert getattr(handing_in, name) == getattr(locating, name)
