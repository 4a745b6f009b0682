"""Takes the guide's walk through a term, and expects the output that the guide shows."""

import re
import subprocess

import pytest

from autograder.paths import ROOT
from autograder.tests.workspace import Workspace

_STEP = "=== step ==="


def blocks():
    guide = (ROOT / "docs/instructors.md").read_text()
    walk = re.search(r"^## An example term\n(.*?)^## ", guide, re.MULTILINE | re.DOTALL)[1]
    return re.findall(r"^```(\w*)\n(.*?)^```", walk, re.MULTILINE | re.DOTALL)


def as_script(kind, text):
    """A block of TOML goes into the policy. Any other that is not commands is output."""
    appending = f"cat >> examples/term/term.toml <<'END'\n{text}END\n"
    return {"sh": text, "toml": appending, "": f"echo '{_STEP}'\n"}[kind]


@pytest.mark.rotated
def test_the_guides_term(workspace, tmp_path):
    subprocess.run(["cp", "-r", workspace.root, tmp_path / "course"], check=True)
    copy = Workspace(tmp_path / "example-term")
    failures = tmp_path / "failures"
    script = f"trap 'echo \"$? $BASH_COMMAND\" >> {failures}' ERR\n"
    script += "".join(as_script(*each) for each in blocks())
    try:
        done = subprocess.run(
            ["bash", "-c", script],
            cwd=tmp_path / "course",
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=1500,
            check=False,
        )
    finally:
        copy.lab("shell", "-c", "bazel clean --expunge")
    shown = [text for kind, text in blocks() if not kind]
    *printed, _ = done.stdout.split(_STEP)
    for expected, output in zip(shown, printed, strict=True):
        assert " ".join(expected.split()) in " ".join(output.split()), done.stdout
    [held] = failures.read_text().splitlines()
    assert held.startswith("1 ./lab grade 04")

    grades = copy.root / "results"
    assert "1003,You" in (grades / "00/similar/similar.csv").read_text()
    assert (grades / "04/feedback.zip").exists()
    assert "You used 2 slip days" in (grades / "term/statements/1002.txt").read_text()
    solved = "00_sockets/ask.cc"
    assert (copy.root / "you/labs" / solved).read_text() == (
        ROOT / "reference" / solved
    ).read_text()
