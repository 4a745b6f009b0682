"""Finds the removals after which C++ promises nothing. What goes wrong then has no true answer."""

import re
from collections.abc import Iterator

from autograder.classroom.exam.oral.syntax import Function, Statement, Syntax

_NEVER_RETURNS = re.compile(
    r"(std )?(:: )?(return|throw|throw_errno|todo|abort|_?exit|terminate|unreachable"
    r"|rethrow_exception)\b"
)
_ENDLESS = re.compile(r"(while \( (true|1) \)|for \( [^;]*; ;)")
_NOT_TYPES = {"return", "throw", "delete", "else", "goto", "using", "class", "struct", "enum"}
# Of the standard library's types, these alone begin with no value.
_PLAIN = re.compile(r"array|byte|\w+_t")


def falls_off_the_end(syntax: Syntax, function: Function, removed: Statement) -> bool:
    """Whether it might, without that statement, in a function that must not."""
    if not _can_finish(syntax, function.body, removed):
        return False
    openings = (syntax.words_of(each)[:2] for each in function.body.walk())
    has_a_value = any(words[0] == "return" and words[1] != ";" for words in openings)
    return has_a_value or not _can_finish(syntax, function.body, None)


def _can_finish(syntax: Syntax, statement: Statement, removed: Statement | None) -> bool:
    """Whether the statement after it can be reached. In doubt, it can."""
    if statement is removed:
        return True
    parts = [_can_finish(syntax, each, removed) for each in statement.parts]
    text = " ".join(syntax.words_of(statement))
    match statement.kind:
        case "simple":
            return not _NEVER_RETURNS.match(text)
        case "block":
            labels = [at for at, each in enumerate(statement.parts) if each.kind == "label"]
            return all(parts[max(labels, default=0) :])
        case "if":
            return len(parts) == 1 or any(parts)
        case "try":
            return any(parts)
        case "for" | "while":
            return not _ENDLESS.match(text) or _is_broken_out_of(syntax, statement)
        case "switch":
            return "default :" not in text or parts[0] or _is_broken_out_of(syntax, statement)
    return True


def _is_broken_out_of(syntax: Syntax, statement: Statement) -> bool:
    inner = (each for each in statement.parts if each.kind not in {"for", "while", "do", "switch"})
    return any(syntax.words[e.first] == "break" or _is_broken_out_of(syntax, e) for e in inner)


def without_a_value(syntax: Syntax) -> Iterator[tuple[str, int]]:
    """Variables and members that are declared as in `int n;`, each with the place of its name."""
    words = syntax.words
    for end in (at for at, word in enumerate(words) if word == ";"):
        first = end
        while first and words[first - 1] not in {";", "{", "}", ":"}:
            first -= 1
        found = [at for at in syntax.outside_brackets(first, end) if words[at] != "["]
        said = [words[at] for at in found]
        if len(said) < 2 or not said[0].isidentifier() or "(" in said:
            continue
        if said[0] in _NOT_TYPES and (said[0] != "struct" or len(said) < 3):
            continue
        is_library = said[:2] == ["std", "::"] and not _PLAIN.fullmatch(said[2])
        if is_library and said[-2] != "*":
            continue
        for index in range(1, len(said)):
            before, name, after = said[index - 1], said[index], [*said, ","][index + 1]
            is_named = before.isidentifier() or before in {"*", ">", ","}
            if is_named and name.isidentifier() and after == ",":
                yield name, found[index]


def may_give_a_value(words: list[str], name: str) -> bool:
    """Anything but a call of one of its methods may."""
    text = " ".join(words)
    return bool(
        re.search(rf"(?<!\w)(?<!\. ){re.escape(name)}\b(?! (\.|->) (?!fill|data)\w+ \()", text)
    )
