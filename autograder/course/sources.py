"""Trees of C++ files: their contents, by their paths in the course."""

from collections.abc import Collection, Mapping
from pathlib import Path

from autograder.course import borrowing
from autograder.course.labs import with_earlier
from autograder.model.cpp_files import is_cpp
from autograder.model.lab import Lab
from autograder.paths import ROOT

COMMON = "labs/common"
COMPILER_SCRIPT = f"{COMMON}/building/compile.sh"
EXTERNAL = "external/course_env/include"  # where the environment's headers are shown


def read_tree(lab: Lab, root: Path = ROOT, borrowed: Collection[str] = ()) -> dict[str, bytes]:
    """The C++ that the lab's programs can be made of, and the script that compiles it.

    The `borrowed` labs are the reference's, put at `labs/` paths. Where those are
    compiled, only their headers are here.
    """
    folders = {COMMON: root / COMMON}
    folders |= {f"{COMMON}/{each.name}": each for each in (root / COMMON).glob("[!.]*/")}
    for name in ("given", "tests"):
        folders[f"{lab.package()}/{name}"] = root / lab.package() / name
    for each in with_earlier(lab):
        own = root / each.package()
        folders[each.package()] = borrowing.folder_of(each, root) if each.name in borrowed else own
    return {
        f"{name}/{path.name}": path.read_bytes()
        for name, folder in folders.items()
        for path in folder.glob("*")
        if (is_cpp(path.name) or f"{name}/{path.name}" == COMPILER_SCRIPT) and path.is_file()
    }


def write_tree(tree: Mapping[str, bytes], folder: Path) -> None:
    for name, content in tree.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
