"""Where the reference's code for an earlier lab comes from.

The full course has its source, in reference/. A student edition has it compiled, in the lab's
.compiled/ folder: its headers, and a library for each processor and each way of building.
"""

from collections.abc import Iterable
from pathlib import Path

from autograder.course.labs import earlier_labs
from autograder.errors import UsageError
from autograder.model.lab import Lab
from autograder.paths import ROOT
from autograder.system import processor

COMPILED = ".compiled"
VARIANTS = ("plain", "asan", "tsan", "bench")


def compiled_folder(lab: Lab, root: Path = ROOT) -> Path:
    return root / lab.package() / COMPILED


def library_name(processor_name: str, variant: str) -> str:
    """As tools/lab.bzl names it."""
    return f"{processor_name}-{variant}.a"


def variant_of(role: str) -> str:
    """`role` is a check's `program`."""
    return {"sanitized": "asan", "tsan": "tsan"}.get(role.partition("_")[0], "plain")


def folder_of(lab: Lab, root: Path = ROOT) -> Path:
    """Where its headers are, and its sources if this copy of the course has those."""
    compiled = compiled_folder(lab, root)
    return compiled if compiled.is_dir() else root / lab.package(reference=True)


def library_path(lab_name: str) -> str:
    """Where a tree has the library that stands for the lab's sources."""
    return f"labs/{lab_name}/compiled.a"


def libraries(labs: Iterable[Lab], variant: str, root: Path = ROOT) -> dict[str, bytes]:
    """To add to a tree, for those of these borrowed labs that are compiled."""
    name = library_name(processor.THIS.name, variant)
    folders = {lab.name: compiled_folder(lab, root) for lab in labs}
    return {library_path(n): (f / name).read_bytes() for n, f in folders.items() if f.is_dir()}


def can_borrow(lab: Lab) -> bool:
    return not any(_lack(each, ROOT) for each in earlier_labs(lab))


def expect_borrowable(lab: Lab, root: Path = ROOT) -> None:
    if lack := next(filter(None, (_lack(each, root) for each in earlier_labs(lab))), ""):
        raise UsageError(f"--on-reference cannot work here: {lack} Ask your instructor for it.")


def _lack(lab: Lab, root: Path) -> str:
    folder = folder_of(lab, root)
    if not folder.is_dir():
        return f"this copy of the course has no {lab.package(reference=True)}, even compiled."
    wanted = (folder / library_name(processor.THIS.name, each) for each in VARIANTS)
    if folder.name == COMPILED and not all(path.is_file() for path in wanted):
        return f"your edition has no lab {lab.number} compiled for {processor.THIS.name}."
    return ""
