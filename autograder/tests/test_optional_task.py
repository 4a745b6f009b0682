"""An optional task has checks of its own, and nothing about it can change a grade."""

import errno
import io
from functools import partial
from pathlib import PurePosixPath

import pytest

from autograder.classroom.intake.locating import Locator
from autograder.classroom.intake.members import Member
from autograder.classroom.records import Choice
from autograder.cli import main
from autograder.course.labs import choose_checks, find_lab, lab_names, optional_ids
from autograder.course.manifest import read_lab, read_more_checks
from autograder.errors import Unavailable, UsageError
from autograder.model.results import CheckResult, LabResult, Status
from autograder.paths import ROOT
from autograder.report import footer, progress
from autograder.report.wording import Wording
from autograder.system import kernel, probes
from autograder.tests.workspace import needing, solved

LAB = find_lab("08")
OPTIONAL = optional_ids(LAB)
RING, SERVER = (f"{LAB.package()}/{name}" for name in LAB.optional_files)


def result_of(ids, **exceptions):
    """These checks were run, and every one passed but those named."""
    checks = choose_checks(LAB, ids, binary=False)
    return LabResult(LAB, [CheckResult(e, exceptions.get(e.id, Status.PASSED)) for e in checks])


def verdict(result):
    return "\n".join(footer.verdict(Wording(LAB), result))


def test_its_checks_run_only_when_they_are_named_in_full():
    assert not result_of([]).optional and not result_of(["accept", "buffer"]).optional
    assert [each.check for each in result_of(OPTIONAL).checks] == list(LAB.optional_checks)
    assert not set(LAB.programs_for(LAB.optional_checks)) & set(LAB.programs_for(LAB.checks))


def test_only_a_full_check_that_passes_mentions_it():
    assert verdict(result_of([])).splitlines() == [
        "Score: 100/100",
        "Task 5 is optional. If you try it: ./lab check 08 --optional",
    ]
    assert "optional" not in verdict(result_of([], ring=Status.FAILED))
    assert "optional" not in verdict(result_of(["ring"]))


@pytest.mark.parametrize(
    ("status", "passed", "exit_status"),
    [(Status.PASSED, 2, 0), (Status.FAILED, 1, 1), (Status.UNAVAILABLE, 1, 3)],
)
def test_its_verdict_has_no_score(status, passed, exit_status):
    result = result_of(["empty_pool", "shared_buffers"], empty_pool=status)
    assert verdict(result).startswith(f"Optional checks: {passed} of 2 passed.")
    assert result.exit_status == exit_status


def test_it_cannot_cap_the_score():
    wrong = CheckResult(LAB.optional_checks[0], Status.FAILED, wrong_model=True)
    assert LabResult(LAB, [*result_of([]).checks, wrong]).score == 100


def test_its_failure_is_kept_apart_from_the_labs(tmp_path, monkeypatch):
    monkeypatch.setattr(progress, "STATE", tmp_path)
    progress.record(result_of([]), {})
    progress.record(result_of(OPTIONAL, empty_pool=Status.FAILED), {})
    notes = progress.notes(LAB)
    assert (notes.failing, [each.check for each in notes.optional]) == ([], ["empty_pool"])
    assert progress.has_full_marks(LAB)
    progress.record(result_of(OPTIONAL), {})
    assert not progress.notes(LAB).optional


def test_a_hidden_check_belongs_to_the_last_graded_task_and_may_keep_its_id():
    text = b'[[checks]]\nid = "empty_pool"\npoints = 5\nscenarios = ["binary_data"]\n'
    [check] = read_more_checks(LAB, "checks.toml", text)
    assert (check.task.number, check.points) == (4, 5)


@pytest.mark.parametrize(
    ("old", "new", "key"),
    [
        ("points = 0", "points = 1", r"checks\[\d+\].points"),
        ("points = 0", "points = 0\ngate = true", r"checks\[\d+\].points"),
        ('file = "ring.cc"', 'file = "ring.cc"\noptional = true', "tasks"),
    ],
)
def test_it_must_be_last_and_worth_nothing(old, new, key):
    text = (ROOT / LAB.package() / "lab.toml").read_text().replace(old, new)
    with pytest.raises(UsageError, match=f"is not valid: {key}: "):
        read_lab(LAB.name, text.encode(), LAB.given, lab_names())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("check 05 --optional", "lab 05 has no optional task."),
        ("check 08 --optional --binary lab", "give --optional or --binary, not both."),
    ],
)
def test_wrong_usage(arguments, message):
    options = main.parse(arguments.split())
    with pytest.raises(UsageError, match=message):
        options.command(options)


def test_class_grading_takes_its_files_only_if_a_graded_file_includes_one():
    def taken(files):
        members = [
            Member(PurePosixPath(path), len(text), partial(io.BytesIO, text))
            for path, text in files.items()
        ]
        found = Locator(LAB, {}, Choice()).locate(members)
        assert not found.notes
        return found.files

    work, optional = solved("08"), {RING: b"not C++", SERVER: b'#include "multishot_ring.h"'}
    assert taken(work) == taken(work | optional) == work
    work[f"{LAB.package()}/server.cc"] += b'#include "multishot_server.h"\n'
    assert taken(work | optional) == work | optional


def test_an_old_kernel_lacks_only_what_the_optional_checks_need(monkeypatch):
    def refusing_flags(entries, flags=0):
        if flags:
            raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(kernel, "try_io_uring", refusing_flags)
    probes.require({need for check in LAB.checks for each in check.models for need in each.needs})
    for check in LAB.optional_checks:
        with pytest.raises(Unavailable, match=r"Linux 6\.1"):
            probes.require(check.models[0].needs)


@pytest.mark.deep
def test_the_reference_passes_its_checks(workspace):
    needing(LAB, optional=True)
    graded = workspace.check("08", "--reference", "--optional")
    assert (graded.status, graded.having("passed")) == (0, set(OPTIONAL)), graded.text
    assert all(each["optional"] for each in graded.checks.values())


@pytest.mark.deep
@pytest.mark.rotated
def test_a_student_who_skips_it_or_breaks_it_has_full_marks(workspace):
    needing(LAB, optional=True)
    with workspace.changed(solved("02", "08")):
        assert "Next: write task 5 in" in workspace.check("08", "--optional").text
        assert "Lab 08, task 5: hint 1" in workspace.lab("hint", "08").stdout
        with workspace.changed({RING: b"not C++", SERVER: None}):
            graded = workspace.check("08")
            built = workspace.lab("bazel", "build", "//labs/08_io_uring/...")
    assert (graded.status, graded.report["score"]) == (0, 100), graded.text
    assert built.returncode == 0, built.stderr
