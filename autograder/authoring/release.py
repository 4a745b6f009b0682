"""`./lab release`: the student edition.

Only what `editions` names goes in, and the starters are made afresh. So nothing leaks from a clone
in which someone has solved a lab, or left notes.
"""

import errno
import io
import os
import sys
import tarfile
import time
from collections.abc import Sequence
from pathlib import Path

from autograder.authoring import compiled_labs, pages
from autograder.authoring.cross import tool_prefix
from autograder.build.objects import CompileError
from autograder.course import given
from autograder.course.editions import for_students, matching
from autograder.course.labs import with_earlier
from autograder.course.starters import generated_files
from autograder.errors import Unavailable, UsageError, naming_the_file
from autograder.model.lab import Lab
from autograder.model.text import printable, wrap
from autograder.paths import ROOT
from autograder.system.processor import PROCESSORS

_TOP = "event-loop-labs"
_README = Path(__file__).with_name("student_readme.md")


def release(chosen: Sequence[Lab], out: Path, *, compiled: bool) -> int:
    if not out.name.lower().endswith((".tar.gz", ".tgz")):
        raise UsageError(f"--out must end in .tar.gz, and {out} does not.")
    needed = {each.name: each for lab in chosen for each in with_earlier(lab)}
    labs = [needed[name] for name in sorted(needed)]
    with naming_the_file():
        if out.exists():  # Say so before the compiling, which takes minutes.
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), out)
        packed = pack(labs, _compiled(compiled_labs.borrowed_by(labs)) if compiled else {})
        with out.open("xb") as file:
            file.write(packed)
    if added := [lab.number for lab in labs if lab not in chosen]:
        print(*wrap(f"Added the labs that those are built on: {', '.join(added)}."), sep="\n")
    print(printable(f"Wrote {out}, with {' '.join(lab.number for lab in labs)}."))
    return 0


def _compiled(labs: Sequence[Lab]) -> dict[Path, bytes]:
    """A processor whose compiler cannot be had is left out, so that the edition is still made."""
    files = {path: text for lab in labs for path, text in compiled_labs.headers(lab).items()}
    for target in PROCESSORS.values() if labs else ():
        try:
            tool_prefix(target)
        except Unavailable as reason:
            said = f"{reason} So --on-reference will not work for students on {target.name}."
            print(*wrap(f"lab: {said}"), sep="\n", file=sys.stderr)
            continue
        print(f"lab: compiling the reference's earlier labs for {target.name}", file=sys.stderr)
        try:
            for lab in labs:
                files |= compiled_labs.libraries(lab, target)
        except CompileError as error:
            raise UsageError(f"the reference does not compile:\n{error}") from error
    return files


def pack(labs: Sequence[Lab], compiled: dict[Path, bytes]) -> bytes:
    made = {ROOT / "README.md": _readme(labs)}
    copied = set(matching(ROOT, for_students(labs)))
    for lab in labs:
        folder = ROOT / lab.package()
        made |= {
            path: text for path, text in generated_files(lab).items() if folder in path.parents
        }
    contents = {path: path.read_bytes() for path in copied if path.is_file()}
    contents |= {path: text.encode() for path, text in made.items()}
    numbers = [lab.number for lab in labs]
    paths = {each for path in contents for each in (path, *path.parents)}
    for page in (path for path in contents if path.suffix == ".md"):
        contents[page] = pages.fitted(page, contents[page].decode(), numbers, paths).encode()
    contents |= {path: text.encode() for path, text in given.lists(labs, contents).items()}
    contents |= compiled
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for path in sorted({*copied, *contents}):
            entry = tarfile.TarInfo(f"{_TOP}/{path.relative_to(ROOT)}")
            entry.mtime = int(time.time())
            if path in copied and path.is_symlink():
                entry.type, entry.linkname = tarfile.SYMTYPE, str(path.readlink())
                content = b""
            else:
                content = contents[path]
            entry.size, entry.mode = len(content), 0o755 if content.startswith(b"#!") else 0o644
            archive.addfile(entry, io.BytesIO(content))
    return packed.getvalue()


def _readme(labs: Sequence[Lab]) -> str:
    rows = "\n".join(f"| [{lab.name}]({lab.handout}) | {lab.title} |" for lab in labs)
    return _README.read_text(encoding="utf-8").format(labs=rows, first=labs[0].number)
