"""Which tests run: their tiers, CI's turn among the slowest, and what has passed already."""

import os
import subprocess
import zlib
from functools import cache

import pytest

from autograder.authoring.scratch import PARTS
from autograder.course.labs import all_labs, with_earlier
from autograder.model.digests import digest
from autograder.paths import ENVIRONMENT, ROOT, cache_folder

TURNS = 20  # A rotated test runs in one of every so many commits.


def add_options(parser):
    parser.addoption("--rotate", action="store_true", help="of the rotated tests, run this turn's")
    parser.addoption("--again", action="store_true", help="run even what has passed as it is now")


def is_in_turn(name, commits):
    return zlib.crc32(name.encode()) % TURNS == commits % TURNS


def select(config, items):
    for item in items:
        if item.get_closest_marker("rotated"):
            item.add_marker("deep")
        is_slow = item.get_closest_marker("deep") or item.get_closest_marker("integration")
        if not is_slow and "shared_workspace" not in getattr(item, "fixturenames", ()):
            item.add_marker("unit")
        if (stamp := stamp_of(item)) and stamp.exists() and not config.getoption("again"):
            item.add_marker(pytest.mark.skip("It has passed with these same files."))
    if config.getoption("rotate"):
        counting = ["git", "rev-list", "--count", "HEAD"]
        commits = int(subprocess.run(counting, cwd=ROOT, capture_output=True, check=True).stdout)
        rotated = [each for each in items if each.get_closest_marker("rotated")]
        left = {each for each in rotated if not is_in_turn(each.nodeid, commits)}
        config.hook.pytest_deselected(items=list(left))
        items[:] = [each for each in items if each not in left]


def stamp_of(item):
    """The file that says that a deep test of one lab has passed. Any other test has none."""
    values = getattr(getattr(item, "callspec", None), "params", {})
    lab = values["wrong"].lab if "wrong" in values else values.get("lab")
    if not item.get_closest_marker("deep") or lab not in all_labs():
        return None
    return cache_folder() / "passed" / digest({}, item.nodeid, _inputs(lab.name))


@cache
def _inputs(name):
    """A digest of all but the docs, and the labs that this one does not build on."""
    [ours] = [with_earlier(each) for each in all_labs() if each.name == name]
    others = {each.name for each in all_labs() if each not in ours}
    files = {path: text for path, text in _files().items() if others.isdisjoint(path.split("/"))}
    return digest(files, ENVIRONMENT.name, os.uname().release, str(os.geteuid()))


@cache
def _files():
    parts = [ROOT / each for each in PARTS if each not in {"docs", "slides"}]
    paths = [*parts, *(path for part in parts for path in part.rglob("*"))]
    kept = (path for path in paths if path.is_file() and "__pycache__" not in path.parts)
    return {str(path.relative_to(ROOT)): path.read_bytes() for path in kept}
