"""A made-up class of 200 with the usual faults and troubles. Nothing is compiled."""

import random
import re
from contextlib import nullcontext

from autograder.classroom import command
from autograder.classroom.marking.summary import summarise
from autograder.errors import Cause, finding
from autograder.model.results import CheckResult, Diagnosis, LabResult, Status
from autograder.tests.classroom.desk import PENALTY
from autograder.tests.classroom.making import (
    EPOLL_SET,
    SERVER,
    own,
    right,
    signed,
    snapshot,
    under,
    zipped,
)

MARKUP = "<img src=x onerror=alert(1)></pre></script><script>alert(2)</script>"
# How many students have each, the checks that it fails, and its cause.
FAULTS = {
    "eintr": (
        38,
        ["epoll_set_wait", "eintr"],
        Cause("usual", "After EINTR, wait() throws, or waits again. It should return nothing."),
    ),
    "spins": (
        24,
        ["sleeps_when_idle"],
        finding("always", "An idle socket is watched for writing, so the wait never sleeps."),
    ),
    "stalls": (
        15,
        ["short_writes", "slow_reader", "absent_reader", "flood"],
        finding("unsent", "A write left bytes unsent, and the server sleeps. Watch for writing."),
    ),
    "scans": (
        9,
        ["flat_in_kernel", "flat_in_own_code"],
        finding("scan", "Each turn makes a system call for every connection."),
    ),
    "edge": (4, ["level_triggered"], finding("edge", "A socket is edge-triggered.")),
    "prints": (2, ["binary_data"], finding("said", f"The server said {MARKUP}")),
}
# The first students, by id. The rest have plain ids and names.
ODD = {
    "a b#1?": "Zoë Ångström",
    "100%25": "Łukasz Søndergaard",
    "学生7": "山田 太郎",
    "\"'><b>": MARKUP,
    "9": "ليلى حداد",
    "10": "Wolfeschlegelsteinhausenbergerdorff" * 3,
}
_FIRST = "Ada Ben Chloé Dev Eun-ji Femi Grace Hugo Inés Jonas Kofi Lena Mateo Noor Olga Priya"
_LAST = "Adams Brown Chen Dubois García Haddad Ito Kowalski Müller Nguyễn Okafor Patel Rossi"
POLICY = f"""{PENALTY}
students.s020.extra_days = 2
students.s021.deadline = 2026-10-09
students.s022.adjustments = [{{points = -12.5, reason = "No answers to the questions."}}]
students.s023.adjustments = [{{points = 3, reason = "{MARKUP}"}}]
students.s024 = {{score = 9, reason = "Regraded after an appeal."}}
"""


def failing(ids, cause, **more):
    """The mark of work that fails those checks for that cause."""
    lab = snapshot().lab
    seen = Diagnosis("sent 64 bytes.", [f"It is asleep at {SERVER}:17."], cause, **more)
    checks = [
        CheckResult(each, Status.FAILED, seen, wrong_model=each.gate)
        if each.id in ids
        else CheckResult(each, Status.PASSED)
        for each in lab.checks
    ]
    return summarise(snapshot(), LabResult(lab, checks, 1), [], [])


class _Workers:
    def prove(self):
        return []

    def mark(self, keys, load, done):
        for key in keys:
            fault = re.search(rb"// fault (\w*)", load(key)[SERVER] + load(key)[EPOLL_SET])
            _, checks, cause = FAULTS.get(fault[1].decode(), (0, [], ""))
            done(key, failing(checks, cause))


def grade_large_class(desk, monkeypatch, *, untimed=2):
    """`untimed` students have no time of submission, and so are held."""
    monkeypatch.setattr(command, "_workers", lambda *_: nullcontext(_Workers()))
    chance = random.Random(5)
    names = [f"{first} {last}" for first in _FIRST.split() for last in _LAST.split()]
    chance.shuffle(names)
    people = ODD | {f"s{number:03}": names[number] for number in range(len(ODD), 200)}
    faults = [name for name, (count, *_) in FAULTS.items() for _ in range(count)]
    faults += [""] * (190 - len(faults))
    chance.shuffle(faults)
    roster, download = ["student id,name,email,submitted"], {"notes.zip": b""}
    for number, (student, name) in enumerate(people.items()):
        fault = faults[number] if number < len(faults) else ""
        files = own(signed(right(), f"fault {fault}\n// {name}"))
        day = {20: 4, 25: 3, 26: 4, 27: 12}.get(number, 1)
        when = "" if 30 <= number < 30 + untimed else f"2026-10-{day:02} 12:00"
        quoted = student.replace('"', '""')
        roster.append(f'"{quoted}",{name},u{number}@example.edu,{when}')
        if student == "s190":
            files = {EPOLL_SET: files[EPOLL_SET] + b"// fault \n"}
        if student in {"s194", "s195"}:
            files = own(signed(right(), "fault "))
        if student == "s191":
            files = under("first", files) | under("second", signed(files, "again"))
        if number < 196:
            download[f"{student}.zip"] = b"PK" if student == "s192" else zipped(files)
    return desk.grade(download, roster="\n".join(roster), policy=POLICY)
