"""The oral check: whose code it takes, what it keeps, and that its answers are true."""

import json
import os
import shutil
from argparse import Namespace
from contextlib import nullcontext
from dataclasses import replace
from types import SimpleNamespace

import pytest
from bs4 import BeautifulSoup

from autograder.classroom import command as grading
from autograder.classroom.exam.oral import command, finding
from autograder.classroom.exam.oral.items import Item, Oral
from autograder.classroom.exam.oral.works import Work
from autograder.classroom.marking import removals
from autograder.classroom.marking.attempts import seed_of
from autograder.classroom.marking.mark import Mark
from autograder.classroom.records import Outcome, Student
from autograder.course.labs import earlier_labs, find_lab
from autograder.errors import Unavailable, UsageError
from autograder.errors import finding as evidence
from autograder.model.results import CheckResult, Diagnosis, Gap, Listener, Status
from autograder.rig.patience import ABANDONED, Clock
from autograder.tests.classroom.making import (
    EPOLL_SET,
    LAB,
    SERVER,
    edited,
    grade,
    only_checks,
    own,
    right,
    signed,
    snapshot,
    under,
    write_class,
    written,
    zipped,
)

OPTIONS = Namespace(jobs=1, no_sandbox=False, allow_network=False)
BUFFER = "labs/02_nonblocking/buffer.cc"
PASSED = {"id": "eintr", "status": "passed", "score": 1, "max_score": 1, "cause": "", "causes": []}


class Passing:
    """Marks without compiling. A buffer.cc that says `extended` is needed by its server."""

    def prove(self):
        return []

    def mark(self, keys, load, done):
        lab = snapshot().lab
        for key in keys:
            work = load(key)
            borrowed = earlier_labs(lab) if b"extended" not in work.get(BUFFER, b"") else []
            report = {
                "score": 100,
                "seed": seed_of(lab, work),
                "on_reference": [each.name for each in borrowed],
                "checks": [PASSED],
            }
            if b"// oops" in work[SERVER]:
                done(key, Mark(Outcome.DID_NOT_COMPILE, {"score": 0, "checks": []}))
            else:
                done(key, Mark(Outcome.GRADED, report))


@pytest.fixture
def exam(desk, monkeypatch):
    """Each student's one question is the last line of their server.cc."""
    tried, troubles = [], {}

    def oral(_, work, wanted):
        tried.append(work)
        last = work.files[SERVER].decode().splitlines()[-1]
        if last in troubles:
            raise troubles.pop(last)
        return Oral(snapshot().lab.name, (Item("server.cc", 1, (), last, (), (), ""),), "One.")

    def ask(*students, seed=1):
        people = [each if isinstance(each, Student) else Student(each) for each in students]
        found = command.orals([desk.out], [snapshot().lab], people, seed, OPTIONS)
        return {name: e.items[0].statement if e.items else e.remark for name, [e] in found.items()}

    sandbox = SimpleNamespace(isolation=SimpleNamespace(caveat=""), stop=lambda: None)
    monkeypatch.setattr(grading, "_workers", lambda *_: nullcontext(Passing()))
    monkeypatch.setattr(command, "choose_sandbox", lambda *_, **__: sandbox)
    monkeypatch.setattr(finding.Finder, "prepare", lambda *_: None)
    monkeypatch.setattr(finding.Finder, "oral", oral)
    return SimpleNamespace(ask=ask, tried=tried, troubles=troubles)


def by(name):
    return zipped(own(signed(right(), name)))


def contents(folder):
    paths = (e for e in folder.rglob("*") if e.is_file() and e.parent.name != "oral")
    return {path: path.read_bytes() for path in paths}


def test_each_student_gets_their_own_code_or_a_remark(desk, exam):
    roster = "student id,name,email\n0070,Ann Adams,aa@example.edu\n"
    roster += "".join(f"{name},,\n" for name in ("bob", "cy", "di", "ed", "flo"))
    twice = under("a", own(right())) | under("b", own(signed(right(), "b")))
    download = {"0070.zip": by("ann"), "bob.zip": by("team"), "cy.zip": by("team")}
    desk.grade(download | {"di.zip": by("oops"), "ed.zip": zipped(twice)}, roster=roster)
    before = contents(desk.out)
    ann = Student("aadams", "Ann Adams", "aa@example.edu")
    assert exam.ask(ann, "bob", "cy", "di", "ed", "flo", "gus") == {
        "aadams": "// ann",
        "bob": "// team",
        "cy": "// team",
        "di": "The code does not compile.",
        "ed": "The grade is held. Settle that, and run ./lab grade again.",
        "flo": "Nothing was handed in.",
        "gus": "They are not in the grading folder.",
    }
    assert len(exam.tried) == 2
    assert contents(desk.out) == before


@pytest.mark.parametrize(("cause", "start"), [("unmarked", "// ann"), ("uncertain_owner", "The")])
def test_only_a_wait_for_written_marks_leaves_the_code_beyond_doubt(desk, exam, cause, start):
    desk.grade({"ann.zip": by("ann")})
    grades = json.loads((desk.out / "grades.json").read_text())
    hold = {"cause": cause, "reason": "", "lines": []}
    grades["students"][0] |= {"status": "held", "score": None, "holds": [hold]}
    (desk.out / "grades.json").write_text(json.dumps(grades))
    assert exam.ask("ann")["ann"].startswith(start)


def test_work_that_could_be_either_of_two_students_goes_to_neither(desk, exam):
    desk.grade({"w1.zip": by("wei")}, roster="student id,name\nw1,Wei Chen\n")
    found = exam.ask(Student("a", "Wei Chen"), Student("b", "Wei Chen"))
    assert all("It could be any of a, b" in each for each in found.values())


@pytest.mark.parametrize("path", [SERVER, f"{LAB}/added.h", BUFFER])
@pytest.mark.parametrize("days", [(1, 2), (2, 1)])
def test_of_two_uploads_with_one_name_it_takes_the_one_that_was_graded(desk, exam, path, days):
    for day in days:
        words = b"// extended\n" if day == 2 else b"// old\n"
        files = right() | {path: right().get(path, b"") + words}
        desk.grade(desk.download({"ann.zip": zipped(files)}, day))
    if days == (2, 1):  # The one that came second is older, so the instructor is asked.
        assert "held" in exam.ask("ann")["ann"]
        desk.settle("ann", "ignore")
    exam.ask("ann")
    [work] = exam.tried
    assert work.files[path].endswith(b"// extended\n")
    assert bool(work.own) == (BUFFER in work.files) == (path == BUFFER)


def test_a_run_goes_on_from_where_it_stopped(desk, exam):
    desk.grade({"ann.zip": by("ann"), "bob.zip": by("bob"), "cy.zip": by("cy")})
    exam.troubles.update({"// bob": Unavailable("The disk is full."), "// cy": KeyboardInterrupt()})
    with pytest.raises(KeyboardInterrupt):
        exam.ask("ann", "cy")
    assert "will try again. The disk is full." in exam.ask("ann", "bob")["bob"]
    exam.tried.clear()
    for _ in range(2):
        assert exam.ask("ann", "bob", "cy") == {e: f"// {e}" for e in ("ann", "bob", "cy")}
        assert len(exam.tried) == 2
    exam.ask("ann", seed=2)
    for path in desk.out.glob(".grading/oral/*"):
        path.write_text("{")
    assert (exam.ask("ann"), len(exam.tried)) == ({"ann": "// ann"}, 4)


def test_a_folder_that_cannot_be_used_is_refused(desk, tmp_path):
    desk.grade({"ann.zip": by("ann")})
    lab, copy = snapshot().lab, shutil.copytree(desk.out, tmp_path / "copy")
    command.expect_usable([desk.out, desk.out], [lab])
    with pytest.raises(UsageError, match="is not a folder that"):
        command.expect_usable([tmp_path], [lab])
    with pytest.raises(UsageError, match="lab 05, which is not in this exam"):
        command.expect_usable([desk.out], [find_lab("04")])
    with pytest.raises(UsageError, match="both for lab 05"):
        command.expect_usable([desk.out, copy], [lab])
    state = copy / ".grading/state.json"
    state.write_text(json.dumps(json.loads(state.read_text()) | {"is_unfinished": True}))
    with pytest.raises(UsageError, match="did not finish"):
        command.expect_usable([copy], [lab])


@pytest.mark.parametrize(
    ("most", "expected"),
    [
        ([9], [3]),
        ([9, 9], [1, 2]),
        ([9, 9, 9, 9], [0, 1, 1, 1]),
        ([0, 9, None], [0, 0, 3]),
        ([1, 1], [1, 1]),
    ],
)
def test_a_student_gets_three_lines_from_all_the_labs_together(most, expected):
    item = Item("a.cc", 1, (), "", (), (), "")
    theirs = {
        str(n): "Missing." if each is None else Work({"a": bytes([n])}, (), (), 0)
        for n, each in enumerate(most)
    }

    def ask(lab, _, wanted):
        return Oral(lab, (item,) * min(wanted, most[int(lab)]), "Few." * (most[int(lab)] < wanted))

    for seed in range(10):
        found = command.share_out(theirs, seed, ask)
        assert [each.lab for each in found] == list(theirs)
        assert sorted(len(each.items) for each in found) == expected
        assert all(each.items or each.remark for each in found)


def test_only_a_failure_that_the_removal_is_sure_to_cause_is_chosen(monkeypatch):
    plain, chance = Diagnosis("waited.", [], ""), iter([True, False])
    failures = {
        (0, "resets"): plain,  # It fails with nothing removed.
        (1, "resets"): plain,
        (2, "eintr"): replace(plain, likely=evidence("sigsegv", "A bad pointer.")),
        (3, "eintr"): replace(plain, gap=Gap(SERVER, 1, 1)),
        (6, "sigpipe"): plain,
        (7, "sigpipe"): plain,
        (8, "eintr"): plain,
    }

    def run_check(check, *_):
        number = int(os.environ["COURSE_REMOVED"])
        if number == 10:
            return CheckResult(check, Status.ERROR, remark="It broke.")
        if number == 4:
            return CheckResult(check, Status.UNAVAILABLE, remark=ABANDONED)
        found = failures.get((number, check.id)) or (number == 5 and next(chance) and plain)
        return CheckResult(check, Status.FAILED if found else Status.PASSED, found or None)

    def chosen(wanted, numbers):
        trials = {n: ("eintr",) if n == 5 else ("resets", "eintr", "sigpipe") for n in numbers}
        job = removals.Search("05_epoll_lt", (), 1, {}, {}, {}, trials, wanted)
        found = removals.search(job, {}, Listener())
        return found.trouble or [number for number, _ in found.failures]

    monkeypatch.setattr(removals, "run_check", run_check)
    monkeypatch.setattr(Clock, "share", Clock.share)
    monkeypatch.setenv("COURSE_REMOVED", "0")
    assert chosen(9, range(1, 10)) == [6, 8, 7]
    assert chosen(2, [10, 6, 7, 8]) == [6, 8]
    assert chosen(2, [10, 6]) == "eintr: It broke."


def with_lines_deleted(workspace, tmp_path, files, *checks):
    """Each question on the paper, and the ordinary grade of the code without its statement."""
    roster = written(tmp_path, {"roster.csv": b"student\nann\nbob\n"}) / "roster.csv"
    download = write_class(tmp_path / "in", {"ann": files, "bob": own(snapshot().starter)})
    with workspace.changed(only_checks("05", *checks)):
        assert grade(workspace, download, tmp_path / "out").scores["ann"] == str(10 * len(checks))
        options = ["--roster", roster, "--seed", "1", "--grading", tmp_path / "out"]
        done = workspace.lab("exam", "05", *options, "--out", tmp_path / "exam")
        assert done.returncode == 0, done.stderr
        kept = [json.loads(e.read_text()) for e in tmp_path.glob("out/.grading/oral/*")]
        [starter, theirs] = sorted(kept, key=lambda each: len(each["items"]))
        assert "Beyond the starter" in starter["remark"]
        mutants = {}
        for number, item in enumerate(theirs["items"]):
            lines = files[f"{LAB}/{item['file']}"].split(b"\n")
            for each in item["excerpt"]:
                at = each["number"] - 1
                lines[at] = lines[at].replace(each["removed"].encode(), b"", 1)
            mutants[f"m{number}"] = files | {f"{LAB}/{item['file']}": b"\n".join(lines)}
        graded = grade(workspace, write_class(tmp_path / "mutants", mutants), tmp_path / "again")
    paper = BeautifulSoup((tmp_path / "exam/papers/ann.html").read_text(), "html.parser")
    for name, item in zip(mutants, theirs["items"], strict=True):
        statuses = {each["id"]: each["status"] for each in graded.details(name)["checks"]}
        assert graded.rows[name]["status"] == "graded"
        assert statuses[item["failed"][0]["id"]] == "failed"
        assert item["statement"] in " ".join(" ".join(e.text for e in paper("mark")).split())
        assert item["seen"][0] not in paper.text
    return theirs["items"]


@pytest.mark.rotated
def test_really_deleting_each_line_fails_the_named_check(workspace, tmp_path):
    files = {p: t.replace(b"\n", b"\r\n").replace(b"  ", b"\t") for p, t in own(right()).items()}
    items = with_lines_deleted(workspace, tmp_path, files, "binary_data", "half_close", "eintr")
    assert len(items) == 3
    assert len({each["failed"][0]["id"] for each in items}) > 1


@pytest.mark.rotated
def test_a_declaration_that_looks_like_a_call_does_not_spoil_the_rest(workspace, tmp_path):
    files = own(right())
    files[SERVER] += b"#define OPEN {\nvoid unparsable() OPEN }\n"  # It leaves fewer to build.
    files = edited(
        files, EPOLL_SET, "namespace course {", "namespace course {\nvoid f() { Fd(a); a.get(); }"
    )
    items = with_lines_deleted(workspace, tmp_path, files, "binary_data")
    assert items and {each["file"] for each in items} == {"epoll_set.cc"}


@pytest.mark.rotated
def test_unit_tests_serve_where_no_check_of_the_server_does(workspace, tmp_path):
    items = with_lines_deleted(workspace, tmp_path, own(right()), "epoll_set_changes")
    assert len(items) == 3
    assert all(each["seen"][0].startswith('This test fails: "') for each in items)
    assert any(line.startswith('This test fails too: "') for e in items for line in e["seen"])
