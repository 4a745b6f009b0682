"""Makes a lab's starter from its reference, and its BUILD files and handout's table from lab.toml.

The handout's predictions and questions, and answers.md, come from questions.toml.

In the reference, the lines from `// SOLUTION task N` to `// END SOLUTION` become `todo(N);`.
With no task number they are dropped: that is for helpers which only the solution needs.

The lines from `// REFERENCE` to `// END REFERENCE` are private members in which the two differ. The
starter's follow `// STARTER`, as comments.
"""

import re
from collections.abc import Sequence
from pathlib import Path

from autograder.course import answers, handouts
from autograder.course.questions import key_of
from autograder.course.restoring import pristine, replace
from autograder.errors import UsageError
from autograder.model.lab import Check, Lab
from autograder.model.results import WRONG_MODEL_CAP
from autograder.paths import ROOT

_SOLUTION = re.compile(
    r"^( *)// SOLUTION(?: task (\d+))?\n(?:(?!.*SOLUTION).*\n)*? *// END SOLUTION\n", re.MULTILINE
)
_MEMBERS = re.compile(
    r"^ *// REFERENCE\n(?P<reference>(?:(?!.*// (?:END )?(?:REFERENCE|STARTER)).*\n)*)"
    r"(?: *// STARTER\n(?P<starter>(?: *//(?!.*(?:REFERENCE|STARTER)).*\n)*))? *// END REFERENCE\n",
    re.MULTILINE,
)
_MEMBERS_MARKER = re.compile(r"// (?:END )?(?:REFERENCE|STARTER)")
_COMMENT_MARK = re.compile(r"^ *//$|^( *)// ", re.MULTILINE)
_INCLUDES = re.compile(r"\A.*^#include [^\n]*\n", re.MULTILINE | re.DOTALL)
_TODO_INCLUDE = '\n// For the gaps below.\n#include "labs/common/todo.h"\n'


def starter_of(reference: str, name: str) -> str:
    reference = _MEMBERS.sub(
        lambda found: _COMMENT_MARK.sub(r"\1", found["starter"] or ""),
        reference.replace("\r\n", "\n"),
    )
    if _MEMBERS_MARKER.search(reference):
        raise UsageError(f"{name} has a REFERENCE block that is misspelt, nested or unpaired.")
    starter = _SOLUTION.sub(lambda gap: f"{gap[1]}todo({gap[2]});\n" if gap[2] else "", reference)
    if "SOLUTION" in starter:
        raise UsageError(f"{name} has a SOLUTION marker that is misspelt, nested or unpaired.")
    if "todo(" in starter:
        starter = _INCLUDES.sub(lambda includes: includes[0] + _TODO_INCLUDE, starter)
    return starter


def with_its_own_members(reference: str) -> str:
    """With no REFERENCE blocks, so that `starter_of` keeps the layout of its classes."""
    return _MEMBERS.sub(r"\g<reference>", reference)


def checks_table(lab: Lab) -> str:
    rows = ["| Check | Task | Points | What it grades |", "|---|---|---|---|"]
    for check in lab.with_optional.checks:
        rows += _part_heading(lab, check)
        name = f"`{check.id}`" + " †" * check.gate
        grades = check.grades
        if check.cost:
            grades = f"{grades} {check.cost.grades}"
        if check.is_unit_test:
            grades = f"Unit tests. {grades}"
        elif len(check.models) == 1 and check.models[0].arguments:
            grades = f"({check.models[0].name}) {grades}"
        rows.append(f"| {name} | {check.task.number} | {check.points} | {grades} |")
    note = (
        "† If this check finds that your server uses the wrong I/O model, the whole lab scores at "
        f"most {WRONG_MODEL_CAP}."
    )
    if any(model.waits_in for check in lab.checks for model in check.models):
        note += "\nThat limit also applies if it waits another way once it has many clients."
    return "\n".join([*rows, "", note, ""] if lab.has_gates else [*rows, ""])


def _part_heading(lab: Lab, check: Check) -> list[str]:
    """A row for the part or the optional task, if this is its first check."""
    if lab.optional_checks[:1] == (check,):
        command = f"`./lab check {lab.number} --optional`"
        return [f"| **Optional** | | **0** | **{check.task.title}.** {command} |"]
    for part in lab.parts:
        checks = list(filter(part.has, lab.checks))
        if checks[:1] == [check]:
            points = sum(each.points for each in checks)
            command = f"`./lab check {lab.number} --part {part.number}`"
            return [f"| **Part {part.number}** | | **{points}** | **{part.title}.** {command} |"]
    return []


def build_file(lab: Lab) -> str:
    """The call of tools/lab.bzl's macro, laid out as buildifier would."""
    programs = sorted({role for check in lab.checks for role in check.programs})
    lists: dict[str, Sequence[str]] = {
        "given": lab.given,
        "grading": lab.grading,
        "libraries": lab.libraries,
        "optional": sorted({e.program for e in lab.optional_checks} - set(programs)),
    }
    lists |= {"programs": programs, "protocols": lab.protocols, "uses": lab.uses, "wrap": lab.wrap}
    lines = ['name = "parts",']
    for key, values in lists.items():
        if len(values) == 1:
            lines.append(f'{key} = ["{values[0]}"],')
        elif values:
            lines += [f"{key} = [", *(f'    "{value}",' for value in values), "],"]
    body = "".join(f"    {line}\n" for line in lines)
    file, macro = ("windows", "windows_lab") if lab.is_for_windows else ("lab", "lab")
    loading = f'load("//tools:{file}.bzl", "{macro}")'
    return f"# Generated from lab.toml.\n\n{loading}\n\n{macro}(\n{body})\n"


def generated_files(lab: Lab) -> dict[Path, str]:
    """What each generated file of the lab should hold."""
    source = ROOT / lab.package(reference=True)
    files = {
        ROOT / lab.package() / name: starter_of(
            (source / name).read_text(encoding="utf-8"), f"{lab.package(reference=True)}/{name}"
        )
        for name in lab.with_optional.files
    }
    handout, key = ROOT / lab.handout, key_of(lab)
    if key.questions:
        files[handout.with_name(answers.ANSWERS)] = answers.template(lab, key.questions)
    files |= {pristine(lab, path.name): text for path, text in files.items()}
    files |= dict.fromkeys([source / "BUILD", ROOT / lab.package() / "BUILD"], build_file(lab))
    parts = {
        "checks": checks_table(lab),
        "predictions": handouts.predictions(lab, key.predictions),
        "questions": handouts.questions(lab, key.questions),
    }
    files[handout] = handouts.filled(handout.read_text(encoding="utf-8"), parts)
    return files


def out_of_date(lab: Lab) -> dict[Path, str]:
    return {
        path: text
        for path, text in generated_files(lab).items()
        if not path.exists() or path.read_bytes() != text.encode()
    }


def regenerate(labs: list[Lab]) -> int:
    replace({path: text.encode() for lab in labs for path, text in out_of_date(lab).items()})
    return 0
