"""`./lab hint`, and `./lab` itself, follow the student's latest failure."""

import re
import tomllib

import pytest

from autograder.course.labs import all_labs, find_lab
from autograder.paths import ROOT
from autograder.student.hints import hints_on
from autograder.tests.workspace import solved

ECHO = "labs/01_blocking/echo.cc"


def topics(lab):
    lab = lab.with_optional
    tasks = {f"task {task.number}" for task in lab.tasks}
    scenarios = {each.name for check in lab.checks for each in check.scenarios}
    return tasks | scenarios | {check.id for check in lab.checks}


@pytest.mark.parametrize("lab", all_labs(), ids=lambda lab: lab.name)
def test_everything_that_can_fail_has_hints_and_no_hint_is_for_nothing(lab):
    assert [topic for topic in topics(lab) if len(hints_on(lab, topic)) < 2] == []
    own = tomllib.loads((ROOT / lab.package() / "hints.toml").read_text())
    assert {*own["checks"], *(f"task {number}" for number in own["tasks"])} <= topics(lab)


def test_a_lab_can_replace_the_hints_of_a_shared_scenario_with_those_of_a_check():
    ours, theirs = find_lab("15"), find_lab("05")
    assert hints_on(ours, "no_memory_leak") == hints_on(ours, "no_leaks")
    assert hints_on(ours, "no_memory_leak") != hints_on(theirs, "no_memory_leak")


def test_hints_on_causes_name_causes_and_checks_that_exist():
    sources = [*ROOT.glob("autograder/[cr]*/*.py"), *ROOT.glob("labs/*/tests/*")]
    sources += ROOT.glob("labs/*/checks.py")
    code = "".join(path.read_text() for path in sources)
    known = {topic for lab in all_labs() for topic in topics(lab)}
    for path in ROOT.glob("labs/*/hints.toml"):
        for cause, entry in tomllib.loads(path.read_text()).get("causes", {}).items():
            # Some ids are made from the name of a signal or an error.
            assert f'"{cause}"' in code or cause.removeprefix("fatal_").upper() in code, cause
            assert len(entry) >= 2 if isinstance(entry, list) else entry in known


def test_hints_come_one_at_a_time_for_the_scenario_that_failed(workspace):
    assert "Run ./lab check 00 first" in workspace.lab("hint").stdout
    files = solved("01")
    with workspace.changed({**files, ECHO: files[ECHO].replace(b", MSG_NOSIGNAL)", b", 0)")}):
        graded = workspace.check("01", only=["thread_contract"])
    assert "./lab hint 01 -k sigpipe" in graded.text
    assert "Next: ./lab check 01 -k thread_contract" in workspace.lab().stdout

    hints = hints_on(find_lab("01"), "sigpipe")
    for seen in (1, 2, 3, 3):
        told = " ".join(workspace.lab("hint").stdout.split())
        assert f"Lab 01, sigpipe: hint {seen} of 3" in told
        assert [hint in told for hint in hints] == [True] * seen + [False] * (3 - seen)

    with workspace.changed(files):
        workspace.check("01", only=["thread_contract"])
    assert "is known to fail" in workspace.lab("hint", "01").stdout


def test_hint_is_about_the_unwritten_task_even_of_an_earlier_lab(workspace):
    with workspace.changed(solved("03")):
        workspace.check("03", only=["binary_data"])
    assert re.match(r"Lab 02, task 2: hint 1", workspace.lab("hint").stdout)
    overview = workspace.lab().stdout
    assert "→ 03_select" in overview
    assert "Next: write task 2 of labs/02_nonblocking/README.md" in overview


def test_build_error_has_no_hint(workspace):
    with workspace.changed({ECHO: None}):
        workspace.check("01", only=["send_all"])
    assert "did not build" in workspace.lab("hint").stdout
    assert "did not build" in workspace.lab("hint", "01", "-k", "binary_data").stdout


def test_overview_has_the_scores_of_whole_checks_of_the_students_own_work(workspace):
    assert "Next: read labs/00_sockets/README.md" in workspace.lab().stdout
    workspace.check("01")
    workspace.check("01", "--reference", only=["send_all"])
    with workspace.changed(solved("01")):
        workspace.check("01", only=["send_all"])
    assert re.search(r"01_blocking .* 0/100", workspace.lab().stdout)


def test_a_student_who_has_begun_another_lab_is_not_sent_back_to_the_warm_up(workspace):
    with workspace.changed(solved("01")):
        assert "Next: read labs/01_blocking/README.md" in workspace.lab().stdout
    scores = workspace.root / ".lab/scores"
    scores.mkdir(parents=True)
    for lab in all_labs()[1:]:
        (scores / lab.name).write_text("100/100")
    assert "Every lab but the warm-up has full marks." in workspace.lab().stdout


def test_full_marks_are_not_shown_as_current_once_a_check_fails(workspace):
    (workspace.root / ".lab/scores").mkdir(parents=True)
    (workspace.root / ".lab/scores/01_blocking").write_text("100/100")
    workspace.check("01", only=["send_all"])
    assert re.search(r"→ 01_blocking .* 100/100, but now failing", workspace.lab().stdout)


@pytest.mark.parametrize("notes", [b"", b"\xff", b"[]", b'{"failing": [7]}'])
def test_stored_score_is_read_and_damaged_notes_are_passed_over(workspace, notes):
    for name, content in {
        "scores/01_blocking": b"100/100",
        "notes/02_nonblocking.json": notes,
    }.items():
        path = workspace.root / ".lab" / name
        path.parent.mkdir(parents=True)
        path.write_bytes(content)
    overview = workspace.lab().stdout
    assert re.search(r"✓ 01_blocking .* 100/100", overview)
    assert "Next: read labs/02_nonblocking/README.md" in overview


def test_score_is_not_current_once_its_code_or_an_earlier_labs_has_changed(workspace):
    def row():
        return re.search(r".*03_select.*", workspace.lab().stdout)[0]

    files = solved("02", "03")
    with workspace.changed(files):
        workspace.check("03")
        for name, expected in {
            "labs/02_nonblocking/server.cc": r"✓ .* 100/100",
            "labs/02_nonblocking/buffer.cc": r"  .* 100/100 before lab 02 changed",
            "labs/03_select/server.cc": r"  .* 100/100 before your edits",
        }.items():
            with workspace.changed({name: files[name] + b"\n"}):
                assert re.fullmatch(expected, row())
        assert row().startswith("✓")
