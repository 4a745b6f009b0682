"""A container's limits are less than its host's."""

import pytest

from autograder.classroom.marking.workers import default_jobs
from autograder.system import limits

GIB = 2**30


@pytest.mark.parametrize(
    ("groups", "files"),
    [
        ("0::/a/b", {"a/b/memory.max": "max", "a/memory.max": GIB}),
        ("4:memory:/a", {"memory/a/memory.limit_in_bytes": GIB}),
    ],
)
def test_a_control_group_bounds_the_jobs_of_class_grading(tmp_path, monkeypatch, groups, files):
    for name, content in {**files, "self/cgroup": groups}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    monkeypatch.setattr(limits, "PROC", tmp_path)
    monkeypatch.setattr(limits, "CGROUPS", tmp_path)
    assert (limits.total_bytes(), default_jobs()) == (GIB, 1)
