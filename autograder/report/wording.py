"""Results as lines of text. The terminal, Bazel's log and the JSON all say the same."""

import shlex
import textwrap
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from autograder.course.labs import lab_names, load_lab
from autograder.errors import text_of
from autograder.model.lab import Lab, Task
from autograder.model.results import WRONG_MODEL_CAP, CheckResult, Gap, LabResult, Status, Table
from autograder.model.text import printable, wrap
from autograder.model.version import version
from autograder.paths import ROOT
from autograder.report.by_hand import by_hand
from autograder.report.progress import has_full_marks

_LABEL = 14


def table_lines(table: Table) -> list[str]:
    widths = [max(len(column), 7) for column in table.columns]
    rows = [table.columns, *([f"{value:,}" for value in row] for row in table.rows)]
    cells = ["   ".join(map(str.rjust, row, widths)) for row in rows]
    return [f"    {table.title}", *(f"      {line}" for line in cells)]


def gap_sentence(gap: Gap) -> str:
    return f"Task {gap.task} of lab {gap.lab[:2]} is not written yet: {gap.file}:{gap.line}"


def cap_lines(result: LabResult) -> list[str]:
    if not result.capped_by:
        return []
    return wrap(
        f"The score is at most {WRONG_MODEL_CAP}, because the server did not show the "
        f"I/O model that the lab is about. See {', '.join(result.capped_by)}."
    )


@dataclass(frozen=True)
class Wording:
    lab: Lab
    options: tuple[str, ...] = ()  # what to repeat on the command line, such as --reference
    seed: int = 0
    borrowed: tuple[str, ...] = ()  # earlier labs that are the reference's, and so never to blame
    saves_scripts: bool = False  # and names them. They differ from run to run, so no JSON has them.

    def command(self, *more: str) -> str:
        return shlex.join(["./lab", "check", self.lab.number, *self.options, *more])

    def explanation(self, result: CheckResult) -> list[str]:
        """Why a check did not pass."""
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
        lines = [
            line
            for label, texts in parts.items()
            for i, text in enumerate(texts)
            for line in wrap(text, _LABEL, "" if i else f"  {label}")
        ]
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
        """What to read, and two commands."""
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
            f"./lab hint {self.lab.number} -k {result.topic}",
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

    def verdict(self, result: LabResult) -> list[str]:
        """The score, and what to do about it."""
        lines = [f"Score: {result.score}/{result.max_score}"]
        if result.unjudged:
            lines[0] += f", with {result.unjudged} points not judged: this is not a final grade"
        lines += [
            f"  Part {part.number}  {f'{its.score}/{its.max_score}':>6}  {part.title}"
            for part, its in result.parts.items()
        ]
        if left_out := len(self.lab.checks) - len(result.checks):
            lines.append(f"{left_out} of the lab's {len(self.lab.checks)} checks were left out.")
        return lines + cap_lines(result) + self._next_step(result)

    def _next_step(self, result: LabResult) -> list[str]:
        if not result.failures:
            return self._next_part(result)
        first = result.first_to_mend
        if first.did_not_build:
            return ["Next: mend the build error above."]
        if fault := first.earlier:
            why = (
                f"Lab {self.lab.number} uses your {Path(fault.file).name} from lab {fault.lab[:2]}."
            )
            return [f"Next: {self._next(first, '')[-1]}", f"      {why}", *self._way_round()]
        if not (gap := first.gap):
            lines = [f"Next: {printable(self.command('-k', first.check.id))}"]
            suspects = [name for name in self.lab.uses if not has_full_marks(load_lab(name))]
            if suspects and not self.options:
                earlier = " and ".join(f"./lab check {name[:2]}" for name in suspects)
                why = "The fault may be in an earlier lab that this one links, and that has not"
                lines += wrap(f"{why} had full marks here: {earlier}", 6)
                lines += self._way_round()
            return lines
        lines = [f"Next: write task {gap.task} in {gap.file}", f"      (labs/{gap.lab}/README.md)"]
        if gap.lab != self.lab.name:
            lines.append(f"      Lab {self.lab.number} uses your code from lab {gap.lab[:2]}.")
            lines += self._way_round()
        return lines

    def _next_part(self, result: LabResult) -> list[str]:
        done = max((part.number for part in result.parts), default=0)
        if result.unjudged or not 0 < done < len(self.lab.parts):
            return []
        return [
            f"Part {done} is done, so this is a good place to stop.",
            f"Next: part {done + 1} of {self.lab.handout}",
        ]

    def _way_round(self) -> list[str]:
        """For a student who is stuck on an earlier lab, where the reference is at hand."""
        if self.options or not all((ROOT / "reference" / name).is_dir() for name in self.lab.uses):
            return []
        return [f"      To go on without your earlier labs: {self.command('--on-reference')}"]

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
                for each in result.checks
            ],
        }
