"""The release of the course."""

import tomllib
from functools import cache

from autograder.paths import ROOT


@cache
def version() -> str:
    text = (ROOT / "pyproject.toml").read_text(encoding="utf-8-sig")
    return str(tomllib.loads(text)["project"]["version"])
