import os

import pytest

from autograder.tests.updating.editions import Student


@pytest.fixture
def student(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: None)  # It is slow, and no test cuts the power.
    return Student(tmp_path, capsys)
