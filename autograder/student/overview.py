"""`./lab` with no command: the course, the scores so far, and what is next."""

import sys

from rich.text import Text

from autograder.course.labs import all_labs
from autograder.model.lab import Lab
from autograder.report import progress
from autograder.report.terminal import console_on
from autograder.student.quiz import record


def show() -> int:
    console = console_on(sys.stdout)
    current = progress.current_lab()
    console.print("Event Loop Labs\n", style="bold")
    for lab in all_labs():
        done, score = progress.has_full_marks(lab), progress.score(lab)
        if done and progress.notes(lab).failing:
            done, score = False, f"{score}, but now failing"
        elif score and (changed := progress.changed_since_scored(lab)):
            what = "your edits" if lab.name in changed else f"lab {changed[0][:2]} changed"
            score = f"{score} before {what}"
        parts = sorted(progress.notes(lab).parts.items())
        score = score or ", ".join(f"part {number}: {its}" for number, its in parts)
        mark = "→" if lab is current else "✓" if done else " "
        colour = "green" if done else "yellow" if score else "dim"
        name = f"{mark} {lab.name:<16}{lab.title:<27} "
        line = Text.assemble((name, "bold" if lab is current else ""))
        line.append(score or "not checked", colour)
        if quizzed := record.summary(lab):
            line.append(f"{'':<{max(2, 13 - len(score or 'not checked'))}}{quizzed}", "dim")
        console.print(line)
    console.print("\n" + "\n".join([*_next_step(current), *_next_quiz(current)]))
    console.print("All commands: ./lab --help")
    return 0


def _next_quiz(current: Lab | None) -> list[str]:
    """A finished lab's questions come before the next lab's predictions."""
    labs = (lab for lab in all_labs() if lab is current or progress.has_full_marks(lab))
    lab = next(filter(record.unanswered, labs), None)
    return [f"Test your understanding: ./lab quiz {lab.number}"] if lab else []


def _next_step(lab: Lab | None) -> list[str]:
    if lab is None:
        labs = progress.open_labs()
        but = "" if all(map(progress.has_full_marks, labs)) else " but the warm-up"
        here = "" if labs == all_labs() else " that this machine can run"
        return [f"Every lab{here}{but} has full marks."]
    if not (failing := progress.notes(lab).failing):
        if progress.changed_since_scored(lab):
            return [f"Next: ./lab check {lab.number}, since its code has changed"]
        return [f"Next: read {lab.handout}, then run ./lab check {lab.number}"]
    first = failing[0]
    if not first.topic:
        return [f"Next: fix the build error that ./lab check {lab.number} shows"]
    if first.topic.startswith("task "):
        step = f"write {first.topic} of labs/{first.lab}/README.md"
    elif first.lab != lab.name:
        step = f"./lab check {first.lab[:2]} -k {first.topic}"
    else:
        step = f"./lab check {lab.number} -k {first.check}"
    return [f"Next: {step}", "      ./lab watch rechecks as you save. ./lab hint gives a hint."]
