import shutil

import pytest

from autograder.tests.classroom.desk import Desk
from autograder.tests.classroom.making import only_checks
from autograder.tests.classroom.networks import Listener
from autograder.tests.classroom.office import Office


@pytest.fixture
def desk(tmp_path, monkeypatch, capsys):
    return Desk(tmp_path, monkeypatch, capsys)


@pytest.fixture
def office(tmp_path, monkeypatch, capsys):
    return Office(tmp_path, monkeypatch, capsys)


@pytest.fixture
def short(workspace):
    """Lab 05 with three checks of its server, worth 30 in all."""
    with workspace.changed(only_checks("05", "binary_data", "sigpipe", "eintr")):
        yield workspace


@pytest.fixture
def hidden(workspace):
    """Lab 05 has the example's hidden checks, worth 10. Gives their folder."""
    folder = workspace.root / "reference/05_epoll_lt/hidden"
    shutil.copytree(workspace.root / "examples/hidden", folder)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def listener():
    ours = Listener()
    with ours.socket:
        yield ours
