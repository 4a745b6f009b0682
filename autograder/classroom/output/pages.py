"""Renders a page as one HTML file that needs no network. Whatever it is given stays text."""

import base64
import hashlib
import re
from functools import cache
from pathlib import Path
from urllib.parse import quote

import jinja2
from markupsafe import Markup

from autograder.classroom.rules.grades import figure
from autograder.model.text import printable

_HERE = Path(__file__).parent
# Python does not call these spaces and joiners printable, but names are spelled with them.
_IN_NAMES = re.compile("([\u00a0\u200c\u200d\u202f\u3000])")


def render(template: str, /, **values: object) -> bytes:
    """`template` is a path under classroom/. It extends output/page.html.j2."""
    return _environment().get_template(template).render(values).encode()


def with_script(path: Path) -> dict[str, str]:
    """The values that make it the one script that may run in a page."""
    script = path.read_text(encoding="utf-8")
    checksum = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return {"script": Markup(script), "script_hash": checksum}


def counted(count: object, noun: str) -> str:
    return f"{count} {noun}{'s' * (str(count) != '1')}"


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE.parent),
        autoescape=True,
        auto_reload=False,
        undefined=jinja2.StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {
        "style": Markup((_HERE / "page.css").read_text(encoding="utf-8")),
        **with_script(_HERE / "page.js"),
    }
    environment.filters |= {"figure": figure, "counted": counted, "url": quote}
    return environment


def _shown(value: object) -> object:
    if type(value) is not str or value.isprintable():
        return value
    parts = _IN_NAMES.split(value)
    return "".join(part if i % 2 else printable(part) for i, part in enumerate(parts))
