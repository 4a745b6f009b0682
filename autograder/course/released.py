"""editions.json: the editions that an instructor has released, so that grading knows an old one."""

from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from autograder.course.edition_record import Edition
from autograder.errors import UsageError, naming_the_file
from autograder.paths import ROOT

LIST = ROOT / "editions.json"
_EDITIONS = TypeAdapter(list[Edition])


def editions() -> list[Edition]:
    """The oldest is first."""
    with naming_the_file():
        content = LIST.read_bytes() if LIST.exists() else b"[]"
    try:
        found = _EDITIONS.validate_json(content.removeprefix(b"\xef\xbb\xbf"))
    except ValidationError:
        raise UsageError(f"{LIST} is damaged. Restore it from git, or delete it.") from None
    return sorted(found, key=lambda each: each.released)


def add(edition: Edition) -> None:
    listed = [*editions(), edition.in_brief()]
    draft = Path(f"{LIST}.draft")
    draft.write_bytes(_EDITIONS.dump_json(listed, indent=1) + b"\n")
    draft.replace(LIST)
