"""Which of the students' files some code depends on, by its #include lines."""

import re
from collections.abc import Iterable, Mapping
from pathlib import PurePosixPath

_INCLUDE = re.compile(rb'^\s*#\s*include\s*"([^"]+)"', re.MULTILINE)


def units_reached(tree: Mapping[str, bytes], names: Iterable[str]) -> set[str]:
    """A unit is a header with its source, and is known by their stem. `names` are files."""
    reached: set[str] = set()
    waiting = {PurePosixPath(name).stem for name in names}
    while waiting:
        reached |= waiting
        texts = (text for path, text in tree.items() if PurePosixPath(path).stem in waiting)
        included = (name for text in texts for name in _INCLUDE.findall(text))
        waiting = {PurePosixPath(each.decode(errors="replace")).stem for each in included} - reached
    return reached
