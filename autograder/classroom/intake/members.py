"""Lists a folder, a zip or a tarball alike. Nothing is unpacked, and no link is followed."""

import errno
import lzma
import os
import re
import stat
import tarfile
import time
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from autograder.course.edition_record import SUBMIT_MARK

ARCHIVE = re.compile(r"\.(zip|tar|tar\.(gz|bz2|xz)|tgz|tbz2|txz)$", re.IGNORECASE)
FOREIGN_ARCHIVE = re.compile(r"\.(rar|7z|zst)$", re.IGNORECASE)

_JUNK = re.compile(r"\.(?!\.$).*|__MACOSX|__pycache__|Thumbs\.db|desktop\.ini")
_BAZEL_OUTPUT = re.compile(r"bazel-.*")
_ZIP_ENCRYPTED, _ZIP_UTF8 = 0x1, 0x800
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, OSError)
_ODDITIES = (NotImplementedError, ValueError, RecursionError)  # what those modules also raise
_THE_MACHINES = (errno.ENOSPC, errno.EDQUOT, errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.EIO)
_TAR_HEADER_BYTES = 2**20


class Unreadable(Exception):
    """One student's submission cannot be used. The message says why."""


class Damaged(Unreadable):
    """A file is not what it should be, as opposed to breaking a rule."""


@dataclass(frozen=True)
class Limits:
    members: int
    size: int  # unpacked


@dataclass(frozen=True)
class Member:
    path: PurePosixPath
    size: int
    open: Callable[[], IO[bytes]]
    is_link: bool = False
    refusal: str = ""  # why the archive that holds it must not be used
    modified: float = 0  # as time.time() gives
    has_first_mark: bool = False  # It is in a zip that the first release's `./lab submit` made.

    def under(self, folder: str | PurePosixPath) -> "Member":
        return replace(self, path=folder / self.path)

    def read(self, most: int) -> bytes:
        if self.is_link:
            raise Unreadable(f"{self.path} is a link, not a file.")
        with naming_the_damage(self.path), self.open() as file:
            content = file.read(most + 1) if self.size <= most else b""
        if max(self.size, len(content)) > most:
            raise Unreadable(f"{self.path} is larger than {most >> 20} MiB.")
        return content


@contextmanager
def naming_the_damage(name: object) -> Iterator[None]:
    try:
        yield
    except (*_DAMAGE, *_ODDITIES) as error:
        if getattr(error, "errno", None) in _THE_MACHINES:
            raise
        reason = getattr(error, "strerror", "") or str(error).partition("\n")[0].rstrip(":")
        raise Damaged(f"{name} cannot be read ({reason}).") from error


def is_junk(path: PurePosixPath) -> bool:
    return any(map(_JUNK.fullmatch, path.parts)) and ".." not in path.parts


def is_built(path: PurePosixPath) -> bool:
    """Whether it is one of Bazel's links, or behind one."""
    return any(map(_BAZEL_OUTPUT.fullmatch, path.parts)) and ".." not in path.parts


def plain_name(name: str) -> str:
    """However macOS split its accents. Bytes that are not UTF-8 stay as surrogates."""
    return unicodedata.normalize("NFC", name)


def on_disk(path: Path) -> Member:
    facts = path.lstat()
    is_odd = not stat.S_ISREG(facts.st_mode)  # Reading a FIFO would wait for ever.
    name = PurePosixPath(plain_name(path.name))
    return Member(
        name, facts.st_size, lambda: path.open("rb"), is_link=is_odd, modified=facts.st_mtime
    )


def in_folder(folder: Path) -> Iterator[Member]:
    def fail(error: OSError) -> None:
        raise error

    with naming_the_damage(plain_name(folder.name)):
        for here, folders, names in folder.walk(on_error=fail):
            wanted = (name for name in folders if not is_junk(PurePosixPath(name)))
            folders[:] = sorted(name for name in wanted if not _BAZEL_OUTPUT.fullmatch(name))
            for name in sorted(names):
                yield on_disk(here / name).under(plain_name(str(here.relative_to(folder))))


def in_archive(file: IO[bytes], name: object, limits: Limits, stack: ExitStack) -> list[Member]:
    """The members can be read until `stack` is closed. It goes by content, not by extension."""
    with naming_the_damage(name):
        is_zip = file.read(2) == b"PK"
        file.seek(0)
        if is_zip:
            return _within(limits, name, _in_zip(stack.enter_context(zipfile.ZipFile(file))))
        try:
            archive = stack.enter_context(tarfile.TarFile.open(fileobj=file, tarinfo=_ModestHeader))
        except tarfile.ReadError:
            raise Damaged(f"{name} is not a zip or a tarball, or is damaged.") from None
        return _within(limits, name, _in_tar(archive))


def _within(limits: Limits, name: object, members: Iterable[Member | None]) -> list[Member]:
    """None stands for a folder."""
    found, size = [], 0
    for count, member in enumerate(members, 1):
        if member:
            found.append(member)
            size += member.size
        if count > limits.members:
            raise Unreadable(f"{name} has more than {limits.members:,} files.")
        if size > limits.size:
            raise Unreadable(f"{name} would unpack to more than {limits.size >> 20:,} MiB.")
    return found


def _member(name: str, size: int, opener: Callable[[], IO[bytes]], *, is_link: bool) -> Member:
    path = PurePosixPath(name.replace("\\", "/"))
    if ".." in path.parts or path.is_absolute():
        inside = PurePosixPath(*path.parts[path.is_absolute() :])
        return Member(inside, size, opener, refusal=f"has a path that leads outside it: {path}")
    is_the_courses = is_built(path) or path.match("tools/bin/bazel") or is_junk(path)
    refusal = f"has a link: {path}" if is_link and not is_the_courses else ""
    return Member(path, size, opener, is_link, refusal)


def _in_zip(archive: zipfile.ZipFile) -> Iterator[Member | None]:
    for each in archive.infolist():
        name = each.filename
        is_unicode = each.flag_bits & _ZIP_UTF8 or name != each.orig_filename
        if not (is_unicode or name.isascii()):  # macOS writes UTF-8, and does not say so.
            name = os.fsdecode(name.encode("cp437"))
        member = _member(
            plain_name(name),
            each.file_size,
            partial(archive.open, each),
            is_link=stat.S_ISLNK(each.external_attr >> 16),
        )
        modified = time.mktime((*each.date_time, 0, 0, -1))
        member = replace(member, modified=modified, has_first_mark=archive.comment == SUBMIT_MARK)
        if each.flag_bits & _ZIP_ENCRYPTED:
            member = replace(member, refusal="has a password")
        yield None if name.endswith(("/", "\\")) and not member.refusal else member


def _in_tar(archive: tarfile.TarFile) -> Iterator[Member | None]:
    def opened(each: tarfile.TarInfo) -> IO[bytes]:
        file = archive.extractfile(each)
        assert file is not None
        return file

    for each in archive:
        is_link = not (each.isfile() or each.isdir())
        member = _member(plain_name(each.name), each.size, partial(opened, each), is_link=is_link)
        yield None if each.isdir() and not member.refusal else replace(member, modified=each.mtime)


class _ModestHeader(tarfile.TarInfo):
    """tarfile reads a long name or an extended header whole, however large it claims to be."""

    def _proc_member(self, archive: tarfile.TarFile) -> tarfile.TarInfo:
        if self.size < 0 or (self.size > _TAR_HEADER_BYTES and not self.isfile()):
            raise ValueError("a header has an absurd size")
        member: tarfile.TarInfo = super()._proc_member(archive)  # type: ignore[misc]
        return member
