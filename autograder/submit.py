"""`./lab submit`: packs the student's own files, under their paths in the course."""

import io
import re
import zipfile
from pathlib import Path

from autograder.course import ROOT, Lab, with_earlier
from autograder.errors import UsageError, naming_the_file
from autograder.wording import printable, wrap

_MARK = b"Made by ./lab submit"  # the zip's comment
_GAP = re.compile(rb"^\s*todo\((\d+)\);", re.MULTILINE)


def submit(lab: Lab, out: Path) -> int:
    if out.suffix.lower() != ".zip":
        raise UsageError(f"--out must end in .zip, and {out} does not.")
    with naming_the_file():
        if out.exists() and not _is_ours(out):
            raise UsageError(f"{out} exists, and ./lab submit did not make it. Use another name.")
        sources = {name: (ROOT / name).read_bytes() for name in _names(lab)}
        out.write_bytes(_zipped(sources))

    for name, content in sources.items():
        tasks = ", ".join(sorted({each.decode() for each in _GAP.findall(content)}))
        print(printable(f"  {name}" + f"  (still has a todo for task {tasks})" * bool(tasks)))
    print(*wrap(f"Packed {len(sources)} files in {out}. Hand that in."), sep="\n")
    return 0


def _zipped(sources: dict[str, bytes]) -> bytes:
    packed = io.BytesIO()
    try:
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.comment = _MARK
            for name, content in sources.items():
                archive.writestr(name, content)
    except UnicodeEncodeError as error:
        raise UsageError(f"rename {error.object}: its name is not UTF-8.") from error
    return packed.getvalue()


def _is_ours(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.comment == _MARK
    except zipfile.BadZipFile:
        return False


def _names(lab: Lab) -> list[str]:
    names = []
    for each in with_earlier(lab):
        for file in [*each.files, *each.added_files()]:
            names.append(f"{each.package()}/{file}")
            if file in each.files and not (ROOT / names[-1]).is_file():
                raise UsageError(each.missing_message(names[-1]))
    return names
