"""compile_commands.json, as `./lab` writes it in a course whose path has a space in it."""

import json
import os
import shutil
import subprocess

import pytest

from autograder.tests.denying import denying
from autograder.tests.workspace import Workspace

A_UNIT_TEST = "labs/03_select/tests/select_set_test.cc"


@pytest.fixture
def course(workspace, tmp_path):
    """A copy for this test alone. It is never built."""
    root = tmp_path / "my course"
    ignore = shutil.ignore_patterns("bazel-*", "compile_commands.json")
    shutil.copytree(workspace.root, root, symlinks=True, ignore=ignore)
    yield root
    if (root / ".bazelrc").read_bytes() != (workspace.root / ".bazelrc").read_bytes():
        Workspace(root).lab("bazel", "shutdown")


def entries(root):
    done = Workspace(root).lab()
    assert done.returncode == 0, done.stderr
    return {each["file"]: each for each in json.loads((root / "compile_commands.json").read_text())}


def included(entry):
    return {word[2:] for word in entry["arguments"] if word.startswith("-I")}


def test_every_file_sees_the_labs_that_it_uses_in_its_own_tree(course):
    found = entries(course)
    files = [*course.rglob("*.cc"), *course.rglob("*.h")]
    names = {str(file.relative_to(course)) for file in files}
    assert set(found) == {name for name in names if name.startswith(("labs/", "reference/"))}
    assert included(found[A_UNIT_TEST]) == {"labs/03_select", "labs/02_nonblocking"}
    for tree in ("labs", "reference"):
        folders = included(found[f"{tree}/12_stampede/cache.h"])
        assert f"{tree}/09_timers" in folders  # by way of lab 10
        assert f"{tree}/11_thread_pool" not in folders
        assert {folder.split("/")[0] for folder in folders} == {tree}


def test_compiler_accepts_the_entries_with_no_reference(course):
    shutil.rmtree(course / "reference")
    found = entries(course)
    for name in (A_UNIT_TEST, "labs/common/runtime/virtual_poller.h"):
        command = [*found[name]["arguments"], "-fsyntax-only"]
        subprocess.run(command, cwd=found[name]["directory"], check=True)


@pytest.mark.deep
def test_it_follows_bazelrc_and_is_otherwise_left_alone(course):
    path = course / "compile_commands.json"
    entries(course)
    os.utime(path, (0, 0))
    before = entries(course)[A_UNIT_TEST]["arguments"]
    assert path.stat().st_mtime == 0
    with (course / ".bazelrc").open("a") as options:
        options.write("build --copt=-DYES  # --copt=-DNO\nbuild:asan --copt=-DNO\n")
    with path.open() as reader:
        assert set(entries(course)[A_UNIT_TEST]["arguments"]) - set(before) == {"-DYES"}
        assert "-DYES" not in reader.read()  # It was replaced, and not written over.


def test_folder_that_cannot_be_changed_fails_nothing_and_keeps_no_draft(course):
    # Permissions would not stop root.
    done = Workspace(course).lab(before=denying("rename", error="EROFS"))
    assert (done.returncode, done.stderr) == (0, "")
    assert not list(course.glob("compile_commands*"))


@pytest.mark.rotated
@pytest.mark.parametrize(
    "name",
    [
        "labs/06_epoll_et/server.cc",
        "labs/10_event_loop/promise.h",
        A_UNIT_TEST,
        "labs/12_stampede/given/server.cc",
        "labs/common/testing/loop_case.h",
        "reference/12_stampede/cache.cc",
    ],
)
def test_clangd_finds_no_error(course, name):
    from reference.node_order.node import find_node  # Only maintainers have it, and clangd.

    entries(course)
    # Otherwise it also tries every refactoring at every token, and counts those that do not apply.
    command = [find_node().with_name("clangd"), f"--check={name}", "--check-locations=false"]
    done = subprocess.run(command, cwd=course, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert "Compile command from CDB" in done.stderr
    assert f"-internal-isystem {os.environ['LAB_ENV']}/bin/../lib/gcc/" in done.stderr
