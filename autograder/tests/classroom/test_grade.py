"""`./lab grade`, from a folder of submissions to the files that an instructor takes away."""

import gzip
import json
import os
import re
import shlex
import shutil
import signal
import subprocess

import pytest
from bs4 import BeautifulSoup

from autograder.paths import ROOT
from autograder.system import procfs
from autograder.tests.classroom.making import (
    EPOLL_SET,
    SERVER,
    Grades,
    edited,
    fragile,
    grade,
    own,
    right,
    signed,
    snapshot,
    starting_with,
    under,
    write_class,
    written,
    zipped,
)
from autograder.tests.denying import denying
from autograder.tests.terminal import on_a_terminal
from autograder.tests.workspace import each_lab, heed_sigint, is_alive, needing, wait_for

CONNECTION_CC, CONNECTION_H = (f"labs/02_nonblocking/connection.{kind}" for kind in ("cc", "h"))
ACCEPTOR = "labs/03_select/acceptor.cc"
FRAGILE = fragile()


def test_the_guides_first_command(workspace, tmp_path):
    guide = (ROOT / "docs/instructors.md").read_text().replace("\\\n", "")
    _, *words = shlex.split(re.search(r"^\./lab .*", guide, re.MULTILINE)[0], comments=True)
    words[words.index("--out") + 1] = tmp_path / "out"
    grades = Grades(workspace.lab(*words), tmp_path / "out")
    assert grades.status == 0
    assert [(row["status"], row["score"]) for row in grades.rows.values()] == [
        ("graded", "100"),
        ("graded", "91"),
        ("graded", "72.8"),
        ("graded", "12"),
        ("did not compile", "12"),
        ("graded", "100"),
        ("missing", ""),
    ]
    assert "notes.txt: It is not a folder" in grades.text
    assert "18.2 was taken off for being 2 days late" in grades.feedback("s03")
    assert "server.cc:28:23: error: expected ';'" in grades.feedback("s05")
    page = BeautifulSoup((grades.folder / "report.html").read_text(), "html.parser")
    commonest = page.select_one("#reteach .topic")
    assert commonest.a.text == "2 students" and "EINTR" in commonest.summary.text
    assert "40%" in page.find("code", title=True, string="eintr").find_parent("tr").text
    assert [each.text for each in page.select(".bands b")] == list("02000000022")
    assert not page.select("[src], link:not([href^='data:'])")
    compared = {path.name: path.read_bytes() for path in (grades.folder / "starter").iterdir()}
    assert compared["server.cc"] == snapshot().starter[SERVER]
    assert {path.name for path in (grades.folder / "sources/s03").iterdir()} == set(compared)


@pytest.mark.deep
def test_an_earlier_bug_is_not_charged_twice(short, tmp_path):
    sigpipe = edited(right(), CONNECTION_CC, "MSG_NOSIGNAL", "0")
    method = "[[nodiscard]] int fd() const"
    extended = edited(right(), CONNECTION_H, method, f"void turn() {{ receive(); }}\n{method}")
    extended = edited(extended, SERVER, "connection.receive();", "connection.turn();")
    # This compiles on the reference's lab 02, but works only on its own.
    guard = "if (Connection::kHighWater == 32768) connection.flush();"
    relying = edited(right(), SERVER, "connection.flush();", guard)
    relying = edited(relying, CONNECTION_H, "= 65536", "= 32768")
    students = {
        "earlier_bug": sigpipe,
        "both_bugs": sigpipe | {EPOLL_SET: FRAGILE[EPOLL_SET]},
        "earlier_not_done": snapshot().starter | own(right()),
        "earlier_broken": right() | {ACCEPTOR: b"not C++"},
        "earlier_absent": own(right()),
        "extended": extended,
        "extended_and_another_broken": extended | {ACCEPTOR: b"not C++"},
        "extended_and_wrong": extended | {CONNECTION_CC: sigpipe[CONNECTION_CC]},
        "relies_on_its_own": relying,
    }
    grades = grade(short, write_class(tmp_path / "in", students), tmp_path / "out")
    lost = {"both_bugs": "20", "extended_and_wrong": "20"}
    assert grades.scores == dict.fromkeys(students, "30") | lost
    assert "may have cost points here too" in grades.rows["extended_and_wrong"]["notes"]
    assert grades.details("relies_on_its_own")["on_reference"] == ["03_select"]
    assert grades.details("extended_and_another_broken")["on_reference"] == ["03_select"]


@pytest.mark.deep
def test_the_references_lines_are_not_quoted(short, tmp_path):
    wrong = 'connection.saw_end_ = true; puts("out of memory");'
    files = own(edited(right(), SERVER, "connection.flush();", wrong))
    files = edited(files, SERVER, '"connection.h"', '"../02_nonblocking/connection.h"')
    grades = grade(short, write_class(tmp_path / "in", {"ann": files}), tmp_path / "out")
    assert "declared private here" in grades.feedback("ann")
    assert "connection.saw_end_ = true" in grades.feedback("ann")
    assert "a read returned 0" not in grades.feedback("ann")


def test_names_and_output_stay_text(short, tmp_path):
    noisy = starting_with(r'fputs("<script>\033[2J\xff\n", stderr); exit(7);')
    students = {
        "José Ñ": {
            path: b"\xef\xbb\xbf" + t.replace(b"\n", b"\r\n") for path, t in right().items()
        },
        "=cmd|<b>\x1b[31m": noisy,
        "notepad": right() | {SERVER: right()[SERVER].decode().encode("utf-16")},
    }
    submissions = write_class(tmp_path / "in", students)
    grades = grade(short, submissions, tmp_path / "out", env=os.environ | {"LC_ALL": "C"})
    assert grades.scores == {"'=cmd|<b>\\x1b[31m": "0", "José Ñ": "30", "notepad": "0"}
    assert "server.cc was saved as UTF-16" in grades.feedback("notepad")
    assert (grades.folder / "sources/notepad/server.cc").read_bytes() == right()[SERVER]
    assert (grades.folder / "sources/José Ñ/server.cc").read_bytes() == right()[SERVER]
    page = (grades.folder / "report.html").read_text()
    assert r"&lt;script&gt;\x1b[2J\xff" in page and "=cmd|&lt;b&gt;" in page
    shown = [grades.text, page, *(p.read_text() for p in grades.folder.glob("feedback/*"))]
    assert not any("\x1b" in text for text in shown) and len(shown) == 5


@pytest.mark.deep
def test_regrading(short, tmp_path):
    students = {"ann": signed(right(), "ann"), "bob": FRAGILE, "cy": signed(FRAGILE, "cy")}
    submissions, out = write_class(tmp_path / "in", students), tmp_path / "out"
    assert grade(short, submissions, out).scores == {"ann": "30", "bob": "20", "cy": "20"}
    again = grade(short, submissions, out)
    assert "0 to grade; 3 already graded" in again.text and "No grade moved" in again.text
    assert "1 to grade; 2 already" in grade(short, submissions, out, "--again", "ann").text
    assert not (out / "history").exists()

    (out / "policy.toml").write_text('[students.cy]\nscore = 25\nreason = "Appeal upheld"')
    with (out / "feedback/bob.txt").open("a") as file:
        file.write("See me.")
    (submissions / "ann.zip").unlink()
    write_class(submissions, {"bob": signed(right(), "bob"), "cy": signed(FRAGILE, "again")})
    third = grade(short, submissions, out)
    assert third.scores == {"ann": "30", "bob": "30", "cy": "25"}
    assert "2 to grade; 1 already" in third.text and "bob: 20 → 30 cy: 20 → 25" in third.text
    assert not third.rows["ann"]["notes"]
    assert "Appeal upheld" in third.feedback("cy")
    [kept] = (out / "history").iterdir()
    assert "bob,graded,20" in (kept / "grades.csv").read_text()
    assert "See me." in (kept / "feedback/bob.txt").read_text()

    assert list(grade(short, submissions, out, "--drop-absent").scores) == ["bob", "cy"]
    assert not (out / "sources/ann").exists() and list(out.glob("history/*/sources/ann/server.cc"))

    manifest = "labs/05_epoll_lt/lab.toml"
    with short.changed({manifest: (short.root / manifest).read_bytes().replace(b"= 10", b"= 11")}):
        assert grade(short, submissions, out).scores == {"bob": "33", "cy": "25"}


@pytest.mark.deep
def test_a_canvas_download_fills_its_gradebook(short, tmp_path):
    download = {
        "doejane_101_1_05.zip": zipped(right()),
        "doejane_LATE_102_2_05.zip": zipped(FRAGILE),
    }
    export = (
        "Student,ID,SIS Login ID,Section,Lab 5 (12)\n    Points Possible,,,,30\n"
        '"Doe, Jane",101,jd1,A,\n"Doe, Jane",102,jd2,A,\n"Roe, Al",103,ar,A,12\n'
    )
    files = {
        "submissions.zip": zipped(download | {"gone_104_3_05.zip": zipped(right())}),
        "export.csv": export.encode(),
        "policy.toml": b"deadline = 2026-10-02T23:59:59Z\nlate_percent_per_day = 10\n"
        b"students.102.days_late = 1",
    }
    written(tmp_path, files)
    options = ["--gradebook", tmp_path / "export.csv", "--policy", tmp_path / "policy.toml"]
    for given in (options, []):  # The second time, they are remembered.
        grades = grade(short, tmp_path / "submissions.zip", tmp_path / "out", *given)
        assert grades.scores == {"101": "30", "102": "18", "103": "missing"}
    filled = (grades.folder / "gradebook.csv").read_text().splitlines()
    assert filled[2:] == ['"Doe, Jane",101,jd1,A,30', '"Doe, Jane",102,jd2,A,18']
    listing = json.loads((grades.folder / "grades.json").read_text())
    assert (listing["format"], listing["unmatched"][0]["name"]) == (1, "gone_104_3_05.zip")
    (tmp_path / "policy.toml").unlink()
    assert "which is gone" in grade(short, tmp_path / "submissions.zip", tmp_path / "out").text


def test_hidden_checks_count_and_give_nothing_away(short, hidden, tmp_path):
    shared = "static const int one = ::epoll_create1(0);\nepoll_ = Fd(::dup(one));"
    text = re.sub(rb"epoll_ = Fd\(.*", shared.encode(), right()[EPOLL_SET], count=1)
    students = {"ann": right(), "bob": right() | {EPOLL_SET: text}}
    grades = grade(short, write_class(tmp_path / "in", students), tmp_path / "out")
    assert grades.scores == {"ann": "40", "bob": "35"} and grades.rows["bob"]["max_score"] == "40"
    assert "✗ sets_are_separate 0/5 hidden" in grades.feedback("bob")
    assert not re.search("separate_test|what another watches|of its own", grades.feedback("bob"))
    assert "other.wait(0).empty()" in grades.details("bob")["checks"][-1]["message"]

    assert (
        short.lab("release", "05", "--no-compiled", "--out", tmp_path / "a.tar.gz").returncode == 0
    )
    edition = gzip.decompress((tmp_path / "a.tar.gz").read_bytes())
    assert not re.search(b"sets_are_separate|one_byte_each", edition) and b"sigpipe" in edition

    (hidden / "checks.toml").write_text('[[checks]]\nid = "misspelt"\npoints = 5')
    assert (
        "checks.toml is not valid: checks[1].id: 'misspelt'"
        in grade(short, tmp_path / "in", tmp_path / "o").text
    )


@pytest.mark.parametrize("fault", ["machine", "reference"])
@pytest.mark.deep
def test_nobody_is_graded_unless_the_reference_passes(short, tmp_path, fault):
    submissions = write_class(tmp_path / "in", {"ann": right()})
    broken = {"reference/05_epoll_lt/epoll_set.cc": FRAGILE[EPOLL_SET]}
    with short.changed(broken if fault == "reference" else {}):
        before = denying("ptrace") if fault == "machine" else ()
        grades = grade(short, submissions, tmp_path / "out", before=before)
    assert (grades.status, grades.rows) == (3, {})
    assert "on this machine, so nobody was graded" in grades.text
    assert {"machine": "ptrace is forbidden", "reference": "eintr: failed"}[fault] in grades.text


@pytest.mark.deep
def test_a_grader_error_is_blank_and_is_tried_again(short, tmp_path):
    # It ends where a sanitizer that cannot start would: before the program has begun.
    early = b'[[gnu::used, gnu::section(".preinit_array")]] static auto* early = &abort;\n'
    excuse = right() | {SERVER: right()[SERVER] + b"#include <cstdlib>\n" + early}
    submissions = write_class(tmp_path / "in", {"ann": excuse, "bob": right()})
    for waiting in (2, 1):
        grades = grade(short, submissions, tmp_path / "out")
        assert (grades.status, grades.scores) == (3, {"ann": "grader error", "bob": "30"})
        assert f"{waiting} to grade" in grades.text
    assert "That is not a zero" in grades.feedback("ann")

    # As if ann had once been graded in full.
    marks = {"grader error" in e.read_text(): e for e in tmp_path.glob("out/**/marks/*/*")}
    marks[True].write_bytes(marks[False].read_bytes())
    grades = grade(short, submissions, tmp_path / "out", "--again", "ann")
    assert (grades.status, grades.scores) == (3, {"ann": "30", "bob": "30"})
    assert "failed on ann this time, so their earlier grade stands" in grades.text


def descendants(pid):
    family = [pid]
    for each in family:
        family += procfs.children(each)
    return family[1:]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.deep
def test_it_resumes(short, tmp_path, number):
    students = {f"s{n}": signed(FRAGILE if n % 2 else right(), n) for n in range(4)}
    submissions, out = write_class(tmp_path / "in", students), tmp_path / "out"
    with subprocess.Popen(
        short.command("grade", "05", submissions, "--out", out, "--jobs", "1"),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=heed_sigint,  # noqa: PLW1509
    ) as grader:
        assert grader.stderr.readline() == "[1/4] s0: 30\n"
        grader.send_signal(signal.SIGSTOP)
        assert "another ./lab grade is at work" in grade(short, submissions, out).text
        family = descendants(grader.pid)
        grader.send_signal(number)
        grader.send_signal(signal.SIGCONT)
        assert "Traceback" not in grader.stderr.read()
    assert grader.returncode == (130 if number == signal.SIGINT else -number)
    wait_for(lambda: not any(map(is_alive, family)))
    grades = grade(short, submissions, out)
    assert re.search(r"[123] to grade; [123] already graded", grades.text)
    assert grades.scores == {"s0": "30", "s1": "20", "s2": "30", "s3": "20"}


@pytest.mark.deep
def test_a_terminal_gets_a_progress_bar(short, tmp_path):
    submissions = write_class(tmp_path / "in", {"ann": right()})
    with on_a_terminal(short, "grade", "05", submissions, "--out", tmp_path / "out") as screen:
        shown = screen.until()
    assert "━" in shown and "0/1" in shown and "1 graded" in shown


@pytest.mark.parametrize(
    ("files", "says"),
    [
        ({"out/grades.csv": b"last term"}, "./lab grade did not make it"),
        ({"out/.grading/state.json": b'{"format": 1, "lab": "04_poll"}'}, "the grades of 04_poll"),
        ({"out/.grading/state.json": b'{"format": 3}'}, "a later release"),
        ({"out/policy.toml": b"[students.anne]\nfolder = 'a'"}, "Did you mean 'ann'?"),
    ],
)
def test_what_it_refuses_it_leaves_alone(workspace, tmp_path, files, says):
    written(tmp_path, files | under("in/ann", right()))
    done = workspace.lab("grade", "05", tmp_path / "in", "--out", tmp_path / "out")
    assert done.returncode == 2 and says in done.stderr
    assert {name: (tmp_path / name).read_bytes() for name in files} == files


def test_a_grading_folder_of_format_1_opens(short, tmp_path):
    out = shutil.copytree(ROOT / "autograder/tests/classroom/format_1", tmp_path / "out")
    grades = grade(short, written(tmp_path / "in", {"new/essay.pdf": b""}), out)
    assert grades.scores == {"new": "missing", "s02": "16", "s06": "unreadable", "s07": "5"}
    assert "s02: 72.8 → 16" in grades.text


@pytest.mark.deep
@each_lab("rotated", but="08")
def test_every_lab(workspace, tmp_path, lab):
    """The reference, the starter and a solution in another style score as ./lab check has them."""
    needing(lab)
    solutions = ROOT / "autograder/tests/solutions"
    theirs = {
        f"labs/{path.relative_to(solutions)}": path.read_bytes()
        for path in solutions.glob(f"{lab.name}/*")
    }
    ours = snapshot(lab.number).starter
    starter = {path: ours[path] for path in ours if path.startswith(lab.package())}
    submissions = write_class(tmp_path / "in", {"solved": starter | theirs, "starter": starter})
    grades = grade(workspace, submissions, tmp_path / "out", lab=lab.number)
    assert grades.scores == {"solved": "100", "starter": "0"}, grades.text


@pytest.mark.rotated
def test_the_report_is_that_of_lab_check(workspace, tmp_path):
    files = edited(
        right(), SERVER, "watched_.add(fd, EPOLLIN)", "watched_.add(fd, EPOLLIN | EPOLLET)"
    )
    grades = grade(workspace, write_class(tmp_path / "in", {"ann": files}), tmp_path / "out")
    with workspace.changed(files):
        local = workspace.check("05").report
    details = grades.details("ann")
    assert local["capped_by"] and grades.scores == {"ann": "20"}
    for key in ("score", "seed", "capped_by"):
        assert details[key] == local[key]
    assert [each["status"] for each in details["checks"]] == [e["status"] for e in local["checks"]]
