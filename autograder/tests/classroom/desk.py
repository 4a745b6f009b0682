"""Runs `./lab grade` in this process, with nothing compiled: each source says what it earns."""

import json
import os
import re
import subprocess
from contextlib import nullcontext
from itertools import count

from autograder.classroom import command
from autograder.classroom.holds import SOME_TIME
from autograder.classroom.marking.mark import Mark
from autograder.classroom.records import Outcome
from autograder.cli.main import parse
from autograder.errors import UsageError
from autograder.tests.classroom.making import (
    SERVER,
    Grades,
    own,
    right,
    signed,
    snapshot,
    written,
    zipped,
)

PENALTY = (
    'timezone = "America/Toronto"\ndeadline = 2026-10-02 23:59:59\nlate_percent_per_day = 10\n'
)
ROSTER = "student id,name,email\n0070,Ann Adams,aa@example.edu\n0071,Bob Brown,bb@example.edu\n"
CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Lab 5 (9005)
    Points Possible,,,,,100.00
"Adams, Ann",1001,0070,aadams,A,
"Brown, Bob",1002,0071,bbrown,A,
"Chen, Wei",1003,0072,wchen,A,
"""


def work(points=100):
    return own(signed(right(), f"earns {points}"))


def packed(points=100):
    return zipped(work(points))


class _ReadingWorkers:
    def prove(self):
        return []

    def mark(self, keys, load, done):
        for key in keys:
            earns = re.search(rb"earns (\d+)", load(key)[SERVER])
            report = {"score": int(earns[1]) if earns else 0, "checks": []}
            done(key, Mark(Outcome.GRADED, report, "What the checks said."))


class Desk:
    """One grading folder, and the instructor's files beside it."""

    def __init__(self, folder, monkeypatch, capsys):
        self.folder, self.out, self._capsys = folder, folder / "out", capsys
        self._days = count(1)
        self._last = None
        monkeypatch.setattr(command, "_workers", lambda *_: nullcontext(_ReadingWorkers()))
        monkeypatch.setattr(command, "take_snapshot", lambda _: snapshot())

    def download(self, files, day=None):
        """Each is dated a day after the one before, unless `day` says otherwise."""
        number = next(self._days)
        folder = written(self.folder / f"download-{number}", files)
        for path in folder.rglob("*"):
            os.utime(path, (1.7e9, 1.7e9 + 86400 * (number if day is None else day)))
        return folder

    def grade(self, download=None, *options, **files):
        """`files` are the roster, the policy and so on. With no download, the last one again."""
        self._last = (
            self.download(download) if isinstance(download, dict) else download or self._last
        )
        words = ["grade", "05", str(self._last), "--out", str(self.out), *options]
        for kind, content in files.items():
            written(self.folder, {kind: content.encode() if isinstance(content, str) else content})
            words += [f"--{kind}", str(self.folder / kind)]
        refusal = ""
        try:
            status = command.grade(snapshot().lab, parse(words))
        except UsageError as error:
            status, refusal = 2, str(error)
        said = self._capsys.readouterr().out
        return Grades(subprocess.CompletedProcess(words, status, said, refusal), self.out)

    def holds(self, student):
        students = json.loads((self.out / "grades.json").read_text())["students"]
        return next(each["holds"] for each in students if each["student"] == student)

    def causes(self, student):
        return [each["cause"] for each in self.holds(student)]

    def settle(self, student, key, time="2026-10-04 12:00", nth=0):
        """Pastes the line with that key into the policy, where it says to, and grades again."""
        lines = [line for hold in self.holds(student) for line in hold["lines"]]
        line = [each for each in lines if re.match(rf"([^=]*\.)?{key} = ", each)][nth]
        line = line.replace(SOME_TIME, time)
        path = self.folder / "policy"
        old = path.read_text() if path.exists() else ""
        return self.grade(policy=f"{line}\n{old}" if "# at the top" in line else f"{old}\n{line}\n")

    def gradebook(self):
        return (self.out / "gradebook.csv").read_text(encoding="utf-8-sig")
