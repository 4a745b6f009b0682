"""Finds which file of a lab's unit tests has a suite or a model, by reading the files."""

import re
from collections.abc import Mapping

from autograder.model.cpp_files import SOURCES

_SUITE = re.compile(rb'test_suite\w*\(\s*"(\w+)"', re.IGNORECASE)
_MODEL = re.compile(rb'Registered<\w+> \w+\("(\w+)"\)')


def suites_in(text: bytes) -> set[str]:
    return {name.decode() for name in _SUITE.findall(text)}


def models_in(text: bytes) -> set[str]:
    return {name.decode() for name in _MODEL.findall(text)}


def home_of(name: str, files: Mapping[str, bytes]) -> str | None:
    """The one source among `files` that has all of that suite or model, if there is one."""
    homes = [path for path, text in files.items() if name in suites_in(text) | models_in(text)]
    return homes[0] if len(homes) == 1 and homes[0].endswith(SOURCES) else None
