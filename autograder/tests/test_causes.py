"""A cause is read from the run or marked as general advice, and names the lab that is at fault."""

import pytest

from autograder.build.bazel import Source
from autograder.course.includes import units_reached
from autograder.course.labs import find_lab
from autograder.errors import finding
from autograder.model.results import CheckResult, Diagnosis, Gap, LabResult, Status
from autograder.report.wording import Wording
from autograder.rig.history import History
from autograder.student import earlier
from autograder.system.trace import Parser
from autograder.tests.workspace import solved

CONNECTION = "labs/02_nonblocking/connection.cc"


def failed(check, likely, lab="05", **more):
    [found] = [each for each in find_lab(lab).checks if each.id == check]
    return CheckResult(found, Status.FAILED, Diagnosis("sent.", ["It slept."], likely, **more))


def as_json(result):
    lab = find_lab("05")
    return Wording(lab).json(LabResult(lab, [result]))


def test_evidence_comes_first_and_advice_is_marked():
    [check] = as_json(failed("flood", ("Usual.", finding("seen", "Seen."))))["checks"]
    assert "\nLikely      Seen. (general advice) Usual.\n" in check["message"]
    assert check["causes"] == [
        {"id": "seen", "text": "Seen.", "evidence": True},
        {"id": "flood", "text": "Usual.", "evidence": False},
    ]


def history(steps):
    """`r5` reads 5 bytes, `w5/2` offers 5 and sends 2, and `w5/-` meets EAGAIN."""
    lines = []
    for step in steps.split():
        size, _, taken = step[1:].partition("/")
        result = "-1 EAGAIN (Resource temporarily unavailable)" if taken == "-" else taken or size
        lines.append(f'9 {"read" if step[0] == "r" else "write"}(7, ""..., {size}) = {result}')
    return History.of(7, list(Parser().feed(lines)))


@pytest.mark.parametrize(
    ("steps", "drops"),
    [
        ("r8 w8/3 r8 w8/-", True),
        ("r8 w8/3 w5/- r2 w2/-", True),
        ("r65536 w65536/- " * 4, True),
        ("r8 w8 r8 w8", False),
        ("r8 w8/3 r8 w13/-", False),  # one buffer
        ("r8 w8/3 r8 w5/- r8 w5/-", False),  # a queue of pieces
        ("r8 w8/- r8 w8/- r8 w8/-", False),  # which cannot be told from dropping here
        ("r8 w8/3 r8 w8/- w8/-", False),  # at most 8 bytes in a write, and tried again
    ],
)
def test_dropping_is_told_from_the_ways_of_keeping(steps, drops):
    assert history(steps).drops_bytes == drops


@pytest.mark.parametrize(("borrowed", "blamed"), [((), "03_select"), (("03_select",), "05_epoll")])
def test_a_lab_that_was_the_references_is_not_blamed(borrowed, blamed):
    result = failed("binary_data", "", stopped_in="labs/03_select/acceptor.cc")
    said = " ".join(Wording(find_lab("05"), borrowed=borrowed).explanation(result))
    assert f"of labs/{blamed}" in said


def test_a_source_is_reached_through_its_header():
    tree = {"a.cc": b'#include "b.h"', "b.cc": b'# include "x/c.h"', "c.h": b"", "d.h": b""}
    assert units_reached(tree, ["a.cc"]) == {"a", "b", "c"}


def test_only_the_suites_of_files_in_use_are_run_and_only_for_a_real_failure(monkeypatch):
    def suites_run(result):
        ran = []
        monkeypatch.setattr(earlier.EarlierLabs, "_run", lambda _, lab, suite: ran.append(suite.id))
        labs = earlier.EarlierLabs(find_lab("05"), Source.REFERENCE)
        assert labs.examine(result) == labs.examine(result) == result
        return ran

    used = ["buffer", "connection_io", "connection_end", "acceptor"]
    assert suites_run(failed("half_close", "")) == used
    assert suites_run(failed("epoll_set_wait", "")) == []
    assert suites_run(failed("half_close", "", gap=Gap("labs/05_epoll_lt/server.cc", 9, 3))) == []


def test_a_fault_in_an_earlier_lab_is_put_down_to_that_lab(workspace):
    files = solved("02", "03", "05")
    files[CONNECTION] = files[CONNECTION].replace(b" || (saw_end_ && owed_.empty())", b"")
    with workspace.changed(files):
        graded = workspace.check("05", only=["half_close"])
    assert graded.causes("half_close") == ["earlier_lab", "end_read_not_closed"], graded.text
    said = graded.says("half_close")
    assert CONNECTION in said and "Next Read task 2 of labs/02_nonblocking/README.md" in said
    for text in (graded.text, workspace.lab().stdout):
        assert "Next: ./lab check 02 -k connection_end" in text
    assert "Lab 02, connection_end: hint 1" in workspace.lab("hint").stdout


@pytest.mark.deep
def test_hints_are_about_the_cause_or_say_that_they_may_not_be(workspace):
    def hint_after(old, new):
        files = solved("02")
        with workspace.changed({**files, CONNECTION: files[CONNECTION].replace(old, new)}):
            workspace.check("02", only=["connection_io"])
        return " ".join(workspace.lab("hint", "02", "-k", "connection_io").stdout.split())

    told = hint_after(b"{chunk.data(), static_cast<std::size_t>(got)}", b"chunk.data()")
    assert "wrong_bytes_queued: hint 1" in told and "EAGAIN" not in told
    told = hint_after(b"failed_ = errno != EAGAIN", b"failed_ = true")
    assert 'The test that failed is "a short write keeps the rest for later"' in told
