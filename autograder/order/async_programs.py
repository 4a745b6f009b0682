"""Lab 15's async programs: their text, the recorded ones, and their JavaScript.

docs/node-order.md lists the ops. Only the course writes such programs, so the parser is trusting.
"""

import re
import tomllib
from collections.abc import Iterable, Iterator
from functools import cache

from autograder.order.corpus import Recorded, smallest_first
from autograder.order.javascript import LOG, real_clock
from autograder.order.script import Op, Script
from autograder.paths import ROOT

GRADED = ROOT / "labs" / "15_coroutines" / "scenarios" / "graded.toml"
FUNCTIONS = frozenset({"async", "async_then", "call"})  # The body of each is an async function.

_TIMED = frozenset({"sleep", "timeout"})
_CALLS = {
    "tick": "process.nextTick",
    "micro": "queueMicrotask",
    "immediate": "setImmediate",
    "timeout": "setTimeout",
}
_STATEMENTS = {
    "log": 'log("{id}");',
    "resolve": "{id}.resolve();",
    "reject": '{id}.reject("{id}");',
    "throw": 'throw "{id}";',
    "async": "{id}();",
    "async_then": '{id}().then(() => log("{id}"));',
    "value": "await 0;",
    "await": "await {id}.promise;",
    "call": "await {id}();",
    "sleep": "await sleep({ms});",
}
_SLEEP = "const sleep = (n) => new Promise((done) => setTimeout(done, ms(n)));"
# Without the second listener, Node prints a warning when a rejection is handled late.
_IGNORE = """\
process.on("unhandledRejection", () => {});
process.on("rejectionHandled", () => {});"""


def parse(text: str) -> Script:
    def ops(tokens: Iterator[str]) -> Iterator[Op]:
        while (opening := next(tokens, ")")) != ")":
            name, *words = opening[1:].split()
            ms = int(words.pop()) if name in _TIMED else 0
            yield Op(name, "".join(words), ms, body=tuple(ops(tokens)))

    return Script(tuple(ops(iter(re.findall(r"\([^()]*|\)", text)))))


def text_of(script: Script) -> str:
    def text(op: Op) -> str:
        words = [op.name, op.id, str(op.ms) * (op.name in _TIMED), *map(text, op.body)]
        return f"({' '.join(filter(None, words))})"

    return " ".join(map(text, script.ops))


@cache
def recorded() -> tuple[Recorded, ...]:
    """Smallest first."""
    tables = tomllib.loads(GRADED.read_text(encoding="utf-8-sig"))["scenario"]
    found = (Recorded.from_table(name, table, parse) for name, table in tables.items())
    return tuple(sorted(found, key=smallest_first))


def stage_of(script: Script) -> str:
    """Which of the lab's order checks it belongs to: `all`, `sleep` or `await`."""
    return next((name for name in ("all", "sleep") if name in script.op_names), "await")


def _block(first: str, ops: Iterable[Op], last: str) -> Iterator[str]:
    yield first
    yield from (f"  {line}" for op in ops for line in _lines(op))
    yield last


def _lines(op: Op) -> Iterator[str]:
    if op.name in _STATEMENTS:
        yield _STATEMENTS[op.name].format(id=op.id, ms=op.ms)
    elif op.name == "all":
        yield f"await Promise.all([{', '.join(f'{each.id}()' for each in op.body)}]);"
    elif op.name == "try":
        yield from _block("try {", op.body, "} catch (error) { log(`caught-${error}`); }")
    else:
        call = f"{op.id}.promise.then" if op.name == "then" else _CALLS[op.name]
        body = op.body if op.name == "then" else (Op("log", op.id), *op.body)
        end = f", ms({op.ms}));" if op.name == "timeout" else ");"
        if len(body) == 1 and body[0].name == "log":
            yield f'{call}(() => log("{body[0].id}"){end}'
        else:
            yield from _block(f"{call}(() => {{", body, "}" + end)


def code_of(script: Script) -> list[str]:
    """The program's own lines, without the helpers that they call."""
    with_a_promise = {"await", "resolve", "reject", "then"}
    names = sorted({op.id for op in script.walk() if op.name in with_a_promise})
    lines = [f"const {name} = Promise.withResolvers();" for name in names]
    for op in (each for each in script.walk() if each.name in FUNCTIONS):
        lines += _block(f"async function {op.id}() {{", op.body, "}")
    return lines + [line for op in script.ops for line in _lines(op)]


def on_clock(script: Script, clock: str) -> str:
    """The whole program, given code that defines `ms(n)`, a timer's delay."""
    rejects = script.op_names & {"throw", "reject"}
    helpers = [
        (LOG, True),
        (clock, clock),
        (_SLEEP, "sleep" in script.op_names),
        (_IGNORE, rejects),
    ]
    return "\n".join([*(text for text, used in helpers if used), "", *code_of(script)]) + "\n"


def as_javascript(script: Script) -> str:
    """A CommonJS program for plain `node` that prints the ids on one line."""
    return on_clock(script, real_clock(script))
