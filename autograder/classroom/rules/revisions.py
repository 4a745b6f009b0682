"""How written answers bear on which upload is which. An upload's id comes from its code."""

from collections.abc import Sequence, Set
from dataclasses import replace

from autograder.classroom.records import AnswerFiles, Upload

_APART = "Answers came in another upload than the code."


def placed(upload: Upload, known: Sequence[Upload], *, is_counted: bool) -> Upload:
    """The same code with other answers is another upload only if the answers have points."""
    twins = [each for each in known if replace(each, revision="").id == upload.id]
    if not (twins and upload.answers):
        return upload
    same = [e for e in twins if e.answers and e.answers.digest == upload.answers.digest]
    same += [e for e in twins if not e.answers]
    same += [e for e in twins if e.listing == upload.listing and e.choice != upload.choice]
    if same:
        return replace(upload, revision=same[0].revision)
    if not upload.answers.files and (kept := twins[-1].answers):  # They left the answers out.
        return replace(upload, revision=twins[-1].revision, answers=replace(kept, doubt=_APART))
    if is_counted:
        return replace(upload, revision=upload.answers.digest)
    newer = twins[-1] if upload.last_dated < twins[-1].last_dated else upload
    return replace(upload, revision=twins[-1].revision, answers=newer.answers)


def to_mark(upload: Upload, uploads: Sequence[Upload], ignored: Set[str]) -> AnswerFiles | None:
    """A student may forget the answers when they hand in again, or hand them in afterwards."""
    if not (upload.answers and upload.files):
        return upload.answers
    ours, at = upload.answers, uploads.index(upload)
    usable = [each for each in uploads if ignored.isdisjoint({each.id, *each.names})]
    others = [*([] if ours.files else usable), *(e for e in uploads[at:] if not e.files)]
    for each in reversed(others):
        if each.answers and each.answers.files and each.answers.digest != ours.digest:
            files = {f"other-{name}": content for name, content in each.answers.files.items()}
            return AnswerFiles(ours.files | files, _APART)
    return ours
