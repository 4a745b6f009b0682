"""Runs `./lab grade` on several labs and then `./lab term`, with nothing compiled."""

import csv
import os
import re
from contextlib import nullcontext
from datetime import datetime
from types import SimpleNamespace

from autograder.classroom import command
from autograder.classroom.term.command import total
from autograder.cli.main import parse
from autograder.errors import UsageError
from autograder.tests.classroom.desk import _ReadingWorkers
from autograder.tests.classroom.making import SERVER, snapshot, written

ROSTER = "student id,name,email\n0070,Ann Adams,aa@example.edu\n0071,Bob Brown,bb@example.edu\n"
RULES = 'timezone = "America/Toronto"\nlate_percent_per_day = 10\n'
DEADLINES = {"04": "2020-09-10", "05": "2020-10-10", "06": "2020-11-10"}


def policy(top="", rest="", **labs):
    """A term's. `lab05` has more keys for that lab."""
    tables = (
        f"[labs.{n}]\ndeadline = {e}\n{labs.get(f'lab{n}', '')}\n" for n, e in DEADLINES.items()
    )
    return f"{RULES}{top}\n{''.join(tables)}{rest}\n"


class _AnyLabsWorkers(_ReadingWorkers):
    def mark(self, keys, load, done):
        super().mark(keys, lambda key: {SERVER: b"".join(load(key).values())}, done)


class Office:
    def __init__(self, folder, monkeypatch, capsys):
        self.folder, self.out, self._capsys = folder, folder / "term", capsys
        self.policy = folder / "term.toml"
        self.write({"term.toml": policy(), "roster.csv": ROSTER})
        monkeypatch.chdir(folder)
        monkeypatch.setattr(command, "_workers", lambda *_: nullcontext(_AnyLabsWorkers()))
        monkeypatch.setattr(command, "take_snapshot", lambda lab: snapshot(lab.number))

    def write(self, files):
        written(self.folder, {name: text.encode() for name, text in files.items()})

    def grade(self, lab, work=None, *options, downloaded=None, submitted=None):
        """`work` has each student's points, or those and their days late."""
        download, times = self.folder / f"download-{lab}", "student,submitted\n"
        for name, each in (work or {}).items():
            points, days = each if isinstance(each, tuple) else (each, 0)
            path = f"labs/{snapshot(lab).lab.name}/server.cc"
            written(download, {f"{name}/{path}": f"// {name} earns {points}\n".encode()})
            if days is not None:
                times += f"{name},{submitted or f'{DEADLINES[lab][:-2]}{10 + days} 12:00'}\n"
        if work:
            self.write({f"times-{lab}.csv": times})
        if downloaded:
            os.utime(download, (0, datetime.fromisoformat(downloaded).timestamp()))
        usual = ["--policy", "term.toml", "--roster", "roster.csv", "--times", f"times-{lab}.csv"]
        words = ["grade", lab, str(download), "--out", lab, *usual, *options]
        return self._run(lambda: command.grade(snapshot(lab).lab, parse(words)))

    def grade_all(self, **work):
        """Each student's three labs. Bob has 100 in each unless he is given."""
        work = {"bob": (100, 100, 100)} | work
        ids = {"ann": "0070", "bob": "0071"}
        for i, lab in enumerate(DEADLINES):
            self.grade(
                lab, {ids[name]: each[i] for name, each in work.items() if each[i] is not None}
            )

    def term(self, *options, labs=None):
        labs = labs or [each for each in DEADLINES if (self.folder / each).exists()]
        done = self._run(lambda: total(parse(["term", *labs, "--out", "term", *options])))
        done.rows = {row["student"]: row for row in self.table("term.csv")}
        done.totals = {name: row["total"] or row["status"] for name, row in done.rows.items()}
        return done

    def settle(self, done, key):
        """Pastes the first line that was offered with that key, at the end of the policy."""
        lines = done.raw.splitlines()
        at = next(i for i, e in enumerate(lines) if re.match(rf" +(\S+\.)?{key} = ", e))
        line = "\n".join(lines[at : at + 1 + (key == "score")])
        self.policy.write_text(f"{self.policy.read_text()}\n{line}\n")

    def table(self, name):
        path = self.out / name
        return list(csv.DictReader(path.read_text().splitlines())) if path.exists() else []

    def statement(self, student):
        return " ".join((self.out / f"statements/{student}.txt").read_text().split())

    def _run(self, run):
        try:
            status, said = run(), ""
        except UsageError as error:
            status, said = 2, str(error)
        said += self._capsys.readouterr().out
        return SimpleNamespace(status=status, raw=said, text=" ".join(said.split()))
