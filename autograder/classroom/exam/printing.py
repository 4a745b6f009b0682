"""Lays the papers and the keys out as pages to print."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

from markdown_it import MarkdownIt
from markupsafe import Markup

from autograder.classroom.exam.oral.items import Oral
from autograder.classroom.exam.papers import Paper, Plan
from autograder.classroom.output.files import file_names
from autograder.classroom.output.own_folder import Layout
from autograder.classroom.output.pages import render
from autograder.model.questions import without_links

PAPERS, KEYS = "papers", "keys"
ALL_PAPERS, KEY, ORAL_KEY = "all-papers.html", "key.html", "oral-key.html"
LAYOUT = Layout("exam", (ALL_PAPERS, KEY, ORAL_KEY), (PAPERS, KEYS))

_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")


def pages(
    plan: Plan, title: str, papers: Sequence[Paper], orals: Mapping[str, Sequence[Oral]]
) -> dict[str, bytes]:
    """By their paths in the exam's folder."""
    names = file_names(each.student.id for each in papers)
    shared = {"plan": plan, "title": title, "orals": orals, "names": names}
    shared |= {"block": _block, "inline": _inline}

    def page(template: str, its: Sequence[Paper], **more: object) -> bytes:
        return render(f"exam/{template}.html.j2", papers=its, **shared, **more)

    files = {ALL_PAPERS: page("papers", papers, with_answers=False), KEY: page("key", papers)}
    if orals:
        files[ORAL_KEY] = page("oral_key", papers)
    for paper in papers:
        for folder in (PAPERS, KEYS):
            name = f"{folder}/{names[paper.student.id]}.html"
            files[name] = page("papers", [paper], with_answers=folder == KEYS)
    return files


@lru_cache(maxsize=20_000)  # Each text is on three pages.
def _block(markdown: str) -> Markup:
    return Markup(_MARKDOWN.render(without_links(markdown)))


@lru_cache(maxsize=20_000)
def _inline(markdown: str) -> Markup:
    return Markup(_MARKDOWN.renderInline(without_links(markdown)))
