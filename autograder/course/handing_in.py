"""Which files a student hands in, and what would make them grade otherwise than they check."""

from autograder.course import given
from autograder.course.labs import with_earlier
from autograder.errors import naming_the_file
from autograder.model.cpp_files import twins
from autograder.model.lab import Lab
from autograder.paths import ROOT

# The most that `./lab grade` takes in.
SOURCE_BYTES = 2**20
MAX_SOURCES = 50  # in one lab's folder
NAME_BYTES = 200


def paths(lab: Lab) -> list[str]:
    """Of this lab and the earlier ones that it links. Some may be missing."""
    return [
        f"{each.package()}/{name}"
        for each in with_earlier(lab)
        for name in (*each.files, *each.added_files())
    ]


def obstacles(lab: Lab) -> list[str]:
    """Each names a file and the remedy."""
    found = [change.describe(lab) for change in given.changes(lab)]
    with naming_the_file():
        found += filter(None, map(_obstacle, paths(lab)))
    for twin, built in twins(paths(lab)).items():
        found.append(f"{twin} is not built, because {built} has its name. Keep only that one.")
    for each in with_earlier(lab):
        if len(each.files) + len(each.added_files()) > MAX_SOURCES:
            found.append(f"{each.package()} has over {MAX_SOURCES} sources. Merge or remove some.")
    return found


def _obstacle(name: str) -> str:
    path = ROOT / name
    if path.is_symlink() or (path.exists() and not path.is_file()):
        return f"{name} is a link or a special file. Put a plain file in its place, or remove it."
    if not _travels(path.name):
        return f"{name} has a name that cannot be handed in. Use a to z, digits and `_`."
    if path.exists() and path.stat().st_size > SOURCE_BYTES:
        return f"{name} is larger than {SOURCE_BYTES >> 20} MiB. Shorten it, or remove it."
    return ""


def _travels(name: str) -> bool:
    """Whether Bazel takes the name, and it comes out of a zip as it went in."""
    return (
        name.isprintable()
        and name.isascii()  # In a UTF-8 locale, Bazel 7 does not know any other name again.
        and len(name) <= NAME_BYTES
        and not set(name) & set(":\\")
        and not name.startswith("bazel-")  # It would be taken for Bazel's output.
    )
