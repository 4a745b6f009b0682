"""What a change to the course does to a class that is graded: it is re-scored, or graded again."""

import random
import re
from collections import Counter
from contextlib import nullcontext
from dataclasses import replace
from functools import cache
from types import SimpleNamespace

import pytest

from autograder.classroom import command
from autograder.classroom.marking import marker
from autograder.classroom.marking.attempts import seed_of
from autograder.classroom.marking.basis import basis_of
from autograder.classroom.marking.quotations import Outdated
from autograder.classroom.marking.rescoring import Rescorer
from autograder.classroom.marking.workers import LocalWorkers
from autograder.course import hidden
from autograder.course.labs import lab_names
from autograder.course.manifest import read_lab
from autograder.errors import Cause
from autograder.model import results
from autograder.model.results import (
    STATED_CAUSE,
    CheckResult,
    Comparison,
    Diagnosis,
    Gap,
    LabResult,
    Status,
)
from autograder.tests.classroom.making import (
    LAB,
    SERVER,
    edited,
    fragile,
    grade,
    own,
    right,
    signed,
    snapshot,
    write_class,
    zipped,
)

MANIFEST, TEST = f"{LAB}/lab.toml", f"{LAB}/tests/epoll_set_test.cc"
CONNECTION, FD = "labs/02_nonblocking/connection.cc", "labs/common/fd.h"
HIDDEN = {"checks.toml": b'[[checks]]\nid = "mine"\npoints = 5\nscenarios = ["sigpipe"]\n'}
ON_THEIR_OWN = edited(right(), CONNECTION, "MSG_NOSIGNAL", "0")
A_COMMENT = (b"", b"// Why.\n\n")
WAIT = "epoll_set_wait"


def course(changes=None, hidden_files=None):
    """Lab 05, in which each of those files has had the first `old` replaced with `new`."""
    base, parts = snapshot(), {}
    for part in ("grader", "given", "reference", "build_files"):
        parts[part] = dict(getattr(base, part))
        for path in parts[part].keys() & (changes or {}).keys():
            old, new = changes[path]
            assert old in parts[part][path]
            parts[part][path] = parts[part][path].replace(old, new, 1)
    lab = read_lab(base.lab.name, parts["grader"][MANIFEST], base.lab.given, lab_names())
    more = hidden.hidden_checks(lab, hidden_files or {})
    lab = replace(lab, checks=lab.checks + more)
    return replace(base, lab=lab, hidden=more, hidden_files=hidden_files or {}, **parts)


def worth(check, points):
    old = re.search(rf'id = "{check}"\n.*\npoints = \d+'.encode(), snapshot().grader[MANIFEST])[0]
    return {MANIFEST: (old, re.sub(rb"\d+$", b"%d" % points, old))}


def without(check):
    table = rf'\[\[checks]]\nid = "{check}"\n(.+\n)+'.encode()
    return {MANIFEST: (re.search(table, snapshot().grader[MANIFEST])[0], b"")}


def fails(*lines, likely="", **more):
    return {"status": Status.FAILED, "diagnosis": Diagnosis("sent.", list(lines), likely), **more}


class Scripted:
    """Stands in for Attempts. `script(course, work, own)` gives the fields of the odd results."""

    def __init__(self, course, script):
        self._course, self._script = course, script

    def prepare(self, jobs):
        pass

    def run(self, work, own, checks, afresh=""):
        odd = {} if afresh else self._script(self._course, work, own)
        made = [CheckResult(e, **{"status": Status.PASSED} | odd.get(e.id, {})) for e in checks]
        return LabResult(self._course.lab, made, seed_of(self._course.lab, work))


def marked(course, script, work):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(marker, "Attempts", lambda course, _: Scripted(course, script))
        mark = marker.Marker(course, None).mark(work)
    assert mark.attempts, mark.notes
    return mark


@cache
def usual_basis():
    return basis_of(snapshot())


def rescored(new, script, work=None, old=None):
    """The mark from re-scoring, which must be that from grading afresh."""
    work = work or own(right())
    script = script if callable(script) else lambda *_, odd=script: odd
    rescorer = Rescorer(new, basis_of(old) if old else usual_basis(), basis_of(new))
    mark = rescorer.mark(work, marked(old or snapshot(), script, work))
    assert mark == replace(marked(new, script, work), attempts={})
    return mark


def line_of(files, path, text):
    return files[path][: files[path].index(text)].count(b"\n") + 1


@pytest.mark.parametrize(
    "changes",
    [
        worth("eintr", 30),
        worth("eintr", 0),
        without("fragments"),
        without("flat_in_kernel"),
        {MANIFEST: (b"Level-triggered epoll", b"Epoll")},
        {MANIFEST: (b"The loop", b"The server")},
        {MANIFEST: (b"work in any order", b"work")},
        {MANIFEST: (b'"eintr"\ntask = 3', b'"eintr"\ntask = 2')},
        {MANIFEST: (b"gate = true", b"# Not a gate now.")},
        {"labs/02_nonblocking/lab.toml": (b"points = ", b"points = 1")},
        {f"{LAB}/checks.py": (b'"""', b'# Why.\n\n"""More. ')},
        {"autograder/rig/rig.py": (b'"""', b'"""More. ')},
        {"autograder/report/wording.py": (b"_LABEL = 14", b"_LABEL = 15")},
        {"autograder/model/results.py": (b"CAP = 20", b"CAP = 40")},
        {"pyproject.toml": (b'version = "', b'version = "1')},
        {"tools/lab.bzl": (b"load(", b"# Why.\nload(")},
        dict.fromkeys([TEST, FD, CONNECTION, SERVER, f"{LAB}/given/counter.cc"], A_COMMENT),
    ],
)
def test_what_is_rescored(changes):
    new = course(changes)
    assert new.fingerprint != snapshot().fingerprint
    points = {each.id: each.points for each in new.lab.checks}
    mark = rescored(new, {"eintr": fails()}, right())
    assert mark.report["score"] == sum(points.values()) - points["eintr"]


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({TEST: (b"REQUIRE(", b"REQUIRE(!")}, "epoll_set_test.cc changed"),
        ({TEST: (b"TEST_CASE", b"// Why. \\\nTEST_CASE")}, "epoll_set_test.cc changed"),
        ({FD: (b"::close", b"::fsync")}, "fd.h changed"),
        ({CONNECTION: (b"MSG_NOSIGNAL", b"0")}, "reference/02_nonblocking/connection.cc changed"),
        ({CONNECTION: (b"SOLUTION task ", b"SOLUTION task 9")}, f"{CONNECTION} changed"),
        ({f"{LAB}/checks.py": (b"\nfrom", b"\nA = 1\nfrom")}, "checks.py changed"),
        ({"autograder/rig/rig.py": (b"k=7", b"k=8")}, "rig.py changed"),
        ({".bazelrc": (b"-O1", b"-O2")}, ".bazelrc changed"),
        ({MANIFEST: (b'["epoll"]', b'["poll"]')}, "the way that the lab is built or checked"),
        ({MANIFEST: (b', "resets"]', b"]")}, "the way that the lab is built or checked"),
        ({MANIFEST: (b', "turnover"]', b"]")}, "the check sanitizers changed"),
        ({MANIFEST: (b'cost = "epoll_set_cost"', b"")}, "the check epoll_set_wait changed"),
        ({MANIFEST: (b'id = "flood"', b'id = "new"\nscenarios = ["flood"]')}, "new is new"),
        ({MANIFEST: (b'id = "eintr"', b'id = "eintr"\ngate = true')}, "they fail eintr"),
        ({MANIFEST: (b'id = "eintr"', b'id = "eintr"\nlikely = "A."')}, "they fail eintr"),
        (without("eintr"), "a fault that exploring finds"),
    ],
)
def test_what_is_graded_again(changes, reason):
    with pytest.raises(Outdated, match=reason):
        rescored(course(changes), {"eintr": fails()})


def test_the_order_of_the_checks_that_share_a_model_counts():
    table = without("resets")[MANIFEST][0]
    moved = snapshot().grader[MANIFEST].replace(table, b"")
    moved = moved.replace(
        b'[[checks]]\nid = "many_clients"', table + b'\n[[checks]]\nid = "many_clients"'
    )
    with pytest.raises(Outdated, match="built or checked"):
        rescored(course({MANIFEST: (snapshot().grader[MANIFEST], moved)}), {})


def test_a_line_number_in_the_code_makes_every_comment_count():
    using = {FD: (b"namespace course", b"#define HERE __LINE__\nnamespace course")}
    with pytest.raises(Outdated):
        rescored(course(using | {TEST: A_COMMENT}), {}, old=course(using))


def test_new_points_choose_the_other_attempt():
    def script(course, work, own):
        return {"sigpipe": fails()} if own else {"eintr": fails()}

    for check, on_reference in (("eintr", False), ("sigpipe", True)):
        other = "sigpipe" if check == "eintr" else "eintr"
        mark = rescored(course(worth(check, 9)), script, ON_THEIR_OWN, course(worth(other, 9)))
        assert ("02_nonblocking" in mark.report["on_reference"]) == on_reference


def test_any_points_give_the_mark_that_grading_would():
    lots, lab, winners = random.Random(1), snapshot().lab, Counter()
    kinds = [fails(), fails(wrong_model=True), fails()]
    kinds[2]["diagnosis"] = replace(kinds[2]["diagnosis"], no_first_echo=True)
    kinds.append({"status": Status.FAILED, "remark": "No.", "did_not_build": True})

    @cache
    def odd(_round, _own):
        some = lots.sample(kinds, lots.choice([1, 1, 2]))
        return {e.id: lots.choice(some) for e in lots.sample(lab.checks, lots.choice([1, 2, 14]))}

    for round_ in range(20):
        checks = tuple(replace(each, points=lots.randrange(9)) for each in lab.checks)
        new = replace(snapshot(), lab=replace(lab, checks=checks))
        mark = rescored(new, lambda _, __, own, n=round_: odd(n, frozenset(own)), ON_THEIR_OWN)
        winners["02_nonblocking" in mark.report["on_reference"]] += 1
    assert min(winners[True], winners[False]) > 3


def test_the_cap_is_applied_anew(monkeypatch):
    script = {"level_triggered": fails(wrong_model=True)}
    earlier = marked(snapshot(), lambda *_: script, right())
    monkeypatch.setattr(results, "WRONG_MODEL_CAP", 35)
    mark = Rescorer(snapshot(), usual_basis(), usual_basis()).mark(right(), earlier)
    assert (earlier.report["score"], mark.report["score"]) == (20, 35)


def test_points_that_decided_who_pays_for_exploring():
    compared = (Comparison("many_clients", "resets", is_dearer=True),)
    script = {"many_clients": {"comparisons": compared}, "resets": fails()}
    assert rescored(course(worth("resets", 4)), script).report["score"] == 97
    with pytest.raises(Outdated, match="exploring"):
        rescored(course(worth("resets", 2)), script)


def test_a_failed_check_is_removed_while_another_still_stops_exploring():
    mark = rescored(course(without("eintr")), {"eintr": fails(), "sigpipe": fails()})
    assert (mark.report["score"], mark.report["max_score"]) == (95, 97)


def test_a_build_error_that_another_check_may_pay_for():
    unbuilt = {"status": Status.FAILED, "remark": "No.", "did_not_build": True}
    text = b'[[checks]]\nid = "a"\npoints = 1\nprogram = "unit_test"\n'
    files = {"checks.toml": text + text.replace(b'"a"', b'"b"'), "t.cc": b"a b canary.h"}
    old, new = course({}, files), course({}, files | {"checks.toml": text})
    assert rescored(new, {"b": fails()}, old=old).report["score"] == 101
    with pytest.raises(Outdated, match="build error"):
        rescored(new, {"b": unbuilt}, old=old)


def test_an_unjudged_check_that_gains_points():
    with pytest.raises(Outdated, match="not judged"):
        rescored(snapshot(), {"eintr": {"status": Status.ERROR}}, old=course(worth("eintr", 0)))


def test_hidden_checks():
    old, script = course({}, HIDDEN | {"checks.py": b"A = 1"}), {"mine": fails()}
    dearer = {"checks.toml": HIDDEN["checks.toml"].replace(b"5", b"7"), "checks.py": b"A = 1  # a"}
    assert rescored(course({}, dearer), script, old=old).report["max_score"] == 107
    assert rescored(snapshot(), script, old=old).report["max_score"] == 100
    with pytest.raises(Outdated, match="mine changed"):
        rescored(course({}, HIDDEN | {"checks.py": b"A = 2"}), script, old=old)


def test_line_numbers_follow_the_file_that_was_built():
    def script(course, work, own):
        number = line_of(course.given, TEST, b"REQUIRE(")
        theirs = work if own else course.reference
        place = f"at {CONNECTION}:{line_of(theirs, CONNECTION, b'::send(')}, from {SERVER}:1"
        odd = {WAIT: fails(f"./{TEST}:{number}: FATAL ERROR"), "sigpipe": fails(place)}
        return odd if own or b"better" not in work[SERVER] else odd | {"eintr": fails()}

    new = course(dict.fromkeys([TEST, CONNECTION, SERVER], A_COMMENT))
    sending = line_of(right(), CONNECTION, b"::send(")
    for name, number in (("worse", sending + 2), ("better", sending)):
        feedback = rescored(new, script, signed(ON_THEIR_OWN, name)).feedback
        assert f"{CONNECTION}:{number}," in feedback and f"{SERVER}:1\n" in feedback


def test_a_gap_in_a_starter_that_stood_in_moves():
    def script(course, work, own):
        gap = Gap(CONNECTION, line_of(course.starter, CONNECTION, b"  todo("), 1)
        found = {"status": Status.FAILED, "diagnosis": Diagnosis("", [], "", gap)}
        return {"sigpipe": found} if own else {"eintr": fails()}

    work = {path: text for path, text in right().items() if path != CONNECTION}
    assert "not written yet" in rescored(course({CONNECTION: A_COMMENT}), script, work).feedback


def test_what_the_compiler_quotes():
    def script(course, work, own):
        number = line_of(course.given, FD, b"class Fd")
        line = course.given[FD].decode().splitlines()[number - 1]
        said = f"{SERVER}:3:1: error: no\n    3 | Fd a;\n{FD}:{number}:7: note: here\n"
        said += f"{number:5} | {line}\n      |       ^~"
        return {"eintr": {"status": Status.FAILED, "remark": said, "did_not_build": True}}

    assert "    3 | Fd a;" in rescored(course({FD: (b"", b"\n" * 100)}), script).feedback
    with pytest.raises(Outdated, match="quotes"):
        rescored(course({FD: (b"class Fd {", b"class Fd {  // Why.")}), script)


@pytest.mark.parametrize("place", ["fd.h:{}", FD + ":{} ... cut", FD + ":9999"])
def test_a_place_that_is_not_certain(place):
    said = place.format(line_of(snapshot().given, FD, b"class Fd"))
    with pytest.raises(Outdated, match="quotes"):
        rescored(course({FD: A_COMMENT}), {"eintr": fails(said)})


def test_causes_are_reworded():
    def having(*words):
        text = 'A = Cause("lost", "{}")\ndef f(rig): rig.step("{}")\n'.format(*words)
        return {f"{LAB}/checks.py": (b"\n\nfrom", f"\n{text}\nfrom".encode())}

    def script(course, work, own):
        text = re.search(rb'"lost", "(.*?)"', course.grader[f"{LAB}/checks.py"])[1].decode()
        return {"eintr": fails(likely=Cause("lost", text)), WAIT: fails(likely=STATED_CAUSE)}

    old, stated = course(having("Lost.", "waited.")), {MANIFEST: (b"leaves out", b"forgets")}
    feedback = rescored(course(having("Gone.", "slept.") | stated), script, old=old).feedback
    assert "(general advice) Gone." in feedback and "wait() forgets a descriptor" in feedback
    with pytest.raises(Outdated, match="wording"):
        rescored(old, script, old=course(having("Lost.", "sent.")))


@pytest.fixture
def regrade(desk, monkeypatch):
    """Grades a class of three on that course. Each source names the checks that it fails."""

    def run(course, *options, spared=()):
        def script(course, work, own):
            names = re.findall(r"fails (\w+)", work[SERVER].decode())
            return {name: fails() for name in names if name not in spared}

        def workers(*_):
            started.append(True)
            sandbox = SimpleNamespace(isolation=SimpleNamespace(caveat=""), stop=lambda: None)
            return nullcontext(LocalWorkers(course, sandbox, 1))

        started = []
        monkeypatch.setattr(marker, "Attempts", lambda course, _: Scripted(course, script))
        monkeypatch.setattr(command, "_workers", workers)
        monkeypatch.setattr(command, "take_snapshot", lambda _: course)
        return desk.grade(download, *options), bool(started)

    names = {"ann": "passes", "bob": "fails eintr", "cy": "fails flood"}
    download = desk.download({f"{n}.zip": zipped(own(signed(right(), names[n]))) for n in names})
    return run


def test_the_run_says_what_it_did(regrade):
    assert regrade(snapshot())[0].scores == {"ann": "100", "bob": "97", "cy": "98"}
    grades, started = regrade(course(worth("eintr", 13)))
    assert not started and grades.scores == {"ann": "110", "bob": "97", "cy": "108"}
    assert "0 to grade; 3 re-scored" in grades.text and "eintr 0/13" in grades.feedback("bob")
    assert "ann: 100/100 → 110/110 bob: 97/100 → 97/110 cy: 98/100 → 108/110" in grades.text
    assert "0 to grade; 3 already graded" in regrade(course(worth("eintr", 13)))[0].text
    grades, started = regrade(course(without("flood")))
    assert started and "1 to grade; 2 re-scored" in grades.text
    grades, started = regrade(course({FD: (b"::close", b"::fsync")}))
    assert started and f"3 must be graded again, because {FD} changed." in grades.text


def test_the_starter_that_stands_in_is_todays_for_an_earlier_download_too(desk, monkeypatch):
    def script(course, work, own):
        return {} if b"mended" in work[header] else {"eintr": fails()}

    def run(course, download):
        sandbox = SimpleNamespace(isolation=SimpleNamespace(caveat=""), stop=lambda: None)
        workers = nullcontext(LocalWorkers(course, sandbox, 1))
        monkeypatch.setattr(command, "_workers", lambda *_: workers)
        monkeypatch.setattr(command, "take_snapshot", lambda _: course)
        return desk.grade(download)

    header = f"{LAB}/epoll_set.h"
    sources = zipped({path: text for path, text in own(right()).items() if path != header})
    monkeypatch.setattr(marker, "Attempts", lambda course, _: Scripted(course, script))
    assert run(snapshot(), {"ann.zip": sources}).scores == {"ann": "97"}
    mended = course({header: (b"namespace course {", b"namespace course {\nvoid mended();")})
    assert run(mended, {"bob.zip": sources}).scores == {"ann": "100", "bob": "100"}
    new_file = {MANIFEST: (b"files = [", b'files = ["more.h", ')}
    longer = replace(course(new_file), reference=mended.reference | {f"{LAB}/more.h": b"\n"})
    grades = run(longer, {"bob.zip": sources})
    assert grades.scores == {"ann": "100", "bob": "100"}
    for name in ("ann", "bob"):
        named = re.findall(r"from the starter: (.*?)\. ", grades.feedback(name))
        assert named == ["more.h, epoll_set.h"]


def test_a_mark_that_was_doubted_does_not_come_back(regrade):
    regrade(snapshot())
    grades, _ = regrade(course(worth("flood", 3)), "--again", "bob", spared=["eintr"])
    assert grades.scores["bob"] == "101"
    grades, started = regrade(snapshot())
    assert not started and grades.scores["bob"] == "100"


@pytest.mark.parametrize(
    ("kept", "old", "new"), [("bases/*", b"{", b""), ("marks/*/*", b'"remark": ""', b'"remark": 1')]
)
def test_what_is_damaged_is_graded_again(regrade, desk, kept, old, new):
    regrade(snapshot())
    for path in desk.out.glob(f".grading/{kept}"):
        path.write_bytes(path.read_bytes().replace(old, new))
    grades, _ = regrade(course(worth("eintr", 4)))
    assert "3 must be graded again" in grades.text and grades.scores["ann"] == "101"


@pytest.mark.rotated
def test_real_results_are_rescored_as_they_would_be_graded(short, hidden, tmp_path):
    crash = "if (fd() > 0) __builtin_trap();\n  const ssize_t sent"
    students = {
        "fragile": fragile(),
        "copies": own(edited(right(), SERVER, "connection.flush();", "Fd a; Fd b = a;")),
        "crashes": edited(fragile(), CONNECTION, "const ssize_t sent", crash),
    }
    submissions = write_class(tmp_path / "in", students)
    before = grade(short, submissions, tmp_path / "out")
    told = before.feedback("copies")
    commented = [FD, TEST, "labs/common/testing/watch_set_cases.h"]
    commented += ["reference/02_nonblocking/connection.cc", hidden / "separate_test.cc"]
    changes = {path: b"// Why.\n\n" + (short.root / path).read_bytes() for path in commented}
    changes[MANIFEST] = (short.root / MANIFEST).read_bytes().replace(b"= 10", b"= 11", 1)
    for path in (f"{LAB}/hints.toml", f"{LAB}/README.md", "labs/06_epoll_et/BUILD"):
        changes[path] = (short.root / path).read_bytes() + b"# More.\n"
    with short.changed(changes):
        after = grade(short, submissions, tmp_path / "out")
        fresh = grade(short, submissions, tmp_path / "fresh")
    assert "0 to grade; 3 re-scored" in after.text and "Grading the reference" not in after.text
    assert after.rows == fresh.rows != before.rows
    assert after.feedback("copies") == fresh.feedback("copies")
    assert re.findall(r"fd\.h:\d+", told) != re.findall(r"fd\.h:\d+", after.feedback("copies"))
