"""Finds the comments in C++ as GCC does, before any preprocessing."""

import re

# The comments, and whatever else can hold two slashes or a quote. An unclosed token takes all that
# it can, so that no text is scanned twice.
TOKEN = re.compile(
    rb"""(?P<comment>//(?:\\[ \t]*\n|[^\n])*+)
    | (?P<block_comment>/\*.*?(?:\*/|\Z))
    | (?:u8|[uUL])?R"(?P<tag>[^\s()\\]{0,16})\(.*?(?:\)(?P=tag)"|\Z)
    | \d(?:'?\w)*+ | \w++
    | "(?:\\.|[^"\n])*+"? | '(?:\\.|[^'\n])*+'?""",
    re.DOTALL | re.VERBOSE,
)
