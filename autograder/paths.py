"""Where the course, its tools and its cache are."""

import os
import sys
from pathlib import Path

ROOT = Path(__file__).absolute().parent.parent
STATE = ROOT / ".lab"  # scores, hints seen, and files that were replaced
BAZEL = ROOT / "tools" / "bazel"
TOOLS = Path(sys.executable).parent
ENVIRONMENT = TOOLS.parent
GDB = ROOT / "tools/bin/gdb"


def cache_folder() -> Path:
    return Path(os.environ["LAB_CACHE"])


def mingw_folder() -> Path:
    """Where the compiler for Windows is, or will be once it has been installed."""
    return Path(os.environ.get("LAB_MINGW", "/nonexistent"))
