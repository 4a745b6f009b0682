"""A build error costs the checks that need that code, the same in `check` as in `grade`."""

import pytest

from autograder.build import recipe
from autograder.course.labs import all_labs
from autograder.course.sources import write_tree
from autograder.tests.classroom.making import grade, only_checks, right

pytestmark = pytest.mark.deep

LAB = "labs/06_epoll_et"
CHECKS = {"take_turn", "run_queue", "binary_data"}
# What is put at the top of a file, and the checks that must then fail.
ERRORS = {
    "source": ("run_queue.cc", b"oops;\n", {"run_queue", "binary_data"}),
    "header": ("turn.h", b"oops;\n", {"take_turn", "binary_data"}),
    # Only the unit tests are built without optimisation.
    "link": (
        "turn.h",
        b"#ifndef __OPTIMIZE__\nvoid missing();\n"
        b"[[gnu::used]] static void never_called() { missing(); }\n#endif\n",
        {"run_queue"},
    ),
}


def test_checks_that_do_not_need_the_broken_code_keep_their_points(workspace, tmp_path):
    solution = {path: text for path, text in right("06").items() if path.startswith(LAB)}
    with workspace.changed(only_checks("06", *CHECKS)):
        for name, (file, top, failing) in ERRORS.items():
            files = solution | {f"{LAB}/{file}": top + solution[f"{LAB}/{file}"]}
            write_tree(files, tmp_path / "in" / name)
            with workspace.changed(files):
                checked = workspace.check("06", "--on-reference")
            assert checked.having("passed") == CHECKS - failing, checked.text
            for check in failing:
                assert checked.causes(check) == ["does_not_compile"]
        grades = grade(workspace, tmp_path / "in", tmp_path / "out", lab="06")
    for name, (_, _, failing) in ERRORS.items():
        checks = grades.details(name)["checks"]
        assert {each["id"] for each in checks if each["status"] != "passed"} == failing


@pytest.mark.parametrize(
    "lab", [each for each in all_labs() if not each.is_for_windows], ids=lambda lab: lab.name
)
def test_plain_unit_tests_are_built_with_no_sanitizer(lab):
    linking = recipe.program(lab, "unit_test", []).linking
    assert linking
    assert [word for word in linking[-1] if "sanitize" in word] == []
