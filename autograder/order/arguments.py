"""A scenario as a command is given it: a file, the name of a graded one, or its text."""

import os
from pathlib import Path

from autograder.errors import UsageError
from autograder.order import corpus, script


def is_scenario(word: str) -> bool:
    return _is_text(word) or os.path.isfile(word) or bool(_named(word))


def scenario_in(word: str) -> script.Script:
    if os.path.isfile(word):
        return script.read(Path(word))
    if not _is_text(word):
        return _named(word) or script.read(Path(word))
    try:
        return script.parse(word)
    except script.ScriptError as error:
        raise UsageError(f"in that scenario: {error}") from None


def _is_text(word: str) -> bool:
    return word.lstrip().startswith(("(", ";"))


def _named(word: str) -> script.Script | None:
    recorded = corpus.recorded() if corpus.GRADED.exists() else []
    return next((each.script for each in recorded if each.name == word), None)
