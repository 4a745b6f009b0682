"""`./lab watch` gives its first verdict from only some of the unit tests' files."""

import re

import pytest

from autograder.build.suites import home_of
from autograder.course.labs import all_labs, find_lab
from autograder.paths import ROOT
from autograder.runner.first_verdict import homes_of
from autograder.tests.workspace import solved

HEADER, SOURCE = "labs/02_nonblocking/buffer.h", "labs/02_nonblocking/buffer.cc"


def check_of(lab, name):
    return find_lab(lab), next(each for each in find_lab(lab).checks if each.id == name)


def test_a_check_needs_the_file_of_its_suite_and_of_its_model():
    assert homes_of(*check_of("10", "pollers")) == {"pollers": "poller_test.cc"}
    assert homes_of(*check_of("10", "promises")) == {
        "promises": "promise_test.cc",
        "Promise": "promise_model.cc",
    }
    assert homes_of(*check_of("10", "binary_data")) == {}


def test_no_large_lab_has_to_compile_all_its_tests_for_one_suite():
    for lab in all_labs():
        if len(list(ROOT.glob(f"{lab.package()}/tests/*.cc"))) > 3:
            suites = [each for each in lab.checks if each.is_unit_test]
            assert [each.id for each in suites if not homes_of(lab, each)] == []


def test_a_suite_that_is_in_two_files_or_in_a_header_has_no_home():
    suite = b'TEST_SUITE("a") {}'
    assert home_of("a", {"x.cc": suite, "y.cc": b""}) == "x.cc"
    assert home_of("a", {"x.cc": suite, "y.cc": suite}) is None
    assert home_of("a", {"x.h": suite}) is None


BROKEN = (b"namespace course {", b"namespace course { int broken = ;")
CONSUMING = b"front_ += count;"
RARELY = b"front_ += count - (count == 65536 && size() > 1'000'000);"


@pytest.mark.parametrize(
    ("path", "edit", "shown"),
    [
        (SOURCE, (CONSUMING, CONSUMING), "✓ buffer"),
        (HEADER, BROKEN, "expected primary-expression"),
        (SOURCE, BROKEN, "expected primary-expression"),
        ("labs/02_nonblocking/connection.cc", BROKEN, "✓ buffer"),
        (SOURCE, (CONSUMING, b""), "✗ buffer"),
        (SOURCE, (CONSUMING, RARELY), "consume 65536"),
    ],
    ids=["right", "header", "source", "other_source", "examples", "exploring"],
)
def test_the_first_verdict_is_that_of_the_whole_program(workspace, path, edit, shown):
    files = solved("02")
    with workspace.changed(files | {path: files[path].replace(*edit)}):
        first = workspace.lab("watch", "02", "--once", "-k", "buffer")
        whole = workspace.lab("check", "02", "-k", "buffer")
    assert first.returncode == whole.returncode
    assert shown in first.stdout and shown in whole.stdout, first.stdout + first.stderr
    verdicts = [re.findall(r"[✓✗] buffer .*|Error .*", each.stdout) for each in (first, whole)]
    assert verdicts[0] == verdicts[1]
