"""A lab's checks are pytest's tests, and Bazel's test cases."""

from xml.etree import ElementTree

from autograder.course.labs import find_lab
from autograder.model.version import version
from autograder.tests.workspace import solved


def cases(path):
    """What each test case of a JUnit file failed with."""
    found = ElementTree.parse(path).iter("testcase")
    return {each.get("name"): each.findtext("failure") for each in found}


def test_pytest_collects_a_labs_checks(workspace):
    done = workspace.lab("shell", "-c", "cd labs/05_epoll_lt && pytest --collect-only -q .")
    names = [line.partition("::")[2] for line in done.stdout.splitlines() if "::" in line]
    assert names == [check.id for check in find_lab("05").checks]


def test_pytest_selects_stops_and_reports(workspace, tmp_path):
    command = f"pytest labs/01_blocking -x -k 'send_all or binary_data' --junitxml={tmp_path}/x"
    assert workspace.lab("shell", "-c", command).returncode == 1
    [failure] = cases(tmp_path / "x").values()
    assert "is not written yet" in failure
    with workspace.changed(solved("01")):
        assert workspace.lab("shell", "-c", command).returncode == 0
    assert cases(tmp_path / "x") == {"send_all": None, "binary_data": None}


def test_each_check_is_a_case_under_bazel(workspace):
    workspace.lab("bazel", "test", "//labs/01_blocking:checks")
    found = cases(workspace.root / "bazel-testlogs/labs/01_blocking/checks/test.xml")
    assert list(found) == [check.id for check in find_lab("01").checks] and all(found.values())


def test_the_version_is_shown(workspace):
    assert workspace.lab("--version").stdout.split()[-1] == version()
    graded = workspace.check("01", only=["send_all"])
    assert graded.report["version"] == version() and version() in graded.text
