import shutil

import pytest

from autograder.authoring.scratch import scratch_course
from autograder.authoring.slides import find_chromium
from autograder.tests import tiers
from autograder.tests.workspace import ECHO_LABS, Workspace


def pytest_addoption(parser):
    tiers.add_options(parser)


def pytest_make_parametrize_id(val, argname):
    """An archive has the time in it, and every worker must give a test the same name."""
    return argname if isinstance(val, bytes) else None


@pytest.hookimpl(tryfirst=True)  # before -m looks at the marks
def pytest_collection_modifyitems(config, items):
    tiers.select(config, items)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    result = yield
    if stamp := tiers.stamp_of(item):
        stamp.parent.mkdir(exist_ok=True)
        stamp.touch()
    return result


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
