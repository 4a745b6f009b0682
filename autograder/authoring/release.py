"""`./lab release`: the student edition.

Only what `editions` names goes in, and the starters are made afresh. So nothing leaks from a clone
in which someone has solved a lab, or left notes.
"""

import errno
import io
import os
import re
import sys
import tarfile
import time
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

from autograder.authoring import compiled_labs, pages, revealing
from autograder.authoring.cross import tool_prefix
from autograder.authoring.revealing import Reveal
from autograder.build.objects import CompileError
from autograder.course import given, released
from autograder.course.edition_record import RECORD, Edition, Stamp
from autograder.course.editions import for_students, matching
from autograder.course.labs import with_earlier
from autograder.course.questions import key_of
from autograder.course.starters import generated_files
from autograder.errors import Unavailable, UsageError, naming_the_file
from autograder.model.digests import digest
from autograder.model.lab import Lab
from autograder.model.text import printable, wrap
from autograder.model.version import version
from autograder.paths import ROOT
from autograder.system.processor import PROCESSORS

_README = Path(__file__).with_name("student_readme.md")


def release(chosen: Sequence[Lab], out: Path, to_reveal: Sequence[str], *, compiled: bool) -> int:
    """`out` is the file, or a folder to put it in."""
    is_folder = out.is_dir()
    if not (is_folder or out.name.lower().endswith((".tar.gz", ".tgz"))):
        raise UsageError(f"--out must end in .tar.gz or be a folder, and {out} is neither.")
    needed = {each.name: each for lab in chosen for each in with_earlier(lab)}
    labs = [needed[name] for name in sorted(needed)]
    earlier = released.editions()
    reveal = revealing.parse(to_reveal) if to_reveal else _as_before(earlier)
    with naming_the_file():
        if out.exists() and not is_folder:  # Say so before the compiling, which takes minutes.
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), out)
        libraries = _compiled(compiled_labs.borrowed_by(labs)) if compiled else {}
        edition, packed = pack(labs, libraries, earlier, reveal)
        out = out / f"{_top(edition)}.tar.gz" if is_folder else out
        with out.open("xb") as file:
            file.write(packed)
    if added := [lab.number for lab in labs if lab not in chosen]:
        print(*wrap(f"Added the labs that those are built on: {', '.join(added)}."), sep="\n")
    print(printable(f"Wrote {out}, with {' '.join(lab.number for lab in labs)}."))
    print(*wrap(_about_the_quiz(labs, reveal)), sep="\n")
    if others := sorted({name[:2] for e in earlier for name in e.labs if name not in needed}):
        said = f"Earlier editions also had {', '.join(others)}. This one brings no change to those."
        print(*wrap(said), sep="\n")
    try:
        released.add(edition)
    except OSError as error:
        said = f"{released.LIST} cannot be written ({error.strerror}), so ./lab grade will not know"
        print(*wrap(f"lab: {said} of edition {edition.name}."), sep="\n", file=sys.stderr)
    else:
        print(f"It is edition {edition.name}. Commit {released.LIST.name}, which now lists it.")
    return 0


def _as_before(earlier: Sequence[Edition]) -> Reveal:
    """So that shipping a fix does not give away what was withheld."""
    return (
        Reveal(tuple(earlier[-1].reveal))
        if earlier and earlier[-1].reveal
        else revealing.EVERYTHING
    )


def _about_the_quiz(labs: Sequence[Lab], reveal: Reveal) -> str:
    count = sum(len(key_of(lab).questions) for lab in labs)
    explained = sum(len(reveal.explained(lab)) for lab in labs)
    said = f"Its quiz explains {explained} of the {count} written questions"
    if revealing.ALL in reveal.words:
        return f"{said}. If you will give points for those, use --reveal predictions."
    return f"{said} (--reveal {','.join(reveal.words)}, which later editions keep)."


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


def pack(
    labs: Sequence[Lab],
    compiled: dict[Path, bytes],
    earlier: Sequence[Edition] = (),
    reveal: Reveal = revealing.EVERYTHING,
) -> tuple[Edition, bytes]:
    copied = set(matching(ROOT, for_students(labs)))
    links = {path: str(path.readlink()) for path in copied if _is_link_within(path, copied)}
    contents = {path: path.read_bytes() for path in copied - links.keys() if path.is_file()}
    for lab in labs:
        made = generated_files(lab).items()
        contents |= {p: text.encode() for p, text in made if ROOT / lab.package() in p.parents}
    edition = _named(labs, _by_name(contents), earlier)
    edition.reveal = list(reveal.words)
    edition.explained = {lab.name: reveal.explained(lab) for lab in labs}
    for lab in labs:  # To reveal more is no change to the lab, so these come after its stamp.
        contents |= reveal.files(lab)
    contents[ROOT / "README.md"] = _readme(labs).encode()
    numbers = [lab.number for lab in labs]
    paths = {each for path in contents for each in (path, *path.parents)}
    for page in (path for path in contents if path.suffix == ".md"):
        contents[page] = pages.fitted(page, contents[page].decode(), numbers, paths).encode()
    contents |= {path: text.encode() for path, text in given.lists(labs, contents).items()}
    files = _by_name(contents | compiled)
    edition.files = {name: given.text_digest(content) for name, content in files.items()}
    edition.links = _by_name(links)
    return edition, _archive(edition, {RECORD: edition.as_json()} | files)


def _is_link_within(path: Path, copied: set[Path]) -> bool:
    """Any other link would lead nowhere on a student's machine, so its content goes in."""
    if not path.is_symlink() or path.readlink().is_absolute():
        return False
    target = Path(os.path.normpath(path.parent / path.readlink()))
    return target in copied and not target.is_symlink()


def _by_name[T](found: dict[Path, T]) -> dict[str, T]:
    return dict(sorted((str(path.relative_to(ROOT)), each) for path, each in found.items()))


def _named(labs: Sequence[Lab], files: dict[str, bytes], earlier: Sequence[Edition]) -> Edition:
    """It is later than the earlier ones, whatever the clocks of those who made them said."""
    now = max([datetime.now(UTC), *(each.released + timedelta(seconds=1) for each in earlier)])
    name = f"{now.astimezone():%Y-%m-%d}-{digest(files, now.isoformat())[:6]}"
    stamps = {e.name: Stamp(edition=name, released=now, content=_content(e, files)) for e in labs}
    return Edition(name=name, released=now, version=version(), labs=stamps)


def _content(lab: Lab, files: dict[str, bytes]) -> str:
    """It is the same in two editions that differ only in other labs, or in the manual."""
    ours = tuple(f"{each.package()}/" for each in with_earlier(lab))
    names = (e for e in files if e.startswith(ours) or not re.match(r"labs/\d|docs/", e))
    return digest({name: given.text_digest(files[name]).encode() for name in names})


def _top(edition: Edition) -> str:
    """No two editions unpack to the same folder, so unpacking never replaces a student's work."""
    return f"event-loop-labs-{edition.name}"


def _archive(edition: Edition, files: dict[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, content in (files | dict.fromkeys(edition.links, b"")).items():
            entry = tarfile.TarInfo(f"{_top(edition)}/{name}")
            entry.mtime = int(time.time())
            if name in edition.links:
                entry.type, entry.linkname = tarfile.SYMTYPE, edition.links[name]
            entry.size, entry.mode = len(content), 0o755 if content.startswith(b"#!") else 0o644
            archive.addfile(entry, io.BytesIO(content))
    return packed.getvalue()


def _readme(labs: Sequence[Lab]) -> str:
    rows = "\n".join(f"| [{lab.name}]({lab.handout}) | {lab.title} |" for lab in labs)
    return _README.read_text(encoding="utf-8").format(labs=rows, first=labs[0].number)
