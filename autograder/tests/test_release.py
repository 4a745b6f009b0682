"""The student edition has no solution in it, and works on its own."""

import io
import re
import tarfile
import zipfile
from pathlib import Path

import pytest

from autograder.authoring.pages import fitted
from autograder.authoring.release import pack
from autograder.course.labs import all_labs, find_lab, with_earlier
from autograder.paths import ROOT
from autograder.tests.workspace import Workspace, edition, solved, telling_lines, unpacked

ECHO = "labs/01_blocking/echo.cc"


def expect_no_broken_link(top):
    for page in top.rglob("*.md"):
        prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
        for link in re.findall(r"\]\((?!http)([^)#]+)", prose):
            assert (page.parent / link).exists(), (page, link)


def test_a_link_to_a_missing_page_goes_and_a_lambda_stays():
    code = "```cpp\nauto f = [&a, b](int c) {};\n```\nand `[a](int\nb) {}` "
    text = f"{code}[`here`](here.md) [`gone`](gone.md#top)"
    assert fitted(Path("a.md"), text, [], [Path("here.md")]) == f"{code}[`here`](here.md) `gone`"


def test_nothing_leaks_from_a_clone_that_has_been_worked_in(workspace, tmp_path):
    strays = [workspace.root / "labs/05_epoll_lt" / name for name in ("mine.cc", "server.cc~")]
    for stray in strays:
        stray.write_text("my own secret")
    try:
        with workspace.changed(solved(*(lab.number for lab in all_labs()))):
            top = unpacked(workspace, tmp_path, "--no-compiled")
    finally:
        for stray in strays:
            stray.unlink()
    files = [path for path in top.rglob("*") if path.is_file()]
    everything = "\n".join(path.read_text() for path in files)
    assert "my own secret" not in everything and "// SOLUTION" not in everything
    assert "[[wrong]]" not in everything
    telling = [line for lab in all_labs() for line in telling_lines(lab)]
    assert len(telling) > 100
    assert [line for line in telling if line in everything] == []
    parts = {part for path in files for part in path.relative_to(top).parts}
    assert not parts & {"reference", "solutions", "servers", "authoring", "benchmarks", ".git"}
    assert not parts & {"classroom", "examples", "hidden"}


def test_it_installs_and_imports_nothing_that_only_staff_need(workspace, tmp_path):
    top = unpacked(workspace, tmp_path, "--no-compiled")
    assert not (top / "tools/staff.yml").exists()
    sources = "\n".join(path.read_text() for path in top.rglob("*.py"))
    imported = set(re.findall(r"^ *(?:import|from) (\w+)", sources, re.MULTILINE))
    assert "pydantic" in imported
    assert not imported & {"babel", "bs4", "defusedxml", "openpyxl", "xdist", "yaml"}


def test_it_has_all_of_the_labs_and_no_broken_link(workspace, tmp_path):
    top = unpacked(workspace, tmp_path, "--no-compiled")
    for path in (workspace.root / "labs").rglob("*"):
        if path.is_file():
            assert (top / path.relative_to(workspace.root)).read_bytes() == path.read_bytes()
    expect_no_broken_link(top)


@pytest.mark.deep
def test_chosen_labs_come_with_those_that_they_need(workspace, tmp_path):
    top = unpacked(workspace, tmp_path, "04", "--no-compiled")
    assert sorted(path.name[:2] for path in top.glob("labs/0*")) == ["02", "03", "04"]
    assert "./lab check 02" in (top / "README.md").read_text()
    assert "Next: read labs/02_nonblocking/README.md" in Workspace(top).lab().stdout
    expect_no_broken_link(top)


@pytest.mark.parametrize("lab", all_labs(), ids=lambda lab: lab.name)
def test_edition_of_one_lab_never_says_to_run_a_lab_that_it_lacks(lab):
    labs = with_earlier(lab)
    with tarfile.open(fileobj=io.BytesIO(pack(labs, {})[1])) as archive:
        pages = [each for each in archive if each.name.endswith((".md", "hints.toml"))]
        texts = {each.name: archive.extractfile(each).read().decode() for each in pages}
    commands = r"(?:\./lab [a-z]+\s+|(?://|pytest |=)labs/)(\d\d)(?!\d)"
    for name, text in texts.items():
        assert set(re.findall(commands, text)) <= {each.number for each in labs}, name


def test_changed_points_reach_the_handout(workspace, tmp_path):
    name = "labs/01_blocking/lab.toml"
    manifest = re.sub(rb"points = \d+", b"points = 77", (ROOT / name).read_bytes(), count=1)
    with workspace.changed({name: manifest}):
        top = unpacked(workspace, tmp_path, "01")
    assert "| `send_all` | 1 | 77 |" in (top / find_lab("01").handout).read_text()


def test_unpacked_elsewhere_it_checks_a_lab_and_packs_it(workspace, tmp_path):
    with edition(workspace, tmp_path, "01") as student:
        assert "Next: write task 1" in student.check("01", only=["send_all"]).text
        with student.changed(solved("01")):
            assert student.check("01", only=["send_all", "binary_data"]).status == 0
            assert student.lab("submit", "01", "--out", "01.zip").returncode == 0
        assert "has no reference/" in student.lab("check", "01", "--reference").stderr
        assert "invalid choice" in student.lab("selftest").stderr
    with zipfile.ZipFile(student.root / "01.zip") as archive:
        assert archive.read(ECHO) == solved("01")[ECHO]


@pytest.mark.parametrize(("name", "says"), [("a.tar.gz", "File exists"), ("a.zip", "must end in")])
def test_no_file_is_written_over(workspace, tmp_path, name, says):
    (tmp_path / name).write_text("last term's")
    done = workspace.lab("release", "--out", tmp_path / name)
    assert done.returncode == 2 and says in done.stderr
    assert (tmp_path / name).read_text() == "last term's"
