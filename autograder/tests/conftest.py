import shutil

import pytest

from autograder.proof.scratch import scratch_course
from autograder.tests.workspace import ECHO_LABS, Workspace


@pytest.fixture(scope="session")
def workspace():
    with scratch_course() as root:
        yield Workspace(root)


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
