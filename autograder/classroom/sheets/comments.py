"""Feedback as a cell of the comments column of Moodle's worksheet, which Moodle shows as HTML.

It ends with a checksum of its text. So when it comes back in a later export, it can be told from
what the instructor wrote, and from feedback that they have edited.
"""

import html
import re

from autograder.model.digests import digest

MAX_LENGTH = 30_000  # A spreadsheet cuts a cell at 32,767 characters.

_START, _END = "[Automatic feedback]", "[End of automatic feedback {}]"
_BREAK = " <br>"  # The space keeps two lines apart in an export that has no tags.
_CUT = "(This is cut short. The feedback file has all of it.)"
# An editor may have put attributes on the tag. Some versions of Moodle export no tags at all.
_OURS = re.compile(
    r"(?:<pre[^<>]*>\s*)?\[Automatic feedback\](?P<text>.*)"
    r"\[End of automatic feedback (?P<checksum>[\da-f]{8})\](?:\s*</pre>)?",
    re.DOTALL,
)
# PHP's reader of CSV takes a backslash before a quote for an escape, so a cell has neither.
_ENTITIES = str.maketrans({'"': "&quot;", "\\": "&#92;"})


def has_feedback(cell: str) -> bool:
    return bool(_OURS.search(cell))


def with_feedback(cell: str, feedback: str, length: int = MAX_LENGTH) -> str | None:
    """The cell with this in place of any earlier feedback. None, if it is the instructor's own.

    The feedback is cut at the end of a line, to about `length` bytes.
    """
    if _is_blank(cell):
        return _block(feedback, length)
    if (ours := _OURS.search(cell)) and _is_unedited(ours["text"], ours["checksum"]):
        return cell[: ours.start()] + _block(feedback, length) + cell[ours.end() :]
    return None


def as_html(cell: str) -> str:
    """Feedback that Moodle exported as plain text must not go back as HTML: it quotes students."""
    ours = _OURS.search(cell)
    if not ours or ours["text"].lstrip().startswith("<"):
        return cell
    return f"{cell[: ours.start()]}<pre>{_escaped(ours[0])}</pre>{cell[ours.end() :]}"


def _block(feedback: str, length: int) -> str:
    lines = []
    for line in feedback.splitlines():
        length -= len(_escaped(line).encode()) + len(_BREAK)
        if length < 0:
            lines.append(_CUT)
            break
        lines.append(line)
    whole = [_START, *lines, _END.format(_checksum("".join(lines)))]
    return f"<pre>{_BREAK.join(map(_escaped, whole))}</pre>"


def _escaped(text: str) -> str:
    return html.escape(text, quote=False).translate(_ENTITIES)


def _is_blank(cell: str) -> bool:
    """Moodle's editor saves an empty paragraph. A comment may also be just a picture."""
    return not re.sub(r"</?(p|br)\b[^<>]*>|&nbsp;", "", cell).strip()


def _is_unedited(text: str, checksum: str) -> bool:
    as_shown = html.unescape(re.sub(r"<[^<>]*>", "", text))
    return checksum in {_checksum(text), _checksum(as_shown)}


def _checksum(text: str) -> str:
    return digest({}, "".join(text.split()))[:8]
