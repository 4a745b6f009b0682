"""`./lab check` runs an instructor's hidden checks, while they are being written."""

import re
import shutil
import zipfile

import pytest

from autograder.build.bazel import Source
from autograder.course import hidden
from autograder.course.labs import find_lab
from autograder.errors import UsageError
from autograder.model.results import Status
from autograder.paths import ROOT
from autograder.runner.one_check import result_of_error
from autograder.student.hidden_checks import hidden_checks_for
from autograder.tests.workspace import solved

LAB = find_lab("05")
FOLDER = hidden.folder(LAB)
EXAMPLE = {path.name: path.read_bytes() for path in ROOT.glob("examples/hidden/*.*")}
EPOLL_SET, SERVER = (f"{LAB.package()}/{name}" for name in ("epoll_set.cc", "server.cc"))
SECRETS = re.compile(b"one_byte_each|sets_are_separate|separate_test")


def example_with(name, old, new):
    assert old.encode() in EXAMPLE[name]
    return EXAMPLE | {name: EXAMPLE[name].replace(old.encode(), new.encode(), 1)}


@pytest.mark.parametrize(
    ("name", "old", "new", "says"),
    [
        ("checks.toml", "points = 5", "points = ", r"checks.toml is not valid: .*line 6"),
        ("checks.toml", "points = 5", "point = 5", r"checks\[1].points: Field required"),
        ("checks.toml", "one_byte_each", "one_byte", "Did you mean 'one_byte_each'"),
        ("checks.toml", 'program = "unit_test"', "", 'unless the check has program = "unit_test"'),
        ("checks.toml", '"one_byte_each"', '"eintr"', "another check is called eintr"),
        ("checks.py", "rig.start()", "rig.start(]", "checks.py:10 could not .* SyntaxError"),
        ("checks.py", "import Rig", "import Rug", "checks.py:3 could not .* ImportError"),
        ("checks.py", "from autograder.rig.rig import Rig", "raise SystemExit", "checks.py:3"),
        ("checks.py", '("behaviour")', "", "checks.py:7 .* needs a kind"),
        ("checks.py", '"""Serves', "# Serves", "checks.py:7 .* needs a docstring"),
        ("checks.py", "def one_byte_each", "def eintr", "another scenario is called eintr"),
        ("separate_test.cc", "sets_are_separate", "sets", r'SUITE\("sets_are_separate"\)'),
        ("separate_test.cc", "canary.h", "seed.h", "must end with #include"),
    ],
)
def test_a_broken_file_is_named(name, old, new, says):
    with pytest.raises(UsageError, match=says) as raised:
        hidden.hidden_checks(LAB, example_with(name, old, new))
    assert FOLDER in str(raised.value)


def test_a_scenario_that_breaks_names_its_own_line():
    check, _ = hidden.hidden_checks(LAB, example_with("checks.py", "rig.start", "rig.begin"))
    with pytest.raises(AttributeError) as raised:
        check.scenarios[0].run(None)
    result = result_of_error(check, raised.value)
    assert result.status is Status.ERROR and f"{FOLDER}/checks.py:10: Attr" in result.remark


@pytest.mark.parametrize(
    ("words", "source", "required", "count"),
    [
        ([], Source.REFERENCE, False, 2),
        ([], Source.STUDENT, False, 0),
        ([], Source.ON_REFERENCE, False, 0),
        ([], Source.STUDENT, True, 2),
        (["eintr"], Source.REFERENCE, False, 0),
        (["one_byte"], Source.STUDENT, False, 2),
    ],
)
def test_when_they_are_loaded(monkeypatch, words, source, required, count):
    monkeypatch.setattr(hidden, "read_files", lambda _: EXAMPLE)
    assert len(hidden_checks_for(LAB, words, source, required=required).checks) == count


def test_a_copy_of_the_course_with_none(monkeypatch):
    monkeypatch.setattr(hidden, "read_files", lambda _: {})
    with pytest.raises(UsageError, match="has no hidden checks"):
        hidden_checks_for(LAB, [], Source.STUDENT, required=True)


@pytest.fixture
def writing(workspace):
    shutil.copytree(ROOT / "examples/hidden", workspace.root / FOLDER)
    yield workspace
    shutil.rmtree(workspace.root / FOLDER)


def test_they_run_on_the_reference(writing):
    graded = writing.check("05", "--reference", only=["one_byte", "sets_are", "binary_data"])
    assert (graded.status, graded.report["score"]) == (0, 12), graded.text
    assert [each.get("hidden") for each in graded.checks.values()] == [None, True, True]
    alone = writing.check("05", "--reference", "--hidden")
    assert (alone.status, set(alone.checks)) == (0, {"one_byte_each", "sets_are_separate"})


@pytest.mark.rotated
def test_a_wrong_solution_fails_in_full_and_leaves_no_trace(writing, tmp_path):
    files = solved("02", "03", "05")
    shared = b"static const int one = ::epoll_create1(0);\nepoll_ = Fd(::dup(one));"
    files[EPOLL_SET] = re.sub(rb"epoll_ = Fd\(.*", shared, files[EPOLL_SET], count=1)
    files[SERVER] = files[SERVER].replace(
        b"connection.flush();", b"if (fd < 20) connection.flush();"
    )
    with writing.changed(files):
        graded = writing.check("05", only=["one_byte", "sets_are", "binary_data"])
        assert writing.lab("submit", "05", "--out", tmp_path / "05.zip").returncode == 0
    assert graded.having("failed") == {"one_byte_each", "sets_are_separate"}, graded.text
    assert f"{FOLDER}/separate_test.cc:13" in graded.text and "other.wait(0)" in graded.text
    assert "beside 29 others" in graded.text and "./lab client 9000" in graded.text
    saved = [each for each in (writing.root / ".lab").rglob("*") if each.is_file()]
    with zipfile.ZipFile(tmp_path / "05.zip") as packed:
        contents = [name.encode() + packed.read(name) for name in packed.namelist()]
    contents += [bytes(each) + each.read_bytes() for each in saved]
    assert saved and not any(map(SECRETS.search, contents))


@pytest.mark.deep
def test_a_test_that_does_not_compile(writing):
    broken = example_with("separate_test.cc", "other.wait", "other.wiat")["separate_test.cc"]
    with writing.changed({f"{FOLDER}/separate_test.cc": broken}):
        graded = writing.check("05", "--reference", only=["sets_are_separate"])
    assert graded.status == 1 and f"{FOLDER}/separate_test.cc:13" in graded.text
    assert "wiat" in graded.text and "/tests/separate_test" not in graded.text


@pytest.mark.rotated
@pytest.mark.parametrize(
    ("name", "own"),
    [("00_sockets", ""), ("00_sockets", '#include "calls.h"'), ("11_thread_pool", "")],
)
def test_a_lab_whose_own_tests_wrap_functions(workspace, name, own):
    folder = workspace.root / "reference" / name / "hidden"
    folder.mkdir()
    role = find_lab(name).checks[0].program
    (folder / "checks.toml").write_text(f'[[checks]]\nid = "wrote"\npoints = 5\nprogram = "{role}"')
    (folder / "wrote_test.cc").write_text(f"""{own}
#include <doctest/doctest.h>
#include <unistd.h>
TEST_SUITE("wrote") {{ TEST_CASE("fails") {{ REQUIRE(::write(-1, "x", 1) == -1); }} }}
#include "labs/common/testing/canary.h"
""")
    try:
        graded = workspace.check(name, "--reference", "--hidden")
    finally:
        shutil.rmtree(folder)
    assert (graded.status, graded.report["score"]) == (0, 5), graded.text
