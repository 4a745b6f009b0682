"""Bytes as text in quotes, and back. What a server sends can never act on the terminal."""

import re

_ESCAPES = {"n": 10, "r": 13, "t": 9, "0": 0, "\\": 92, '"': 34, "'": 39}
_SHOWN = [chr(each) if 32 <= each < 127 else f"\\x{each:02x}" for each in range(256)]
for _letter in 'nrt\\"':
    _SHOWN[_ESCAPES[_letter]] = f"\\{_letter}"


def quoted(data: bytes | bytearray) -> str:
    return f'"{"".join(_SHOWN[each] for each in data)}"'


def unquoted(text: str) -> bytes:
    """The quotes may be left out."""
    if text[0] in "“”‘’":  # noqa: RUF001 - a word processor's quotes
        raise ValueError('the text has curly quotes. Use straight ones: "hello"')
    if text[0] in "\"'":
        if not re.fullmatch(rf"{text[0]}(\\.|[^{text[0]}\\])*{text[0]}", text):
            raise ValueError(
                f"the text must end at its closing {text[0]}. For a quote inside it, write "
                f"\\{text[0]}."
            )
        text = text[1:-1]
    return re.sub(rb"\\(x[0-9a-fA-F]{2}|.?)", _byte, text.encode(errors="surrogateescape"))


def _byte(escape: re.Match[bytes]) -> bytes:
    code = escape[1].decode(errors="replace")
    if len(code) == 3:
        return bytes.fromhex(code[1:])
    if code not in _ESCAPES:
        raise ValueError(rf"`\{code}` is not an escape. There are \n \r \t \0 \\ \" and \x41.")
    return bytes([_ESCAPES[code]])


def amount(count: int, noun: str = "byte") -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
