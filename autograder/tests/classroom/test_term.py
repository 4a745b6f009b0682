"""From graded labs to totals: what counts, what waits, and what the student is told."""

import json
import re
import shutil
from dataclasses import replace

import pytest

from autograder.classroom import command
from autograder.paths import ROOT
from autograder.tests.classroom.making import snapshot
from autograder.tests.classroom.office import ROSTER, RULES, policy

ANN = '[students."0070"]\n'
CLOSED = "closed = true\n"
CY = "0072,Cy Chen,cc@example.edu\n"


def test_weights_drops_and_slip_days(office):
    rest = '[students."0070".labs.05]\nadjustments = [{points = 5, reason = "Tidy."}]'
    top = "slip_days = 3\nslip_days_per_lab = 2\ndrop_lowest = 1"
    office.policy.write_text(policy(top, rest, lab05="weight = 2"))
    office.grade_all(ann=((40, 2), (85, 3), (80, 2)))
    done = office.term()
    assert (done.status, done.totals) == (0, {"0070": "78", "0071": "100"})
    ann = done.rows["0070"]
    assert [ann[f"lab_0{n}"] for n in "456"] == ["32", "81", "72"]
    assert [ann[f"lab_0{n}_slip_days"] for n in "456"] == ["0", "2", "1"]
    assert (ann["dropped"], ann["slip_days_left"]) == ("lab_04", "0")
    said = office.statement("0070").replace("\N{MULTIPLICATION SIGN}", "x")
    assert (
        "81/100 The checks gave 85. +5 by your instructor: Tidy. That makes 90. It was 3 days "
        "late. You used 2 slip days on it. 1 day at 10% of 90 took off 9."
    ) in said
    assert said.endswith(
        "Lab 05 weight 2 x 81/100 = 162% Lab 06 weight 1 x 72/100 = 72% These add up to 234%, and "
        "the weights to 3. 234% / 3 = 78%"
    )

    # The term's own keys take effect with no lab graded again.
    for more, total in [
        (policy(top, f"{rest}\n{ANN}extra_slip_days = 1", lab05="weight = 2"), "80.67"),
        (policy(top, rest, lab04="never_drop = true"), "61.67"),
        (policy("", f"{rest}\nexcused = true"), "48"),
        (policy("", rest, lab04="weight = 0"), "63.5"),
    ]:
        office.policy.write_text(more)
        assert office.term().totals["0070"] == total


def test_a_held_lab_is_neither_a_zero_nor_dropped(office):
    office.policy.write_text(policy("drop_lowest = 1"))
    office.grade_all(ann=(60, (90, None), 80))
    done = office.term()
    assert (done.status, done.totals) == (1, {"0070": "held", "0071": "100"})
    assert (done.rows["0070"]["lab_05"], done.rows["0070"]["so_far"]) == ("", "80")
    assert "No total yet. It waits for lab 05." in office.statement("0070")
    assert "--times" not in office.statement("0070")
    office.settle(done, "days_late")
    assert "differs in their days_late. Run `./lab grade 05" in office.term().text
    office.grade("05")
    done = office.term()
    assert done.totals["0070"] == "85" and "0070: held → 85" in done.text


def test_a_lab_with_no_folder_is_awaited(office):
    office.grade("04", {"0070": 80, "0071": 60})
    done = office.term()
    assert (done.status, done.totals) == (1, {"0070": "waiting", "0071": "waiting"})
    assert done.rows["0070"]["so_far"] == "80" and "Lab 05 is not graded yet for 2" in done.text


@pytest.mark.parametrize(
    ("top", "rest", "downloaded", "standing"),
    [
        ("", "", "2020-10-12", "held"),  # It may be a copy of a download that was made earlier.
        (CLOSED, "", "2020-10-12", "missing"),
        (CLOSED, "", "2020-10-09", "held"),
        (f"{CLOSED}slip_days = 5", "", "2020-10-13", "held"),
        (f"{CLOSED}slip_days = 5\nslip_days_per_lab = 1", "", "2020-10-13", "missing"),
        (f"{CLOSED}slip_days = 1", f"{ANN}extra_days = 2", "2020-10-13", "held"),
        (f"{CLOSED}slip_days = 1", f"{ANN}extra_days = 2", "2020-10-15", "missing"),
        (CLOSED, f"{ANN}labs.05.deadline = 2199-01-01", "2020-10-13", "not due"),
        # The clocks go back on 1 November, so these 30 days have one more hour.
        (f"{CLOSED}slip_days = 30", "", "2020-11-09 23:30-05:00", "held"),
        (f"{CLOSED}slip_days = 30", "", "2020-11-10 00:30-05:00", "missing"),
    ],
)
def test_missing_work_is_a_zero_only_when_it_cannot_come(office, top, rest, downloaded, standing):
    office.policy.write_text(policy(top, rest))
    office.grade("05", {"0071": 90}, downloaded=downloaded)
    ann = office.term().rows["0070"]
    assert (ann["lab_05_status"], ann["lab_05"]) == (standing, "0" * (standing == "missing"))


@pytest.mark.parametrize(
    ("key", "total"), [("closed", "0"), ("score", "0"), ("excused", "excused")]
)
def test_missing_work_with_no_deadline(office, key, total):
    office.policy.write_text("[labs.05]\n")
    office.grade("05", {"0071": 90})
    done = office.term()
    assert done.totals == {"0070": "held", "0071": "90"}
    office.settle(done, key)
    assert office.term().totals == {"0070": total, "0071": "90"}


@pytest.mark.parametrize("last", ["", ANN, '[students."0070".labs.05]', "[columns]"])
def test_a_pasted_line_closes_its_own_lab_whatever_table_is_last(office, last):
    office.policy.write_text(policy(rest=last))
    office.grade_all(ann=(80, None, None))
    office.settle(office.term(), "closed")
    ann = office.term().rows["0070"]
    assert (ann["lab_05_status"], ann["lab_06_status"]) == ("missing", "held")


def test_closing_a_term_that_lists_no_labs(office):
    office.policy.write_text("")
    office.grade_all(ann=(90, None, 60))
    office.settle(office.term("--policy", "term.toml"), "closed")
    assert office.term().totals == {"0070": "50", "0071": "100"}


def test_a_zero_that_is_pasted_as_it_is_has_a_true_reason(office):
    office.grade_all(ann=(90, None, 60))
    office.settle(office.term(), "score")
    assert office.term().totals["0070"] == "50"
    assert "Reason: No work was handed in." in office.statement("0070")


def test_a_line_for_one_lab_does_not_stop_the_grading_of_another(office):
    office.grade("04", {"0070": 50, "0071": 50})
    office.write({"later.csv": ROSTER + CY})
    office.grade("05", {"0070": 80, "0071": 80}, "--roster", "later.csv")
    rest = 'students."0072".labs.05.extra_days = 1\n[students."0072".labs.04]\nexcused = true'
    office.policy.write_text(policy(rest=rest))
    assert office.grade("04").status == 0
    assert "no student '0072'" in office.grade("05").text


def test_one_student_joins_late_and_another_leaves(office):
    office.grade("04", {"0070": 50, "0071": 50})
    office.write({"roster.csv": ROSTER.replace("0071,Bob Brown,bb@example.edu\n", CY)})
    for lab in ("05", "06"):
        office.grade(lab, {"0070": 80, "0072": 90})
    done = office.term()
    assert done.totals == {"0070": "70", "0072": "held"}
    assert "not on the roster, and so left out: 0071 (Bob Brown)" in done.text
    office.settle(done, "excused")
    assert office.term().totals == {"0070": "70", "0072": "90"}


def test_other_ids_in_a_folder(office):
    office.policy.write_text(policy(CLOSED))
    office.grade("04", {"0070": 50, "0071": 50})
    office.grade("05", {"aa": 80, "robert": 80}, "--roster", "")
    office.grade("06", {"0070": 80}, "--roster", "")
    done = office.term()
    assert done.totals == {"0070": "70", "0071": "held"}
    assert done.rows["0071"]["lab_06_status"] == "missing"
    office.settle(done, "aliases")
    assert "no lab has it" in office.term().text
    office.policy.write_text(office.policy.read_text().replace("THEIR ID IN THAT LAB", "robert"))
    assert office.term().totals == {"0070": "70", "0071": "43.33"}
    assert office.term("--roster", "").totals == {"0070": "70", "0071": "held"}


def test_a_changed_policy_holds_only_those_whom_it_touches(office):
    office.grade_all(ann=(80, (80, 1), 80))
    office.policy.write_text(policy(rest=f"{ANN}labs.05.extra_days = 1"))
    assert office.term().totals == {"0070": "held", "0071": "100"}
    office.grade("05")
    assert office.term().totals == {"0070": "80", "0071": "100"}
    office.policy.write_text(policy(lab06="late_percent_per_day = 5"))
    assert office.term().totals == {"0070": "held", "0071": "held"}


def test_an_interrupted_run_leaves_its_lab_not_graded(office, monkeypatch):
    office.grade_all(ann=(80, 20, 80))

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(command, "_workers", interrupt)
        with pytest.raises(KeyboardInterrupt):
            office.grade("05", {"0070": (100, 1), "0071": 100})
    done = office.term()
    assert done.totals["0070"] == "held" and "did not finish" in done.text
    office.grade("05")
    assert office.term().totals["0070"] == "83.33"


@pytest.mark.parametrize("status", ["grader error", "unreadable"])
def test_a_blank_is_not_a_zero(office, status):
    office.policy.write_text(f"{RULES}closed = true\n[labs.05]\ndeadline = 2020-10-10")
    office.grade("05", {"0070": 80, "0071": 80})
    grades = json.loads((office.folder / "05/grades.json").read_text())
    grades["students"][0] |= {"status": status, "score": None, "earned": None}
    office.write({"05/grades.json": json.dumps(grades)})
    assert office.term().totals == {"0070": "held", "0071": "80"}


@pytest.mark.parametrize(
    ("text", "s02"),
    [
        ("", "72.8"),
        ("slip_days = 1", "81.9"),
        ("late_percent_per_day = 20", "held"),
        ('timezone = "America/Toronto"\nlabs.05.deadline = 2026-10-01', "held"),
        ('students.s02.labs.05.adjustments = {points = 1, reason = "x"}', "held"),
    ],
)
def test_a_folder_of_format_1(office, text, s02):
    shutil.copytree(ROOT / "autograder/tests/classroom/format_1", office.folder / "05")
    office.policy.write_text(text)
    totals = office.term("--policy", "term.toml").totals
    assert totals == {"new": "held", "s02": s02, "s06": "held", "s07": "5"}


@pytest.mark.parametrize(
    "late",
    [
        {"origin": "Wei Chen_2003_assignsubmission_file_"},
        {"submitted": None, "notes": ["Canvas marks it late, but gives no time, so it is taken…"]},
    ],
)
def test_what_the_first_release_assumed_of_late_work_is_held(office, late):
    old = shutil.copytree(ROOT / "autograder/tests/classroom/format_1", office.folder / "05")
    shutil.rmtree(old / ".grading/submissions")
    grades = json.loads((old / "grades.json").read_text())
    grades["students"][0] |= late
    (old / "grades.json").write_text(json.dumps(grades))
    done = office.term()
    assert done.totals["s02"] == "held" and "first release" in done.text
    office.policy = old / "policy.toml"
    office.settle(done, "days_late")
    assert office.term().totals["s02"] == "72.8"


def test_it_writes_over_nothing_of_the_instructors(office):
    office.grade_all(ann=(80, 80, 80))
    inputs = {path: path.read_bytes() for path in office.folder.rglob("*") if path.is_file()}
    for out, says in [("05", "a lab's grading folder"), ("05/term", "is inside")]:
        assert says in office.term("--out", out).text
    office.write({"term/term.csv": "student,total\nmine,1\n"})
    assert "./lab term did not make it" in office.term("--out", "term").text.replace("\n", " ")
    assert inputs == {path: path.read_bytes() for path in inputs}


def test_running_it_again(office):
    office.grade_all(ann=(80, 80, 80))
    office.term()
    assert office.term(labs=["04", "05", "./05", "06", "term"]).status == 0
    assert not (office.out / "history").exists()
    assert "would be written over" in office.term("--roster", "term/term.csv").text
    office.policy.write_text(policy(rest=f"{ANN}withdrawn = true"))
    assert office.term().totals == {"0071": "100"}
    assert not (office.out / "statements/0070.txt").exists()
    assert "80/100" in next(office.out.glob("history/*/statements/0070.txt")).read_text()


def test_a_pattern_may_match_other_things(office):
    office.grade_all(ann=(80, 80, 80))
    office.term()
    done = office.term(labs=sorted(each.name for each in office.folder.iterdir()))
    assert (done.status, done.totals["0070"]) == (0, "80")
    assert "passed over: download-04, download-05, download-06, roster.csv, term.toml" in done.text
    assert office.term(labs=["04", "05/grades.csv", "06"]).status == 2
    shutil.rmtree(office.folder / "05/.grading")
    assert "not copied whole" in office.term().text


def test_folders_that_were_moved_away_from_their_files(office):
    office.policy.write_text(f"drop_lowest = 1\n{ANN}labs.06.excused = true")
    office.grade_all(ann=(90, 30, 10))
    (office.folder / "archive").mkdir()
    labs = [shutil.move(each, "archive") for each in ("04", "05", "06")]
    assert "which is gone. Give the term's as --policy" in office.term(labs=labs).text
    assert "Give the term's as --roster" in office.term("--policy", "term.toml", labs=labs).text
    options = ("--policy", "term.toml", "--roster", "roster.csv")
    assert office.term(*options, labs=labs).totals["0070"] == "90"
    office.policy.write_text("drop_lowest = 1")
    done = office.term(*options, labs=labs)
    assert done.totals["0070"] == "held" and "differs in their excuse" in done.text


def test_the_files_of_an_old_folder_may_be_in_another_encoding(office):
    old = shutil.copytree(ROOT / "autograder/tests/classroom/format_1", office.folder / "05")
    (old / "roster.csv").write_bytes("student,name\ns02,José\n".encode("cp1252"))
    (old / "policy.toml").write_bytes(b"# caf\xe9\n" + (old / "policy.toml").read_bytes())
    assert "add --encoding policy=NAME" in office.term().text
    done = office.term("--encoding", "policy=cp1252", "--encoding", "cp1252")
    assert (done.totals, done.rows["s02"]["name"]) == ({"s02": "72.8"}, "José")
    assert "The first release graded lab 05." in done.text


def test_a_statement_adds_up_with_other_points_and_extra_credit(office, monkeypatch):
    def with_hidden_checks(lab):
        usual = snapshot(lab.number)
        more = (replace(usual.lab.checks[0], id="secret", points=10),) * (lab.number == "05")
        return replace(usual, lab=replace(usual.lab, checks=usual.lab.checks + more))

    monkeypatch.setattr(command, "take_snapshot", with_hidden_checks)
    rest = (
        f'{ANN}labs.04.adjustments = {{points = -20, reason = "Copied."}}\n'
        'labs.05.adjustments = {points = 15, reason = "Found a bug."}'
    )
    office.policy.write_text(policy("", rest, lab05="weight = 1.5"))
    office.grade_all(ann=(5, (105, 1), 70))
    assert office.term().totals["0070"] == "62.08"
    said = office.statement("0070").replace("\N{MULTIPLICATION SIGN}", "x")
    assert "That makes 0, because a score is never below 0." in said
    assert "That makes 120. It was 1 day late. 1 day at 10% of 120 took off 12." in said
    assert "weight 1.5 x 108/110 ≈ 147.2727% Lab 06 weight 1 x 70/100 = 70%" in said
    assert said.endswith("217.2727% / 3.5 ≈ 62.08%")


def test_the_example_in_the_docs(office):
    page = (ROOT / "docs/term.md").read_text()
    office.policy.write_text(re.search(r"```toml\n(.*?)```", page, re.DOTALL)[1])
    for lab, points, day in (("04", 40, "09-20"), ("05", 85, "10-05"), ("06", 80, "10-18")):
        office.grade(lab, {"0070": points}, submitted=f"2026-{day} 12:00")
    office.term()
    assert f"```\n{(office.out / 'statements/0070.txt').read_text()}```" in page


def test_what_is_refused(office):
    office.grade("05", {"0070": 80})
    shutil.copytree(office.folder / "05", office.folder / "copy")
    assert "are both of lab 05" in office.term(labs=["05", "copy"]).text
    assert "not a folder that ./lab grade wrote" in office.term(labs=["download-05"]).text
    office.write({"copy/grades.json": '{"format": 1, "students": 3}'})
    assert "is damaged" in office.term(labs=["copy"]).text
    for text, says in [
        (policy(rest='[students."070"]\nextra_slip_days = 1'), "Did you mean '0070'?"),
        (policy('slip_days = 1\nlateness = "lms"'), "slip_days_per_lab = 0 under [labs.05]"),
        ("labs.05.weight = 0", "every lab has a weight of 0"),
    ]:
        office.policy.write_text(text)
        assert says in office.term().text
    assert not office.out.exists()


def test_a_name_stays_text(office):
    office.write({"roster.csv": ROSTER.replace("Ann Adams", "=1+1<script>x</script>")})
    office.grade("05", {"0070": (80, None), "0071": 80})
    assert office.term().rows["0070"]["name"].startswith("'=1+1")
    page = (office.out / "report.html").read_text()
    assert "<script>x" not in page and "=1+1&lt;script&gt;x" in page
    assert page.index("labs.05.days_late") < page.index('href="statements/0070.txt"')
