"""Mechanical one-line changes to a reference's solution blocks.

All the mutants of a lab go into one build, each behind a test of a number that the program reads
from its own path (mutant schemata). So a thousand mutants cost one build for each lab.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from autograder.model.lab import Lab
from autograder.paths import ROOT

_SWITCH = """#ifndef COURSE_MUTANT
#define COURSE_MUTANT
#pragma GCC diagnostic ignored "-Wimplicit-fallthrough"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wtype-limits"
#include <cerrno>
#ifdef _WIN32
#include <cstdlib>
#define program_invocation_name std::getenv("LAB_PROGRAM")
#endif
inline const int course_mutant = [] {  // N, in a path that ends with /N/program
  int last = 0, before = 0;
  for (const char* at = program_invocation_name; *at != 0; ++at) {
    before = *at == '/' ? last : before;
    last = *at >= '0' && *at <= '9' ? last % 100000 * 10 + (*at - '0') : 0;
  }
  return before;
}();
#endif
#line 1
"""
_CONDITION = re.compile(r"((?:\} else )?if|while) \(([^;]*)\) \{")
_STATEMENT = re.compile(r"(return\b|throw\b|[^\s(<]+(\(| [-+|]?= )|(\+\+|--)?[\w.]+;$)")
_SWAPS = [
    (r" < ", " <= "),
    (r" <= ", " < "),
    (r" > ", " >= "),
    (r" >= ", " > "),
    (r" [-+] 1\b", ""),
    (r" \+= ", " = "),
    (r" \| (?!SOCK_CLOEXEC|O_CLOEXEC|\w+_CLOEXEC)[A-Zk]\w+", ""),
    (r"\bMSG_NOSIGNAL\b", "0"),
    (r"\btrue\b", "false"),
    (r"\bfalse\b", "true"),
]
_BOUNDARY = re.compile(r" (&&|\|\||\?|:|=) |[,;]|return ")


@dataclass(frozen=True)
class Mutant:
    file: str  # in the lab's reference
    line: int
    old: str  # the line, less its indentation and comment
    new: str
    occurrence: int  # among the file's mutants with the same `old` and `new`, from 1


def mutants_of(lab: Lab) -> list[Mutant]:
    found = []
    for name in lab.files:
        seen: Counter[tuple[str, str]] = Counter()
        for number, old in _solution_lines(_text(lab, name)):
            for new in dict.fromkeys(variants(old)):
                seen[old, new] += 1
                found.append(Mutant(name, number, old, new, seen[old, new]))
    return found


def schemata(lab: Lab, mutants: Sequence[Mutant]) -> dict[str, bytes]:
    """The changed files, by path. The first of `mutants` has the number 1."""
    files = {each.file: _text(lab, each.file).split("\n") for each in mutants}
    switched: dict[tuple[str, int], list[tuple[int, Mutant]]] = {}
    for number, each in enumerate(mutants, 1):
        switched.setdefault((each.file, each.line), []).append((number, each))
    for (name, line), choices in switched.items():
        files[name][line - 1] = _switch(choices)
    folder = lab.package(reference=True)
    return {f"{folder}/{name}": (_SWITCH + "\n".join(e)).encode() for name, e in files.items()}


def variants(line: str) -> Iterator[str]:
    """`line` begins a statement. One that declares something, or goes on, is left alone."""
    if condition := _CONDITION.fullmatch(line):
        if " = " in condition[2] or re.match(r"[\w:]+ \w+\{", condition[2]):
            return
        constants = ["false"] if condition[1] == "while" else ["true", "false"]
        for each in (*constants, *_expressions(condition[2])):
            yield f"{condition[1]} ({each}) {{"
    elif line.endswith(";") and _STATEMENT.match(line) and _is_balanced(line):
        if not line.startswith("return "):
            yield ""
        yield from _expressions(line)


def _expressions(text: str) -> Iterator[str]:
    for pattern, replacement in _SWAPS:
        for found in re.finditer(pattern, text):
            yield text[: found.start()] + replacement + text[found.end() :]
    for found in re.finditer(r" (&&|\|\|) ", text):
        neutral = "true" if found[1] == "&&" else "false"
        yield text[: _operand_edge(text, found.start(), -1)] + neutral + text[found.start() :]
        yield text[: found.end()] + neutral + text[_operand_edge(text, found.end(), 1) :]


def _operand_edge(text: str, start: int, direction: int) -> int:
    edges = {each.start() if direction > 0 else each.end() for each in _BOUNDARY.finditer(text)}
    opening, closing = ("([{", ")]}")[::direction]
    at, depth = start, 0
    while 0 < at < len(text) and not (depth == 0 and at in edges):
        passed = text[at if direction > 0 else at - 1]
        depth += (passed in opening) - (passed in closing)
        if depth < 0:
            break
        at += direction
    return at


def _is_balanced(line: str) -> bool:
    return all(line.count(pair[0]) == line.count(pair[1]) for pair in ("()", "{}", "[]"))


def _switch(choices: Sequence[tuple[int, Mutant]]) -> str:
    old = choices[0][1].old
    if condition := _CONDITION.fullmatch(old):
        start = len(condition[1]) + 1
        tests = "".join(f"course_mutant == {n} ? bool{e.new[start:-2]} : " for n, e in choices)
        return f"{condition[1]} (({tests}bool({condition[2]}))) {{"
    branches = "".join(f"if (course_mutant == {n}) {{ {e.new} }} else " for n, e in choices)
    return f"{branches}{{ {old} }}"


def _text(lab: Lab, name: str) -> str:
    return (ROOT / lab.package(reference=True) / name).read_text(encoding="utf-8")


def _solution_lines(text: str) -> Iterator[tuple[int, str]]:
    """The indented lines of the solution blocks that begin a statement."""
    inside, previous = False, ";"
    for number, line in enumerate(text.split("\n"), 1):
        inside = "// SOLUTION" in line or (inside and "// END SOLUTION" not in line)
        if code := line.partition("//")[0].strip():
            if inside and line.startswith(" ") and previous[-1] in "{};:":
                yield number, code
            previous = code
