"""The scenario format: its parser, its limits and its canonical form. See docs/node-order.md."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from autograder.errors import UsageError

MAX_BYTES = 2**20
MAX_NESTING = 200
MAX_ID = 100  # characters; with MAX_STEPS it bounds the trace
MAX_MS = 2**31 - 1  # Node's limit for a delay
MAX_STEPS = 1_000_000
MAX_YEARS = 100  # so that the clock fits 64 bits of nanoseconds
TIMERS = frozenset({"timeout", "interval", "sleep"})  # Only lab 15's programs have `sleep`.
_YEAR_MS = 365 * 24 * 60 * 60 * 1000

_ARGUMENTS = {
    "log": ("ID",),
    "busy": ("MS",),
    "clear": ("ID",),
    "tick": ("ID",),
    "micro": ("ID",),
    "immediate": ("ID",),
    "timeout": ("ID", "MS"),
    "interval": ("ID", "MS", "N"),
    "io": ("ID",),
    "close": ("ID",),
}
_BODILESS = frozenset({"log", "busy", "clear"})
_RANGES = {"MS": (0, MAX_MS), "N": (1, MAX_STEPS)}

_LINE_END = re.compile(r"\r\n|\r|\n")
_TOKEN = re.compile(r"[()]|[^\s()]+")
_ID = re.compile(r"[A-Za-z0-9_.-]+")
_NUMBER = re.compile(r"[0-9]+")


class ScriptError(Exception):
    """A malformed scenario. The message has the cause, without the line."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(cause)
        self.line = line


@dataclass(frozen=True)
class Op:
    name: str
    id: str = ""  # busy has none
    ms: int = 0
    runs: int = 1  # an interval's N
    body: tuple["Op", ...] = ()

    def __str__(self) -> str:
        values = {"ID": self.id, "MS": str(self.ms), "N": str(self.runs)}
        words = [self.name, *(values[argument] for argument in _ARGUMENTS[self.name])]
        return f"({' '.join(words + [str(op) for op in self.body])})"


@dataclass(frozen=True)
class Script:
    ops: tuple[Op, ...] = ()

    def __str__(self) -> str:
        """The canonical form: one line, single spaces, no comments."""
        return " ".join(str(op) for op in self.ops)

    def walk(self) -> Iterator[Op]:
        """Every op at any depth, in the order written."""
        stack = list(reversed(self.ops))
        while stack:
            op = stack.pop()
            yield op
            stack.extend(reversed(op.body))

    @cached_property
    def size(self) -> int:
        return sum(1 for _ in self.walk())

    @cached_property
    def op_names(self) -> frozenset[str]:
        return frozenset(op.name for op in self.walk())


def _form(name: str) -> str:
    return f"({name} {' '.join(_ARGUMENTS[name])}{'' if name in _BODILESS else ' op...'})"


def _quote(word: str) -> str:
    return repr(word if len(word) <= 30 else word[:30] + "...")


@dataclass
class _Open:
    """An op whose closing bracket is still to come."""

    line: int
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    body: list[Op] = field(default_factory=list)

    def add_word(self, line: int, word: str) -> None:
        if not self.name:
            if word not in _ARGUMENTS:
                known = ", ".join(_ARGUMENTS)
                raise ScriptError(line, f"unknown op {_quote(word)}. The ops are {known}.")
            self.name = word
        elif (wanted := self._wanted()) is None:
            raise self._error(line, f"{self.name} has an extra argument, {_quote(word)}")
        elif wanted != "ID":
            self.arguments.append(self._number(line, wanted, word))
        elif len(word) > MAX_ID:
            raise self._error(line, f"an ID has at most {MAX_ID} characters, unlike {_quote(word)}")
        elif _ID.fullmatch(word):
            self.arguments.append(word)
        else:
            rule = "an ID has only ASCII letters, digits, '_', '-' and '.'"
            raise self._error(line, f"{rule}, unlike {_quote(word)}")

    def expect_body(self) -> None:
        self._expect_arguments()
        if self.name in _BODILESS:
            raise self._error(self.line, f"{self.name} takes no body, so a ')' must come first")

    def close(self) -> Op:
        self._expect_arguments()
        given = dict(zip(_ARGUMENTS[self.name], self.arguments, strict=True))
        ms, runs = int(given.get("MS", 0)), int(given.get("N", 1))
        return Op(self.name, given.get("ID", ""), ms, runs, tuple(self.body))

    def _wanted(self) -> str | None:
        return next(iter(_ARGUMENTS[self.name][len(self.arguments) :]), None)

    def _expect_arguments(self) -> None:
        if not self.name:
            raise ScriptError(self.line, "'(' must be followed by an op's name, as in (log 1).")
        if wanted := self._wanted():
            raise self._error(self.line, f"{self.name} is missing its {wanted}")

    def _number(self, line: int, wanted: str, word: str) -> str:
        least, most = _RANGES[wanted]
        digits = word.lstrip("0") or "0"
        # The length comes first, because int() refuses thousands of digits.
        if not (_NUMBER.fullmatch(word) and len(digits) <= 10 and least <= int(digits) <= most):
            rule = f"{wanted} must be a whole number from {least} to {most}"
            raise self._error(line, f"{rule}, not {_quote(word)}")
        return digits

    def _error(self, line: int, cause: str) -> ScriptError:
        return ScriptError(line, f"{cause}. The form is {_form(self.name)}.")


@dataclass
class _Cost:
    """The most that a list of ops can take, which is when nothing is cleared."""

    steps: int = 0
    busy_ms: int = 0
    wait_ms: int = 0  # waits overlap, so this is the longest chain of them

    def add(self, op: Op, body: "_Cost", line: int) -> None:
        delay = max(op.ms, 1) if op.name in {"timeout", "interval"} else 0
        self.steps += op.runs * (1 + body.steps)
        self.busy_ms += op.ms if op.name == "busy" else op.runs * body.busy_ms
        self.wait_ms = max(self.wait_ms, op.runs * delay + body.wait_ms)
        if self.steps > MAX_STEPS:
            raise ScriptError(
                line,
                f"the scenario would run more than {MAX_STEPS:,} ops, which is the limit."
                " An interval runs its body N times, so nested ones multiply.",
            )
        if self.busy_ms + self.wait_ms >= MAX_YEARS * _YEAR_MS:
            raise ScriptError(
                line, f"the scenario's delays must add up to less than {MAX_YEARS} years."
            )


def _tokens(text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(_LINE_END.split(text), 1):
        for token in _TOKEN.finditer(line.partition(";")[0]):
            yield number, token[0]


def parse(text: str) -> Script:
    ops: list[Op] = []
    unclosed: list[_Open] = []
    costs = [_Cost()]  # of the top level, then of each unclosed op's body
    for line, token in _tokens(text):
        if token == "(":
            if unclosed:
                unclosed[-1].expect_body()
            if len(unclosed) == MAX_NESTING:
                raise ScriptError(line, f"ops may be nested at most {MAX_NESTING} deep.")
            unclosed.append(_Open(line))
            costs.append(_Cost())
        elif not unclosed:
            if token == ")":
                raise ScriptError(line, "this ')' has no '(' to close.")
            raise ScriptError(
                line,
                f"{_quote(token)} is outside any brackets."
                " An op looks like (log 1), and a comment starts with ';'.",
            )
        elif token == ")":
            finished, body_cost = unclosed.pop(), costs.pop()
            op = finished.close()
            costs[-1].add(op, body_cost, finished.line)
            (unclosed[-1].body if unclosed else ops).append(op)
        else:
            unclosed[-1].add_word(line, token)
    if unclosed:
        last = unclosed[-1]
        raise ScriptError(last.line, f"'({last.name}' is never closed. It needs a ')'.")
    return Script(tuple(ops))


def _text_of(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except FileNotFoundError:
        raise UsageError(f"{path}: there is no such file.") from None
    except IsADirectoryError:
        raise UsageError(f"{path}: this is a folder. Name a scenario file.") from None
    except OSError as error:
        raise UsageError(f"{path}: cannot read this file: {error.strerror}.") from None
    if len(data) > MAX_BYTES:
        raise UsageError(f"{path}: a scenario file may be at most {MAX_BYTES // 2**20} MiB.")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = len(_LINE_END.split(error.object[: error.start].decode()))
        raise ScriptError(line, "this is not UTF-8 text. Save the file as UTF-8.") from None


def read(path: Path) -> Script:
    try:
        return parse(_text_of(path))
    except ScriptError as error:
        raise UsageError(f"{path}:{error.line}: {error}") from None
