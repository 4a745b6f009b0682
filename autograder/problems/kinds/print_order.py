"""Lab 10: in what order does this JavaScript program print?

Each program has only one possible order on a real clock. All its timers have the same delay, none
is set in a timers phase, and whoever sets one then computes until it is due. It makes at most one
request of the pool, with nothing else waiting.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from random import Random

from autograder.order.explain import by_phase
from autograder.order.model import Loop, log_of
from autograder.order.script import Op, Script
from autograder.problems import wrong_loops
from autograder.problems.posing import answered, listed, question, table
from autograder.problems.problem import Difficulty, Form, Kind, Problem
from autograder.problems.wrong_loops import order_on

type Ops = tuple[Op, ...]

_LETTERS = tuple("ABCDEFGHJ")
_BUSY = Op("busy", ms=5)
_CALLS = {
    "tick": "process.nextTick(",
    "micro": "Promise.resolve().then(",
    "immediate": "setImmediate(",
    "timeout": "setTimeout(",
    "io": 'require("fs").readFile(__filename, ',
}
_ORDER = question("In what order does it print the letters?", Form.SEQUENCE, _LETTERS)
_SETTING = (
    "Node 22 or later runs this program as its main script (`node order.cjs`). "
    "`Promise.resolve()` gives a promise that is already resolved."
)

_LOOPS: dict[str, type[Loop]] = {
    "microtasks_first": wrong_loops.MicrotasksFirst,
    "one_queue": wrong_loops.OneQueue,
    "ticks_interrupt": wrong_loops.TicksInterrupt,
    "queues_in_batches": wrong_loops.QueuesInBatches,
    "timers_before_check": wrong_loops.TimersBeforeCheck,
    "immediates_before_timers": wrong_loops.ImmediatesBeforeTimers,
    "one_immediate": wrong_loops.OneImmediate,
    "check_until_empty": wrong_loops.CheckUntilEmpty,
    "drains_between_phases": wrong_loops.DrainsBetweenPhases,
}
_QUEUE_BELIEFS = {
    "microtasks_first": "You may be thinking that microtasks run before ticks. But a drain runs "
    "all the ticks first, and then all the microtasks.",
    "one_queue": "You may be thinking that ticks and microtasks share one queue. But each has its "
    "own, and the queue of ticks is emptied first.",
    "ticks_interrupt": "You may be thinking that a new tick runs before the next microtask. But "
    "once the microtasks have begun, they all run before any tick does.",
    "queues_in_batches": "You may be thinking that a queue runs only the callbacks that were in it "
    "when it began, as a phase does. But it runs until it is empty, so what is added runs too.",
    "then_at_once": "You may be thinking that `then` calls its function at once if the promise is "
    "already resolved. But it always queues a microtask.",
}
_PHASE_BELIEFS = {
    "timers_before_check": "You may be thinking that a timer that is due runs before any "
    "immediate. But an I/O callback runs in the poll phase, and the check phase comes next.",
    "immediates_before_timers": "You may be thinking that an immediate always runs before a timer. "
    "But after the main script, the loop first runs the timers that are already due.",
    "one_immediate": "You may be thinking that one immediate runs in each iteration. But the check "
    "phase runs all the immediates that were waiting when it began.",
    "check_until_empty": "You may be thinking that the check phase goes on until no immediate is "
    "left. But one that is set during that phase waits for the next iteration, after the timers.",
    "drains_between_phases": "You may be thinking that ticks and microtasks wait for the end of "
    "the phase. But since Node 11 they run after every single callback.",
}


def _javascript(ops: Iterable[Op], indent: str = "") -> Iterator[str]:
    for op in ops:
        log = f'console.log("{op.id}")'
        end = ", 0);" if op.name == "timeout" else ");"
        if op.name == "log":
            yield f"{indent}{log};"
        elif op.name == "busy":
            yield f"{indent}busy({op.ms});"
        elif not op.body:
            yield f"{indent}{_CALLS[op.name]}() => {log}{end}"
        else:
            yield f"{indent}{_CALLS[op.name]}() => {{"
            yield from _javascript((Op("log", op.id), *op.body), indent + "  ")
            yield f"{indent}}}{end}"


def _code(ops: Ops) -> str:
    return "\n".join(["```js", *_javascript(ops), "```"])


def _callbacks(
    random: Random, ids: list[str], parents: Sequence[tuple[str, Sequence[str]]]
) -> list[Op]:
    """For each name of an op, with the names of those in its body. They are shuffled."""
    ops = [
        Op(name, ids.pop(), body=_until_due([Op(inner, ids.pop()) for inner in body]))
        for name, body in parents
    ]
    random.shuffle(ops)
    return ops


def _until_due(ops: Sequence[Op]) -> Ops:
    return (*ops, _BUSY) if any(op.name == "timeout" for op in ops) else tuple(ops)


def _without_ticks(ops: Ops) -> Ops:
    return tuple(
        replace(op, name="micro" if op.name == "tick" else op.name, body=_without_ticks(op.body))
        for op in ops
    )


def _then_at_once(ops: Ops) -> Ops:
    inlined: list[Op] = []
    for op in ops:
        body = _then_at_once(op.body)
        inlined += [Op("log", op.id), *body] if op.name == "micro" else [replace(op, body=body)]
    return tuple(inlined)


def _queue_working(script: Script) -> str:
    """What is waiting after the main script, and after each callback."""
    waiting: dict[str, list[str]] = {"tick": [], "micro": []}

    def row(ran: str, body: Ops) -> list[str]:
        for op in body:
            waiting.get(op.name, []).append(op.id)
        return [ran, *map(listed, waiting.values())]

    printed = listed(op.id for op in script.ops if op.name == "log")
    rows = [row(f"{printed} (main script)", script.ops)]
    for op in (each.op for each in log_of(script) if each.op.name in waiting):
        waiting[op.name].remove(op.id)
        rows.append(row(op.id, op.body))
    return table(["Printed", "Ticks now waiting", "Microtasks now waiting"], rows)


def _draw_queues(random: Random) -> Problem | None:
    ids = random.sample(_LETTERS, len(_LETTERS))
    names = ["tick", "micro", "micro", random.choice(["tick", "micro"])]
    sizes = random.sample([2, 1, 1, 0], 4)
    bodies = [random.choices(["tick", "micro"], k=size) for size in sizes]
    main = _callbacks(random, ids, list(zip(names, bodies, strict=True)))
    main.insert(random.randint(2, 4), Op("log", ids.pop()))
    ops = tuple(main)

    def solve(belief: str) -> list[str]:
        first = _then_at_once(ops) if belief == "then_at_once" else ops
        loop = _LOOPS.get(belief, Loop)
        return [order_on(loop, Script(each)) for each in (first, _without_ticks(first))]

    changed = (
        "Now each `process.nextTick` is changed to `queueMicrotask`, which queues a microtask. "
        "What is the order?"
    )
    return Problem(
        f"{_SETTING}\n\n{_code(ops)}",
        answered([_ORDER, replace(_ORDER, ask=changed)], solve, _QUEUE_BELIEFS),
        "After the main script, all the ticks run, then all the microtasks, and so on until both "
        f"queues are empty.\n\n{_queue_working(Script(ops))}\n\nAfter the change there is only the "
        "queue of microtasks, so the callbacks run in the order in which they were queued.",
        steps=2 * len(log_of(Script(ops))),
    )


def _draw_phases(random: Random) -> Problem | None:
    ids = random.sample(_LETTERS, len(_LETTERS))
    names = ["immediate", "immediate", "timeout", random.choice(["timeout", "tick", "micro"])]
    inside = {"immediate": ["immediate", "timeout"], "timeout": ["immediate"]}
    bodies: list[list[str]] = [[] for _ in names]
    for place in random.sample(range(3), 2):
        bodies[place].append(random.choice(["tick", "micro"]))
    for place in random.sample(range(3), 2):
        bodies[place].insert(random.randint(0, 1), random.choice(inside[names[place]]))
    body = _until_due(_callbacks(random, ids, list(zip(names, bodies, strict=True))))
    read = Op("io", ids.pop(), body=body)
    scripts = [Script((read,)), Script((Op("log", read.id), *body))]

    def solve(belief: str) -> list[str]:
        return [order_on(_LOOPS.get(belief, Loop), script) for script in scripts]

    changed = (
        "Now the first line and the last line are removed, so that the rest is the main script. "
        "What is the order?"
    )
    return Problem(
        f"{_SETTING} `busy(5)` computes for 5 ms, and prints nothing. The callback of "
        f"`readFile` is an I/O callback.\n\n{_code((read,))}",
        answered([_ORDER, replace(_ORDER, ask=changed)], solve, _PHASE_BELIEFS),
        "A delay of 0 counts as 1 ms, so after `busy(5)` each timer is due. Call the iteration in "
        f"which the file's callback runs number 1.\n\n{by_phase(scripts[0])}\n\n"
        f"As the main script:\n\n{by_phase(scripts[1])}",
        steps=sum(len(log_of(script)) for script in scripts),
    )


_NODE = "real Node, which runs the printed programs"
KINDS = [
    Kind(
        "ticks_and_microtasks",
        "In what order does it print? Ticks and microtasks",
        ("10",),
        Difficulty(steps=18, blanks=2, traps=5),
        _QUEUE_BELIEFS,
        _NODE,
        _draw_queues,
    ),
    Kind(
        "loop_phases",
        "In what order does it print? The phases",
        ("10",),
        Difficulty(steps=18, blanks=2, traps=5),
        _PHASE_BELIEFS,
        _NODE,
        _draw_phases,
    ),
]
