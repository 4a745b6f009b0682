"""The README, docs, handouts and slides name only files, commands and checks that exist."""

import re
import shlex
import shutil
from itertools import takewhile

import pytest

from autograder.bench.command import EXPERIMENTS
from autograder.cli import main
from autograder.course.labs import choose_checks, find_lab
from autograder.paths import ROOT

PAGES = [
    ROOT / "README.md",
    ROOT / "CHANGELOG.md",
    *(p for top in ("docs", "labs", "slides") for p in ROOT.glob(f"{top}/**/*.md")),
]
[COMMANDS] = [each for each in main._parser()._actions if each.dest == "name"]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def prose_of(text):
    return re.sub(r"^ *```.*?^ *```", "", text, flags=re.MULTILINE | re.DOTALL)


def commands_in(text):
    """The words after each `./lab`, in code, up to a comment or a shell's operator."""
    blocks = re.findall(r"^ *```sh\n(.*?)^ *```", text, re.MULTILINE | re.DOTALL)
    spans = [" ".join(each.split()) for each in re.findall(r"`([^`]+)`", prose_of(text))]
    lines = [line for block in blocks for line in block.replace("\\\n", " ").splitlines()]
    for is_whole, code in [*((True, each) for each in lines), *((False, each) for each in spans)]:
        if found := re.search(r"\./lab( (?:'[^']*'|[^|&<>;])*)?", code):
            words = shlex.split(found[1] or "", comments=True)
            yield is_whole and "LAB" not in words, words


def faults_in(words, is_whole):
    """Prose may name a command without its arguments, or with LAB and the like in their place."""
    if not words or words[0] in {"bazel", "dask", "shell"}:
        return
    ours = list(takewhile(lambda word: word.lstrip("[") != "--", words))
    if is_whole:
        options = main.parse(words)
        lab = find_lab(options.lab) if getattr(options, "lab", None) else None
    else:
        is_a_flag = words[0] in {"--help", "--version"}
        known = words if is_a_flag else COMMANDS.choices[words[0]]._option_string_actions
        flags = (word.strip("[]") for word in ours)
        yield from (flag for flag in flags if flag.startswith("-") and flag not in known)
        lab = (
            find_lab(words[1])
            if words[0] != "crowd" and re.match(r"\d\d$", "".join(ours[1:2]))
            else None
        )
    if lab and words[0] == "check" and "-k" in ours and not ours[ours.index("-k") + 1].isupper():
        choose_checks(lab, [ours[ours.index("-k") + 1]], binary=False)
    if lab and "--driver" in ours and "driver" not in lab.given:
        yield "--driver"
    if words[0] == "bench" and ours[1:] and ours[1].islower() and ours[1][0] != "-":
        yield from {ours[1]} - {each.name for each in EXPERIMENTS}


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"]\(([^):#]*)(?:#([^)]+))?\)", prose_of(page.read_text())):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@each_page
def test_commands_are_ones_that_lab_takes(page):
    text = page.read_text()
    if page.name == "new-lab.md":  # Its lab is made, and tried, by a test below.
        text = text.replace(" 20", " 14")
    if page.name == "hidden-checks.md":  # test_hidden_checks.py puts that check in place.
        text = text.replace("one_byte_each", "eintr")
    for is_whole, words in commands_in(text):
        assert list(faults_in(words, is_whole)) == [], words


@pytest.mark.parametrize(
    "text",
    [
        "`./lab chekc`",
        "`./lab check 05\n--refrence`",
        "`./lab check 05 -k nonesuch`",
        "`./lab bench nonesuch`",
        "```sh\n./lab run 05 --driver  # a comment\n```",
        "```sh\ntime ./lab grade 05 \\\n  in\n```",
        "```sh\n./lab run 50 &\n```",
    ],
)
def test_a_wrong_command_is_noticed(text):
    [(is_whole, words)] = commands_in(text)
    with pytest.raises((AssertionError, KeyError, SystemExit, main.UsageError)):
        assert list(faults_in(words, is_whole)) == []


def test_every_command_is_in_the_manual():
    listed = [each.dest for each in COMMANDS._choices_actions]  # The rest are not for people.
    text = "".join(page.read_text() for page in ROOT.glob("docs/*.md"))
    assert listed and [name for name in listed if f"./lab {name}" not in text] == []


@pytest.mark.deep
def test_a_lab_can_be_added_as_the_manual_says(workspace):
    page = (ROOT / "docs/new-lab.md").read_text()
    files = dict(re.findall(r"^`(\S+/20_shout/\S+)`:\n\n```\w+\n(.*?)^```", page, re.M | re.S))
    assert len(files) == 5
    try:
        for name, text in files.items():
            (workspace.root / name).parent.mkdir(parents=True, exist_ok=True)
            (workspace.root / name).write_text(text)
        assert workspace.lab("generate").returncode == 0
        solved = workspace.check("20", "--reference")
        starter = workspace.check("20", "--on-reference")
        handout = (workspace.root / "labs/20_shout/README.md").read_text()
    finally:
        for tree in ("labs", "reference"):
            shutil.rmtree(workspace.root / tree / "20_shout")
    assert (solved.report["score"], starter.report["score"]) == (100, 0), solved.text
    assert "Next: write task 1 in labs/20_shout/shout.h" in starter.text
    assert "| `capitals` | 1 | 50 |" in handout
