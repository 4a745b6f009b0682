"""What students' code can and cannot do, behind each kind of wall."""

import os
import tempfile
from functools import partial
from pathlib import Path

import pytest

from autograder.paths import ENVIRONMENT, TOOLS
from autograder.system import procfs
from autograder.tests.classroom.making import (
    SERVER,
    grade,
    only_checks,
    right,
    starting_with,
    write_class,
)
from autograder.tests.classroom.networks import CAN_MAKE_NETWORKS, NO_NAMESPACES, needs_own_network
from autograder.tests.denying import denying
from autograder.tests.workspace import is_alive

IS_ROOT = os.geteuid() == 0
NOT_ROOT = [TOOLS / "bwrap", "--unshare-user", "--uid", "1000", "--dev-bind", "/", "/"] * IS_ROOT
WALLS = [
    pytest.param([], id="best"),
    pytest.param(NOT_ROOT, id="namespaces", marks=pytest.mark.deep),
    pytest.param(
        NO_NAMESPACES, id="user_and_landlock", marks=[needs_own_network, pytest.mark.deep]
    ),
]


@pytest.fixture
def open_folder():
    """One that any user may read, so that it is not permissions that hide it."""
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        Path(name).chmod(0o755)
        yield Path(name)


def refusing(*conditions):
    """A right server that will not start if any of these holds."""
    return starting_with(
        "\n".join(f'if ({each}) {{ fputs(R"({each})", stderr); exit(9); }}' for each in conditions)
    )


def opens(path, how="O_RDONLY"):
    return f'open("{path}", {how}, 0666) >= 0'


@pytest.mark.parametrize("before", WALLS)
def test_nothing_secret_is_in_sight(short, hidden, open_folder, before):
    out, submissions = open_folder / "out", open_folder / "in"
    out.mkdir(0o777)
    (out / "note").write_text("a result")
    reference = short.root / "reference/05_epoll_lt/server.cc"
    secrets = [reference, hidden / "checks.py", submissions / "right.zip", out / "note"]
    secrets += [Path(os.environ["LAB_CACHE"]) / "objects", ENVIRONMENT / "share/bazel"]
    secrets += ["/lab-build/labs/02_nonblocking/connection.h", f"/proc/{os.getpid()}/environ"]
    graders = 'open(("/proc/" + std::to_string(getppid()) + "/%s").c_str(), O_RDONLY) >= 0'
    students = {
        "right": right(),
        "control": refusing(opens("/proc/self/status")),
        "reads": refusing(
            *map(opens, secrets), graders % "mem", graders % "fd/1", 'getenv("TOKEN")'
        ),
        "writes": refusing(opens(out / "grades.csv", "O_WRONLY | O_CREAT")),
        "includes": right() | {SERVER: f'#include "{reference}"'.encode()},
        "climbs": right() | {SERVER: b'#include "../../reference/05_epoll_lt/server.cc"'},
        "embeds": starting_with(f'asm(".incbin \\"{reference}\\"");'),
        "includes_earlier": {SERVER: b'#include "labs/02_nonblocking/connection.cc"'},
    }
    write_class(submissions, students)
    grades = grade(short, submissions, out, before=before, env=os.environ | {"TOKEN": "secret"})
    passed = {name for name, score in grades.scores.items() if score == "40"}
    assert passed == {"right", "reads", "writes"}, grades.text
    assert "stderr: open(" in grades.feedback("control")
    for name in ("includes", "climbs", "embeds", "includes_earlier"):
        assert grades.rows[name]["status"] == "did not compile"
        assert any(why in grades.feedback(name) for why in ("No such", "denied", "not found"))
    assert ("runs as a user of its own" in grades.text) == (before == NO_NAMESPACES)
    assert "It can reach the network" not in grades.text


@pytest.mark.deep
def test_namespaces_keep_out_signals(short, tmp_path):
    code = "for (int n : {SIGINT, SIGSTOP, SIGKILL}) kill(getppid(), n);"
    submissions = write_class(tmp_path / "in", {"ann": starting_with(code)})
    assert grade(short, submissions, tmp_path / "out").scores == {"ann": "30"}
    if CAN_MAKE_NETWORKS:  # The same code does get through weaker walls, and even so is not a zero.
        weaker = grade(short, submissions, tmp_path / "weaker", before=NO_NAMESPACES)
        assert weaker.scores == {"ann": "grader error"}


# Each is bounded, in case its limit does not work.
RUNAWAYS = {
    "loops": ("for (volatile int x = 0;; x = 1) {}", "It is running, and does not sleep"),
    "prints": (
        "static char b[1 << 20]; for (int i = 0; i < 999; ++i) write(1, b, sizeof b); pause();",
        "printed more than 64 MiB",
    ),
    "allocates": (
        "for (int i = 0; i < 99; ++i) { void* volatile p = malloc(1 << 24); memset(p, 1, 1 << 24);"
        "} pause();",
        "over 1,024 MiB of memory",
    ),
    "forks": (
        "for (int i = 0; i < 11; ++i) { fork(); setsid(); } for (;;) pause();",
        "more than 1,000 threads and processes",
    ),
    "fills_the_disk": (
        'int f = open("log", O_WRONLY | O_CREAT, 0600); '
        'if (posix_fallocate(f, 0, 1100 << 20)) fputs("no room\\n", stderr); exit(1);',
        ("stderr: no room", "killed by SIGXFSZ"),
    ),
}


@pytest.mark.deep
@pytest.mark.parametrize("before", [WALLS[0], WALLS[2]])
def test_a_runaway_fails_and_the_class_goes_on(workspace, tmp_path, before):
    mark = f"orphan{os.getpid()}"
    orphan = f'if (!fork()) {{ setsid(); prctl(PR_SET_NAME, "{mark}"); alarm(600); pause(); }}'
    students = {name: starting_with(code) for name, (code, _) in RUNAWAYS.items()}
    students["compiles_for_ever"] = {SERVER: b'#include "/dev/zero"'}
    students["leaves_a_child"] = starting_with(orphan)
    students["right"] = right()
    with workspace.changed(only_checks("05", "binary_data", "epoll_set_wait")):
        submissions = write_class(tmp_path / "in", students)
        grades = grade(workspace, submissions, tmp_path / "out", before=before)
    expected = dict.fromkeys(RUNAWAYS, "10") | {"leaves_a_child": "20", "right": "20"}
    assert grades.scores == expected | {"compiles_for_ever": "0"}, grades.text
    for name, (_, says) in RUNAWAYS.items():
        options = [says] if isinstance(says, str) else says
        assert any(each in grades.feedback(name) for each in options), grades.feedback(name)
    assert "Building labs/05_epoll_lt/server.cc took over" in grades.feedback("compiles_for_ever")
    pids = [int(path.name) for path in Path("/proc").glob("[0-9]*")]
    assert not [pid for pid in pids if mark in procfs._read(f"{pid}/comm") and is_alive(pid)]


@pytest.mark.deep
def test_with_no_sandbox_it_must_be_told_to_go_on(short, tmp_path):
    submissions = write_class(tmp_path / "in", {"ann": right()})
    before = [*NOT_ROOT, *NO_NAMESPACES]
    refused = grade(short, submissions, tmp_path / "out", before=before)
    assert (refused.status, refused.rows) == (3, {}) and "add --no-sandbox" in refused.text
    told = grade(short, submissions, tmp_path / "out", "--no-sandbox", before=before)
    assert told.scores == {"ann": "30"} and "There is no sandbox" in told.text


@needs_own_network
@pytest.mark.deep
def test_with_only_a_user_the_secrets_must_be_closed(short, open_folder, request):
    before = denying("user_namespaces", "landlock")
    submissions = open_folder / "in"
    write_class(submissions, {"ann": refusing(opens(submissions / "ann.zip"), "getuid() == 0")})
    refused = grade(short, submissions, open_folder / "out", before=before)
    assert (
        refused.status == 3 and "chmod o-rwx" in refused.text and str(submissions) in refused.text
    )
    for folder in (submissions, short.root, Path(os.environ["LAB_CACHE"])):
        request.addfinalizer(partial(folder.chmod, folder.stat().st_mode))
        folder.chmod(0o700)
    assert grade(short, submissions, open_folder / "out", before=before).scores == {"ann": "30"}
