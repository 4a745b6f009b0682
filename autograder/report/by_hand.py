"""Tells a student how to repeat a failed check with `./lab client`, and saves the script."""

import shlex
from collections.abc import Sequence

from autograder.model.lab import Check, Lab
from autograder.model.results import CheckResult, Reproduction
from autograder.model.text import WIDTH, printable, wrap
from autograder.paths import ROOT, STATE

_PORT = "9000"
_LABEL = "  By hand"
_INLINE_LINES = 12


def by_hand(lab: Lab, options: Sequence[str], result: CheckResult, indent: int) -> list[str]:
    """`options` are those of `./lab check` that say which server it graded."""
    if not result.diagnosis or not (script := result.diagnosis.reproduction):
        return []
    starts = _starts(lab, options, result.check, script)
    if not starts:
        return []
    caveat = f"It may not show the fault, because it leaves out {' and '.join(script.left_out)}."

    def indented(lines: Sequence[str]) -> list[str]:
        return [" " * (indent + 2) + printable(each) for each in lines]

    starting = wrap("Start the server with one of these. In gdb, type `run`.", indent, _LABEL)
    starting += indented(starts)
    if result.check.hidden:  # Its script is not saved, since .lab/ may be shown to students.
        said = f"Then give these steps to `./lab client {_PORT}`, in a second terminal."
        said += f" {caveat}" * bool(script.left_out)
        return [*starting, *wrap(said, indent), *indented(script.lines)]
    path = STATE / "scripts" / f"{lab.number}_{result.check.id}.txt"
    file = str(path.relative_to(ROOT))
    talk = f"./lab client {_PORT} {file}"
    heading = [
        f"What the clients of {result.check.id} did. Start the server with one of these:",
        *(f"  {each}" for each in starts),
        "Then, in a second terminal:",
        f"  {talk}",
        *(wrap(caveat) if script.left_out else []),
    ]
    text = "\n".join([*(f"# {printable(each)}" for each in heading), *script.lines, ""])
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    except OSError:  # A folder that cannot be written to can still be graded.
        return []
    if script.left_out:
        said = f"{file} repeats what the clients did, and says how to run it. {caveat}"
        return wrap(said, indent, _LABEL)
    lines = [
        *starting,
        *wrap("Then this shows the same fault, in a second terminal:", indent),
        *indented([talk]),
    ]
    steps = indented(script.lines)
    is_short = len(steps) <= _INLINE_LINES and max(map(len, steps)) <= WIDTH
    if is_short and not result.diagnosis.steps:  # Exploring shows its own.
        lines += [*wrap("That script is:", indent), *steps]
    return lines


def _starts(lab: Lab, options: Sequence[str], check: Check, script: Reproduction) -> list[str]:
    """The command that starts the server as the check did, and the same in gdb."""
    env = [f"{name}={shlex.quote(value)}" for name, value in script.env.items()]
    arguments = ["--port", _PORT, *script.arguments]
    if "--binary" in options:
        limit = ["prlimit", f"--nofile={script.descriptors}"] * bool(script.descriptors)
        program = options[-1] if "/" in options[-1] else f"./{options[-1]}"
        commands = [[*limit, *under, program, *arguments] for under in ([], ["gdb", "--args"])]
    elif check.program in {lab.program, f"sanitized_{lab.program}"} or check.task.optional:
        run = ["./lab", "run", lab.number, *options]
        if check.program != lab.program:
            run.append("--optional" if check.task.optional else "--sanitized")
        run += ["--descriptors", str(script.descriptors)] * bool(script.descriptors)
        commands = [[*run, *under, "--", *arguments] for under in ([], ["--gdb"])]
    else:
        commands = []
    return [" ".join([*env, shlex.join(each)]) for each in commands]
