"""`./lab hint`: one more hint each time, from a lab's hints.toml or the common one."""

import sys
import tomllib
from dataclasses import dataclass
from typing import Any

from autograder.course.labs import choose_checks, lab_names, load_lab
from autograder.errors import UsageError
from autograder.model.lab import Lab
from autograder.model.text import wrap
from autograder.paths import ROOT
from autograder.report import progress
from autograder.report.terminal import console_on


def _table(folder: str, name: str) -> dict[str, Any]:
    text = (ROOT / "labs" / folder / "hints.toml").read_text(encoding="utf-8-sig")
    table: dict[str, Any] = tomllib.loads(text).get(name, {})
    return table


def hints_on(lab: Lab, topic: str) -> list[str]:
    """`topic` is `task N`, a check's id, or the name of one of a check's scenarios."""
    if topic.startswith("task "):
        return list(_table(lab.name, "tasks").get(topic.removeprefix("task "), []))
    checks = lab.with_optional.checks
    names = [topic, *(s.name for each in checks if each.id == topic for s in each.scenarios)]
    tables = [_table(lab.name, "checks"), _table("common", "checks")]
    entry: list[str] | str = next((e[name] for e in tables for name in names if name in e), [])
    return hints_on(lab, entry) if isinstance(entry, str) else entry


@dataclass(frozen=True)
class _Hints:
    lab: Lab
    topic: str
    texts: list[str]
    preface: str = ""


def _on_the_cause(lab: Lab, failing: progress.Failing) -> _Hints | None:
    """A cause may have hints of its own, or name the check whose hints are about it."""
    table = _table("common", "causes") | _table(lab.name, "causes")
    for cause in failing.causes:
        entry = table.get(cause)
        if isinstance(entry, list):
            return _Hints(lab, cause, entry)
        if entry and any(entry in {c.id, *(s.name for s in c.scenarios)} for c in lab.checks):
            return _Hints(lab, entry, hints_on(lab, entry))
    return None


def _as_it_failed(failing: progress.Failing) -> _Hints:
    """For its cause, its scenario, an unwritten task, or the earlier lab that is at fault."""
    if failing.lab not in lab_names():
        raise UsageError(f"this copy of the course has no labs/{failing.lab}.")
    lab = load_lab(failing.lab)
    preface = (
        f"The test that failed is {failing.case}. These hints are for all the tests of "
        f"{failing.topic}, so some may not be about yours."
    ) * bool(failing.case)
    usual = _Hints(lab, failing.topic, hints_on(lab, failing.topic), preface)
    return _on_the_cause(lab, failing) or usual


def _failing(lab: Lab) -> list[progress.Failing]:
    notes = progress.notes(lab)
    return notes.failing + notes.optional


def _asked_for(lab: Lab, word: str) -> _Hints:
    failing = [each for each in _failing(lab) if each.topic]
    scenarios = {each.name for check in lab.checks for each in check.scenarios}
    if word in scenarios - {check.id for check in lab.checks}:
        failing = [each for each in failing if each.topic == word]
    else:
        check, *others = choose_checks(lab, [word], binary=False)
        if others:
            raise UsageError(f"{word!r} could be {', '.join(e.id for e in [check, *others])}.")
        word, failing = check.id, [each for each in failing if each.check == check.id]
    return _as_it_failed(failing[0]) if failing else _Hints(lab, word, hints_on(lab, word))


def give(lab: Lab, word: str | None) -> int:
    failing = _failing(lab)
    unbuilt = f"Lab {lab.number} did not build. Fix the compiler's first error, and check again."
    if word:
        if failing and not failing[0].topic:
            print(unbuilt)
        found = _asked_for(lab, word)
    elif not failing:
        print(f"No check of lab {lab.number} is known to fail. Run ./lab check {lab.number} first.")
        return 0
    elif not failing[0].topic:
        print(unbuilt)
        return 0
    else:
        found = _as_it_failed(failing[0])
    lab, topic, hints = found.lab, found.topic, found.texts
    if not hints:
        raise UsageError(f"lab {lab.number} has no hints for {topic}.")
    seen = progress.count_hint(lab, topic, len(hints))

    console = console_on(sys.stdout)
    console.print(f"Lab {lab.number}, {topic}: hint {seen} of {len(hints)}", style="bold")
    for line in wrap(found.preface):
        console.print(line, style="dim")
    for number, hint in enumerate(hints[:seen], 1):
        text = "\n".join(wrap(hint, 5, f"  {number}."))
        console.print(text, style="" if number == seen else "dim")
    more = "Try that first. The same command gives the next hint."
    console.print(more if seen < len(hints) else f"That is the last. See also {lab.handout}.")
    return 0
