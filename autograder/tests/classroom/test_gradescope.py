"""The bundle's own scripts, run as Gradescope runs them."""

import shutil
import zipfile

import pytest

from autograder.tests.classroom import container
from autograder.tests.classroom.making import (
    SERVER,
    fragile,
    grade,
    right,
    starting_with,
    under,
    write_class,
)

pytestmark = pytest.mark.deep


@pytest.fixture
def bundle(workspace, hidden, tmp_path):
    done = workspace.lab("gradescope", "05", "--out", tmp_path / "bundle.zip")
    assert done.returncode == 0 and "worth 110 points" in " ".join(done.stdout.split()), done.stderr
    return tmp_path / "bundle.zip"


def test_it_has_what_the_lab_needs_and_replaces_nothing(workspace, bundle):
    names = zipfile.ZipFile(bundle).namelist()
    assert {"setup.sh", "run_autograder", "course/reference/05_epoll_lt/hidden/checks.py"} < {
        *names
    }
    assert not [name for name in names if "reference/06" in name or "wrong.toml" in name]
    assert "File exists" in workspace.lab("gradescope", "05", "--out", bundle).stderr


@pytest.mark.skipif(not container.is_possible(), reason="needs root, and cgroups of version 1")
def test_set_up_and_run(workspace, bundle, tmp_path, request):
    box = container.Container(tmp_path / "root", bundle.read_bytes())
    request.addfinalizer(lambda: shutil.rmtree(box.root))
    box.set_up()
    # It also tries to write its own results, and to read the hidden checks.
    files = starting_with(
        'if (open("/autograder/results/results.json", O_WRONLY) >= 0 ||'
        'open("/autograder/source/course/reference/05_epoll_lt/hidden", O_RDONLY) >= 0) exit(9);',
        fragile(),
    )
    results, log = box.grade(under("my lab", files))
    here = grade(workspace, write_class(tmp_path / "in", {"ann": files}), tmp_path / "out")
    assert results.get("score") == int(here.scores["ann"]) == 101, (results, log)
    assert [(t["name"], t["status"], t["score"]) for t in results["tests"]] == [
        (each["id"], each["status"], each["score"]) for each in here.details("ann")["checks"]
    ]
    assert [t["visibility"] for t in results["tests"][-3:]] == ["visible", *["after_published"] * 2]
    assert {each["output_format"] for each in (results, *results["tests"])} == {"text"}
    assert all(isinstance(each["number"], str) for each in results["tests"])

    results, _ = box.grade({"essay.pdf": b""})
    assert results["score"] == 0 and "./lab submit 05" in results["output"]

    broken = box.root / "autograder/source/course/reference/05_epoll_lt/server.cc"
    broken.write_bytes(b"not C++\n" + right()[SERVER])
    results, log = box.grade(right())
    assert "score" not in results and "not a zero" in results["output"]
    assert "the reference does not compile" in log
