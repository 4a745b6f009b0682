import fcntl
import os
import shutil
from pathlib import Path

import pytest

from autograder.tests.workspace import ECHO_LABS, Workspace


@pytest.fixture(scope="session")
def workspace():
    """Always at one path, so that Bazel's outputs are reused. The path has a space in it."""
    folder = Path(os.environ["LAB_CACHE"]) / "selftest"
    folder.mkdir(exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        workspace = Workspace(folder / "the course")
        workspace.lay_out()
        yield workspace
        workspace.lab("bazel", "shutdown")


@pytest.fixture(scope="session")
def references(workspace, tmp_path_factory):
    """Each echo lab's reference server, by lab number."""
    folder = tmp_path_factory.mktemp("references")
    return {
        lab.number: shutil.copy(
            workspace.build(f"//reference/{lab.name}:server"), folder / lab.name
        )
        for lab in ECHO_LABS
    }
