"""A report lists every check, explains one failure, and points everywhere to that one."""

import io

import pytest

from autograder.course.labs import find_lab
from autograder.errors import finding
from autograder.model.results import CheckResult, Diagnosis, LabResult, Status, Table
from autograder.report.terminal import FullReport, Report
from autograder.report.wording import Wording, table_lines

LAB = find_lab("02")
UNIT = next(check for check in LAB.checks if check.is_unit_test)
SERVED = [check for check in LAB.checks if check.has_clients]


def failing(check, cause="", **more):
    likely = finding(cause, f"Because of {cause}.") if cause else "Some advice."
    found = Diagnosis(f"ran {check.id}.", [], likely, certain=cause == "sanitizer_report")
    return CheckResult(check, Status.FAILED, found, **more)


def result_of(*special):
    by_id = {each.check.id: each for each in special}
    return LabResult(LAB, [by_id.get(c.id, CheckResult(c, Status.PASSED)) for c in LAB.checks])


def shown(kind, result):
    text = io.StringIO()
    report = kind(Wording(LAB), LAB.checks, text)
    for each in result.checks:
        report.finished(each)
    report.end(result)
    return text.getvalue()


def test_one_failure_is_explained_after_the_list_and_the_rest_are_counted():
    result = result_of(*(failing(c, "eagain") for c in SERVED[:-2]), failing(SERVED[-2], "other"))
    text, first = shown(Report, result), SERVED[0].id
    listed, _, explained = text.partition(f"Fix this first: {first}\n")
    assert all(f" {check.id} " in listed for check in LAB.checks)
    assert text.count("The client") == explained.count("Because of eagain.") == 1
    said = " ".join(explained.split())
    assert f"{len(SERVED) - 3} other checks fail with the same cause. 1 other check fails" in said
    assert text.rstrip().endswith(f"Next: ./lab check 02 -k {first}")
    assert shown(FullReport, result).count("The client") == len(SERVED) - 1


def test_general_advice_is_no_evidence_of_a_shared_cause():
    assert "same cause" not in shown(Report, result_of(*map(failing, SERVED)))


@pytest.mark.parametrize(
    ("first", "is_first_to_fix"),
    [
        (failing(UNIT), True),
        (failing(SERVED[0], "eagain"), True),
        (failing(SERVED[0], "sigsegv"), False),
        (failing(SERVED[0]), False),
    ],
)
def test_sanitizers_report_comes_first_only_where_it_may_explain_more(first, is_first_to_fix):
    report = failing(SERVED[-1], "sanitizer_report")
    assert result_of(first, report).first_to_fix is (first if is_first_to_fix else report)


def test_remedy_for_the_machine_is_given_once():
    result = result_of(*(CheckResult(c, Status.UNAVAILABLE, remark="Allow it.") for c in SERVED))
    text = shown(Report, result)
    assert text.count("Allow it.") == 1 and f"and {len(SERVED) - 1} more" in text


def test_table_names_the_calls_that_it_counted():
    rows = [(10, 1), (100, 2), (1000, 3)]
    lines = table_lines(Table("Work", ("idle", "calls"), rows, ["1 read", "2 read", "3 read"]))
    assert [line.strip() for line in lines[-2:]] == ["With 10: 1 read", "With 1,000: 3 read"]
