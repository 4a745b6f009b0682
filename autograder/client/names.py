"""The names of connections, and the short form for many: `a,b`, `c1..c100` and `c1..c99/2`."""

import re
from collections.abc import Sequence

MAX_CONNECTIONS = 20_000

_NAME = re.compile(r"[a-z][a-z0-9_]{0,15}")
_RANGE = re.compile(r"([a-z][a-z_]{0,9})([0-9]{1,6})\.\.\1?([0-9]{1,6})(?:/([1-9][0-9]{0,5}))?")
_NUMBERED = re.compile(r"([a-z][a-z_]{0,9})(0|[1-9][0-9]{0,5})")


def expand(word: str) -> tuple[str, ...]:
    found: list[str] = []
    for part in word.lower().split(","):
        if crowd := _RANGE.fullmatch(part):
            first, last, stride = int(crowd[2]), int(crowd[3]), int(crowd[4] or 1)
            way = 1 if first <= last else -1
            found += (f"{crowd[1]}{each}" for each in range(first, last + way, stride * way))
        elif _NAME.fullmatch(part):
            found.append(part)
        else:
            raise ValueError(
                f"`{word[:40]}` is not a name. Write one such as `a`, a list with no spaces such "
                "as `a,b`, or a crowd such as `c1..c100`."
            )
        if len(found) > MAX_CONNECTIONS:
            raise ValueError(f"a step can name at most {MAX_CONNECTIONS:,} connections.")
    return tuple(dict.fromkeys(found))


def abridge(names: Sequence[str]) -> str:
    """The reverse of expand()."""
    keys = [(m[1], int(m[2])) if (m := _NUMBERED.fullmatch(e)) else (e, 0) for e in names]
    parts, start = [], 0
    while start < len(names):
        end = start + 1
        stride = keys[end][1] - keys[start][1] if end < len(names) else 0
        while end < len(names) and keys[end] == (keys[start][0], keys[end - 1][1] + stride):
            end += 1
        if end - start < 3 or not all(map(_NUMBERED.fullmatch, names[start:end])):
            parts.append(names[start])
            start += 1
        else:
            every = f"/{abs(stride)}" * (abs(stride) > 1)
            parts.append(f"{names[start]}..{names[end - 1]}{every}")
            start = end
    return ",".join(parts)
