"""What an update tells the student."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from autograder.course.edition_record import RECORD
from autograder.model.text import printable, wrap
from autograder.student.updating.planning import Fate, Plan
from autograder.student.updating.reading import Incoming

_HEADINGS = {
    Fate.RENEWED: "The starter has changed in labs that you have begun. You had not edited these "
    "files, so they are now the new ones:",
    Fate.MERGED: "You had edited these files, and the edition changed other lines of them. They "
    "now have both sets of changes:",
    Fate.REPLACED: "You had your own version of these given files. They are now the edition's:",
    Fate.REMOVED: "You had edited these given files. The edition no longer has them, so they were "
    "moved away:",
    Fate.DROPPED: "These files have your work, but are no longer part of the starter. They are as "
    "you left them, and any code in them is still built:",
    Fate.UNMERGED_COMMENTS: "In the starters of these files, only comments or layout changed, "
    "next to your edits. Your files are as you left them. Read the new comments:",
    Fate.UNMERGED_QUESTIONS: "These files have your written answers, and are as you left them. The "
    "edition has new or changed questions for them. Read those, and number your answers to match:",
    Fate.UNMERGED: "TO DO: the starter's code has changed in these files, and that could not be "
    "merged with your edits. Your files are as you left them. Make the changes by hand, where "
    "they apply to your code:",
}


def summary(plan: Plan, incoming: Incoming, root: Path, folder: str, *, is_here: bool) -> str:
    """`folder` has the student's versions and the diffs. `is_here`: they work in `root` now."""
    lines = [printable(f"Updated {root} to edition {incoming.edition.name}.")]
    for sentence in _overview(plan, incoming):
        lines += wrap(sentence)
    for fate, heading in _HEADINGS.items():
        if names := sorted(name for name, its in plan.fates.items() if its is fate):
            lines += ["", *wrap(heading), *(printable(f"  {name}") for name in names)]
    lines.append("")
    if plan.yours:
        lines += ["Your versions from before the update are in:", f"  {folder}/yours/"]
    if plan.diffs:
        first = min(plan.diffs, key=lambda name: (plan.fates[name] is not Fate.UNMERGED, name))
        lines.append(
            "To see what changed in a starter (- was removed, + was added), read its diff:"
        )
        lines.append(printable(f"  cat {folder}/changes/{first}.diff"))
    lines.append(f"This summary is kept in {folder}/summary.txt")
    if not is_here:
        lines += wrap(f"Those paths are in {root}. Go on working there.")
    if (root / ".git").exists():
        lines.append(
            f'Commit the update: git add -A && git commit -m "Edition {incoming.edition.name}"'
        )
    lines.append("Next: run ./lab check on the lab that you are working on.")
    return "\n".join(lines)


def _overview(plan: Plan, incoming: Incoming) -> Iterator[str]:
    steps = [each for each in plan.steps if each.path != RECORD]
    removed = sum(each.content is None for each in steps)
    added = sum(not each.before for each in steps)
    yield f"Files: {added} added, {len(steps) - added - removed} changed, {removed} removed."
    if plan.new_labs:
        yield f"New labs: {_numbers(plan.new_labs)}."
    if plan.other_labs:
        yield f"Not in this edition, and left as they were: {_numbers(plan.other_labs)}."
    if plan.old_compiled:
        numbers = _numbers(plan.old_compiled)
        yield f"It has no compiled reference for {numbers}, so --on-reference uses the one you had."
    if incoming.unlisted:
        some = ", ".join(incoming.unlisted[:3]) + " and more" * (len(incoming.unlisted) > 3)
        yield f"Left out, because they were added to the archive after its release: {some}."


def _numbers(labs: Sequence[str]) -> str:
    return ", ".join(name[:2] for name in labs)
