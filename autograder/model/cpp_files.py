"""Which files in a lab's folder are the student's C++. tools/cpp_files.bzl has the same."""

from collections.abc import Iterable
from pathlib import PurePosixPath

SOURCES = (".cc", ".cpp", ".cxx")
HEADERS = (".h", ".hpp", ".hh", ".hxx", ".inc", ".inl", ".ipp", ".tpp")
SUFFIXES = SOURCES + HEADERS


def is_cpp(name: str) -> bool:
    """An editor's lock and swap files begin with a dot."""
    return name.endswith(SUFFIXES) and not PurePosixPath(name).name.startswith(".")


def twins(names: Iterable[str]) -> dict[str, str]:
    """Each source that is not built, and the one that is built in its place.

    `echo.cpp` beside `echo.cc` is a copy of it, and both would be compiled to `echo.o`.
    """
    built: dict[str, str] = {}
    sources = sorted(name for name in names if name.endswith(SOURCES))  # .cc sorts first
    for name in sources:
        built.setdefault(name.rpartition(".")[0], name)
    return {name: built[name.rpartition(".")[0]] for name in sources if name not in built.values()}
