"""`./lab submit`: packs the student's own files, under their paths in the course."""

import io
import re
import sys
import zipfile
from pathlib import Path

from autograder.build.source_faults import faults_by_role
from autograder.course import edition_record, handing_in
from autograder.course.edition_record import RECORD, SUBMIT_MARK
from autograder.course.labs import with_earlier
from autograder.course.sources import read_tree
from autograder.errors import UsageError, naming_the_file
from autograder.model.cpp_files import SUFFIXES
from autograder.model.lab import Lab
from autograder.model.text import printable, wrap
from autograder.model.version import version
from autograder.paths import ROOT
from autograder.student import written

_GAP = re.compile(rb"^\s*todo\((\d+)\);", re.MULTILINE)
_CPP = {".c", ".c++", ".h++", *SUFFIXES}


def submit(lab: Lab, out: Path) -> int:
    if out.suffix.lower() != ".zip":
        raise UsageError(f"--out must end in .zip, and {out} does not.")
    with naming_the_file():
        if out.exists() and not _is_ours(out):
            raise UsageError(f"{out} exists, and ./lab submit did not make it. Use another name.")
        sources = {name: (ROOT / name).read_bytes() for name in _names(lab)}
        answers = written.packed(lab)
        out.write_bytes(_zipped(sources | answers | _record(lab)))
        misplaced = list(written.left_out(lab, answers))
        faults = _faults(lab)

    for name, content in sources.items():
        tasks = ", ".join(sorted({each.decode() for each in _GAP.findall(content)}))
        print(printable(f"  {name}" + f"  (still has a todo for task {tasks})" * bool(tasks)))
    for name in answers:
        print(f"  {name}")
    for name in misplaced:
        print(printable(f"  left out: {name}"))
    for name in _left_out(lab):
        print(printable(f"  left out: {name}  (the build does not use it: see docs/commands.md)"))
    for remark in written.remarks(lab, answers):
        print(*wrap(remark), sep="\n")
    count = len(sources) + len(answers)
    advice = "Fix what follows, and submit again." if faults else "Hand that in."
    print(*wrap(f"Packed {count} files in {out}. {advice}"), sep="\n", flush=True)
    for fault in faults:
        print(printable(f"lab: {fault}"), file=sys.stderr)
    return 1 if faults else 0


def _faults(lab: Lab) -> list[str]:
    """All that `./lab check` would stop at before it ran the compiler."""
    by_role = faults_by_role(
        lab, {role for check in lab.checks for role in check.programs}, read_tree(lab)
    )
    return [*handing_in.obstacles(lab), *sorted({e for found in by_role.values() for e in found})]


def _left_out(lab: Lab) -> list[str]:
    """What looks like the student's C++, though the build does not take it in."""
    folder, packed = ROOT / lab.package(), handing_in.paths(lab)
    names = []
    for path in sorted(folder.rglob("*")):
        name, parts = str(path.relative_to(ROOT)), path.relative_to(folder).parts
        is_the_courses = parts[0] in {"claims", "given", "tests"} or any(
            part[0] == "." for part in parts
        )
        if path.suffix.lower() in _CPP and not is_the_courses and name not in packed:
            names.append(name)
    return names


def _record(lab: Lab) -> dict[str, bytes]:
    """Which edition this is. No grade depends on it, so a damaged record must not stop the zip."""
    try:
        edition = edition_record.of_folder(ROOT)
    except UsageError:
        return {}
    if not edition:
        return {}
    stamps = {name: each for name, each in edition.labs.items() if name == lab.name}
    return {RECORD: edition.in_brief().model_copy(update={"labs": stamps}).as_json()}


def _zipped(sources: dict[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.comment = SUBMIT_MARK + f", version {version()}".encode()
        for name, content in sources.items():
            archive.writestr(name, content)
    return packed.getvalue()


def _is_ours(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.comment.startswith(SUBMIT_MARK)
    except zipfile.BadZipFile:
        return False


def _names(lab: Lab) -> list[str]:
    """What a zip cannot hold is among the faults. No earlier lab's server.cc is ever needed."""
    for each in with_earlier(lab):
        for name in (name for name in each.files if each is lab or name != "server.cc"):
            if not (ROOT / each.package() / name).is_file():
                raise UsageError(each.missing_message(f"{each.package()}/{name}"))
    return [
        name for name in handing_in.paths(lab) if (ROOT / name).is_file() and name.isprintable()
    ]
