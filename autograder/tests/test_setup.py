"""First-use set-up, with a stand-in for micromamba that links to the real environment."""

import os
import subprocess

import pytest

from autograder.paths import ROOT

pytestmark = pytest.mark.integration

INSTALLER = """#!/bin/bash
while [[ $1 != --prefix ]]; do shift; done
echo run >>"$HOME/runs"
[[ -e $2 ]] && exit 1
mkdir -p "$2"
[[ -e $HOME/interrupt ]] && kill -KILL 0
[[ -e $HOME/fail ]] && echo "no network" && exit 1
ln -s "{environment}/bin" "$2/bin"
"""
TOOLS = (
    "bash cp cut dirname flock getconf grep head id ln mkdir readlink rm sha256sum sort touch uname"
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
        self.installer.write_text(INSTALLER.format(environment=os.environ["LAB_ENV"]))
        self.installer.chmod(0o755)

    def start(self):
        return subprocess.Popen(
            [ROOT / "lab", "--help"],
            env={"HOME": str(self.home), "PATH": str(self.bin)},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    def lab(self):
        with self.start() as process:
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
