"""Reads a new edition, from an archive or a folder, and refuses all that is not as released."""

import gzip
import io
import tarfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from autograder.course.edition_record import RECORD, RECORD_BYTES, Edition, parse
from autograder.course.given import text_digest
from autograder.errors import UsageError

MAX_BYTES = 512 * 2**20  # unpacked
MAX_FILES = 20_000
_GZIP = b"\x1f\x8b"
_AGAIN = "Download it again."
_NOT_OVER_IT = (
    "Do not unpack the edition over that folder, since that would replace any work in it. Name the "
    "archive instead: ./lab update FILE.tar.gz --into FOLDER, where FOLDER is the one to update."
)


@dataclass(frozen=True)
class Incoming:
    edition: Edition
    files: dict[str, bytes]
    unlisted: list[str]  # Someone has added these to the archive.


def is_course(folder: Path) -> bool:
    return (folder / "tools/launch.py").is_file() and (folder / "labs").is_dir()


def read(path: Path) -> Incoming:
    if not path.exists():
        raise UsageError(f"there is no {path}.")
    if path.is_dir():
        return _from_folder(path)
    if not path.is_file():
        raise UsageError(f"{path} is not a file or a folder.")
    try:
        return _from_archive(path)
    except (EOFError, gzip.BadGzipFile, zlib.error, tarfile.TarError, ValueError, RecursionError):
        raise UsageError(f"{path} is cut short or damaged. {_AGAIN}") from None


def _from_folder(folder: Path) -> Incoming:
    """Some programs unpack an archive into a new folder that is named after it."""
    inner = [each.parent for each in folder.glob(f"*/{RECORD}")]
    top = inner[0] if len(inner) == 1 and not is_course(folder) else folder

    def content(name: str) -> bytes | None:
        path = top / name
        if path.is_symlink() or not path.is_file() or path.stat().st_size > MAX_BYTES:
            return None
        return path.read_bytes()

    if (record := content(RECORD)) is None:
        raise _no_record(folder, is_older=is_course(top))
    edition = _edition(folder, record)
    return Incoming(edition, _verified(folder, edition, content, _NOT_OVER_IT), [])


def _from_archive(path: Path) -> Incoming:
    files: dict[PurePosixPath, bytes] = {}
    links: dict[PurePosixPath, str] = {}
    size = 0
    with tarfile.open(fileobj=io.BytesIO(_tar_in(path)), mode="r:") as archive:
        for count, each in enumerate(archive, 1):
            name, size = PurePosixPath(each.name), size + each.size
            if count > MAX_FILES:
                raise UsageError(f"{path} has more than {MAX_FILES:,} files, so it is no edition.")
            if size > MAX_BYTES or each.size < 0:
                raise _too_large(path)
            if name.is_absolute() or ".." in name.parts:
                raise UsageError(f"{path} has a path that leads outside it: {name}")
            if each.issym():
                links[name] = each.linkname
            elif each.isfile() and (file := archive.extractfile(each)):
                files[name] = file.read()
            elif not each.isdir():
                raise UsageError(f"{path} has a link or a special file: {name}")
    records = [name for name in files if name.name == RECORD and len(name.parts) <= 2]
    if len(records) != 1:
        raise _no_record(path, is_older=any(name.match("tools/launch.py") for name in files))
    top, edition = records[0].parent, _edition(path, files.pop(records[0]))
    expected = {(top / name, target) for name, target in edition.links.items()}
    if odd := set(links.items()) - expected:
        raise UsageError(f"{path} has a link that is not the course's: {min(odd)[0]}")
    listed = {top / name for name in edition.files}
    unlisted = sorted(str(each) for each in files if each not in listed and each.name[0] != ".")
    found = _verified(path, edition, lambda name: files.get(top / name), _AGAIN)
    return Incoming(edition, found, unlisted)


def _tar_in(path: Path) -> bytes:
    """It goes by content: a browser may take the compression off, or add it again."""
    if path.stat().st_size > MAX_BYTES:
        raise _too_large(path)
    content = path.read_bytes()
    for _ in range(2):
        if content.startswith(_GZIP):
            with gzip.GzipFile(fileobj=io.BytesIO(content)) as file:
                content = file.read(MAX_BYTES + 1)
            if len(content) > MAX_BYTES:
                raise _too_large(path)
    if content[257:262] != b"ustar":
        what = "a zip" if content.startswith(b"PK") else "not a tar archive" if content else "empty"
        raise UsageError(f"{path} is {what}. An edition is the .tar.gz from your instructor.")
    return content


def _edition(source: Path, record: bytes) -> Edition:
    try:
        edition = parse(record[:RECORD_BYTES])
    except ValueError as error:
        raise UsageError(f"{source} has an {RECORD} that cannot be used: {error}.") from None
    if not {"lab", "tools/launch.py"} <= edition.files.keys():
        raise UsageError(f"{source} is not an edition of the course. It may be a submission.")
    return edition


def _verified(
    source: Path, edition: Edition, content: Callable[[str], bytes | None], remedy: str
) -> dict[str, bytes]:
    files = {}
    for name, digest in edition.files.items():
        found = content(name)
        if found is None or text_digest(found) != digest:
            fault = "is missing" if found is None else "was changed"
            raise UsageError(f"{source} is not as it was released: its {name} {fault}. {remedy}")
        files[name] = found
    return files


def _too_large(path: Path) -> UsageError:
    return UsageError(f"{path} holds more than {MAX_BYTES >> 20} MiB, so it is no edition.")


def _no_record(path: Path, *, is_older: bool) -> UsageError:
    if is_older:
        return UsageError(f"{path} has no {RECORD}: it is older than any edition that has one.")
    return UsageError(f"{path} is not an edition of the course: it has no {RECORD}.")
