"""Each handout links to the glossary where it first uses a term."""

import re

import pytest

from autograder.paths import ROOT

TERMS = re.findall(r"^## (.*)", (ROOT / "docs/glossary.md").read_text(), re.MULTILINE)
HANDOUTS = [ROOT / "labs/README.md", *sorted(ROOT.glob("labs/[0-9]*/README.md"))]
NOT_PROSE = r"(?ms)^ *```.*?^ *```|<!-- checks -->.*?<!-- end of checks -->|^#+ [^\n]*|`[^`]*`"
LINK = r"\[[^\]]*\]\(([^)]*)\)"


def unlinked(text):
    """Each term that is used before any link to its entry, with the words around that use."""
    prose = " ".join(re.sub(NOT_PROSE, " ", text).split())
    # A link's words cannot hold another link, so only its target is kept.
    prose = re.sub(LINK, lambda link: f"<{link[1]}>", prose)
    for term in TERMS:
        anchor = re.sub(r"[^\w -]", "", term.lower()).replace(" ", "-")
        before = re.sub(r"<\S*>", "…", prose.partition(f"glossary.md#{anchor}>")[0] + ">")
        # "socket" in "socket buffer" is a use of the longer term only.
        for longer in (each for each in TERMS if term != each and term in each.split()):
            before = re.sub(re.escape(longer), "…", before, flags=re.IGNORECASE)
        if use := re.search(rf"(?<![\w-]){re.escape(term)}s?(?![\w-])", before, re.IGNORECASE):
            yield f"#{anchor}", before[max(0, use.start() - 30) : use.end() + 30]


def test_the_terms_are_in_alphabetical_order():
    assert sorted(set(TERMS), key=str.lower) == TERMS


@pytest.mark.parametrize("page", HANDOUTS, ids=lambda page: page.parent.name)
def test_the_first_use_of_a_term_links_to_its_entry(page):
    missing = [f"{anchor}: {words}" for anchor, words in unlinked(page.read_text())]
    assert not missing, "link these to docs/glossary.md:\n" + "\n".join(missing)


@pytest.mark.parametrize(
    ("text", "missing"),
    [
        ("Zombies, then a [zombie](glossary.md#zombie).", ["#zombie"]),
        ("A system\ncall, and a [zombie](glossary.md#seed).", ["#system-call"]),
        ("# Zombies\n`zombie`, a [dead child](glossary.md#zombie), a zombie.", []),
        ("A [socket buffer](glossary.md#socket-buffer), socket buffers, a socket.", ["#socket"]),
    ],
)
def test_a_missing_link_is_noticed(text, missing):
    assert [anchor for anchor, _ in unlinked(text)] == missing
