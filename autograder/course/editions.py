"""Which files each copy of the course has. What is not named here goes into none of them."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from autograder.course.labs import with_earlier
from autograder.course.sources import COMPILER_SCRIPT
from autograder.model.cpp_files import SUFFIXES
from autograder.model.lab import Lab

_CPP = [f"*{suffix}" for suffix in SUFFIXES]


def _packages(*names: str) -> list[str]:
    return [f"autograder/{name}/*.py" for name in names]


# All that it takes to run checks. None of it is secret.
_GRADER = ["pyproject.toml", "tools/launch.py", "autograder/*.py"]
_GRADER += _packages("model", "system", "rig", "order", "checks", "explore", "course")
_GRADER += _packages("client", "report", "build", "runner")
_OF_A_LAB = ["lab.toml", "checks.py", "scenarios/graded.toml"]
_SET_UP = [
    "LICENSE",
    "environment.yml",
    "lab",
    "tools/mingw.yml",
    "tools/setup.sh",
    "tools/rules_python_stub/WORKSPACE",
]
_GIVEN = [COMPILER_SCRIPT, *(f"labs/common/**/{kind}" for kind in _CPP)]
_FOR_STUDENTS = """
    .bazelignore .bazelrc .bazelversion .clang-format .gitattributes .gitignore BUILD WORKSPACE
    autograder/cli/__init__.py autograder/cli/common.py autograder/cli/main.py
    autograder/cli/student.py autograder/student/*.py autograder/viewer/*.py autograder/viewer/*.j2
    autograder/student/quiz/*.py autograder/problems/*.py autograder/problems/kinds/*.py
    autograder/student/updating/*.py autograder/student/updating/*.json
    autograder/bench/*.py autograder/bench/native/**/*.cc autograder/bench/native/**/*.h
    autograder/bench/native/peers/*.js
    docs/bench.md docs/commands.md docs/exploring.md docs/grading.md docs/machines.md
    docs/client.md docs/glossary.md docs/node-order.md docs/quiz.md
    labs/README.md labs/common/BUILD labs/common/hints.toml
    tools/BUILD tools/*.bzl tools/bazel tools/bin/* tools/peers.npm tools/peers.yml
    tools/clean.sh tools/lima.yaml tools/plots.yml tools/sample_server.cc tools/setup_bazel.sh
    .devcontainer/devcontainer.json tools/rules_python_stub/python/*
""".split()  # noqa: SIM905 - a line for each folder reads better than one for each pattern


def given_code(lab: Lab) -> list[str]:
    """The C++ in the lab's programs that is not the student's."""
    folders = (f"{lab.package()}/{folder}" for folder in ("given", "tests"))
    return [*_GIVEN, *(f"{folder}/{kind}" for folder in folders for kind in _CPP)]


def for_students(labs: Iterable[Lab]) -> list[str]:
    """The starters and handouts are not among these, since they are made afresh."""
    patterns = [*_GRADER, *_SET_UP, *_FOR_STUDENTS, "!autograder/course/starters.py"]
    for lab in labs:
        more = ["hints.toml", "claims/*.h", "scenarios/*.toml", "site/*.html", "site/topics/*"]
        patterns += [*given_code(lab), *(f"{lab.package()}/{e}" for e in (*_OF_A_LAB, *more))]
    return patterns


def for_the_sandbox(lab: Lab) -> list[str]:
    """A lab is loaded in there too, and knows its given programs by their files."""
    labs = [f"{each.package()}/{name}" for each in with_earlier(lab) for name in _OF_A_LAB]
    marking = [
        "autograder/classroom/__init__.py",
        *_packages("classroom/marking", "classroom/sandbox"),
    ]
    return [*_GRADER, *marking, *labs, *(f"{e.package()}/given/*.cc" for e in with_earlier(lab))]


def for_gradescope(lab: Lab) -> list[str]:
    """It has the reference. Every lab is described, to tell one lab's files from another's."""
    labs = with_earlier(lab)
    patterns = [*_GRADER, *_SET_UP, *given_code(lab), f"{lab.package(reference=True)}/hidden/*"]
    patterns += ["tools/staff.yml", "editions.json"]
    patterns += [f"labs/*/{name}" for name in (*_OF_A_LAB, "given/*.cc")]
    patterns += [f"{e.package(reference=True)}/{name}" for e in labs for name in e.files]
    return [
        *patterns,
        *_packages("cli", "problems/**", "student/**", "authoring/**", "classroom/**"),
    ]


def matching(folder: Path, patterns: Iterable[str]) -> Iterator[Path]:
    """`!` before a path leaves it out. An editor's lock and swap files begin with a dot."""
    patterns = dict.fromkeys(patterns)
    for pattern in patterns:
        found = (e for e in folder.glob(pattern) if f"!{e.relative_to(folder)}" not in patterns)
        yield from (path for path in found if pattern[0] == "." or path.name[0] != ".")
