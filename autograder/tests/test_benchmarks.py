"""The benchmarks still run, and check the work that they time. No speed is judged here."""

import json
import subprocess

import pytest

from autograder.course import ROOT

pytestmark = pytest.mark.deep

TIMER_STEPS = ["arm", "arm_cached", "arm_scattered", "cancel", "fire"]
ROWS = [
    "echo_one",
    "echo_many",
    "idle_memory",
    *(f"{step}_{n}" for n in ("few", "many") for step in TIMER_STEPS),
    *(f"pool_{n}_{place}" for place in ("one_core", "two_cores") for n in ("one", "many")),
]


def quick_run(*arguments):
    command = [ROOT / "benchmarks" / "run", "--quick", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=1500, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_every_row_is_measured_on_the_same_verified_work():
    rows = json.loads(quick_run("--json"))["rows"]
    assert [row["id"] for row in rows] == ROWS
    for row in rows:
        ours, libuv = row["verified"]
        assert ours == libuv > 0, row
        assert row["ours"] > 0 and row["libuv"] > 0, row


def test_table_has_the_chosen_rows():
    headings, _rule, *rows = quick_run("--only", "echo").splitlines()
    assert "libuv" in headings
    assert len(rows) == 2 and all("CPU per echo" in row for row in rows)
