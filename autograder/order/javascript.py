"""A scenario as a program for Node: the one that a student is shown, and that was recorded."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from autograder.order.script import TIMERS, Op, Script

_COLUMNS = 76
_STRETCH = 40  # real ms to one ms of the scenario
_LONGEST_STRETCHED_MS = 60_000

_CALLS = {
    "tick": "process.nextTick",
    "micro": "queueMicrotask",
    "immediate": "setImmediate",
    "timeout": "setTimeout",
    "interval": "repeat",
    "io": "io",
    "close": "close",
}
_CANCELS = {
    "timeout": "clearTimeout({})",
    "interval": "clearInterval({})",
    "immediate": "clearImmediate({})",
    "io": "{}?.destroy()",
}

LOG = """\
// Save this as order.cjs, and run: node order.cjs
const seen = [];
const log = (id) => seen.push(id);
process.on("exit", () => console.log(seen.join(" ")));"""
_STRETCHED = """\
// One ms of the scenario is {0} real ms, so that nearby timers do not race."""
_MS = """\
const ms = (n) => Math.max(n, 1) * {0};"""
_BUSY = """\
function busy(n) {{
  const end = performance.now() + n * {0};
  while (performance.now() < end);
}}"""
_REPEAT = """\
function repeat(callback, delay, runs) {
  const timer = setInterval(() => {
    callback();
    if (--runs === 0) clearInterval(timer);
  }, delay);
  return timer;
}"""
# Made up front, because mkfifo takes real time.
_PIPES = """\
const fs = require("fs"), net = require("net");
const pipes = Array.from({{ length: {0} }}, () => {{
  const path = `${{require("os").tmpdir()}}/pipe-${{process.pid}}`;
  require("child_process").execFileSync("mkfifo", [path]);
  const fd = fs.openSync(path, "r+");
  fs.unlinkSync(path);
  return fd;
}});"""
_IO = """\
function io(callback) {
  const fd = pipes.pop(), socket = new net.Socket({ fd });
  fs.writeSync(fd, "x");
  return socket.on("data", () => { callback(); socket.destroy(); });
}"""
_CLOSE = """\
const close = (callback) =>
  new net.Socket({ fd: pipes.pop() }).on("close", callback).destroy();"""
_NEWEST = """\
const newest = Object.create(null);"""
_CLEAR = """\
const clear = (it) => it?.destroy ? it.destroy() : it?.[Symbol.dispose]();"""

# For each id that is cleared, the names of the ops that it could cancel.
type _Targets = dict[str, set[str]]


def _targets(script: Script) -> _Targets:
    cleared = {op.id for op in script.walk() if op.name == "clear"}
    targets = defaultdict(set)
    for op in script.walk():
        if op.name in _CANCELS and op.id in cleared:
            targets[op.id].add(op.name)
    return dict(targets)


def _most_pipes(ops: Iterable[Op]) -> int:
    return sum(op.runs * ((op.name in {"io", "close"}) + _most_pipes(op.body)) for op in ops)


def _clear(op: Op, targets: _Targets) -> str:
    if op.id not in targets:
        return f'// nothing called "{op.id}" can be cleared'
    name, *others = targets[op.id]
    return ("clear({})" if others else _CANCELS[name]).format(f'newest["{op.id}"]') + ";"


def _lines(op: Op, targets: _Targets, indent: str = "") -> Iterator[str]:
    log = f'log("{op.id}")'
    if op.name == "log":
        yield f"{indent}{log};"
    elif op.name == "busy":
        yield f"{indent}busy({op.ms});"
    elif op.name == "clear":
        yield indent + _clear(op, targets)
    else:
        kept = f'newest["{op.id}"] = ' if op.name in targets.get(op.id, ()) else ""
        start = f"{indent}{kept}{_CALLS[op.name]}(() => "
        endings = {"timeout": f", ms({op.ms}));", "interval": f", ms({op.ms}), {op.runs});"}
        end = endings.get(op.name, ");")
        if not op.body and len(start + log + end) <= _COLUMNS:
            yield start + log + end
            return
        yield start + "{"
        yield f"{indent}  {log};"
        for inner in op.body:
            yield from _lines(inner, targets, indent + "  ")
        yield indent + "}" + end


def real_clock(script: Script) -> str:
    """Code that defines `ms(n)` and `busy(n)`, if the script needs them."""
    timers, busy = script.op_names & TIMERS, "busy" in script.op_names
    # Long delays are stretched less: nobody would wait, and Node has a limit.
    longest = max((op.ms for op in script.walk()), default=0)
    stretch = max(1, min(_STRETCH, _LONGEST_STRETCHED_MS // max(longest, 1)))
    parts = [(_STRETCHED, stretch > 1 and (timers or busy)), (_MS, timers), (_BUSY, busy)]
    return "\n".join(text.format(stretch) for text, used in parts if used)


def on_clock(script: Script, clock: str) -> str:
    """The program, given code that defines `ms(n)`, a timer's delay, and `busy(n)`."""
    targets, pipes = _targets(script), _most_pipes(script.ops)
    helpers = [
        (LOG, True),
        (clock, clock),
        (_REPEAT, "interval" in script.op_names),
        (_PIPES.format(pipes), pipes),
        (_IO, "io" in script.op_names),
        (_CLOSE, "close" in script.op_names),
        (_NEWEST, targets),
        (_CLEAR, any(len(names) > 1 for names in targets.values())),
    ]
    main = [line for op in script.ops for line in _lines(op, targets)]
    return "\n".join([*(text for text, used in helpers if used), "", *main]) + "\n"


def as_javascript(script: Script) -> str:
    """A CommonJS program for plain `node` that prints the scenario's ids on one line."""
    return on_clock(script, real_clock(script))
