"""The manifests, handouts and starters agree with each other and with the reference."""

import re

import pytest

from autograder.course import labs
from autograder.course.labs import all_labs, find_lab
from autograder.course.starters import out_of_date, starter_of, with_its_own_members
from autograder.errors import UsageError
from autograder.paths import ROOT

each_lab = pytest.mark.parametrize("lab", all_labs(), ids=lambda lab: lab.name)


@each_lab
def test_starters_and_handout_table_have_not_drifted(lab):
    stale = [str(path.relative_to(ROOT)) for path in out_of_date(lab)]
    assert not stale, (
        "Maintainers: run ./lab generate. Students: this only says that you have begun."
    )


@each_lab
def test_points(lab):
    assert sum(check.points for check in lab.checks) == 100
    assert len({check.id for check in lab.checks}) == len(lab.checks)
    if "01" <= lab.number <= "08":
        assert {check.kind for check in lab.checks} == {"behaviour", "model", "scaling"}
        assert lab.has_gates


@each_lab
def test_student_owns_every_source_of_the_reference(lab):
    folder = ROOT / lab.package(reference=True)
    assert set(lab.with_optional.files) == {
        path.name for path in folder.iterdir() if path.suffix in {".cc", ".h"}
    }


@each_lab
def test_tasks_are_the_same_in_manifest_handout_and_reference(lab):
    handout = (ROOT / lab.handout).read_text()
    headings = re.findall(r"^### Task (\d+): (.*)", handout, re.MULTILINE)
    assert headings == [(str(task.number), task.title) for task in lab.tasks]
    folder = ROOT / lab.package(reference=True)
    gaps = {
        (int(number), name)
        for name in lab.files
        for number in re.findall(r"SOLUTION task (\d+)", (folder / name).read_text())
    }
    assert gaps == {(task.number, task.file) for task in lab.tasks if not task.optional}
    assert {check.task for check in lab.with_optional.checks} == set(lab.tasks)
    for name in lab.optional_files:
        numbers = re.findall(r"SOLUTION task (\d+)", (folder / name).read_text())
        assert {lab.tasks[int(number) - 1].optional for number in numbers} == {True}


@each_lab
def test_handout_has_every_part(lab):
    parts = re.findall(r"^## (.*)", (ROOT / lab.handout).read_text(), re.MULTILINE)
    wanted = "The problem, The idea, Predict, Tasks, Checks, Measure, Questions, Reading"
    assert ", ".join(parts) == wanted


@each_lab
def test_every_doctest_suite_is_graded(lab):
    sources = "".join(path.read_text() for path in (ROOT / lab.package()).glob("tests/*.cc"))
    graded = {check.id for check in lab.checks if check.is_unit_test}
    assert set(re.findall(r'TEST_SUITE\("(\w+)"\)', sources)) == graded


def test_every_test_file_ends_with_the_canary():
    tests = [path for path in ROOT.glob("labs/*/tests/*.cc") if not path.stem.endswith("_model")]
    last_lines = {path.read_text().splitlines()[-1] for path in tests}
    assert last_lines == {'#include "labs/common/testing/canary.h"'}


@pytest.mark.parametrize("later", ["10", "15"])
def test_a_server_on_the_loop_has_lab_05s_checks_of_behaviour_and_scaling(later):
    def scenarios(number):
        checks = find_lab(number).checks
        return {each for check in checks for each in check.scenarios if each.kind != "model"}

    assert scenarios("05") and scenarios("05") <= scenarios(later)


@pytest.mark.parametrize(
    "name", ["5", "05", "epoll_lt", "05_epoll_lt", "labs/05_epoll_lt/", "./labs/05_epoll_lt"]
)
def test_ways_to_name_a_lab(name):
    assert find_lab(name).name == "05_epoll_lt"


@pytest.mark.parametrize("name", ["0", "00", "sockets"])
def test_ways_to_name_the_warm_up(name):
    assert find_lab(name).name == "00_sockets"


@pytest.mark.parametrize("name", ["000", "50", "epoll", "labs", ""])
def test_unknown_lab_lists_the_real_ones(name):
    with pytest.raises(UsageError, match="01_blocking, 02_nonblocking"):
        find_lab(name)


def test_starter_keeps_no_solution():
    reference = (
        "#include <a>\n// SOLUTION\nint helper;\n// END SOLUTION\n"
        "int f() {\n  // SOLUTION task 2\n  return helper;\n  // END SOLUTION\n}\n"
    )
    starter = starter_of(reference, "f.cc")
    assert "helper" not in starter
    assert starter.endswith('#include "labs/common/todo.h"\nint f() {\n  todo(2);\n}\n')
    assert starter_of(reference.replace("\n", "\r\n"), "f.cc") == starter


@pytest.mark.parametrize(
    "reference",
    [
        "// SOLUTION task 1\nsecret\n",
        "secret\n// END SOLUTION\n",
        "// SOLUTION task one\nsecret\n// END SOLUTION\n",
        "// SOLUTION task 1\nsecret\n// SOLUTION task 2\nsecret\n// END SOLUTION\n",
    ],
)
def test_bad_marker_is_refused_and_cannot_leak_a_solution(reference):
    with pytest.raises(UsageError, match=r"f\.cc has a SOLUTION marker"):
        starter_of(reference, "f.cc")


def test_starter_and_reference_may_have_different_members():
    reference = (
        "  // REFERENCE\n  char small;\n  // STARTER\n  // // Why.\n  //\n  //   long simple;\n"
        "  // END REFERENCE\n  int both;\n  // REFERENCE\n  int extra;\n  // END REFERENCE\n"
    )
    assert starter_of(reference, "f.h") == "  // Why.\n\n    long simple;\n  int both;\n"
    assert with_its_own_members(reference) == "  char small;\n  int both;\n  int extra;\n"


@pytest.mark.parametrize(
    "reference",
    [
        "// REFERENCE\nint a;\n",
        "// STARTER\n// int a;\n// END REFERENCE\n",
        "// REFERENCE\n// STARTER\nint a;\n// END REFERENCE\n",
        "// REFERENCE\nint a;\n// REFERENCE\nint b;\n// END REFERENCE\n",
    ],
)
def test_bad_block_of_members_is_refused(reference):
    with pytest.raises(UsageError, match=r"f\.h has a REFERENCE block"):
        starter_of(reference, "f.h")


def test_a_spare_copy_is_never_taken_for_the_lab(tmp_path, monkeypatch):
    def add(name):
        (tmp_path / "labs" / name).mkdir(parents=True)
        (tmp_path / "labs" / name / "lab.toml").touch()

    monkeypatch.setattr(labs, "ROOT", tmp_path)
    add("03_select")
    add("backup")
    assert labs.lab_names() == ["03_select"]
    add("03_old")
    with pytest.raises(UsageError, match="labs/03_old and labs/03_select are both lab 03"):
        find_lab("03")
