import shutil

import pytest

from autograder.authoring.scratch import scratch_course
from autograder.authoring.slides import find_chromium
from autograder.tests.workspace import ECHO_LABS, Workspace


@pytest.fixture(scope="session")
def shared_workspace():
    with scratch_course() as root:
        yield Workspace(root)


@pytest.fixture
def workspace(shared_workspace):
    """It has no scores or notes from an earlier test."""
    shutil.rmtree(shared_workspace.root / ".lab", ignore_errors=True)
    return shared_workspace


@pytest.fixture
def chromium():
    return find_chromium() or pytest.skip("Chromium is not on PATH.")


@pytest.fixture(scope="session")
def references(shared_workspace, tmp_path_factory):
    """Each echo lab's reference server, by lab number."""
    folder = tmp_path_factory.mktemp("references")
    return {
        lab.number: shutil.copy(
            shared_workspace.build(f"//reference/{lab.name}:server"), folder / lab.name
        )
        for lab in ECHO_LABS
    }
