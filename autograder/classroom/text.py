"""Turns the instructor's files into text: strictly, in the encoding that is marked or stated."""

import codecs
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from autograder.errors import UsageError, naming_the_file

KINDS = ("roster", "gradebook", "times", "groups", "names", "policy", "marks")
_ALL = "all"  # but for the policy, which TOML says is in UTF-8
_MARKS = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_EXAMPLES = "such as cp1252 (Western Europe), gbk, big5, cp932 (Japan) or cp949 (Korea)"
_SHOWN = 120  # characters of a line


@dataclass(frozen=True)
class Source:
    """One of the instructor's files."""

    path: Path
    kind: str = "roster"
    encoding: str = "utf-8"

    def read(self, most: int) -> bytes:
        with naming_the_file(), self.path.open("rb") as file:
            data = file.read(most + 1)
        if len(data) > most:
            raise UsageError(f"{self.path} is larger than {most >> 20} MiB.")
        return data

    def text(self, data: bytes) -> str:
        mark = marked(data)
        encoding = mark or self.encoding
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError as error:
            raise self._undecodable(error, is_marked=bool(mark)) from None
        if "\0" in text:
            raise UsageError(
                f"{self.path} has NUL bytes, so it is not text in {encoding}. If it is UTF-16, add "
                f"--encoding {self.kind}=utf-16-le."
            )
        if not mark and encoding != "utf-8" and _is_utf8_beyond_ascii(data):
            raise UsageError(
                f"{self.path} is in UTF-8, and reading it as {encoding} would garble it. Add "
                f"--encoding {self.kind}=utf-8."
            )
        return text

    def _undecodable(self, error: UnicodeDecodeError, *, is_marked: bool) -> UsageError:
        before = error.object[: error.start].decode(error.encoding, "replace")
        number = len(f"{before}.".splitlines())
        # Bytes that happen to be valid would be shown as the wrong letters.
        lines = error.object.decode(
            error.encoding if is_marked else "ascii", "backslashreplace"
        ).splitlines()
        line = "".join(lines[number - 1 : number])[:_SHOWN]
        advice = (
            "The file is damaged, or was put together from two. Save it again."
            if is_marked
            else f"Save it as UTF-8, or add --encoding {self.kind}=NAME, {_EXAMPLES}."
        )
        wanted = error.encoding if is_marked else self.encoding
        return UsageError(f"{self.path}, line {number}, is not in {wanted}:\n  {line}\n{advice}")


def marked(data: bytes) -> str:
    """The encoding that a byte order mark gives, if there is one."""
    return next((name for mark, name in _MARKS.items() if data.startswith(mark)), "")


def _is_utf8_beyond_ascii(data: bytes) -> bool:
    return not data.isascii() and data.decode(errors="replace").encode() == data


def name_in(encoding: str, name: str) -> str:
    """A name in the download, whose bytes outside UTF-8 are still surrogates."""
    data = name.encode(errors="surrogateescape")
    try:
        return name if data.decode(errors="replace") == name else data.decode(encoding)
    except UnicodeDecodeError:
        raise UsageError(
            f"a name in the download is not in {encoding}:\n"
            f"  {data.decode('ascii', 'backslashreplace')}\n"
            f"Rename it, or add --encoding names=NAME, {_EXAMPLES}. A zip from Windows in "
            "Western Europe has cp850."
        ) from None


def stated(earlier: Mapping[str, str], options: Iterable[str]) -> dict[str, str]:
    """The encodings by kind of file, after each `--encoding [KIND=]NAME`. Nothing forgets all."""
    encodings = dict(earlier)
    for option in options:
        kind, _, name = option.rpartition("=")
        if kind not in ("", *KINDS):
            raise UsageError(f"--encoding {option}: before the = comes one of {', '.join(KINDS)}.")
        if not option:
            encodings.clear()
            continue
        try:
            "a".encode(name)  # Unlike codecs.lookup, this refuses hex and zlib.
        except (LookupError, ValueError):
            raise UsageError(f"--encoding: {name!r} is not an encoding, {_EXAMPLES}.") from None
        encodings[kind or _ALL] = codecs.lookup(name).name
    return encodings


def encoding_of(kind: str, encodings: Mapping[str, str]) -> str:
    return encodings.get(kind, "utf-8" if kind == "policy" else encodings.get(_ALL, "utf-8"))
