"""Loads a lab's questions. Their one source is reference/NN/questions.toml."""

import tomllib
from pathlib import Path

from autograder.course.edition_record import RESTORING
from autograder.course.manifest import naming
from autograder.errors import UsageError, naming_the_file
from autograder.model.lab import Lab
from autograder.model.questions import Key, Question, Quiz
from autograder.paths import ROOT


def source_of(lab: Lab) -> Path:
    return ROOT / lab.package(reference=True) / "questions.toml"


def released_quiz(lab: Lab) -> Path:
    """Only a student edition has this file."""
    return ROOT / lab.package() / ".quiz.json"


def claim_of(lab: Lab, question: Question) -> Path:
    return ROOT / lab.package() / "claims" / f"{question.claim}.cc"


def key_of(lab: Lab) -> Key:
    """It needs the full repository. A lab need not have any questions."""
    if not (path := source_of(lab)).exists():
        return Key()
    with naming_the_file(), naming(str(path.relative_to(ROOT))):
        return Key.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))


def quiz_of(lab: Lab) -> Quiz:
    if not (path := released_quiz(lab)).exists():
        return whole_quiz(key_of(lab))
    with naming_the_file():
        content = path.read_bytes()
    try:
        return Quiz.model_validate_json(content.decode("utf-8-sig"))
    except ValueError:
        raise UsageError(f"{path.relative_to(ROOT)} is damaged. {RESTORING}") from None


def whole_quiz(key: Key) -> Quiz:
    """Every explanation is in it, but no model answer or rubric."""
    return Quiz(**{name: [each.for_students() for each in group] for name, group in key})
