"""Small editions, made as `./lab release` makes real ones, and folders to update."""

import io
import os
import tarfile
from datetime import UTC, datetime

from autograder.authoring import release
from autograder.course.edition_record import RECORD, Edition, Stamp
from autograder.course.given import text_digest
from autograder.paths import ROOT
from autograder.student.updating.command import update

HEADER, SOURCE = "labs/01_a/a.h", "labs/01_a/a.cc"
HANDOUT, TEST = "labs/01_a/README.md", "labs/01_a/tests/a_test.cc"
FIRST = {
    "lab": (ROOT / "lab").read_bytes(),
    ".gitignore": (ROOT / ".gitignore").read_bytes(),
    ".gitattributes": (ROOT / ".gitattributes").read_bytes(),
    "tools/launch.py": b"# first\n",
    "tools/bazel": b"#!/bin/sh\n",
    "tools/setup.sh": b"echo set up; exit 0\n",
    "autograder/old/gone.py": b"# gone\n",
    "labs/01_a/lab.toml": b"# a\n",
    "labs/01_a/.compiled/x.a": b"\0first",
    HANDOUT: b"# A\n",
    TEST: b"// first\n",
    HEADER: b"// A.\nclass A {\n public:\n  void f();\n\n private:\n  int n_;\n};\n",
    SOURCE: b'#include "a.h"\n\n// F.\nvoid A::f() {\n  todo(1);\n}\n',
    "labs/02_b/lab.toml": b"# b\n",
    "labs/02_b/b.cc": b"todo(1);\n",
}
SECOND = {name: content for name, content in FIRST.items() if "gone" not in name} | {
    "tools/launch.py": b"# second\n",
    "labs/01_a/.compiled/x.a": b"\0second",
    HANDOUT: b"# A, corrected\n",
    TEST: b"// second\n",
    HEADER: FIRST[HEADER].replace(b"f();\n", b"f();\n  int size() const { return n_; }\n"),
    "labs/02_b/b.cc": b"// B.\ntodo(1);\n",
    "labs/03_c/lab.toml": b"# c\n",
    "labs/03_c/c.cc": b"todo(1);\n",
}
WORK = {
    HEADER: FIRST[HEADER].replace(b"n_;\n", b"n_;\n  int mine_;\n"),
    SOURCE: FIRST[SOURCE].replace(b"todo(1);", b"++mine_;"),
    HANDOUT: b"# A\nMy prediction.\n",
    "labs/01_a/aid.h": b"// mine\n",
    "answers.txt": b"42\n",
    ".lab/scores/01_a": b"85/100",
}
MERGED = SECOND[HEADER].replace(b"  int n_;\n", b"  int n_;\n  int mine_;\n")


def archive(folder, day, files, version="2.0.0"):
    """Its name is dayN."""
    name, when = f"day{day}", datetime(2026, 9, day, tzinfo=UTC)
    starters = [e for e in files if e.count("/") == 2 and e.endswith((".h", ".cc", "answers.md"))]
    files = files | {"/.starter/".join(each.rsplit("/", 1)): files[each] for each in starters}
    labs = [each.split("/")[1] for each in files if each.endswith("lab.toml")]
    edition = Edition(
        name=name,
        released=when,
        version=version,
        labs=dict.fromkeys(labs, Stamp(name, when, name)),
        files={path: text_digest(content) for path, content in sorted(files.items())},
        links={"tools/bin/bazel": "../bazel"},
    )
    path = folder / f"{name} é.tar.gz"
    path.write_bytes(release._archive(edition, {RECORD: edition.as_json()} | files))
    return path


def unpack(path, folder):
    with tarfile.open(fileobj=io.BytesIO(path.read_bytes())) as packed:
        packed.extractall(folder, filter="data")
        return folder / packed.getnames()[0].partition("/")[0]


def edit(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).unlink(missing_ok=True)
        if content is not None:
            (root / name).write_bytes(content)
    return root


def tree(root, *, state=False):
    """Every file and link, less git's; and less .lab/, unless `state`."""
    found = {}
    for path in root.rglob("*"):
        name = str(path.relative_to(root))
        if not name.startswith((".git/", ".lab/update.lock" if state else ".lab/")):
            if path.is_symlink():
                found[name] = os.fsencode(path.readlink())
            elif path.is_file():
                found[name] = path.read_bytes()
    return found


class Student:
    """Has unpacked the first edition."""

    def __init__(self, folder, capsys):
        self.folder, self._capsys = folder, capsys
        self.root = unpack(archive(folder, 1, FIRST), folder / "我的 课程")

    def update(self, source=SECOND, day=2, **options):
        if isinstance(source, dict):
            source = archive(self.folder, day, source, **options)
        assert update(source, self.root) == 0
        return " ".join(self._capsys.readouterr().out.split())

    def __getitem__(self, name):
        return (self.root / name).read_bytes()

    def kept(self, day=2):
        return tree(self.root / f".lab/updates/day{day}/yours")
