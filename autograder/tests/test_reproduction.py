"""A failed check gives a script for `./lab client`, and says only what is true of it."""

import os
import re
import shlex
import signal
import subprocess
from dataclasses import replace
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from autograder.authoring.wrong import wrong_solutions
from autograder.checks.echo import unused_port
from autograder.classroom.marking.summary import summarise
from autograder.course.labs import all_labs, find_lab
from autograder.errors import Failure
from autograder.model.io_models import MODELS
from autograder.model.results import CheckResult, Diagnosis, LabResult, Reproduction, Status
from autograder.rig import abridging, reproduction
from autograder.rig.diagnosis import diagnose
from autograder.rig.recording import GO_ON, MAX_EVENTS, PAUSE, Event, Recording
from autograder.rig.reproduction import finding_scripts
from autograder.rig.rig import Rig
from autograder.rig.scripting import script_of
from autograder.tests.test_client import SERVER, line_with, running

WRONG = {wrong.id: wrong for lab in all_labs() for wrong in wrong_solutions(lab)}


def scripts(events, last=None, narrow=()):
    recording = Recording()
    recording.events, recording.narrow = [Event(*each) for each in events], set(narrow)
    recording.begin_part()
    versions = abridging.versions(recording, last and Event(*last))
    return list(dict.fromkeys("; ".join(script_of(each, recording)) for each in versions))


def test_crowds_and_rounds_are_written_once():
    crowd = [each for n in range(1, 21) for each in (("connect", n), ("echo", n, 64))]
    rounds = [e for n in range(21, 31) for e in (("connect", n), ("send", n, 5), ("reset", n))]
    assert scripts([*crowd, *rounds], ("server_holds", 0, 20))[-1] == (
        "echo c1..c20 64; repeat 10;   send c21 5;   reset c21; server_holds 20"
    )


def test_the_failing_client_is_tried_alone_before_the_whole_recording():
    events = [("connect", 1), ("echo", 1, 64), ("connect", 2), ("send", 2, 30_000)]
    events += [("send", 2, 30_000), (PAUSE,), ("send", 1, b"\0"), (GO_ON,), ("read_all", 2)]
    alone, *_, whole = scripts(events, ("read_all", 2), narrow=[2])
    assert alone == "back_up a; read_all a"
    assert whole == (
        "echo a 64; connect b narrow; stop_reading b; send b 60000; "
        r'together;   send a "\x00"; read_all b'
    )


def test_a_client_that_closes_with_bytes_unread_does_not_read_them():
    assert scripts([("connect", 1), ("send", 1, 9), ("close", 1)])[-1] == (
        "stop_reading a; send a 9; close a"
    )


def test_a_recording_is_bounded():
    recording = Recording()
    for _ in range(MAX_EVENTS + 5):
        recording.note("echo", 1, 1)
    assert len(recording.events) == MAX_EVENTS and not recording.is_whole


def test_class_feedback_has_no_script_and_a_hidden_checks_details_have():
    lab = find_lab("05")
    shown, hidden = lab.checks[0], replace(lab.checks[0], id="secret", hidden=True)
    script = Reproduction(("echo a 31337",), (), {}, 0, ())
    diagnosis = Diagnosis("sent.", [], "Likely.", reproduction=script)
    result = LabResult(lab, [CheckResult(e, Status.FAILED, diagnosis) for e in (shown, hidden)])
    mark = summarise(SimpleNamespace(lab=lab), result, [], [])
    assert "secret" in mark.feedback and "31337" not in mark.feedback
    assert ["31337" in str(each) for each in mark.report["checks"]] == [False, True]


def reproduction_of(scenario, fault, tmp_path):
    program = tmp_path / "server"
    program.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, SERVER))} "$@"\n')
    program.chmod(0o755)
    with Rig(program, MODELS["epoll"], 1) as rig, finding_scripts():
        rig.start(arguments=["--fault", fault], traced=False)
        with pytest.raises(Failure) as failed:
            scenario(rig)
        return diagnose(rig, failed.value).reproduction


@pytest.mark.integration
def test_a_new_scenario_gets_its_script_without_asking(tmp_path):
    def scenario(rig):
        staying, leaving = rig.first_client(), rig.served_client()
        rig.step("half-closed.")
        leaving.half_close()
        staying.echo()
        leaving.expect_close()

    assert reproduction_of(scenario, "leaks", tmp_path) == Reproduction(
        ("connect a", "half_close a", "read_all a"), ("--fault", "leaks"), {}, 0, ()
    )


@pytest.mark.integration
def test_a_script_that_passes_when_tried_is_not_said_to_show_the_fault(tmp_path):
    def scenario(rig):
        client = rig.first_client()
        os.kill(rig.server.process.pid, signal.SIGKILL)  # which no recording has
        client.echo()

    assert reproduction_of(scenario, "", tmp_path).left_out


def follow(workspace, report):
    """Types the commands that the report gives, with a port that is free."""
    port = str(unused_port())
    start, talk = (
        re.search(pattern, report, re.MULTILINE)[1].replace("9000", port)
        for pattern in (r"^ +((\w+=\S+ )*\./lab run .*)", r"^ +(\./lab client .*)")
    )
    with running(["bash", "-c", f"exec env {start}"], cwd=workspace.root) as server:
        line_with("listening on", server.stdout)
        arguments = [*shlex.split(talk), "--timeout", "3"]
        return subprocess.run(
            arguments, cwd=workspace.root, input="", capture_output=True, text=True, check=False
        )


def case(*values, mark="rotated"):
    return pytest.param(*values, id=values[0], marks=[getattr(pytest.mark, mark)])


@pytest.mark.parametrize(
    ("name", "check", "shown", "said"),
    [
        case(
            "06-stops_at_a_short_read",
            "half_close",
            "half_close a",
            "to close a",
            mark="integration",
        ),
        case("06-no_write_edges", "short_writes", "back_up a", "gave up waiting for the last"),
        case("06-queue_stranded_at_emfile", "out_of_descriptors", "--descriptors 64", "gave up"),
        case("06-terminator_past_the_buffer", "sanitizers", "--sanitized", "server has ended"),
        case("02-no_backpressure", "absent_reader", "back_up a", "still takes more"),
        case("01-parent_keeps_its_copy", "process_contract", "--model process", "to close a"),
    ],
)
def test_the_script_shows_the_fault_and_the_reference_passes_it(
    workspace, name, check, shown, said
):
    wrong = WRONG[name]
    with workspace.changed(wrong.files()):
        graded = workspace.check(wrong.lab.name, "--reference", only=[check])
        assert "By hand" in graded.text and "By hand" not in graded.says(check)
        assert shown in graded.text
        done = follow(workspace, graded.text)
    assert done.returncode == 1 and said in done.stdout, graded.text + done.stdout + done.stderr
    done = follow(workspace, graded.text)
    assert done.returncode == 0, graded.text + done.stdout + done.stderr


@pytest.mark.parametrize(("charged", "waited"), [(2.5, 30), (1, 61)])
def test_trials_share_their_time_and_a_busy_machine_does_not_use_it_up(
    monkeypatch, charged, waited
):
    wall = Mock(side_effect=[0, 30, waited])
    monkeypatch.setattr(reproduction, "time", SimpleNamespace(monotonic=wall))
    budget = reproduction._Budget()
    assert budget.now(Mock(now=lambda: 1)) == 1
    with pytest.raises(reproduction._OutOfTime):
        budget.now(Mock(now=lambda: charged))


def test_a_script_says_that_it_leaves_out_an_injected_error(workspace):
    with workspace.changed(WRONG["06-eintr_is_fatal"].files()):
        graded = workspace.check("06", "--reference", only=["eintr"])
    saved = (workspace.root / ".lab/scripts/06_eintr.txt").read_text().replace("#", "")
    for text in (graded.text, saved):
        assert "leaves out the errors, delays or signals" in " ".join(text.split())
    assert "shows the same fault" not in graded.text
