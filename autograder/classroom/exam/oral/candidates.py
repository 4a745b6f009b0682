"""Finds the statements that a student wrote, and that can be removed without changing any other."""

import codecs
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from autograder.classroom.exam.oral import flow
from autograder.classroom.exam.oral.syntax import Function, Statement, Syntax, Unparsable
from autograder.classroom.records import Files

MAX_FILE_BYTES = 200_000
MAX_LINES = 5  # of one statement
MAX_CHARACTERS = 400

_JUMPS = {"return", "break", "continue", "throw"}
_ASSIGNMENTS = {"=", "+=", "-=", "*=", "/=", "%=", "|=", "&=", "^=", "<<=", ">>="}
_DECLARING = {"auto", "const", "static", "using", "goto", "constexpr"}
_PRINTS_OR_ASSERTS = re.compile(
    r"cerr|cout|clog|stderr|stdout|STDERR_FILENO|perror|f?puts|f?printf|print(ln)?|syslog"
    r"|\w*(?i:assert)\w*|(\w+_)?(?i:log|debug|dbg|trace)(_\w+)?|todo"
)


@dataclass(frozen=True)
class Candidate:
    """Its places are offsets in the file, once `normalised`."""

    path: str
    start: int
    end: int
    function: tuple[int, int]  # from its heading to its closing brace
    words: tuple[str, ...]
    is_a_body: bool  # It is all that an `if`, an `else` or a loop governs, and has no braces.
    is_conditional: bool  # It is an `if`, or is inside one.


def normalised(content: bytes) -> bytes:
    """The compiler reads this just as it reads the file."""
    return re.sub(rb"\r\n?", b"\n", content.removeprefix(codecs.BOM_UTF8))


def candidates(theirs: Files, starter: Files) -> list[Candidate]:
    """A file that cannot be parsed has none."""
    files = dict(_parsed(theirs))
    given = {
        tuple(syntax.words_of(each))
        for _, syntax in _parsed(starter)
        for function in syntax.functions
        for each in function.body.walk()
    }
    # Such a macro may be several statements, or may hide a jump.
    macros = {
        n for e in files.values() for n, text in e.macros.items() if re.search(rb"[;{]", text)
    }
    unset = {path: list(flow.without_a_value(each)) for path, each in files.items()}
    members = {
        name
        for path, syntax in files.items()
        for name, at in unset[path]
        if not any(each.first < at < each.body.last for each in syntax.functions)
    }
    found = []
    for path, syntax in files.items():
        for function in syntax.functions:
            around = [e for e in syntax.functions if e.first <= function.first < e.body.last]
            outer = min(around, key=lambda each: each.first)
            heading = syntax.words[outer.first : outer.body.first]
            if not {"constexpr", "consteval"}.isdisjoint(heading):
                continue
            names = {name for name, at in unset[path] if outer.first < at < outer.body.last}
            names |= members if _heads_a_constructor(heading) else set()
            span = (syntax.tokens[outer.first].start, syntax.tokens[outer.body.last].end)
            for statement, is_a_body in _removable(syntax, function.body):
                words = tuple(syntax.words_of(statement))
                start, end = syntax.tokens[statement.first].start, syntax.tokens[statement.last].end
                is_theirs = words not in given and macros.isdisjoint(words)
                if is_theirs and _is_askable(syntax, function, statement, names):
                    ifs = (each for each in function.body.walk() if each.kind == "if")
                    is_in_if = any(e.first <= statement.first <= e.last for e in ifs)
                    found.append(Candidate(path, start, end, span, words, is_a_body, is_in_if))
    return found


def _parsed(files: Files) -> Iterator[tuple[str, Syntax]]:
    for path in sorted(files):
        if len(files[path]) <= MAX_FILE_BYTES:
            try:
                yield path, Syntax(normalised(files[path]))
            except Unparsable:
                continue


def _heads_a_constructor(heading: list[str]) -> bool:
    text = " ".join(heading)
    return bool(re.match(r"(explicit |inline )*(\w+ \(|(\w+ :: )*(\w+) :: \4 \()", text))


def _removable(syntax: Syntax, parent: Statement) -> Iterator[tuple[Statement, bool]]:
    """Each comes with whether it is a body. A short `if` with no `else` is one candidate."""
    for each in parent.parts:
        is_a_body = parent.kind != "block"
        if not is_a_body and _is_a_guard(syntax, each):
            yield each, False
        elif each.kind != "simple":
            yield from _removable(syntax, each)
        elif _is_an_action(syntax, each):
            yield each, is_a_body


def _is_a_guard(syntax: Syntax, statement: Statement) -> bool:
    if statement.kind != "if" or len(statement.parts) > 1:
        return False
    body = statement.parts[0]
    inner = body.parts if body.kind == "block" else [body]
    is_one = len(inner) == 1 and inner[0].kind == "simple"
    return is_one and _is_an_action(syntax, inner[0]) and _is_short(syntax, statement)


def _is_an_action(syntax: Syntax, statement: Statement) -> bool:
    """A jump, a call or an assignment, and not a declaration."""
    words = [syntax.words[at] for at in syntax.outside_brackets(statement.first, statement.last)]
    if not words or words[0] in _DECLARING:
        return False
    if words[0] in {*_JUMPS, "delete", "++", "--"}:
        return True
    target = next((words[:at] for at, word in enumerate(words) if word in _ASSIGNMENTS), words)
    shape = "".join("n" if word.isidentifier() else word for word in target)
    shape = re.sub(r"<[^<>]*>(?=\(|::)", "", shape)  # a template's arguments
    # In a declaration, a name follows a type. In these, only an operator joins two names.
    if not re.fullmatch(r"\**(\(|\(?(::)?n)((::|\.|->)n|[(\[])*(\+\+|--)?", shape):
        return False
    return target != words or shape.endswith(("(", "++", "--"))


def _is_short(syntax: Syntax, statement: Statement) -> bool:
    text = syntax.text[syntax.tokens[statement.first].start : syntax.tokens[statement.last].end]
    is_plain = not re.search(rb"^\s*#|\\[ \t]*$", text, re.MULTILINE)
    return is_plain and text.count(b"\n") < MAX_LINES and len(text) <= MAX_CHARACTERS


def _is_askable(
    syntax: Syntax, function: Function, statement: Statement, unset: Collection[str]
) -> bool:
    words = syntax.words_of(statement)
    return (
        _is_short(syntax, statement)
        and not any(map(_PRINTS_OR_ASSERTS.fullmatch, words))
        and not any(flow.may_give_a_value(words, name) for name in unset if name in words)
        and not flow.falls_off_the_end(syntax, function, statement)
    )
