"""`./lab hint`: one more hint each time, from a lab's hints.toml or the common one."""

import sys
import tomllib

from autograder.course.labs import choose_checks, lab_names, load_lab
from autograder.errors import UsageError
from autograder.model.lab import Lab
from autograder.model.text import wrap
from autograder.paths import ROOT
from autograder.report import progress
from autograder.report.terminal import console_on


def _table(folder: str, name: str) -> dict[str, list[str]]:
    text = (ROOT / "labs" / folder / "hints.toml").read_text(encoding="utf-8-sig")
    table: dict[str, list[str]] = tomllib.loads(text).get(name, {})
    return table


def hints_on(lab: Lab, topic: str) -> list[str]:
    """`topic` is `task N`, a check's id, or the name of one of a check's scenarios."""
    if topic.startswith("task "):
        return _table(lab.name, "tasks").get(topic.removeprefix("task "), [])
    names = [topic, *(s.name for each in lab.checks if each.id == topic for s in each.scenarios)]
    tables = [_table(lab.name, "checks"), _table("common", "checks")]
    return next((table[name] for table in tables for name in names if name in table), [])


def _asked_for(lab: Lab, word: str) -> tuple[Lab, str]:
    """A check that is failing is taken as it failed: in a scenario, or at an unwritten task."""
    scenarios = {each.name for check in lab.checks for each in check.scenarios}
    if word in scenarios - {check.id for check in lab.checks}:
        return lab, word
    check, *others = choose_checks(lab, [word], binary=False)
    if others:
        raise UsageError(f"{word!r} could be {', '.join(each.id for each in [check, *others])}.")
    failing = [each for each in progress.notes(lab).failing if each.check == check.id]
    return _topic_of(failing[0]) if failing and failing[0].topic else (lab, check.id)


def _topic_of(failing: progress.Failing) -> tuple[Lab, str]:
    if failing.lab not in lab_names():
        raise UsageError(f"this copy of the course has no labs/{failing.lab}.")
    return load_lab(failing.lab), failing.topic


def give(lab: Lab, word: str | None) -> int:
    failing = progress.notes(lab).failing
    unbuilt = f"Lab {lab.number} did not build. Mend the compiler's first error, and check again."
    if word:
        if failing and not failing[0].topic:
            print(unbuilt)
        lab, topic = _asked_for(lab, word)
    elif not failing:
        print(f"No check of lab {lab.number} is known to fail. Run ./lab check {lab.number} first.")
        return 0
    elif not failing[0].topic:
        print(unbuilt)
        return 0
    else:
        lab, topic = _topic_of(failing[0])
    if not (hints := hints_on(lab, topic)):
        raise UsageError(f"lab {lab.number} has no hints for {topic}.")
    seen = progress.count_hint(lab, topic, len(hints))

    console = console_on(sys.stdout)
    console.print(f"Lab {lab.number}, {topic}: hint {seen} of {len(hints)}", style="bold")
    for number, hint in enumerate(hints[:seen], 1):
        text = "\n".join(wrap(hint, 5, f"  {number}."))
        console.print(text, style="" if number == seen else "dim")
    more = "Try that first. The same command gives the next hint."
    console.print(more if seen < len(hints) else f"That is the last. See also {lab.handout}.")
    return 0
