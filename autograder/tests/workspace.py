"""Runs `./lab` in a scratch copy of the course."""

import json
import signal
import subprocess
import tarfile
import time
from contextlib import contextmanager
from dataclasses import dataclass, replace

import pytest

from autograder.authoring.scratch import changed
from autograder.build import cross
from autograder.course.labs import all_labs
from autograder.course.starters import starter_of, with_its_own_members
from autograder.errors import Unavailable
from autograder.model.io_models import MODELS
from autograder.paths import ROOT
from autograder.system import extras, probes, procfs

# The labs that build one echo server in different ways. The rest build the runtime, and on it.
ECHO_LABS = [lab for lab in all_labs() if lab.has_gates and not lab.is_for_windows]


def why_unavailable(lab):
    try:
        probes.require(need for name in lab.models for need in MODELS[name].needs)
    except Unavailable as reason:
        return f"Lab {lab.number} is unavailable here. {reason}"
    return ""


def each_lab(mark, *, but="", labs=None):
    """Runs a test for each lab, with that mark unless it is the lab numbered `but`."""
    marks = {lab.name: [getattr(pytest.mark, mark)] * (lab.number != but) for lab in all_labs()}
    cases = [pytest.param(lab, id=lab.name, marks=marks[lab.name]) for lab in labs or all_labs()]
    return pytest.mark.parametrize("lab", cases)


def needing(*labs, optional=False):
    """Skips the test, with the remedy, where one of these labs or its optional task cannot run."""
    for lab in labs:
        models = [model.name for check in lab.optional_checks * optional for model in check.models]
        if reason := why_unavailable(replace(lab, models=(*lab.models, *models))):
            pytest.skip(reason)
        cross.prepare(lab)


@dataclass
class Graded:
    status: int
    report: dict
    text: str  # what a student would have read

    @property
    def checks(self):
        return {check["id"]: check for check in self.report["checks"]}

    def having(self, status):
        return {name for name, check in self.checks.items() if check["status"] == status}

    def causes(self, check):
        return [each["id"] for each in self.checks[check]["causes"]]

    def says(self, check):
        return " ".join(self.checks[check]["message"].split())


class Workspace:
    def __init__(self, root):
        self.root = root

    def command(self, *arguments):
        return [str(self.root / "lab"), *map(str, arguments)]

    def lab(self, *arguments, before=(), **options):
        """Runs ./lab. `before` is a command to run it under."""
        return subprocess.run(
            [*before, *self.command(*arguments)],
            **{"cwd": self.root, "stdin": subprocess.DEVNULL, **options},
            capture_output=True,
            text=True,
            timeout=1500,
            check=False,
        )

    def check(self, *arguments, only=(), **options):
        selection = [word for name in only for word in ("-k", name)]
        done = self.lab("check", *arguments, *selection, "--json", **options)
        assert "Traceback" not in done.stderr, done.stderr
        assert done.stdout, done.stderr
        return Graded(done.returncode, json.loads(done.stdout), done.stderr)

    def build(self, target):
        done = self.lab("bazel", "build", target)
        assert done.returncode == 0, done.stderr
        return self.root / "bazel-bin" / target.removeprefix("//").replace(":", "/")

    def changed(self, contents):
        return changed(self.root, contents)


def unpacked(workspace, folder, *arguments):
    """The top folder of a student edition, which `./lab release` made with these arguments."""
    done = workspace.lab("release", *arguments, "--out", folder / "edition.tar.gz")
    assert done.returncode == 0, done.stderr
    with tarfile.open(folder / "edition.tar.gz") as archive:
        archive.extractall(folder / "我的 课程", filter="data")
    [top] = (folder / "我的 课程").iterdir()
    return top


@contextmanager
def edition(workspace, folder, *arguments):
    """The same, to build in. Its Bazel server and outputs go afterwards."""
    student = Workspace(unpacked(workspace, folder, *arguments))
    try:
        yield student
    finally:
        student.lab("shell", "-c", "bazel clean --expunge")


def solved(*names):
    """For Workspace.changed: the student has written these labs as the reference does."""
    return {
        f"{lab.package()}/{name}": (ROOT / lab.package(reference=True) / name).read_bytes()
        for lab in all_labs()
        if lab.number in names
        for name in lab.files
    }


def limited(*options):
    """For `before`: runs a command under these options of ulimit."""
    commands = "".join(f"ulimit {option} && " for option in options)
    return ["bash", "-c", f'{commands}exec "$@"', "bash"]


def run_client(packages, script, *arguments):
    """Runs a program of clients/ in a Node that has tools/PACKAGES.npm, and returns its output."""
    command = [*extras.node_with(packages), ROOT / "autograder/tests/clients" / script]
    done = subprocess.run(
        [*command, *map(str, arguments)], capture_output=True, text=True, timeout=900, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def heed_sigint():
    """A `preexec_fn`. A shell's background job ignores SIGINT, and so would its children."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def is_alive(pid):
    return any(each.state != "Z" for each in procfs.threads(pid))


def telling_lines(lab):
    """The longer lines of code that only the solution has."""
    for name in lab.with_optional.files:
        solution = with_its_own_members((ROOT / lab.package(reference=True) / name).read_text())
        lines = set(solution.splitlines()) - set(starter_of(solution, name).splitlines())
        yield from (line.strip() for line in lines if len(line.strip()) > 60)
