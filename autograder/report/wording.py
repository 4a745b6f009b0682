"""A check's result as lines of text. The terminal, Bazel's log and the JSON all say the same."""

import shlex
import textwrap
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from autograder.course.labs import lab_names, load_lab
from autograder.errors import text_of
from autograder.model.compile_advice import advice
from autograder.model.compile_errors import first_error
from autograder.model.lab import Lab, Task
from autograder.model.results import CheckResult, Gap, LabResult, Status, Table
from autograder.model.text import printable, wrap
from autograder.model.version import version
from autograder.report.by_hand import by_hand

_LABEL = 14
_ERROR_CHARACTERS = 260
_QUOTED_LINES = 6


def table_lines(table: Table) -> list[str]:
    widths = [max(len(column), 7) for column in table.columns]
    rows = [table.columns, *([f"{value:,}" for value in row] for row in table.rows)]
    cells = ["   ".join(map(str.rjust, row, widths)) for row in rows]
    lines = [f"    {table.title}", *(f"      {line}" for line in cells)]
    if len(set(table.notes)) == 1:
        lines += wrap(f"In each row: {table.notes[0]}", 6)
    elif table.notes:
        for end in (0, -1):
            lines += wrap(f"With {table.rows[end][0]:,}: {table.notes[end]}", 6)
    return lines


def gap_sentence(gap: Gap) -> str:
    return f"Task {gap.task} of lab {gap.lab[:2]} is not written yet: {gap.file}:{gap.line}"


def build_error(lab: Lab, options: tuple[str, ...], message: str) -> str:
    """For a command that could not build what it was to run."""
    return "\n".join(["It does not compile.", *Wording(lab, options).unbuilt(message, brief=True)])


def _labelled(parts: dict[str, list[str]]) -> list[str]:
    return [
        line
        for label, texts in parts.items()
        for i, text in enumerate(texts)
        for line in wrap(text, _LABEL, "" if i else f"  {label}")
    ]


@dataclass(frozen=True)
class Wording:
    lab: Lab
    options: tuple[str, ...] = ()  # what to repeat on the command line, such as --reference
    seed: int = 0
    borrowed: tuple[str, ...] = ()  # earlier labs that are the reference's, and so never to blame
    saves_scripts: bool = False  # and names them. They differ from run to run, so no JSON has them.

    def command(self, *more: str) -> str:
        return shlex.join(["./lab", "check", self.lab.number, *self.options, *more])

    def unbuilt(self, message: str, *, brief: bool, optional: bool = False) -> list[str]:
        """The student's own line first. Unless it is to be brief, the compiler's output follows."""
        output = [f"  {line}" for line in printable(message).splitlines()]
        if not (error := first_error(message)):
            return output
        said = textwrap.shorten(error.text, _ERROR_CHARACTERS, placeholder=" ...")
        if error.is_in_a_template:
            said = f"in a template that this line uses: {said}"
        lines = [f"  {printable(line)}" for line in (error.place, *error.quoted[:_QUOTED_LINES])]
        lines += _labelled({"Error": [said], "Likely": [text_of(advice(error) or "")]})
        if brief:
            command = self.command(*["--optional"] * optional, "--all")
            return [*lines, f"  All that the compiler said: {command}"]
        return [*lines, "", "  All that the compiler said:", *output]

    def explanation(self, result: CheckResult, *, brief: bool = False) -> list[str]:
        """Why a check did not pass."""
        if result.did_not_build:
            return self.unbuilt(result.remark, brief=brief, optional=result.check.task.optional)
        if result.gap:
            return [f"  {gap_sentence(result.gap)}"]
        if result.status is Status.UNAVAILABLE:
            return wrap(result.remark, 2)
        if not (diagnosis := result.diagnosis):
            return [f"  {line}" for line in printable(result.remark).splitlines()]
        unit = not result.check.has_clients
        reading, *commands = self._next(result, diagnosis.stopped_in)
        parts = {
            "The test" if unit else "The client": [diagnosis.client],
            "Your code" if unit else "Your server": diagnosis.server,
            "Likely": [text_of(result.causes)],
            "Next": [reading],
        }
        lines = _labelled(parts)
        lines += [" " * _LABEL + printable(each) for each in commands]
        if self.saves_scripts:
            lines += by_hand(self.lab, self.options, result, _LABEL)
        exhibit = (*diagnosis.exhibit, *self._steps(diagnosis.steps))
        return lines + [f"  {printable(line)}".rstrip() for line in exhibit]

    def _steps(self, steps: tuple[str, ...]) -> list[str]:
        if not steps:
            return []
        lines = ["", *(f"    {line}" for line in steps), ""]
        if "--binary" in self.options:
            return lines
        command = shlex.join(["./lab", "replay", self.lab.number, *self.options])
        return [*lines, f"To take them again: {command} (docs/exploring.md explains them)"]

    def _next(self, result: CheckResult, stopped_in: str) -> list[str]:
        """What to read, and the commands to run."""
        if fault := result.earlier:
            theirs = replace(self, lab=load_lab(fault.lab))
            [task] = [each.task for each in theirs.lab.checks if each.id == fault.check]
            hint = f"./lab hint {theirs.lab.number} -k {fault.check}"
            return [theirs._reading(task, ""), hint, theirs.command("-k", fault.check)]
        replay = ("--seed", str(self.seed)) if result.seeded else ()
        about = result.diagnosis.about if result.diagnosis else ""
        check = next((each for each in self.lab.checks if each.id == about), result.check)
        return [
            self._reading(check.task, stopped_in),
            *[f"./lab hint {self.lab.number} -k {result.topic}"] * (not check.hidden),
            self.command("-k", result.check.id, *replay),
        ]

    def _reading(self, task: Task, stopped_in: str) -> str:
        """A check belongs to one task, but may have died in the file of another, or another lab."""
        lab, numbers = self.lab, [task.number]
        path = Path(stopped_in)
        if path.parent.name in set(lab_names()) - set(self.borrowed):
            other = load_lab(path.parent.name)
            theirs = [each.number for each in other.tasks if each.file == path.name]
            if theirs and (other.name, path.name) != (lab.name, task.file):
                lab, numbers = other, theirs
        *earlier, last = map(str, numbers)
        tasks = f"tasks {', '.join(earlier)} and {last}" if earlier else f"task {last}"
        return f"Read {tasks} of {lab.handout}."

    def json(self, result: LabResult) -> dict[str, Any]:
        steady = replace(self, saves_scripts=False)
        return {
            "lab": self.lab.name,
            "version": version(),
            "score": result.score,
            "max_score": result.max_score,
            "seed": result.seed,
            "unjudged": result.unjudged,
            "capped_by": result.capped_by,
            "parts": [
                {"part": part.number, "score": its.score, "max_score": its.max_score}
                for part, its in result.parts.items()
            ],
            "checks": [
                {
                    "id": each.check.id,
                    "kind": each.check.kind,
                    "status": each.status,
                    "score": each.score,
                    "max_score": each.check.points,
                    "message": textwrap.dedent("\n".join(steady.explanation(each))),
                    "causes": list(map(vars, each.causes)),
                    "tables": [vars(table) for table in each.tables],
                }
                | ({"hidden": True} if each.check.hidden else {})
                | ({"optional": True} if each.check.task.optional else {})
                for each in result.checks
            ],
        }
