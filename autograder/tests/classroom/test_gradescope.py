"""The bundle's own scripts, run as Gradescope runs them."""

import json
import os
import shutil
import zipfile

import pytest

from autograder.tests.classroom import container
from autograder.tests.classroom.making import (
    SERVER,
    fragile,
    grade,
    own,
    right,
    starting_with,
    under,
    write_class,
    written,
)
from autograder.tests.classroom.networks import NO_NAMESPACES, needs_open_network, needs_own_network

pytestmark = pytest.mark.deep
needs_container = pytest.mark.skipif(
    not container.is_possible(), reason="needs root, and cgroups of version 1"
)


def build(workspace, out, *options):
    """Gives what it said."""
    done = workspace.lab("gradescope", "05", "--out", out, *options)
    assert done.returncode == 0, done.stderr
    return " ".join(done.stdout.split())


def run(workspace, folder, files, *options, timeout=None, before=()):
    """The results and the log, from the command that run_autograder ends with."""
    env = {key: value for key, value in os.environ.items() if key != "TIMEOUT_SECONDS"}
    env |= {} if timeout is None else {"TIMEOUT_SECONDS": timeout}
    paths = ["--submission", written(folder / "in", files), "--results", folder / "results.json"]
    done = workspace.lab("gradescope-run", "05", *options, *paths, env=env, before=before)
    assert done.returncode == 0, done.stderr
    return json.loads((folder / "results.json").read_text()), done.stdout


def assert_not_a_grade(results, saying):
    assert (results["score"], results["tests"]) == (0, [])
    assert results["output"].startswith("THIS IS NOT A GRADE.")
    assert [
        each for each in ("Student: ", "Staff: ", saying) if each not in results["output"]
    ] == []


@pytest.fixture
def bundle(workspace, hidden, tmp_path):
    said = build(workspace, tmp_path / "bundle.zip")
    assert "worth 110 points" in said and "hide the total" in said
    return tmp_path / "bundle.zip"


def test_it_has_what_the_lab_needs_and_replaces_nothing(workspace, bundle):
    names = zipfile.ZipFile(bundle).namelist()
    assert {"setup.sh", "run_autograder", "course/reference/05_epoll_lt/hidden/checks.py"} < {
        *names
    }
    assert not [name for name in names if "reference/06" in name or "wrong.toml" in name]
    assert "File exists" in workspace.lab("gradescope", "05", "--out", bundle).stderr


def test_it_says_what_it_was_built_for(workspace, tmp_path):
    usual = build(workspace, tmp_path / "usual.zip")
    assert "timeout of 10 min" in usual and "again with --allow-network" in usual
    assert "hide the total" not in usual
    other = build(workspace, tmp_path / "other.zip", "--timeout", "40", "--allow-network")
    assert "timeout of 40 min" in other and "students' code can reach it" in other


@pytest.mark.parametrize("minutes", ["0", "41", "1.5", "ten"])
def test_a_timeout_that_gradescope_cannot_have(workspace, tmp_path, minutes):
    done = workspace.lab("gradescope", "05", "--out", tmp_path / "a.zip", "--timeout", minutes)
    assert done.returncode == 2 and "from 1 to 40" in done.stderr
    assert not (tmp_path / "a.zip").exists()


@pytest.mark.parametrize(
    ("given", "seconds"),
    [(None, 1200), ("2400", 2400), ("300", 300), ("", 1200), ("0", 1200), ("10m", 1200)],
)
def test_gradescopes_own_timeout_comes_before_the_bundles(workspace, tmp_path, given, seconds):
    _, log = run(workspace, tmp_path, {"essay.pdf": b""}, "--timeout=20", timeout=given)
    assert f"The timeout is {seconds} s" in log


def test_running_out_of_time_is_not_a_grade(short, tmp_path):
    endless = starting_with("for (volatile int x = 0;; x = 1) {}")
    results, _ = run(short, tmp_path, endless, timeout="2")
    assert_not_a_grade(results, "timeout of 2 s")


def test_two_copies_are_named(workspace, tmp_path):
    results, _ = run(workspace, tmp_path, under("one", own(right())) | under("two", own(fragile())))
    assert results["score"] == 0 and "NOT A GRADE" not in results["output"]
    assert all(each in results["output"] for each in ("one/labs", "two/labs", "./lab submit 05"))


@needs_own_network
def test_it_shuts_out_the_network_if_it_can(short, tmp_path, listener):
    results, log = run(short, tmp_path, listener.caller(), before=NO_NAMESPACES)
    assert (results["score"], listener.was_called) == (30, False), log


@pytest.mark.rotated
@needs_container
@needs_open_network
def test_an_open_network_needs_a_bundle_that_allows_it(short, tmp_path, listener, request):
    build(short, tmp_path / "usual.zip")
    box = container.Container(tmp_path / "root", (tmp_path / "usual.zip").read_bytes())
    request.addfinalizer(lambda: shutil.rmtree(box.root))
    box.set_up()
    results, _ = box.grade(listener.caller(), network=True)
    assert_not_a_grade(results, "./lab gradescope 05 --allow-network")
    assert not listener.was_called

    build(short, tmp_path / "open.zip", "--allow-network", "--timeout", "20")
    box.upload((tmp_path / "open.zip").read_bytes())
    box.set_up()
    results, log = box.grade(listener.caller(), network=True)
    assert (results["score"], listener.was_called) == (30, True), log
    assert "It can reach the network" in log and "The timeout is 1200 s" in log


@pytest.mark.rotated
@needs_container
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
    assert_not_a_grade(results, "could not judge")
    assert "the reference does not compile" in log and "compile" not in results["output"]

    (box.root / "autograder/source/course/tools/launch.py").unlink()
    results, _ = box.grade(right(), status=2)
    assert_not_a_grade(results, "stopped before it had finished")
