"""`./lab replay`: takes the steps that a failed check showed, or some of the student's own."""

import sys
from pathlib import Path

from autograder.build.bazel import Source, build
from autograder.errors import UsageError, naming_the_file
from autograder.explore import search, steps
from autograder.explore.choose import player_for
from autograder.model import seeds
from autograder.model.lab import ECHO_MODEL, Check, Exploration, Lab
from autograder.model.results import CheckResult, Diagnosis, NotBuilt, Status
from autograder.paths import GDB, STATE
from autograder.report.progress import steps_file
from autograder.report.wording import Wording, build_error
from autograder.rig.driver import Diagnosed
from autograder.system.process import become

_MAX_BYTES = 100_000


def replay(lab: Lab, file: Path | None, source: Source, *, gdb: bool) -> int:
    heading, *lines = _read(lab, file)
    exploration, check, parts = _subject(lab, heading)
    if gdb and exploration.model == ECHO_MODEL:
        raise UsageError("--gdb is for the steps of a class. These are a server's clients.")
    role = exploration.program
    program = build(lab, [role], source, ["--config=debug"] * gdb)[role]
    if isinstance(program, NotBuilt):
        print(build_error(lab, source.options, program.message), file=sys.stderr)
        return 1
    seed = seeds.of_lab(lab, reference=source is Source.REFERENCE)
    diagnosis: Diagnosis | None
    try:
        player = player_for(lab, exploration, program, seed)
        taken = steps.parse(lines, player.grammar)
        if gdb:
            _debug(program, [steps.heading(player.model, parts), *steps.lines_of(taken)])
        found = player.first_failure([taken], parts)
        example = found and search.Counterexample(taken, parts, found.diagnosis, seeded=False)
        diagnosis = search.explained(player.model, example) if example else None
    except Diagnosed as failure:
        diagnosis = failure.diagnosis
    if not diagnosis:
        print(f"These steps pass. Next: ./lab check {lab.number}")
        return 0
    result = CheckResult(check, Status.FAILED, diagnosis)
    print("\n".join(Wording(lab, source.options, seed).explanation(result)))
    return 1


def _read(lab: Lab, file: Path | None) -> list[str]:
    if not file and not steps_file(lab).exists():
        raise UsageError(
            f"no check of lab {lab.number} has failed with steps. Name a file of them."
        )
    path = file or steps_file(lab)
    with naming_the_file(), path.open("rb") as opened:
        content = opened.read(_MAX_BYTES + 1)
    if len(content) > _MAX_BYTES:
        raise UsageError(f"{path} is longer than {_MAX_BYTES:,} bytes.")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not in UTF-8. Save it again in that encoding.") from None
    lines = (line.partition("#")[0] for line in text.splitlines())
    return [line for line in lines if line.strip()] or [""]


def _subject(lab: Lab, heading: str) -> tuple[Exploration, Check, list[str]]:
    """With no check named, all of the model's promises are tested."""
    words = heading.split()
    pairs = [(each, check) for check in lab.checks for each in check.explorations]
    if not pairs:
        raise UsageError(
            f"the checks of lab {lab.number} make no steps, so there are none to take."
        )
    fitting = [pair for pair in pairs if words[:2] == ["model", pair[0].model]]
    if not fitting:
        names = " or ".join(dict.fromkeys(f"`model {each.model}`" for each, _ in pairs))
        raise UsageError(f"the steps of lab {lab.number} must begin with {names}.")
    exploration = fitting[0][0]
    if len(choices := list(dict.fromkeys(each for each, _ in fitting))) > 1:
        exploration = next((each for each in choices if words[-1] in each.checks), exploration)
    parts = words[2:] or list(exploration.checks)
    if unknown := [each for each in parts if each not in exploration.checks]:
        known = ", ".join(exploration.checks)
        raise UsageError(f"`{unknown[0]}` is not a check of this model. It has {known}.")
    return exploration, next(each for _, each in fitting if each.id == parts[-1]), parts


def _debug(program: Path, lines: list[str]) -> None:
    path = STATE / "steps" / "in-gdb.txt"
    with naming_the_file():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n".join([*lines, ""]), encoding="utf-8")
    print("lab: `run` stops where a promise is broken. `break FILE:LINE` first, to stop sooner.")
    options = ["--quiet", "--eval-command=break course::testing::broke"]
    become([GDB, *options, "--args", program, "--play", path])
