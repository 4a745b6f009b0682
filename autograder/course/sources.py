"""Which files go into a lab's programs, as tools/lab.bzl has it. Paths are those in the course."""

from collections.abc import Collection, Mapping
from pathlib import Path, PurePosixPath

from autograder.course.labs import load_lab, with_earlier
from autograder.model.lab import Lab
from autograder.paths import ROOT

COMMON = "labs/common"
EXTERNAL = "external/course_env/include"  # where the environment's headers are shown


def kind_and_name(role: str) -> tuple[str, str]:
    """`role` is a check's `program`: `sanitized_server` is the sanitized kind of `server`."""
    prefix, _, rest = role.partition("_")
    return (prefix, rest) if prefix in {"sanitized", "tsan"} else ("plain", role)


def lab_of(path: str) -> Lab:
    return load_lab(path.split("/")[1])


def within(folder: str, paths: Collection[str], suffix: str = ".cc") -> list[str]:
    found = map(PurePosixPath, sorted(paths))
    return [str(each) for each in found if str(each.parent) == folder and each.suffix == suffix]


def parts(lab: Lab, paths: Collection[str]) -> list[str]:
    """The lab's library, which its own programs and later labs link."""
    return [path for path in within(lab.package(), paths) if not path.endswith("/server.cc")]


def mains(lab: Lab, name: str, paths: Collection[str]) -> list[str]:
    """What one program has besides the libraries."""
    if name == "unit_test":
        return within(f"{lab.package()}/tests", paths)
    return [f"{lab.package()}/{f'given/{name}.cc' if name in lab.given else 'server.cc'}"]


def include_path(lab: Lab) -> list[str]:
    earlier = (folder for name in lab.uses for folder in include_path(load_lab(name)))
    external = [EXTERNAL] if lab.libraries else []
    return list(dict.fromkeys([lab.package(), *external, *earlier]))


def visible_to(source: str, paths: Collection[str]) -> set[str]:
    """The source, and the files that Bazel lets it include. No other .cc file is among them."""
    if source.startswith(f"{COMMON}/"):
        return set(paths)
    lab = lab_of(source)
    folders = [COMMON, f"{COMMON}/grading", f"{COMMON}/runtime"]
    for each in with_earlier(lab):
        folders += [each.package(), *(f"{COMMON}/{name}" for name in each.protocols)]
    if source not in parts(lab, [source]):
        folders.append(f"{lab.package()}/given")
    if source.startswith(f"{lab.package()}/tests/"):
        folders += [f"{lab.package()}/tests", f"{COMMON}/testing"]
    headers = (path for folder in folders for path in within(folder, paths, ".h"))
    return {source, *headers, *(path for path in paths if path.startswith(f"{EXTERNAL}/"))}


def read_tree(lab: Lab, root: Path = ROOT, *, on_reference: bool = False) -> dict[str, bytes]:
    """The C++ that the lab's programs can be made of. The reference's is put at `labs/` paths."""
    folders = {COMMON: root / COMMON}
    folders |= {f"{COMMON}/{each.name}": each for each in (root / COMMON).glob("[!.]*/")}
    for name in ("given", "tests"):
        folders[f"{lab.package()}/{name}"] = root / lab.package() / name
    for each in with_earlier(lab):
        borrowed = on_reference and each.name != lab.name
        folders[each.package()] = root / each.package(reference=borrowed)
    return {
        f"{name}/{path.name}": path.read_bytes()
        for name, folder in folders.items()
        for suffix in ("cc", "h")
        for path in folder.glob(f"[!.]*.{suffix}")
        if path.is_file()
    }


def write_tree(tree: Mapping[str, bytes], folder: Path) -> None:
    for name, content in tree.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
