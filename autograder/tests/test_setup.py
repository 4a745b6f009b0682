"""First-use set-up, with a stand-in for micromamba that links to the real environment."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from autograder.paths import ROOT

pytestmark = pytest.mark.integration

INSTALLER = """#!/bin/bash
[[ $1 == install ]] && exit
echo "$CONDA_SUBDIR $*" >>"$HOME/asked"
while [[ $1 != --prefix ]]; do shift; done
echo run >>"$HOME/runs"
[[ -e $2 ]] && exit 1
mkdir -p "$2"
[[ -e $HOME/interrupt ]] && kill -KILL 0
for line in {{1..300}}; do echo "package $line"; done
[[ -e $HOME/fail ]] && echo "no network" && exit 1
mkdir "$2/bin" "$2/libexec"
ln -s "{environment}/bin/python" "$2/bin"
printf '#!/bin/bash\\necho "$@"' >"$2/bin/bazel-real"
chmod +x "$2/bin/bazel-real"
"""
APT = """#!/bin/bash
echo run >>"$HOME/apt-runs"
[[ -e $HOME/apt-fails ]] && exit 100
touch bazel-rules-cc.deb
"""
DPKG = """#!/bin/bash
[[ $1 != --field ]] || echo "$(<"$HOME/version")"
"""
TOOLS = (
    "bash chmod cp cut dirname du find flock getconf grep head id ln mkdir readlink rm sha256sum "
    "sed sort tail touch uname"
)


class Machine:
    """A home folder, and a PATH with only what set-up is entitled to expect."""

    def __init__(self, folder):
        self.home = folder
        self.bin = folder / "bin"
        self.bin.mkdir()
        for tool in TOOLS.split():
            found = next(
                path for top in ("/usr/bin", "/bin") if os.path.exists(path := f"{top}/{tool}")
            )
            (self.bin / tool).symlink_to(found)
        self.installer = self.bin / "micromamba"
        self.stand_in("micromamba", INSTALLER.format(environment=os.environ["LAB_ENV"]))
        self.cache = folder / ".cache/event-loop-labs"

    def start(self, *arguments):
        return subprocess.Popen(
            [ROOT / "lab", *(arguments or ["--help"])],
            env={"HOME": str(self.home), "PATH": str(self.bin)},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    def stand_in(self, name, script):
        (self.bin / name).unlink(missing_ok=True)
        (self.bin / name).write_text(script)
        (self.bin / name).chmod(0o755)

    def has_apt(self, version):
        self.stand_in("apt-get", APT)
        self.stand_in("dpkg-deb", DPKG)
        (self.home / "version").write_text(version)

    def uses_debians_rules(self):
        status, out, errors = self.lab("bazel", "version")
        assert status == 0, errors
        return "rules_cc=" in Path(re.search(r"--bazelrc=(\S+)", out)[1]).read_text()

    def lab(self, *arguments):
        with self.start(*arguments) as process:
            out, errors = process.communicate(timeout=120)
        return process.returncode, out, errors

    def installations(self):
        return len((self.home / "runs").read_text().split())


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


def test_sets_up_once_and_keeps_progress_off_standard_output(machine):
    status, out, errors = machine.lab()
    assert status == 0 and out.startswith("usage:") and "installing the tools" in errors
    assert machine.lab() == (0, out, "")
    assert machine.installations() == 1


def test_two_at_once_install_once(machine):
    with machine.start() as first, machine.start() as second:
        outputs = [process.communicate(timeout=120)[0] for process in (first, second)]
    assert all(output.startswith("usage:") for output in outputs)
    assert machine.installations() == 1


@pytest.mark.parametrize(("mishap", "status"), [("interrupt", -9), ("fail", 3)])
def test_rerun_after_a_mishap_starts_clean(machine, mishap, status):
    (machine.home / mishap).touch()
    assert machine.lab()[0] == status
    (machine.home / mishap).unlink()
    assert machine.lab()[0] == 0
    assert machine.installations() == 2


def test_without_an_installer_it_says_how_to_get_one(machine):
    machine.installer.unlink()
    status, _, errors = machine.lab()
    assert status == 3
    assert "micromamba-installation" in errors


def test_installers_output_goes_to_a_log_that_a_failure_points_to(machine):
    (machine.home / "fail").touch()
    errors = machine.lab()[2]
    assert len(errors.splitlines()) < 15 and "no network" in errors
    assert "package 1\n" in Path(re.search(r"/\S+\.log", errors)[0]).read_text()
    (machine.home / "fail").unlink()
    assert "package" not in machine.lab()[2]


def on_arm(machine, processor="aarch64", strace="6.13"):
    machine.stand_in("uname", f'#!/bin/bash\n[[ $1 == -m ]] || printf "Linux "\necho {processor}')
    if strace:
        machine.stand_in("strace", f"#!/bin/bash\necho 'strace -- version {strace}'")
    return machine.lab()


def test_arm_asks_conda_only_for_what_it_builds_there(machine):
    assert on_arm(machine)[0] == 0
    [environment] = machine.cache.glob("env-*/")
    asked = environment.with_suffix(".yml").read_text()
    assert "sysroot_linux-aarch64=" in asked and "strace" not in asked and "doctest" not in asked
    assert (environment / "bin/strace").readlink() == machine.bin / "strace"
    assert re.search(r"^linux-64 create .* doctest=", (machine.home / "asked").read_text(), re.M)
    assert (environment / "include/doctest").readlink().parents[1].is_dir()


@pytest.mark.parametrize("strace", ["", "5.16"])
def test_arm_without_a_recent_strace_is_told_so_before_anything_is_installed(machine, strace):
    status, _, errors = on_arm(machine, strace=strace)
    assert status == 3 and "apt install strace" in errors
    assert not (machine.home / "runs").exists()


def test_32_bit_arm_is_refused(machine):
    assert on_arm(machine, "armv7l")[0] == 3


@pytest.mark.parametrize(
    ("version", "works"),
    [("0.0.1-2", True), ("0.0.9-1", True), ("0.0.13-1", False), ("0.1.1", False)],
)
def test_only_rules_that_work_are_taken_and_apt_is_asked_once(machine, version, works):
    machine.has_apt(version)
    assert [machine.uses_debians_rules() for _ in range(2)] == [works] * 2
    assert (machine.home / "apt-runs").read_text().split() == ["run"] * 2  # update, and download


def test_brief_failure_of_apt_is_not_remembered(machine):
    machine.has_apt("0.0.1-2")
    (machine.home / "apt-fails").touch()
    assert not machine.uses_debians_rules()
    (machine.home / "apt-fails").unlink()
    assert machine.uses_debians_rules()


def test_clean_deletes_only_what_the_course_made_and_does_not_need(machine):
    machine.lab()
    [current] = machine.cache.glob("env-*/")
    stale = [machine.cache / "env-0123456789/bin", machine.cache / "compiled"]
    stale += [current / "share/bazel/read-only"]
    foreign = [machine.cache / "env-of-mine", machine.cache / "notes"]
    for folder in stale + foreign:
        (folder / "inner").mkdir(parents=True)
    stale[-1].chmod(0o555)
    assert machine.lab("clean")[0] == 0
    assert [each.exists() for each in stale + foreign] == [False] * 3 + [True] * 2
    assert machine.lab()[0] == 0 and machine.installations() == 1
    assert machine.lab("clean", "--everything")[0] == 2 and current.exists()
    assert machine.lab("clean", "--all")[0] == 0
    assert sorted(machine.cache.iterdir()) == foreign


def test_clean_refuses_while_a_command_is_running(machine):
    python = machine.cache / "env-0123456789/bin/python3"
    python.parent.mkdir(parents=True)
    shutil.copy(machine.bin / "bash", python)
    with subprocess.Popen([python, "-c", "read"], stdin=subprocess.PIPE):
        status, _, errors = machine.lab("clean")
    assert status == 3 and "another ./lab is running" in errors and python.exists()
