"""Makes submissions and downloads, and reads what `./lab grade` makes of them."""

import csv
import io
import json
import re
import tarfile
import zipfile
from contextlib import ExitStack
from functools import cache
from itertools import groupby

from autograder.classroom.intake.collecting import collect
from autograder.classroom.intake.downloads import read_download
from autograder.classroom.marking.snapshot import take_snapshot
from autograder.classroom.records import Choice
from autograder.course.labs import find_lab
from autograder.paths import ROOT

LAB = "labs/05_epoll_lt"
SERVER, EPOLL_SET = f"{LAB}/server.cc", f"{LAB}/epoll_set.cc"


@cache
def snapshot(lab="05"):
    return take_snapshot(find_lab(lab))


def right(lab="05"):
    """A whole solution, with the earlier labs."""
    return dict(snapshot(lab).reference)


def own(files):
    return {path: content for path, content in files.items() if path.startswith(LAB)}


def loose(files):
    return {path.rpartition("/")[2]: content for path, content in files.items()}


def under(folder, files):
    return {f"{folder}/{path}": content for path, content in files.items()}


def edited(files, path, old, new):
    assert files[path].count(old.encode()) == 1
    return files | {path: files[path].replace(old.encode(), new.encode())}


def fragile():
    """It fails `eintr` and `epoll_set_wait`."""
    return edited(right(), EPOLL_SET, "errno != EINTR", "true")


def signed(files, name):
    return files | {SERVER: files[SERVER] + f"// {name}\n".encode()}


def starting_with(code, files=None):
    """The server runs `code` before main()."""
    files = files or right()
    headers = (
        "fcntl.h netinet/in.h sys/prctl.h sys/socket.h unistd.h csignal cstdio cstdlib cstring"
    )
    includes = "".join(f"#include <{name}>\n" for name in headers.split())
    first = f"{includes}[[gnu::constructor]] static void first() {{\n{code}\n}}\n"
    return files | {SERVER: files[SERVER] + first.encode()}


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def tarred(files, links=(), mode="w:gz"):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=mode) as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
        for name, target, kind in links:
            entry = tarfile.TarInfo(name)
            entry.type, entry.linkname = kind, target
            archive.addfile(entry)
    return packed.getvalue()


def written(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def write_class(folder, students):
    return written(folder, {f"{name}.zip": zipped(files) for name, files in students.items()})


def taken_in(path, choice="", **options):
    """Each student's upload, and the strays."""
    with ExitStack() as stack:
        entries, strays = read_download(path, stack, **options)
        uploads = {
            name: collect(name, list(theirs), snapshot().lab, snapshot().starter, Choice(choice))
            for name, theirs in groupby(sorted(entries, key=_claimant), _claimant)
        }
    return uploads, strays


def _claimant(entry):
    return entry.claim.id


def only_checks(lab, *ids):
    """For Workspace.changed: the lab has just these checks, each worth 10, so it grades quickly."""
    path = f"{find_lab(lab).package()}/lab.toml"
    head, *checks = (ROOT / path).read_text().split("[[checks]]")
    head = head.partition("[[explorations]]")[0]  # They name the checks that are left out.
    kept = [each for each in checks if re.search(r'id = "(\w+)"', each)[1] in ids]
    assert len(kept) == len(ids)
    return {path: re.sub(r"points = \d+", "points = 10", "[[checks]]".join([head, *kept])).encode()}


class Grades:
    def __init__(self, done, folder):
        assert "Traceback" not in done.stderr, done.stderr
        self.status, self.folder = done.returncode, folder
        self.text = " ".join((done.stdout + done.stderr).split())
        self.rows = {}
        if (folder / "grades.csv").exists():
            with (folder / "grades.csv").open(encoding="utf-8", newline="") as file:
                self.rows = {row["student"]: row for row in csv.DictReader(file)}

    @property
    def scores(self):
        """A status stands in for a blank."""
        return {name: row["score"] or row["status"] for name, row in self.rows.items()}

    def feedback(self, student):
        return " ".join((self.folder / "feedback" / f"{student}.txt").read_text().split())

    def details(self, student):
        return json.loads((self.folder / "details" / f"{student}.json").read_text())


def grade(workspace, submissions, out, *more, lab="05", **options):
    return Grades(workspace.lab("grade", lab, submissions, "--out", out, *more, **options), out)
