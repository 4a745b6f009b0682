"""Names for contents, under which things are cached and stored."""

import hashlib
from collections.abc import Mapping


def digest(files: Mapping[str, bytes], *words: str) -> str:
    parts = [(name, hashlib.sha256(files[name]).hexdigest()) for name in sorted(files)]
    return hashlib.sha256(ascii((words, parts)).encode()).hexdigest()[:32]
