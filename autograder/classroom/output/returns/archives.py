"""Archives that have no dates in them, so that the same files give the same bytes."""

import bz2
import gzip
import io
import lzma
import stat
import tarfile
import zipfile
from collections.abc import Mapping


def zipped(files: Mapping[str, bytes], method: int = zipfile.ZIP_DEFLATED) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name in sorted(files):
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (stat.S_IFREG | 0o644) << 16
            archive.writestr(entry, files[name], method)
    return packed.getvalue()


def archived(extension: str, name: str, content: bytes) -> bytes:
    """One file, in the kind of archive that `extension` stands for, such as `.tar.gz`."""
    extension = extension.lower()
    if extension == ".zip":
        return zipped({name: content}, zipfile.ZIP_STORED)  # The outer zip compresses it.
    packed, entry = io.BytesIO(), tarfile.TarInfo(name)
    entry.size = len(content)
    with tarfile.open(fileobj=packed, mode="w") as archive:
        archive.addfile(entry, io.BytesIO(content))
    if extension.endswith("gz"):
        return gzip.compress(packed.getvalue(), mtime=0)
    if extension.endswith("bz2"):
        return bz2.compress(packed.getvalue())
    if extension.endswith("xz"):
        return lzma.compress(packed.getvalue(), preset=0)
    return packed.getvalue()
