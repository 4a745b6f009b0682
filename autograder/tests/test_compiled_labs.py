"""In a student edition, --on-reference works with no source of the earlier labs' solutions."""

import re
import subprocess

import pytest

from autograder.authoring import compiled_labs
from autograder.build import objects, recipe
from autograder.course import borrowing
from autograder.course.labs import all_labs, find_lab, with_earlier
from autograder.course.sources import EXTERNAL, read_tree
from autograder.paths import ENVIRONMENT, ROOT
from autograder.system import processor
from autograder.tests.workspace import edition, solved, telling_lines

MACHINES = {"x86_64": 62, "aarch64": 183}  # e_machine, in elf(5)


@pytest.fixture(scope="module")
def student(shared_workspace, tmp_path_factory):
    with edition(shared_workspace, tmp_path_factory.mktemp("edition"), "05") as unpacked:
        yield unpacked


@pytest.mark.parametrize("lab", compiled_labs.borrowed_by(all_labs()), ids=lambda lab: lab.name)
def test_headers_give_no_solution_away(lab):
    shipped = b"".join(compiled_labs.headers(lab).values()).decode()
    assert "SOLUTION" not in shipped and "todo(" not in shipped
    assert [line for line in telling_lines(lab) if line in shipped] == []


@pytest.mark.parametrize("member", ["int count_ = 0;", "int count_;", "virtual void stall();"])
def test_header_whose_layout_is_part_of_the_solution_is_refused(workspace, tmp_path, member):
    name = "reference/03_select/acceptor.h"
    text = (ROOT / name).read_text().replace("// SOLUTION\n", f"// SOLUTION\n  {member}\n")
    with workspace.changed({name: text.encode()}):
        done = workspace.lab("release", "04", "--out", tmp_path / "a.tar.gz")
    assert done.returncode == 2 and f"SOLUTION block of {name}" in done.stderr


@pytest.mark.deep
def test_libraries_are_there_for_each_processor_with_no_debug_information(student):
    found = sorted(student.root.glob("labs/*/.compiled/*.a"))
    assert len(found) == 2 * len(MACHINES) * len(borrowing.VARIANTS)
    for path in found:
        content = path.read_bytes()
        header = content[content.index(b"\x7fELF") :]
        assert header[18] == MACHINES[path.name.partition("-")[0]]
        assert b".debug_" not in content


@pytest.mark.deep
def test_stuck_student_is_told_the_way_round_and_the_class_score(student):
    with student.changed(solved("02", "05")):
        graded = student.check("05")
    assert graded.report["score"] < 20 and graded.report["class_score"] == 100, graded.text
    assert "Lab 05 uses your code from lab 03." in graded.text
    assert "./lab check 05 --on-reference" in graded.text
    assert "Class grading would give 100/100." in graded.text


@pytest.mark.deep
def test_bazel_and_bench_use_the_compiled_labs_too(student):
    with student.changed(solved("05")):
        tested = student.lab(
            "bazel", "test", "--config=on-reference", "//labs/05_epoll_lt:unit_test"
        )
        measured = student.lab("bench", "busy", "--quick", "--on-reference")
    assert tested.returncode == 0, tested.stdout + tested.stderr
    assert measured.returncode == 0, measured.stdout + measured.stderr
    assert re.search(r"epoll.* \d", measured.stdout), measured.stdout


@pytest.mark.deep
def test_library_that_is_missing_is_named(student):
    name = borrowing.library_name(processor.THIS.name, "asan")
    with student.changed({f"labs/03_select/.compiled/{name}": None}):
        done = student.lab("check", "05", "--on-reference")
    assert done.returncode == 2 and "has no lab 03 compiled for" in done.stderr


@pytest.mark.rotated
@pytest.mark.parametrize(("number", "test"), [("10", "promise_test.cc"), ("12", "emitter_test.cc")])
def test_facade_passes_the_unit_tests_of_the_template_that_it_stands_for(number, test):
    lab = find_lab(number)
    labs = with_earlier(lab)
    tree = {
        path: text
        for path, text in read_tree(lab).items()
        if path.startswith("labs/common") or re.search(rf"/(given|tests)/(.*\.h|{test})$", path)
    }
    doctest = "doctest/doctest.h"
    tree[f"{EXTERNAL}/{doctest}"] = (ENVIRONMENT / "include" / doctest).read_bytes()
    for each in labs:
        for path, text in compiled_labs.headers(each).items():
            tree[f"{each.package()}/{path.name}"] = text
        name = borrowing.library_name(processor.THIS.name, "asan")
        library = compiled_labs.libraries(each, processor.THIS)[
            borrowing.compiled_folder(each) / name
        ]
        tree[borrowing.library_path(each.name)] = library
    program = objects.linked(recipe.program(lab, "sanitized_unit_test", tree), tree)
    done = subprocess.run([program], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    assert int(re.search(r"(\d+) passed", done.stdout)[1]) >= 5


@pytest.mark.rotated
@pytest.mark.parametrize("number", ["13", "14", "15"])
def test_labs_on_the_templates_score_100(workspace, tmp_path, number):
    with edition(workspace, tmp_path, number) as student, student.changed(solved(number)):
        graded = student.check(number, "--on-reference")
    assert graded.report["score"] == 100, graded.text
